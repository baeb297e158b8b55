// A 3x3 convolution and a 2x2 max pool. Fused, the convolution's output never leaves the scratchpad.
func.func @conv_pool(%images: tensor<10x16x32x32xf32>, %filters: tensor<32x16x3x3xf32>)
    -> tensor<10x32x15x15xf32> {
  %zero = arith.constant 0.0 : f32
  %maps = tensor.empty() : tensor<10x32x30x30xf32>
  %cleared = linalg.fill ins(%zero : f32) outs(%maps : tensor<10x32x30x30xf32>)
      -> tensor<10x32x30x30xf32>
  %convolved = linalg.conv_2d_nchw_fchw
      ins(%images, %filters : tensor<10x16x32x32xf32>, tensor<32x16x3x3xf32>)
      outs(%cleared : tensor<10x32x30x30xf32>) -> tensor<10x32x30x30xf32>

  %minus_infinity = arith.constant 0xFF800000 : f32
  %window = tensor.empty() : tensor<2x2xf32>
  %small = tensor.empty() : tensor<10x32x15x15xf32>
  %lowest = linalg.fill ins(%minus_infinity : f32) outs(%small : tensor<10x32x15x15xf32>)
      -> tensor<10x32x15x15xf32>
  %pooled = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%convolved, %window : tensor<10x32x30x30xf32>, tensor<2x2xf32>)
      outs(%lowest : tensor<10x32x15x15xf32>) -> tensor<10x32x15x15xf32>
  return %pooled : tensor<10x32x15x15xf32>
}
