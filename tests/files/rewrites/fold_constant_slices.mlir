// passes: fold-constant-slices
// run: @window() -> [[1.5, 3.5], [4.5, 6.5]]
// run: @reversed_row() -> [6, 5, 4]
// run: @repeated() -> [true, true, true]
func.func @window() -> tensor<2x2xf32> {
  %c = arith.constant dense<[[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]> : tensor<2x3xf32>
  %s = tensor.extract_slice %c[0, 0] [2, 2] [1, 2] : tensor<2x3xf32> to tensor<2x2xf32>
  return %s : tensor<2x2xf32>
}
func.func @reversed_row() -> tensor<3xi8> {
  %c = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %s = tensor.extract_slice %c[1, 2] [1, 3] [1, -1] : tensor<2x3xi8> to tensor<3xi8>
  return %s : tensor<3xi8>
}
func.func @repeated() -> tensor<3xi1> {
  %c = arith.constant dense<[false, true]> : tensor<2xi1>
  %s = tensor.extract_slice %c[1] [3] [0] : tensor<2xi1> to tensor<3xi1>
  return %s : tensor<3xi1>
}

// -----
// passes: fold-constant-slices
// unchanged
// run: @shared() -> [2, 3], [1, 2, 3]
// run: @dynamic_offset(1) -> [2, 3]
// run: @large() -> 2
func.func @shared() -> (tensor<2xi32>, tensor<3xi32>) {
  %c = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %s = tensor.extract_slice %c[1] [2] [1] : tensor<3xi32> to tensor<2xi32>
  return %s, %c : tensor<2xi32>, tensor<3xi32>
}
func.func @dynamic_offset(%i: index) -> tensor<2xi32> {
  %c = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %s = tensor.extract_slice %c[%i] [2] [1] : tensor<3xi32> to tensor<2xi32>
  return %s : tensor<2xi32>
}
func.func @large() -> tensor<1025xi32> {
  %c = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %s = tensor.extract_slice %c[1] [1025] [0] : tensor<3xi32> to tensor<1025xi32>
  return %s : tensor<1025xi32>
}
