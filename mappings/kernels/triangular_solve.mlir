// Forward substitution for L x = b, where L is lower triangular
func.func @triangular_solve(%L: memref<32x32xf32>, %b: memref<32xf32>, %x: memref<32xf32>) {
  affine.for %i = 0 to 32 {
    %bi = affine.load %b[%i] : memref<32xf32>
    %rest = affine.for %j = 0 to affine_map<(i) -> (i)>(%i) iter_args(%left = %bi) -> f32 {
      %l = affine.load %L[%i, %j] : memref<32x32xf32>
      %xj = affine.load %x[%j] : memref<32xf32>
      %product = arith.mulf %l, %xj : f32
      %next = arith.subf %left, %product : f32
      affine.yield %next : f32
    }
    %diagonal = affine.load %L[%i, %i] : memref<32x32xf32>
    %xi = arith.divf %rest, %diagonal : f32
    affine.store %xi, %x[%i] : memref<32xf32>
  }
  return
}
