// The sum of x[i] y[i]
func.func @dot(%x: memref<4096xi32>, %y: memref<4096xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to 4096 iter_args(%sum = %zero) -> i32 {
    %xi = affine.load %x[%i] : memref<4096xi32>
    %yi = affine.load %y[%i] : memref<4096xi32>
    %product = arith.muli %xi, %yi : i32
    %next = arith.addi %sum, %product : i32
    affine.yield %next : i32
  }
  return %total : i32
}
