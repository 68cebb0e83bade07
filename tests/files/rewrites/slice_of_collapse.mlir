// passes: slice-of-collapse
// run: @strided(iota) -> [[5, 7], [13, 15], [21, 23]]
// run: @two_loops(iota<2x2x2x3>, 1, 2) -> [[7, 8], [13, 14]]
// run: @two_loops(iota<2x2x2x3>, 4, 0)
// run: @two_loops(iota<2x2x2x3>, 3, 2) fails: out of range
func.func @strided(%x: tensor<2x3x4xi32>) -> tensor<3x2xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x3x4xi32> into tensor<6x4xi32>
  %s = tensor.extract_slice %c[1, 1] [3, 2] [2, 2] : tensor<6x4xi32> to tensor<3x2xi32>
  return %s : tensor<3x2xi32>
}
func.func @two_loops(%x: tensor<2x?x?x3xi32>, %i: index, %n: index) -> tensor<?x?xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2, 3]] : tensor<2x?x?x3xi32> into tensor<?x?xi32>
  %s = tensor.extract_slice %c[%i, %i] [%n, %n] [1, 1] : tensor<?x?xi32> to tensor<?x?xi32>
  return %s : tensor<?x?xi32>
}

// -----
// Neither needs a loop: one group is taken whole, and the other merges only a unit dimension.
// passes: slice-of-collapse
// run: @whole_group(iota) -> [[1], [3], [5], [7]]
// run: @unit_dimension(iota<1x3x2>) -> [[2, 3], [4, 5]]
func.func @whole_group(%x: tensor<2x2x2xi32>) -> tensor<4x1xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x2x2xi32> into tensor<4x2xi32>
  %s = tensor.extract_slice %c[0, 1] [4, 1] [1, 1] : tensor<4x2xi32> to tensor<4x1xi32>
  return %s : tensor<4x1xi32>
}
func.func @unit_dimension(%x: tensor<1x?x2xi32>) -> tensor<2x2xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<1x?x2xi32> into tensor<?x2xi32>
  %s = tensor.extract_slice %c[1, 0] [2, 2] [1, 1] : tensor<?x2xi32> to tensor<2x2xi32>
  return %s : tensor<2x2xi32>
}

// -----
// The first slice drops a whole group, and must not come back as a collapse for the second to undo.
// passes: slice-of-collapse
// run: @drops_a_group(iota) -> [1]
func.func @drops_a_group(%x: tensor<1x1x2xi32>) -> tensor<1xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<1x1x2xi32> into tensor<1x2xi32>
  %s = tensor.extract_slice %c[0, 0] [1, 2] [1, 1] : tensor<1x2xi32> to tensor<2xi32>
  %t = tensor.extract_slice %s[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
  return %t : tensor<1xi32>
}

// -----
// passes: slice-of-collapse-forall
// run: @reversed(iota<2x3x2>, 5) -> [[10, 11], [6, 7], [2, 3]]
// run: @reversed(iota<2x3x2>, 3) fails: out of range
func.func @reversed(%x: tensor<?x3x2xi32>, %last: index) -> tensor<3x2xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x3x2xi32> into tensor<?x2xi32>
  %s = tensor.extract_slice %c[%last, 0] [3, 2] [-2, 1] : tensor<?x2xi32> to tensor<3x2xi32>
  return %s : tensor<3x2xi32>
}

// -----
// passes: slice-of-collapse, slice-of-collapse-forall
// unchanged
// run: @collapse_comes_last(iota) -> [1, 2, 4, 5]
func.func @collapse_comes_last(%x: tensor<2x3xi32>) -> tensor<4xi32> {
  %s = tensor.extract_slice %x[0, 1] [2, 2] [1, 1] : tensor<2x3xi32> to tensor<2x2xi32>
  %c = tensor.collapse_shape %s [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  return %c : tensor<4xi32>
}
