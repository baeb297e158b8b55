// y[i] = x[i] where that is positive, and 0 elsewhere
func.func @relu(%x: memref<4096xi32>, %y: memref<4096xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 4096 {
    %xi = affine.load %x[%i] : memref<4096xi32>
    %positive = arith.cmpi sgt, %xi, %zero : i32
    scf.if %positive {
      affine.store %xi, %y[%i] : memref<4096xi32>
    } else {
      affine.store %zero, %y[%i] : memref<4096xi32>
    }
  }
  return
}
