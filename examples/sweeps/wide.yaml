# 1,000 architectures, for a GEMM and for a general loop.
workloads:
  - gemm:256x256x256
  - {kernel: ../../mappings/kernels/jacobi_2d.mlir, name: jacobi_2d}
sweep:
  array: [2x2, 4x4, 8x8, 16x16, 32x32]
  topology: [mesh, king_mesh, ring, torus, one_hop]
  scratchpad.capacity_kib: [32, 64, 128, 256, 512]
  main_memory.bytes_per_cycle: [1, 2, 4, 8, 16, 32, 64, 128]
