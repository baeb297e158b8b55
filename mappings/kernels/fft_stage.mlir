// One radix-2 stage of 256 points, in place: (a, b) becomes (a + w b, a - w b), 16 points apart
func.func @fft_stage(%re: memref<256xf32>, %im: memref<256xf32>,
                     %w_re: memref<16xf32>, %w_im: memref<16xf32>) {
  affine.for %group = 0 to 256 step 32 {
    affine.for %k = 0 to 16 {
      %wr = affine.load %w_re[%k] : memref<16xf32>
      %wi = affine.load %w_im[%k] : memref<16xf32>
      %ar = affine.load %re[%group + %k] : memref<256xf32>
      %ai = affine.load %im[%group + %k] : memref<256xf32>
      %br = affine.load %re[%group + %k + 16] : memref<256xf32>
      %bi = affine.load %im[%group + %k + 16] : memref<256xf32>
      %rr = arith.mulf %wr, %br : f32
      %ii = arith.mulf %wi, %bi : f32
      %ri = arith.mulf %wr, %bi : f32
      %ir = arith.mulf %wi, %br : f32
      %tr = arith.subf %rr, %ii : f32
      %ti = arith.addf %ri, %ir : f32
      %upper_re = arith.addf %ar, %tr : f32
      %upper_im = arith.addf %ai, %ti : f32
      %lower_re = arith.subf %ar, %tr : f32
      %lower_im = arith.subf %ai, %ti : f32
      affine.store %upper_re, %re[%group + %k] : memref<256xf32>
      affine.store %upper_im, %im[%group + %k] : memref<256xf32>
      affine.store %lower_re, %re[%group + %k + 16] : memref<256xf32>
      affine.store %lower_im, %im[%group + %k + 16] : memref<256xf32>
    }
  }
  return
}
