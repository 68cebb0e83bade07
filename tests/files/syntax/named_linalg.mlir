// The short forms. A reduction's op takes the accumulator first.
// run: @short([[1, 2], [3, 4]], [10, 20]) -> [7, 13], [true, false]
func.func @short(%x: tensor<2x2xi32>, %start: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi1>) {
  %left = linalg.reduce { arith.subi } ins(%x : tensor<2x2xi32>) outs(%start : tensor<2xi32>) dimensions = [1]
  %limit = arith.constant dense<10> : tensor<2xi32>
  %empty = tensor.empty() : tensor<2xi1>
  %below = linalg.map { arith.cmpi {predicate = 2 : i64} } ins(%left, %limit : tensor<2xi32>, tensor<2xi32>)
      outs(%empty : tensor<2xi1>)
  return %left, %below : tensor<2xi32>, tensor<2xi1>
}

// -----
// Inputs are converted to the output's type, as signed unless the op says otherwise.
// run: @casts([[-1, 2]], [[3], [4]]) -> [[5]], [[773]], [[-1.0, 2.0]], [[-4]]
func.func @casts(%a: tensor<1x2xi8>, %b: tensor<2x1xi8>)
    -> (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1x2xf32>, tensor<1x1xi32>) {
  %zero = tensor.empty() : tensor<1x1xi32>
  %signed = linalg.matmul ins(%a, %b : tensor<1x2xi8>, tensor<2x1xi8>) outs(%zero : tensor<1x1xi32>) -> tensor<1x1xi32>
  %unsigned = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<1x2xi8>, tensor<2x1xi8>)
      outs(%zero : tensor<1x1xi32>) -> tensor<1x1xi32>
  %empty = tensor.empty() : tensor<1x2xf32>
  %floats = linalg.copy ins(%a : tensor<1x2xi8>) outs(%empty : tensor<1x2xf32>) -> tensor<1x2xf32>
  %c1 = arith.constant 1 : i32
  %c0 = arith.constant 0 : i32
  %bias = arith.constant -2 : i32
  %start = linalg.fill ins(%bias : i32) outs(%zero : tensor<1x1xi32>) -> tensor<1x1xi32>
  %quantized = linalg.quantized_matmul ins(%a, %b, %c1, %c0 : tensor<1x2xi8>, tensor<2x1xi8>, i32, i32)
      outs(%start : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %signed, %unsigned, %floats, %quantized : tensor<1x1xi32>, tensor<1x1xi32>, tensor<1x2xf32>, tensor<1x1xi32>
}

// -----
// run: @maps([[1.0, 2.0], [4.0, 8.0]]) -> [[5.0, 20.0], [20.0, 80.0]], [[0.0, -2.0], [2.0, 0.0]], [[1.0, 0.5], [0.25, 0.125]]
#same = affine_map<(i, j) -> (i, j)>
!square = tensor<2x2xf32>
func.func @maps(%x: !square) -> (!square, !square, !square) {
  %zero = tensor.empty() : !square
  %gram = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %x : !square, !square) outs(%zero : !square) -> !square
  %skew = linalg.elementwise kind = #linalg.elementwise_kind<sub>
      indexing_maps = [#same, affine_map<(i, j) -> (j, i)>, #same]
      ins(%x, %x : !square, !square) outs(%zero : !square) -> !square
  %inverse = linalg.reciprocal ins(%x : !square) outs(%zero : !square) -> !square
  return %gram, %skew, %inverse : !square, !square, !square
}

// -----
// run: @windows([[[1], [2], [3], [4], [5], [-6]]]) -> [[[31], [-56]]], [[[2], [4], [-6]]]
func.func @windows(%x: tensor<1x6x1xi32>) -> (tensor<1x2x1xi32>, tensor<1x3x1xi32>) {
  %filter = arith.constant dense<[[[1]], [[10]]]> : tensor<2x1x1xi32>
  %two = tensor.empty() : tensor<1x2x1xi32>
  %sums = linalg.conv_1d_nwc_wcf {strides = dense<3> : tensor<1xi64>, dilations = dense<2> : tensor<1xi64>}
      ins(%x, %filter : tensor<1x6x1xi32>, tensor<2x1x1xi32>) outs(%two : tensor<1x2x1xi32>) -> tensor<1x2x1xi32>
  %window = tensor.empty() : tensor<2xf32>
  %three = tensor.empty() : tensor<1x3x1xi32>
  %largest = linalg.pooling_nwc_max_unsigned {strides = dense<2> : vector<1xi64>}
      ins(%x, %window : tensor<1x6x1xi32>, tensor<2xf32>) outs(%three : tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
  return %sums, %largest : tensor<1x2x1xi32>, tensor<1x3x1xi32>
}
