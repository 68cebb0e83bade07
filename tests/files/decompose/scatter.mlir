// passes: decompose-scatter,cse
// run: @rows([[1, 2], [3, 4], [5, 6]], zeros<3x2>, [[2], [0], [2]]) -> [[3, 4], [0, 0], [5, 6]]
// run: @rows([[1, 2]], zeros<3x2>, [[3]]) fails: out of range for dimension 0 of extent 3
// run: @rows([[1, 2]], zeros<3x2>, [[0], [1]]) fails: disagree
// run: @rows([[1, 2, 3]], zeros<3x2>, [[0]]) fails: disagree
func.func @rows(%rows: tensor<?x?xf32>, %dest: tensor<?x?xf32>, %indices: tensor<?x1xi32>) -> tensor<?x?xf32> {
  %0 = tensor.scatter %rows into %dest[%indices] scatter_dims([0]) unique
      : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x1xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// passes: decompose-scatter
// run: @points([[7, 8]], iota, [[[1, 2], [0, 0]]]) -> [[8, 1, 2], [3, 4, 7]]
// run: @points([[7, 8]], iota, [[[0, 3], [0, 0]]]) fails: index 3 is out of range for dimension 1 of extent 3
func.func @points(%values: tensor<1x2xi32>, %dest: tensor<2x3xi32>, %indices: tensor<1x2x2xindex>) -> tensor<2x3xi32> {
  %0 = tensor.scatter %values into %dest[%indices] scatter_dims([0, 1]) unique
      : (tensor<1x2xi32>, tensor<2x3xi32>, tensor<1x2x2xindex>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// -----

// passes: decompose-scatter
// run: @column([[7], [8]], iota, [1]) -> [[0, 7, 2], [3, 8, 5]]
func.func @column(%values: tensor<2x1xi32>, %dest: tensor<2x3xi32>, %indices: tensor<1xi64>) -> tensor<2x3xi32> {
  %0 = tensor.scatter %values into %dest[%indices] scatter_dims([1]) unique
      : (tensor<2x1xi32>, tensor<2x3xi32>, tensor<1xi64>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}
