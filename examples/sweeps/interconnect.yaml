# Do more links pay for their area? docs/sweeps.md reads the results.
workloads:
  - gemm:128x128x128
  - {kernel: viterbi.mlir, name: viterbi}
sweep:
  array: [3x3, 4x4, 6x6]
  topology: [mesh, king_mesh, ring]
  scratchpad.capacity_kib: 64
