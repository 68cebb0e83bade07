// passes: decompose-concat
// run: @columns(iota, zeros, [[7], [8]]) -> [[0, 1, 7], [2, 3, 8]]
func.func @columns(%a: tensor<2x2xi32>, %none: tensor<2x0xi32>, %b: tensor<2x1xi32>) -> tensor<2x3xi32> {
  %0 = tensor.concat dim(1) %a, %b, %none : (tensor<2x2xi32>, tensor<2x1xi32>, tensor<2x0xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// -----

// passes: decompose-concat,cse
// run: @dynamic([[1, 2]], [[3, 4], [5, 6]]) -> [[1, 2], [3, 4], [5, 6]]
// run: @dynamic(zeros<0x2>, [[3, 4]]) -> [[3, 4]]
// run: @dynamic([[1, 2]], [[3]]) fails: disagree
func.func @dynamic(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// passes: decompose-concat,cse
// run: @more_static([1], [2, 3]) -> [1, 2, 3]
// run: @more_static([1, 1], [2, 3]) fails: dimension 0 has extent 4, but the type says 3
func.func @more_static(%a: tensor<?xi8>, %b: tensor<2xi8>) -> tensor<3xi8> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<?xi8>, tensor<2xi8>) -> tensor<3xi8>
  return %0 : tensor<3xi8>
}

// -----

// passes: decompose-concat
// run: @less_static([1], [2, 3]) -> [1, 2, 3]
func.func @less_static(%a: tensor<1xi8>, %b: tensor<2xi8>) -> tensor<?xi8> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<1xi8>, tensor<2xi8>) -> tensor<?xi8>
  return %0 : tensor<?xi8>
}

// -----

// The static operands alone are already too long.
// passes: decompose-concat,cse
// run: @never_fits([1, 2, 3], [4]) fails: but the type says 2
func.func @never_fits(%a: tensor<3xi8>, %b: tensor<?xi8>) -> tensor<2xi8> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<3xi8>, tensor<?xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
