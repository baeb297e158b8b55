// x[i] becomes the sum of x[0] to x[i]
func.func @prefix_sum(%x: memref<1024xi32>) {
  affine.for %i = 1 to 1024 {
    %before = affine.load %x[%i - 1] : memref<1024xi32>
    %xi = affine.load %x[%i] : memref<1024xi32>
    %sum = arith.addi %before, %xi : i32
    affine.store %sum, %x[%i] : memref<1024xi32>
  }
  return
}
