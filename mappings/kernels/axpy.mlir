// y = a x + y
func.func @axpy(%a: i32, %x: memref<4096xi32>, %y: memref<4096xi32>) {
  affine.for %i = 0 to 4096 {
    %xi = affine.load %x[%i] : memref<4096xi32>
    %yi = affine.load %y[%i] : memref<4096xi32>
    %scaled = arith.muli %a, %xi : i32
    %sum = arith.addi %scaled, %yi : i32
    affine.store %sum, %y[%i] : memref<4096xi32>
  }
  return
}
