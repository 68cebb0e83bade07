// The partial totals of a long reduction have inner loops of different lengths, so they cannot be lanes.
// run: @column_sum([1], [[-69, 5], [3, 7]]) -> 12
func.func @column_sum(%at: tensor<1xindex>, %x: tensor<?x2xi8>) -> tensor<i8> {
  %zero = arith.constant dense<0> : tensor<i8>
  %column = tensor.gather %x[%at] gather_dims([1]) : (tensor<?x2xi8>, tensor<1xindex>) -> tensor<?xi8>
  %r = linalg.reduce { arith.addi } ins(%column : tensor<?xi8>) outs(%zero : tensor<i8>) dimensions = [0]
  return %r : tensor<i8>
}

// -----

// A stride that is zero at run time sends every row to one place, where the last must win.
// run: @same_row(iota<4000x2>, zeros, 0) -> [[7998, 7999]]
func.func @same_row(%rows: tensor<?x2xi32>, %x: tensor<1x2xi32>, %stride: index) -> tensor<1x2xi32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %rows, %zero : tensor<?x2xi32>
  %r = tensor.insert_slice %rows into %x[0, 0] [%count, 2] [%stride, 1] : tensor<?x2xi32> into tensor<1x2xi32>
  return %r : tensor<1x2xi32>
}

// -----

// The last tile of rows is short, and makes a single tile of transposed blocks.
// run: @short_tile(iota<9x58>, iota<58x8>)
func.func @short_tile(%x: tensor<?x58xf32>, %y: tensor<58x?xf32>) -> tensor<58x?xf32> {
  %zero = arith.constant 0 : index
  %width = tensor.dim %x, %zero : tensor<?x58xf32>
  %e = tensor.empty(%width) : tensor<58x?xf32>
  %turned = linalg.transpose ins(%x : tensor<?x58xf32>) outs(%e : tensor<58x?xf32>) permutation = [1, 0]
  %r = tensor.concat dim(1) %y, %turned : (tensor<58x?xf32>, tensor<58x?xf32>) -> tensor<58x?xf32>
  return %r : tensor<58x?xf32>
}

// -----

// The row that is prefetched does not depend on every coordinate.
// run: @unit_coordinate(random<2x5x1>, [[4, 0], [1, 0]])
func.func @unit_coordinate(%x: tensor<?x5x1xi8>, %at: tensor<?x2xindex>) -> tensor<?x?x1x1xi8> {
  %r = tensor.gather %x[%at] gather_dims([1, 2]) : (tensor<?x5x1xi8>, tensor<?x2xindex>) -> tensor<?x?x1x1xi8>
  return %r : tensor<?x?x1x1xi8>
}

// -----

// The last period is too short for a vector, whose later lanes would read a second index.
// run: @thinned(iota<3x5>, [[2]], 1) -> [10]
// run: @thinned(iota<3x5>, [[2], [0]], 4) -> [10, 13, 1, 4]
func.func @thinned(%table: tensor<?x5xi64>, %ids: tensor<?x1xindex>, %count: index) -> tensor<?xi64> {
  %rows = tensor.gather %table[%ids] gather_dims([0]) : (tensor<?x5xi64>, tensor<?x1xindex>) -> tensor<?x5xi64>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<?x5xi64> into tensor<?xi64>
  %r = tensor.extract_slice %flat[0] [%count] [3] : tensor<?xi64> to tensor<?xi64>
  return %r : tensor<?xi64>
}
