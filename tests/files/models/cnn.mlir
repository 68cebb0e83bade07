// A residual network in small: a strided stem, max pooling, a residual block, an average and a classifier.

#each = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>

// A batch norm with constant statistics, and a ReLU.
func.func private @activate(%x: tensor<1x4x?x?xf32>) -> tensor<1x4x?x?xf32> {
  %zero = arith.constant 0.0 : f32
  %mean = arith.constant dense<[0.25, -0.5, 0.0, 1.0]> : tensor<4xf32>
  %variance = arith.constant dense<[1.0, 2.0, 0.5, 3.0]> : tensor<4xf32>
  %factor = math.rsqrt %variance : tensor<4xf32>
  %y = linalg.generic {indexing_maps = [#channel, #channel, #each], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%mean, %factor : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<1x4x?x?xf32>) {
  ^bb0(%centre: f32, %scale: f32, %element: f32):
    %centred = arith.subf %element, %centre : f32
    %normal = arith.mulf %centred, %scale : f32
    %positive = arith.maximumf %normal, %zero : f32
    linalg.yield %positive : f32
  } -> tensor<1x4x?x?xf32>
  return %y : tensor<1x4x?x?xf32>
}

// run: @main(random, random, random, random)
func.func @main(%image: tensor<1x3x17x17xf32>, %stem: tensor<4x3x3x3xf32>, %block: tensor<4x4x3x3xf32>, %classes: tensor<4x5xf32>) -> tensor<1x5xf32> {
  %zero = arith.constant 0.0 : f32
  %large_zeros = arith.constant dense<0.0> : tensor<1x4x8x8xf32>
  %first = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %stem : tensor<1x3x17x17xf32>, tensor<4x3x3x3xf32>) outs(%large_zeros : tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>
  %first_any = tensor.cast %first : tensor<1x4x8x8xf32> to tensor<1x4x?x?xf32>
  %active = call @activate(%first_any) : (tensor<1x4x?x?xf32>) -> tensor<1x4x?x?xf32>

  %window = tensor.empty() : tensor<2x2xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<1x4x4x4xf32>
  %pooled = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%active, %window : tensor<1x4x?x?xf32>, tensor<2x2xf32>) outs(%lowest : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>

  %padded = tensor.pad %pooled low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x4x4x4xf32> to tensor<1x4x6x6xf32>
  %small_zeros = arith.constant dense<0.0> : tensor<1x4x4x4xf32>
  %second = linalg.conv_2d_nchw_fchw ins(%padded, %block : tensor<1x4x6x6xf32>, tensor<4x4x3x3xf32>)
      outs(%small_zeros : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %residual = arith.addf %second, %pooled : tensor<1x4x4x4xf32>
  %residual_any = tensor.cast %residual : tensor<1x4x4x4xf32> to tensor<1x4x?x?xf32>
  %features = call @activate(%residual_any) : (tensor<1x4x?x?xf32>) -> tensor<1x4x?x?xf32>

  %no_sums = arith.constant dense<0.0> : tensor<1x4xf32>
  %sums = linalg.reduce { arith.addf } ins(%features : tensor<1x4x?x?xf32>) outs(%no_sums : tensor<1x4xf32>) dimensions = [2, 3]
  %area = arith.constant dense<16.0> : tensor<1x4xf32>
  %means = arith.divf %sums, %area : tensor<1x4xf32>
  %no_scores = arith.constant dense<0.0> : tensor<1x5xf32>
  %scores = linalg.matmul ins(%means, %classes : tensor<1x4xf32>, tensor<4x5xf32>) outs(%no_scores : tensor<1x5xf32>) -> tensor<1x5xf32>
  return %scores : tensor<1x5xf32>
}
