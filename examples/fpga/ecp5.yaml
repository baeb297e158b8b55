# A small integer array for a Lattice ECP5-85k. `scripts/bench fpga` places and routes it.
extends: asic
architecture: {name: ecp5}
per_cgra_defaults: {columns: 2, rows: 2, ctrl_mem_items: 8}
tile_defaults:
  fu_types: [add, mul, cmp, sel, logic, shift]
  num_registers: 8
  stream_contexts: 2
  config_banks: 1
scratchpad: {capacity_kib: 64, banks: 4, tiles: west_south}
main_memory: {bytes_per_cycle: 4, latency: 20}
