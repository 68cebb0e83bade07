// run: @slice(iota<7>, 1, 3, 2) -> [1, 3, 5]
// run: @slice(iota<7>, 6, 3, -3) -> [6, 3, 0]
// run: @slice(iota<7>, 4, 2, 0) -> [4, 4]
// run: @slice(iota<7>, 7, 0, 1) -> zeros<0>
// run: @slice(iota<7>, 3, 3, 2) fails: out of range
// run: @slice(iota<7>, 1, 3, -1) fails: out of range
// run: @slice(iota<7>, 0, 3, -9223372036854775808) fails: out of range
func.func @slice(%x: tensor<?xi32>, %offset: index, %size: index, %stride: index) -> tensor<?xi32> {
  %r = tensor.extract_slice %x[%offset] [%size] [%stride] : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// run: @column([8, 9], iota, 1, 1) -> [[0, 8, 2], [3, 9, 5]]
// run: @column([8, 9], iota, 2, 0) -> [[0, 1, 9], [3, 4, 5]]
// run: @column([8, 9], iota, 3, 1) fails: out of range
func.func @column(%new: tensor<2xi8>, %x: tensor<2x3xi8>, %at: index, %stride: index) -> tensor<2x3xi8> {
  %r = tensor.insert_slice %new into %x[0, %at] [2, 1] [%stride, 1] : tensor<2xi8> into tensor<2x3xi8>
  return %r : tensor<2x3xi8>
}

// -----

// run: @join([[1], [2]], zeros<2x0>, [[3, 4], [5, 6]]) -> [[1, 3, 4], [2, 5, 6]]
// run: @join([[1], [2]], zeros<3x0>, [[3, 4], [5, 6]]) fails: extent
func.func @join(%a: tensor<?x1xi32>, %b: tensor<?x?xi32>, %c: tensor<2x2xi32>) -> tensor<2x?xi32> {
  %r = tensor.concat dim(1) %a, %b, %c : (tensor<?x1xi32>, tensor<?x?xi32>, tensor<2x2xi32>) -> tensor<2x?xi32>
  return %r : tensor<2x?xi32>
}

// -----

// run: @pad([1, 2, 3], 2, 1) -> [9, 9, 1, 2, 3, 9]
// run: @pad([1, 2, 3], -1, 2) -> [2, 3, 9, 9]
// run: @pad([1, 2, 3], 1, -2) -> [9, 1]
// run: @pad([1, 2, 3], -5, 4) -> [9, 9]
// run: @pad([1, 2, 3], 4, -5) -> [9, 9]
// run: @pad([1, 2, 3], -2, -2) fails: negative
func.func @pad(%x: tensor<?xi32>, %low: index, %high: index) -> tensor<?xi32> {
  %nine = arith.constant 9 : i32
  %r = tensor.pad %x low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// run: @pad_by_position([[7]]) -> [[0, 1], [7, 2]]
func.func @pad_by_position(%x: tensor<1x1xindex>) -> tensor<2x2xindex> {
  %r = tensor.pad %x low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    %sum = arith.addi %i, %j : index
    tensor.yield %sum : index
  } : tensor<1x1xindex> to tensor<2x2xindex>
  return %r : tensor<2x2xindex>
}
