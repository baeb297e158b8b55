# A small integer array for a Lattice ECP5-85k. `scripts/bench fpga` runs the FPGA tools on it.
extends: asic
architecture: {name: ecp5}
per_cgra_defaults: {columns: 2, rows: 2, ctrl_mem_items: 8}
tile_defaults:
  fu_types: [add, mul, cmp, sel, logic]
  num_registers: 8
  stream_contexts: 1
  config_banks: 1
# A register behind each unit keeps it apart from the crossbar. `cmp` has the f32 comparisons too.
operations:
  mov: &two {latency: 2}
  add: *two
  and: *two
  or: *two
  xor: *two
  select: *two
  min: *two
  max: *two
  umin: *two
  umax: *two
  eq: *two
  ne: *two
  lt: *two
  le: *two
  ult: *two
  ule: *two
  fmin: *two
  fmax: *two
  fminnum: *two
  fmaxnum: *two
  feq: *two
  fne: *two
  flt: *two
  fle: *two
  funordered: *two
# A tile's three streams cost several times the rest of it, so only one tile has them.
tile_overrides:
  - {tile_x: 0, tile_y: 0, fu_types: [add, mul, cmp, sel, logic, mem, mem_indexed]}
scratchpad: {capacity_kib: 64, banks: 2, tiles: listed, float_sums: false, packed: false}
data_dependent: {exits: false, gathers: false}
main_memory: {bytes_per_cycle: 4, latency: 20}
