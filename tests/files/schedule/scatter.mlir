// Threads take columns of wide rows, so of two writes to a row the last still wins.
// run: @main(iota, [[2], [0], [2], [1], [0]], zeros)
// run: @main(iota, [[2], [0], [3], [1], [0]], zeros) fails: index 3 is out of range for dimension 0 of extent 3
func.func @main(%rows: tensor<5x301xi32>, %ids: tensor<5x1xindex>, %table: tensor<3x301xi32>) -> tensor<3x301xi32> {
  %r = tensor.scatter %rows into %table[%ids] scatter_dims([0]) unique
    : (tensor<5x301xi32>, tensor<3x301xi32>, tensor<5x1xindex>) -> tensor<3x301xi32>
  return %r : tensor<3x301xi32>
}
