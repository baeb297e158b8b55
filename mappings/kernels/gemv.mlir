// y = A x
func.func @gemv(%A: memref<64x64xi32>, %x: memref<64xi32>, %y: memref<64xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 64 {
    %total = affine.for %j = 0 to 64 iter_args(%sum = %zero) -> i32 {
      %a = affine.load %A[%i, %j] : memref<64x64xi32>
      %xj = affine.load %x[%j] : memref<64xi32>
      %product = arith.muli %a, %xj : i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    }
    affine.store %total, %y[%i] : memref<64xi32>
  }
  return
}
