// Four pairs of sweeps, each of which replaces a point by the mean of it and its neighbours
func.func @jacobi_1d(%A: memref<256xf32>, %B: memref<256xf32>) {
  %third = arith.constant 0.33333334 : f32
  affine.for %t = 0 to 4 {
    affine.for %i = 1 to 255 {
      %west = affine.load %A[%i - 1] : memref<256xf32>
      %centre = affine.load %A[%i] : memref<256xf32>
      %east = affine.load %A[%i + 1] : memref<256xf32>
      %two = arith.addf %west, %centre : f32
      %three = arith.addf %two, %east : f32
      %mean = arith.mulf %three, %third : f32
      affine.store %mean, %B[%i] : memref<256xf32>
    }
    affine.for %i = 1 to 255 {
      %west = affine.load %B[%i - 1] : memref<256xf32>
      %centre = affine.load %B[%i] : memref<256xf32>
      %east = affine.load %B[%i + 1] : memref<256xf32>
      %two = arith.addf %west, %centre : f32
      %three = arith.addf %two, %east : f32
      %mean = arith.mulf %three, %third : f32
      affine.store %mean, %A[%i] : memref<256xf32>
    }
  }
  return
}
