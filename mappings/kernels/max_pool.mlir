// The largest value in each 3x3 window, at stride 2
func.func @max_pool(%image: memref<4x17x17xi32>, %out: memref<4x8x8xi32>) {
  %least = arith.constant -2147483648 : i32
  affine.for %c = 0 to 4 {
    affine.for %y = 0 to 8 {
      affine.for %x = 0 to 8 {
        %window = affine.for %r = 0 to 3 iter_args(%above = %least) -> i32 {
          %row = affine.for %s = 0 to 3 iter_args(%best = %above) -> i32 {
            %pixel = affine.load %image[%c, 2 * %y + %r, 2 * %x + %s] : memref<4x17x17xi32>
            %next = arith.maxsi %best, %pixel : i32
            affine.yield %next : i32
          }
          affine.yield %row : i32
        }
        affine.store %window, %out[%c, %y, %x] : memref<4x8x8xi32>
      }
    }
  }
  return
}
