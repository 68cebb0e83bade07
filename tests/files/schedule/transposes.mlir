// Whole blocks, cache tiles and both edges.
// run: @floats(iota<75x141>, zeros<141x75>)
// run: @floats(iota<3x2>, zeros<2x3>)
func.func @floats(%x: tensor<?x?xf32>, %init: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.transpose ins(%x : tensor<?x?xf32>) outs(%init : tensor<?x?xf32>) permutation = [1, 0]
  return %r : tensor<?x?xf32>
}

// run: @bytes(iota, zeros)
func.func @bytes(%x: tensor<2x37x50xi8>, %init: tensor<2x50x37xi8>) -> tensor<2x50x37xi8> {
  %r = linalg.transpose ins(%x : tensor<2x37x50xi8>) outs(%init : tensor<2x50x37xi8>) permutation = [0, 2, 1]
  return %r : tensor<2x50x37xi8>
}

// run: @interleave(iota, zeros)
func.func @interleave(%x: tensor<3x45xf16>, %init: tensor<45x3xf16>) -> tensor<45x3xf16> {
  %r = linalg.transpose ins(%x : tensor<3x45xf16>) outs(%init : tensor<45x3xf16>) permutation = [1, 0]
  return %r : tensor<45x3xf16>
}

// run: @deinterleave(iota, zeros)
func.func @deinterleave(%x: tensor<45x3xf64>, %init: tensor<3x45xf64>) -> tensor<3x45xf64> {
  %r = linalg.transpose ins(%x : tensor<45x3xf64>) outs(%init : tensor<3x45xf64>) permutation = [1, 0]
  return %r : tensor<3x45xf64>
}

// The transpose shares short tiles of rows with the copy that reads it.
// run: @in_tiles(iota, zeros)
func.func @in_tiles(%x: tensor<41x69xi64>, %init: tensor<69x41xi64>) -> (tensor<69x41xi64>, tensor<69x41xi64>) {
  %t = linalg.transpose ins(%x : tensor<41x69xi64>) outs(%init : tensor<69x41xi64>) permutation = [1, 0]
  %squares = arith.muli %t, %t : tensor<69x41xi64>
  return %t, %squares : tensor<69x41xi64>, tensor<69x41xi64>
}
