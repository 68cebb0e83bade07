// run: @regroup(iota<2x3>, 3) -> [[0, 1], [2, 3], [4, 5]]
// run: @regroup(iota<2x3>, 2) fails: extent
func.func @regroup(%x: tensor<?x?xi32>, %rows: index) -> tensor<?x2xi32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [%rows, 2] : tensor<?xi32> into tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// run: @reshape(iota, [1, 4]) -> [[0, 1, 2, 3]]
// run: @reshape(iota, [3, 2]) fails: elements
// run: @reshape(iota, [-2, -2]) fails: negative
func.func @reshape(%x: tensor<2x2xi32>, %shape: tensor<2xi64>) -> tensor<?x?xi32> {
  %r = tensor.reshape %x(%shape) : (tensor<2x2xi32>, tensor<2xi64>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// run: @cast([1, 2]) -> [1, 2]
// run: @cast([1, 2, 3]) fails: extent
func.func @cast(%x: tensor<?xi32>) -> tensor<2xi32> {
  %r = tensor.cast %x : tensor<?xi32> to tensor<2xi32>
  return %r : tensor<2xi32>
}

// run: @measure(zeros<5x2>, 0) -> 5, 2
// run: @measure(zeros<5x2>, 2) fails: out of range
func.func @measure(%x: tensor<?x2xf32>, %axis: index) -> (index, index) {
  %extent = tensor.dim %x, %axis : tensor<?x2xf32>
  %rank = tensor.rank %x : tensor<?x2xf32>
  return %extent, %rank : index, index
}

// -----

// run: @make(3) -> [0, 0, 0], [3, 3, 3], [0, 1, 4], [[3, 5], [5, 3]]
// run: @make(-1) fails: negative
// run: @make(1000000000000) fails: allocate
func.func @make(%n: index) -> (tensor<?xindex>, tensor<?xindex>, tensor<?xindex>, tensor<2x2xindex>) {
  %five = arith.constant 5 : index
  %empty = tensor.empty(%n) : tensor<?xindex>
  %splat = tensor.splat %n[%n] : tensor<?xindex>
  %squares = tensor.generate %n {
  ^bb0(%i: index):
    %square = arith.muli %i, %i : index
    tensor.yield %square : index
  } : tensor<?xindex>
  %listed = tensor.from_elements %n, %five, %five, %n : tensor<2x2xindex>
  return %empty, %splat, %squares, %listed : tensor<?xindex>, tensor<?xindex>, tensor<?xindex>, tensor<2x2xindex>
}
