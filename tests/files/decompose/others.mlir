// run: @elementwise([1, 2], [3, 5]) -> [4, 7]
// run: @elementwise([1, 2], [3]) fails: disagree
func.func @elementwise(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = arith.addi %a, %b : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @select_whole(1, [1, 2], [3]) -> [1, 2]
// run: @select_whole(0, [1, 2], [3]) -> [3]
func.func @select_whole(%first: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = arith.select %first, %a, %b : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @bits([1.0]) -> [1065353216]
func.func @bits(%x: tensor<?xf32>) -> tensor<?xi32> {
  %0 = tensor.bitcast %x : tensor<?xf32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @generate(2) -> [[0, 1], [1, 2]], [2, 2]
// run: @generate(-2) fails: extent -2 is negative
func.func @generate(%n: index) -> (tensor<?x2xindex>, tensor<?xindex>) {
  %0 = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %sum = arith.addi %i, %j : index
    tensor.yield %sum : index
  } : tensor<?x2xindex>
  %1 = tensor.splat %n[%n] : tensor<?xindex>
  return %0, %1 : tensor<?x2xindex>, tensor<?xindex>
}

// run: @softmax([[1, 5], [1, 5]], zeros<2x2>) -> [[0.5, 0.5], [0.5, 0.5]]
// run: @softmax(random<7x5>, zeros<7x5>)
// run: @softmax(random<7x5>, zeros<7x4>) fails: disagree
func.func @softmax(%x: tensor<?x?xf32>, %dest: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.softmax dimension(0) ins(%x : tensor<?x?xf32>) outs(%dest : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// run: @softmax_of_buffer([3, 3]) -> [0.5, 0.5]
func.func @softmax_of_buffer(%x: tensor<2xf32>) -> tensor<2xf32> {
  %buffer = bufferization.to_buffer %x : tensor<2xf32> to memref<2xf32>
  linalg.softmax dimension(0) ins(%buffer : memref<2xf32>) outs(%buffer : memref<2xf32>)
  %0 = bufferization.to_tensor %buffer : memref<2xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}

// run: @reshape(iota<2x3>, [3, 2]) -> [[0, 1], [2, 3], [4, 5]]
// run: @reshape(iota<2x3>, [2, 2]) fails: cannot reshape 6 elements into 4
// run: @reshape(iota<2x3>, [2, 3]) fails: dimension 1 has extent 3, but the type says 2
// run: @reshape(iota<2x3>, [-3, -2]) fails: extent -3 is negative
func.func @reshape(%x: tensor<?x3xi32>, %shape: tensor<2xi32>) -> tensor<?x2xi32> {
  %0 = tensor.reshape %x(%shape) : (tensor<?x3xi32>, tensor<2xi32>) -> tensor<?x2xi32>
  return %0 : tensor<?x2xi32>
}

// run: @affine(-7, 3) -> -3, 2, -7, -2, 2, 1
// run: @affine(7, 0) fails: not positive
func.func @affine(%i: index, %n: index) -> (index, index, index, index, index, index) {
  %quotient = affine.apply affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%i, %n]
  %remainder = affine.apply affine_map<()[s0] -> (s0 mod 3)>()[%i]
  %least = affine.min affine_map<()[s0, s1] -> (s0, s1, 4)>()[%i, %n]
  %digits:3 = affine.delinearize_index %i into (%n, 2) : index, index, index
  return %quotient, %remainder, %least, %digits#0, %digits#1, %digits#2 : index, index, index, index, index, index
}
