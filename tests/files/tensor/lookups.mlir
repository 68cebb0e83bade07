// run: @rows(iota<3x2>, [[2], [0], [2]]) -> [[4, 5], [0, 1], [4, 5]]
// run: @rows(iota<3x2>, [[3]]) fails: index 3 is out of range for dimension 0 of extent 3
// run: @rows(iota<3x2>, [[-1]]) fails: index -1 is out of range for dimension 0 of extent 3
// run: @rows(iota<3x2>, zeros<0x1>) -> zeros<0x2>
func.func @rows(%x: tensor<?x?xi32>, %ids: tensor<?x1xi8>) -> tensor<?x?xi32> {
  %r = tensor.gather %x[%ids] gather_dims([0]) : (tensor<?x?xi32>, tensor<?x1xi8>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// run: @outer_axes(iota, [[1, 2], [0, 1]]) -> [[[[8], [11]]], [[[1], [4]]]]
// run: @outer_axes(iota, [[1, 3], [0, 1]]) fails: index 3 is out of range for dimension 2 of extent 3
func.func @outer_axes(%x: tensor<2x2x3xi16>, %ids: tensor<2x2xindex>) -> tensor<2x1x2x1xi16> {
  %r = tensor.gather %x[%ids] gather_dims([0, 2]) : (tensor<2x2x3xi16>, tensor<2x2xindex>) -> tensor<2x1x2x1xi16>
  return %r : tensor<2x1x2x1xi16>
}

// run: @point(iota, [1, 1]) -> 4
func.func @point(%x: tensor<2x3xi64>, %at: tensor<2xi32>) -> tensor<i64> {
  %r = tensor.gather %x[%at] gather_dims([0, 1]) : (tensor<2x3xi64>, tensor<2xi32>) -> tensor<i64>
  return %r : tensor<i64>
}

// -----

// The last of two writes to one column wins, and the destination itself is untouched.
// run: @columns([[10, 11], [20, 21], [30, 31]], iota, [[2], [0], [2]]) -> [[20, 1, 30], [21, 4, 31]], iota
// run: @columns(zeros, iota, [[2], [0], [3]]) fails: index 3 is out of range for dimension 1 of extent 3
func.func @columns(%new: tensor<3x2xi32>, %x: tensor<2x3xi32>, %ids: tensor<3x1xi32>) -> (tensor<2x3xi32>, tensor<2x3xi32>) {
  %r = tensor.scatter %new into %x[%ids] scatter_dims([1]) unique : (tensor<3x2xi32>, tensor<2x3xi32>, tensor<3x1xi32>) -> tensor<2x3xi32>
  return %r, %x : tensor<2x3xi32>, tensor<2x3xi32>
}

// -----

// run: @move([5, 6, 7], 0, 2) -> [5, 6, 5]
// run: @move([5, 6, 7], 0, 3) fails: index 3 is out of range for dimension 0 of extent 3
// run: @move([5, 6, 7], -1, 0) fails: index -1 is out of range for dimension 0 of extent 3
func.func @move(%x: tensor<?xi32>, %from: index, %to: index) -> tensor<?xi32> {
  %e = tensor.extract %x[%from] : tensor<?xi32>
  %r = tensor.insert %e into %x[%to] : tensor<?xi32>
  return %r : tensor<?xi32>
}
