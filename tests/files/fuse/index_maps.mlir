// A strided slice of a reshaped transpose: the quotients of the reshape become loops.
// run: @main(iota)
func.func @main(%x: tensor<3x4x5x10xf32>) -> tensor<5x17xf32> {
  %e = tensor.empty() : tensor<3x5x4x10xf32>
  %t = linalg.transpose ins(%x : tensor<3x4x5x10xf32>) outs(%e : tensor<3x5x4x10xf32>) permutation = [0, 2, 1, 3]
  %c = tensor.collapse_shape %t [[0, 1], [2, 3]] : tensor<3x5x4x10xf32> into tensor<15x40xf32>
  %s = tensor.extract_slice %c[1, 3] [5, 17] [3, 2] : tensor<15x40xf32> to tensor<5x17xf32>
  return %s : tensor<5x17xf32>
}

// -----

// The stride does not divide the rows, so each period has several pieces.
// run: @main(iota)
func.func @main(%x: tensor<7x30xi16>) -> tensor<68xi16> {
  %e = tensor.empty() : tensor<30x7xi16>
  %t = linalg.transpose ins(%x : tensor<7x30xi16>) outs(%e : tensor<30x7xi16>) permutation = [1, 0]
  %c = tensor.collapse_shape %t [[0, 1]] : tensor<30x7xi16> into tensor<210xi16>
  %s = tensor.extract_slice %c[205] [68] [-3] : tensor<210xi16> to tensor<68xi16>
  return %s : tensor<68xi16>
}

// -----

// run: @main(iota<3x5>)
// run: @main(iota<9x21>)
// run: @main(iota<0x4>)
func.func @main(%x: tensor<?x?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xi32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xi32>
  %e = tensor.empty(%columns, %rows) : tensor<?x?xi32>
  %t = linalg.transpose ins(%x : tensor<?x?xi32>) outs(%e : tensor<?x?xi32>) permutation = [1, 0]
  %c = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %r = arith.muli %c, %c : tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A gather keeps its check when it is fused.
// run: @main(iota, [[2], [0]]) -> [[36, 49, 64], [0, 1, 4]]
// run: @main(iota, [[2], [4]]) fails: index 4 is out of range for dimension 0 of extent 4
func.func @main(%table: tensor<4x3xf32>, %ids: tensor<2x1xi32>) -> tensor<2x3xf32> {
  %rows = tensor.gather %table[%ids] gather_dims([0]) : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  %r = arith.mulf %rows, %rows : tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
