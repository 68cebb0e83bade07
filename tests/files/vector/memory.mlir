// run: @move(iota, 1) -> [[0, 1, 2], [1, 2, 5]]
// run: @move(iota, 2) fails: out of range
func.func @move(%x: memref<2x3xi32>, %j: index) -> memref<2x3xi32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %v = vector.load %x[%zero, %j] : memref<2x3xi32>, vector<2xi32>
  vector.store %v, %x[%one, %zero] : memref<2x3xi32>, vector<2xi32>
  return %x : memref<2x3xi32>
}

// run: @read(iota, 1, [true, false, true]) -> [[1, 4], [2, 5], [9, 9]], [4, 9, 9]
func.func @read(%x: tensor<2x3xi32>, %j: index, %mask: vector<3xi1>) -> (vector<3x2xi32>, vector<3xi32>) {
  %zero = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %turned = vector.transfer_read %x[%zero, %j], %nine {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<2x3xi32>, vector<3x2xi32>
  %masked = vector.transfer_read %x[%j, %j], %nine, %mask : tensor<2x3xi32>, vector<3xi32>
  return %turned, %masked : vector<3x2xi32>, vector<3xi32>
}

// run: @write(iota<4>, [7, 8, 9], 2) -> [0, 1, 7, 8]
func.func @write(%x: tensor<?xi32>, %v: vector<3xi32>, %i: index) -> tensor<?xi32> {
  %r = vector.transfer_write %v, %x[%i] : vector<3xi32>, tensor<?xi32>
  return %r : tensor<?xi32>
}

// run: @false_promise(iota<4>, 1) -> [1, 2, 3]
// run: @false_promise(iota<4>, 2) fails: out of range
func.func @false_promise(%x: tensor<?xi32>, %i: index) -> vector<3xi32> {
  %nine = arith.constant 9 : i32
  %r = vector.transfer_read %x[%i], %nine {in_bounds = [true]} : tensor<?xi32>, vector<3xi32>
  return %r : vector<3xi32>
}
