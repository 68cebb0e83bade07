// Contiguous, and inside the memref only for some origins.
// run: @f(iota, 0, 1) -> [[1, 2], [4, 5]]
// run: @f(iota, 1, 2) -> [[5, -1], [-1, -1]]
func.func @f(%x: tensor<2x3xi32>, %i: index, %j: index) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %x[%i, %j], %pad : tensor<2x3xi32>, vector<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %r = vector.transfer_write %v, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----

// Transposed, broadcast and masked. The mask follows the order of the memref's dimensions.
// run: @f(iota) -> [[[0, -1], [0, -1]], [[-1, 4], [-1, 4]], [[2, 5], [2, 5]]]
func.func @f(%x: tensor<2x3xi32>) -> tensor<3x2x2xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %mask = arith.constant dense<[[true, false, true], [false, true, true]]> : vector<2x3xi1>
  %v = vector.transfer_read %x[%c0, %c0], %pad, %mask {in_bounds = [true, true, true], permutation_map = affine_map<(i, j) -> (j, 0, i)>}
      : tensor<2x3xi32>, vector<3x2x2xi32>
  %e = tensor.empty() : tensor<3x2x2xi32>
  %r = vector.transfer_write %v, %e[%c0, %c0, %c0] : vector<3x2x2xi32>, tensor<3x2x2xi32>
  return %r : tensor<3x2x2xi32>
}

// -----

// A masked write down a column, which runs off the end.
// run: @f(iota, 1) -> [[0, 1], [2, 7], [4, 5], [6, 9]]
func.func @f(%x: tensor<4x2xi32>, %i: index) -> tensor<4x2xi32> {
  %v = arith.constant dense<[7, 8, 9, 10]> : vector<4xi32>
  %mask = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %r = vector.transfer_write %v, %x[%i, %i], %mask {permutation_map = affine_map<(i, j) -> (i)>} : vector<4xi32>, tensor<4x2xi32>
  return %r : tensor<4x2xi32>
}

// -----

// A source with a stride of two, a vector of rank 0, and a strided slice.
// run: @f(iota) -> [3, 5], 1
func.func @f(%x: tensor<6xi32>) -> (tensor<2xi32>, tensor<i32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %odd = tensor.extract_slice %x[1] [3] [2] : tensor<6xi32> to tensor<3xi32>
  %v = vector.transfer_read %odd[%c0], %pad {in_bounds = [true]} : tensor<3xi32>, vector<3xi32>
  %tail = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<3xi32> to vector<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %r = vector.transfer_write %tail, %e[%c0] : vector<2xi32>, tensor<2xi32>
  %one = vector.transfer_read %odd[%c0], %pad : tensor<3xi32>, vector<i32>
  %s = tensor.empty() : tensor<i32>
  %first = vector.transfer_write %one, %s[] : vector<i32>, tensor<i32>
  return %r, %first : tensor<2xi32>, tensor<i32>
}
