// Convolution, bias and ReLU, a 2x2 max pool, and a dense layer
#each = affine_map<(n, c, y, x) -> (n, c, y, x)>
#channel = affine_map<(n, c, y, x) -> (c)>

func.func @cnn(%image: tensor<1x2x10x10xf32>, %filters: tensor<4x2x3x3xf32>,
               %weights: tensor<64x10xf32>) -> tensor<1x10xf32> {
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %bias = arith.constant dense<[0.5, -0.25, 0.125, -1.0]> : tensor<4xf32>

  %maps = tensor.empty() : tensor<1x4x8x8xf32>
  %cleared = linalg.fill ins(%zero : f32) outs(%maps : tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>
  %convolved = linalg.conv_2d_nchw_fchw
      ins(%image, %filters : tensor<1x2x10x10xf32>, tensor<4x2x3x3xf32>)
      outs(%cleared : tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>

  %fresh = tensor.empty() : tensor<1x4x8x8xf32>
  %active = linalg.generic {indexing_maps = [#each, #channel, #each],
                            iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%convolved, %bias : tensor<1x4x8x8xf32>, tensor<4xf32>)
      outs(%fresh : tensor<1x4x8x8xf32>) {
  ^bb0(%value: f32, %offset: f32, %unused: f32):
    %biased = arith.addf %value, %offset : f32
    %clamped = arith.maximumf %biased, %zero : f32
    linalg.yield %clamped : f32
  } -> tensor<1x4x8x8xf32>

  %window = tensor.empty() : tensor<2x2xf32>
  %small = tensor.empty() : tensor<1x4x4x4xf32>
  %lowest = linalg.fill ins(%minus_infinity : f32) outs(%small : tensor<1x4x4x4xf32>)
      -> tensor<1x4x4x4xf32>
  %pooled = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%active, %window : tensor<1x4x8x8xf32>, tensor<2x2xf32>)
      outs(%lowest : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>

  %features = tensor.collapse_shape %pooled [[0], [1, 2, 3]]
      : tensor<1x4x4x4xf32> into tensor<1x64xf32>
  %classes = tensor.empty() : tensor<1x10xf32>
  %none = linalg.fill ins(%zero : f32) outs(%classes : tensor<1x10xf32>) -> tensor<1x10xf32>
  %scores = linalg.matmul ins(%features, %weights : tensor<1x64xf32>, tensor<64x10xf32>)
      outs(%none : tensor<1x10xf32>) -> tensor<1x10xf32>
  return %scores : tensor<1x10xf32>
}
