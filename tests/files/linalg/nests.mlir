// run: @sum_and_argmax([[3, 9, 9], [7, 1, 2]], [100, 200]) -> [121, 210], [1, 0]
// run: @sum_and_argmax(zeros<2x0>, [100, 200]) -> [100, 200], [0, 0]
// run: @sum_and_argmax(zeros<3x1>, [100, 200]) fails: extent
func.func @sum_and_argmax(%x: tensor<?x?xi32>, %start: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xindex>) {
  %best = tensor.empty() : tensor<2xi32>
  %place = tensor.empty() : tensor<2xindex>
  %r:3 = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%x : tensor<?x?xi32>) outs(%start, %best, %place : tensor<2xi32>, tensor<2xi32>, tensor<2xindex>) {
  ^bb0(%e: i32, %sum: i32, %most: i32, %at: index):
    %j = linalg.index 1 : index
    %more = arith.addi %sum, %e : i32
    %better = arith.cmpi sgt, %e, %most : i32
    %new_most = arith.select %better, %e, %most : i32
    %new_at = arith.select %better, %j, %at : index
    linalg.yield %more, %new_most, %new_at : i32, i32, index
  } -> (tensor<2xi32>, tensor<2xi32>, tensor<2xindex>)
  return %r#0, %r#2 : tensor<2xi32>, tensor<2xindex>
}

// -----

// run: @convolve([1, 2, 3, 4], [1, 10], [0, 0, 0]) -> [21, 32, 43]
// run: @convolve([1, 2, 3], [1, 10], [0, 0, 0]) fails: 3 is out of range for dimension 0 of extent 3
func.func @convolve(%x: tensor<?xi32>, %taps: tensor<2xi32>, %start: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.conv_1d ins(%x, %taps : tensor<?xi32>, tensor<2xi32>) outs(%start : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// run: @multiply(iota<2x3>, iota<3x2>, 1.0) -> [[11.0, 14.0], [29.0, 41.0]]
// run: @multiply(iota<2x3>, iota<4x2>, 1.0) fails: extent
func.func @multiply(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// run: @rotate(iota) -> [[[0, 3]], [[1, 4]], [[2, 5]]]
func.func @rotate(%x: tensor<1x2x3xi8>) -> tensor<3x1x2xi8> {
  %e = tensor.empty() : tensor<3x1x2xi8>
  %r = linalg.transpose ins(%x : tensor<1x2x3xi8>) outs(%e : tensor<3x1x2xi8>) permutation = [2, 0, 1]
  return %r : tensor<3x1x2xi8>
}

// run: @softmax([[1000.0, 0.0], [1000.0, 1.0986123]]) -> [[0.5, 0.25], [0.5, 0.75]]
func.func @softmax(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.softmax dimension(0) ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// -----

// Only the diagonal is written, so the rest keeps the values of the output.
// run: @diagonal([7, 8], iota) -> [[7, 1], [2, 8]]
func.func @diagonal(%x: tensor<2xi32>, %start: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%start : tensor<2x2xi32>) {
  ^bb0(%e: i32, %old: i32):
    linalg.yield %e : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// On memrefs the loops read what they wrote before, so this is a running sum.
// run: @overlap([1, 2, 3, 4, 5, 6, 7, 8, 9]) -> [1, 3, 6, 10, 15, 21, 28, 36, 45]
func.func @overlap(%x: memref<9xi32>) -> memref<9xi32> {
  %front = memref.subview %x[0] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1]>>
  %back = memref.subview %x[1] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%front : memref<8xi32, strided<[1]>>) outs(%back : memref<8xi32, strided<[1], offset: 1>>) {
  ^bb0(%before: i32, %own: i32):
    %sum = arith.addi %before, %own : i32
    linalg.yield %sum : i32
  }
  return %x : memref<9xi32>
}
