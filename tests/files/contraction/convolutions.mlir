// run: @channels_first(random, random, random)
func.func @channels_first(%image: tensor<2x2x19x16xf32>, %filters: tensor<4x2x2x2xf32>, %init: tensor<2x4x18x15xf32>) -> tensor<2x4x18x15xf32> {
  %out = linalg.conv_2d_nchw_fchw ins(%image, %filters : tensor<2x2x19x16xf32>, tensor<4x2x2x2xf32>)
      outs(%init : tensor<2x4x18x15xf32>) -> tensor<2x4x18x15xf32>
  return %out : tensor<2x4x18x15xf32>
}

// -----

// run: @channels_last(random, random, random)
func.func @channels_last(%image: tensor<2x15x13x2xf32>, %filters: tensor<2x3x2x5xf32>, %init: tensor<2x7x9x5xf32>) -> tensor<2x7x9x5xf32> {
  %out = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}
      ins(%image, %filters : tensor<2x15x13x2xf32>, tensor<2x3x2x5xf32>) outs(%init : tensor<2x7x9x5xf32>) -> tensor<2x7x9x5xf32>
  return %out : tensor<2x7x9x5xf32>
}

// -----

// run: @pointwise(random, random, random)
func.func @pointwise(%image: tensor<1x8x10x10xf32>, %filters: tensor<6x8x1x1xf32>, %init: tensor<1x6x5x5xf32>) -> tensor<1x6x5x5xf32> {
  %out = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %filters : tensor<1x8x10x10xf32>, tensor<6x8x1x1xf32>) outs(%init : tensor<1x6x5x5xf32>) -> tensor<1x6x5x5xf32>
  return %out : tensor<1x6x5x5xf32>
}

// -----

// run: @dynamic(random<2x2x6x7>, random<3x2x3x2>, random<2x3x4x6>)
// run: @dynamic(random<1x1x3x301>, random<2x1x2x2>, random<1x2x2x300>)
// run: @dynamic(random<1x0x4x4>, random<2x0x2x2>, random<1x2x3x3>)
func.func @dynamic(%image: tensor<?x?x?x?xf32>, %filters: tensor<?x?x?x?xf32>, %init: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %out = linalg.conv_2d_nchw_fchw ins(%image, %filters : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>)
      outs(%init : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %out : tensor<?x?x?x?xf32>
}

// -----

// Two groups, and a filter that runs backwards over the signal.
// run: @grouped(random, random, random)
func.func @grouped(%signal: tensor<2x3x22xf64>, %filters: tensor<2x6x3x3xf64>, %init: tensor<2x6x20xf64>) -> tensor<2x6x20xf64> {
  %out = linalg.generic {
      indexing_maps = [affine_map<(g, f, t, c, k) -> (g, c, t - k + 2)>, affine_map<(g, f, t, c, k) -> (g, f, c, k)>,
                       affine_map<(g, f, t, c, k) -> (g, f, t)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%signal, %filters : tensor<2x3x22xf64>, tensor<2x6x3x3xf64>) outs(%init : tensor<2x6x20xf64>) {
  ^bb0(%x: f64, %y: f64, %sum: f64):
    %next = math.fma %x, %y, %sum : f64
    linalg.yield %next : f64
  } -> tensor<2x6x20xf64>
  return %out : tensor<2x6x20xf64>
}

// -----

// With one step of `w`, the window is a bare loop, but covers only the start of each row.
// run: @narrow_window(iota<6x3x2>, 1<3x1>, zeros) -> [[6], [24], [42], [60], [78], [96]]
func.func @narrow_window(%x: tensor<6x3x?xf64>, %filter: tensor<3x?xf64>, %out: tensor<6x1xf64>) -> tensor<6x1xf64> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(n, w, c, k) -> (n, c, w * 2 + k)>, affine_map<(n, w, c, k) -> (c, k)>,
                       affine_map<(n, w, c, k) -> (n, w)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %filter : tensor<6x3x?xf64>, tensor<3x?xf64>) outs(%out : tensor<6x1xf64>) {
  ^bb0(%a: f64, %b: f64, %sum: f64):
    %product = arith.mulf %a, %b : f64
    %next = arith.addf %sum, %product : f64
    linalg.yield %next : f64
  } -> tensor<6x1xf64>
  return %r : tensor<6x1xf64>
}

// A 1x1 filter over the top left corner of a larger image.
// run: @corner(iota<1x9x11x16>, 1<1x1x16x8>, zeros)
func.func @corner(%x: tensor<1x9x11x16xf32>, %filter: tensor<1x1x16x8xf32>, %out: tensor<1x7x6x8xf32>) -> tensor<1x7x6x8xf32> {
  %r = linalg.conv_2d_nhwc_hwcf ins(%x, %filter : tensor<1x9x11x16xf32>, tensor<1x1x16x8xf32>)
    outs(%out : tensor<1x7x6x8xf32>) -> tensor<1x7x6x8xf32>
  return %r : tensor<1x7x6x8xf32>
}
