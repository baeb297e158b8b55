// Two pairs of sweeps of the five-point mean
func.func @jacobi_2d(%A: memref<32x32xf32>, %B: memref<32x32xf32>) {
  %fifth = arith.constant 0.2 : f32
  affine.for %t = 0 to 2 {
    affine.for %i = 1 to 31 {
      affine.for %j = 1 to 31 {
        %centre = affine.load %A[%i, %j] : memref<32x32xf32>
        %west = affine.load %A[%i, %j - 1] : memref<32x32xf32>
        %east = affine.load %A[%i, %j + 1] : memref<32x32xf32>
        %north = affine.load %A[%i - 1, %j] : memref<32x32xf32>
        %south = affine.load %A[%i + 1, %j] : memref<32x32xf32>
        %two = arith.addf %centre, %west : f32
        %three = arith.addf %two, %east : f32
        %four = arith.addf %three, %north : f32
        %five = arith.addf %four, %south : f32
        %mean = arith.mulf %five, %fifth : f32
        affine.store %mean, %B[%i, %j] : memref<32x32xf32>
      }
    }
    affine.for %i = 1 to 31 {
      affine.for %j = 1 to 31 {
        %centre = affine.load %B[%i, %j] : memref<32x32xf32>
        %west = affine.load %B[%i, %j - 1] : memref<32x32xf32>
        %east = affine.load %B[%i, %j + 1] : memref<32x32xf32>
        %north = affine.load %B[%i - 1, %j] : memref<32x32xf32>
        %south = affine.load %B[%i + 1, %j] : memref<32x32xf32>
        %two = arith.addf %centre, %west : f32
        %three = arith.addf %two, %east : f32
        %four = arith.addf %three, %north : f32
        %five = arith.addf %four, %south : f32
        %mean = arith.mulf %five, %fifth : f32
        affine.store %mean, %A[%i, %j] : memref<32x32xf32>
      }
    }
  }
  return
}
