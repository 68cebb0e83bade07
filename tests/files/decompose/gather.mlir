// passes: decompose-gather,cse
// run: @rows([[1, 2], [3, 4], [5, 6]], [[2], [0], [2]]) -> [[5, 6], [1, 2], [5, 6]]
// run: @rows([[1, 2], [3, 4], [5, 6]], [[3]]) fails: index 3 is out of range for dimension 0 of extent 3
// run: @rows([[1, 2], [3, 4], [5, 6]], [[-1]]) fails: index -1 is out of range
func.func @rows(%table: tensor<?x?xf32>, %indices: tensor<?x1xi32>) -> tensor<?x?xf32> {
  %0 = tensor.gather %table[%indices] gather_dims([0]) : (tensor<?x?xf32>, tensor<?x1xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// passes: decompose-gather,cse
// run: @two_of_three(iota, [[1, 3], [0, 0]]) -> [[[[15], [19], [23]]], [[[0], [4], [8]]]]
// run: @two_of_three(iota, [[0, 5], [0, 0]]) fails: index 5 is out of range for dimension 2 of extent 4
func.func @two_of_three(%table: tensor<2x3x4xi16>, %indices: tensor<?x2xindex>) -> tensor<?x1x3x1xi16> {
  %0 = tensor.gather %table[%indices] gather_dims([0, 2]) : (tensor<2x3x4xi16>, tensor<?x2xindex>) -> tensor<?x1x3x1xi16>
  return %0 : tensor<?x1x3x1xi16>
}

// -----

// passes: decompose-gather
// run: @one_element(iota, [1, 2]) -> 5
func.func @one_element(%table: tensor<2x3xi32>, %indices: tensor<2xi8>) -> tensor<i32> {
  %0 = tensor.gather %table[%indices] gather_dims([0, 1]) : (tensor<2x3xi32>, tensor<2xi8>) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----

// passes: decompose-gather
// run: @no_tuples(iota, zeros)
func.func @no_tuples(%table: tensor<2x3xf32>, %indices: tensor<0x2xi64>) -> tensor<0xf32> {
  %0 = tensor.gather %table[%indices] gather_dims([0, 1]) : (tensor<2x3xf32>, tensor<0x2xi64>) -> tensor<0xf32>
  return %0 : tensor<0xf32>
}

// -----

// run: @empty_table(zeros, [[0], [1]]) fails: index 0 is out of range for dimension 0 of extent 0
func.func @empty_table(%table: tensor<0x4xf32>, %indices: tensor<2x1xi64>) -> tensor<2x4xf32> {
  %0 = tensor.gather %table[%indices] gather_dims([0]) : (tensor<0x4xf32>, tensor<2x1xi64>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
