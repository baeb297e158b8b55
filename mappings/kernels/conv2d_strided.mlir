// out[f, y, x] = the sum over c, r and s of filters[f, c, r, s] image[c, 2 y + r, 2 x + s]
func.func @conv2d_strided(%image: memref<3x17x17xi32>, %filters: memref<4x3x3x3xi32>,
                          %out: memref<4x8x8xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %f = 0 to 4 {
    affine.for %y = 0 to 8 {
      affine.for %x = 0 to 8 {
        affine.store %zero, %out[%f, %y, %x] : memref<4x8x8xi32>
        affine.for %c = 0 to 3 {
          affine.for %r = 0 to 3 {
            affine.for %s = 0 to 3 {
              %pixel = affine.load %image[%c, 2 * %y + %r, 2 * %x + %s] : memref<3x17x17xi32>
              %weight = affine.load %filters[%f, %c, %r, %s] : memref<4x3x3x3xi32>
              %sum = affine.load %out[%f, %y, %x] : memref<4x8x8xi32>
              %product = arith.muli %pixel, %weight : i32
              %next = arith.addi %sum, %product : i32
              affine.store %next, %out[%f, %y, %x] : memref<4x8x8xi32>
            }
          }
        }
      }
    }
  }
  return
}
