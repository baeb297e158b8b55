// y = A' (A x)
func.func @atax(%A: memref<38x42xi32>, %x: memref<42xi32>, %y: memref<42xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %j = 0 to 42 {
    affine.store %zero, %y[%j] : memref<42xi32>
  }
  affine.for %i = 0 to 38 {
    %row = affine.for %j = 0 to 42 iter_args(%sum = %zero) -> i32 {
      %a = affine.load %A[%i, %j] : memref<38x42xi32>
      %xj = affine.load %x[%j] : memref<42xi32>
      %product = arith.muli %a, %xj : i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    }
    affine.for %j = 0 to 42 {
      %a = affine.load %A[%i, %j] : memref<38x42xi32>
      %yj = affine.load %y[%j] : memref<42xi32>
      %product = arith.muli %a, %row : i32
      %next = arith.addi %yj, %product : i32
      affine.store %next, %y[%j] : memref<42xi32>
    }
  }
  return
}
