// Empty and filled tensors: sharing, zeroing, and starting a result where it will end up.

// Each writer of a shared empty or filled tensor gets its own.
// run: @f([[1, 2], [3, 4]]) -> [13, 17], [14, 16]
// buffers: allocations 2, copies 0, fills 2
func.func @f(%x: tensor<2x2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %ten = arith.constant dense<10> : tensor<2xi32>
  %rows = linalg.reduce { arith.addi } ins(%x : tensor<2x2xi32>) outs(%ten : tensor<2xi32>) dimensions = [1]
  %columns = linalg.reduce { arith.addi } ins(%x : tensor<2x2xi32>) outs(%ten : tensor<2xi32>) dimensions = [0]
  return %rows, %columns : tensor<2xi32>, tensor<2xi32>
}

// -----

// An empty tensor reads as zero wherever it is not written.
// run: @f([1, 2]) -> [0, 1, 2, 0], 3, [[1, 0], [0, 2]]
// buffers: allocations 3, copies 1, fills 3
func.func @f(%x: tensor<2xi32>) -> (tensor<4xi32>, tensor<i32>, tensor<2x2xi32>) {
  %e = tensor.empty() : tensor<4xi32>
  %middle = tensor.insert_slice %x into %e[1] [2] [1] : tensor<2xi32> into tensor<4xi32>
  %s = tensor.empty() : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<2xi32>) outs(%s : tensor<i32>) dimensions = [0]
  %m = tensor.empty() : tensor<2x2xi32>
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%m : tensor<2x2xi32>) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %a : i32
  } -> tensor<2x2xi32>
  return %middle, %sum, %diagonal : tensor<4xi32>, tensor<i32>, tensor<2x2xi32>
}

// -----

// A concat allocates once, is not zeroed, and its producers write into their slices.
// run: @f(iota<3x2>, [[2], [0]], iota<1x2>) -> [[0, 2], [4, 5], [0, 1], [0, 1]]
// run: @f(iota<3x2>, [[3]], iota<1x2>) fails: index 3
// buffers: allocations 1, copies 1, fills 0
func.func @f(%table: tensor<?x2xi32>, %at: tensor<?x1xindex>, %x: tensor<?x2xi32>) -> tensor<?x2xi32> {
  %rows = tensor.gather %table[%at] gather_dims([0]) : (tensor<?x2xi32>, tensor<?x1xindex>) -> tensor<?x2xi32>
  %twice = arith.addi %x, %x : tensor<?x2xi32>
  %r = tensor.concat dim(0) %twice, %rows, %x : (tensor<?x2xi32>, tensor<?x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// -----

// The other extents of a concat's operands are equal only by a check.
// run: @f(iota<2x1>, iota<2x2>) -> [[0, 0, 1], [2, 2, 3]]
// run: @f(iota<3x1>, iota<2x2>) fails: 3
// buffers: allocations 1, copies 1, fills 0
func.func @f(%x: tensor<?x?xi32>, %y: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %twice = arith.addi %x, %x : tensor<?x?xi32>
  %r = tensor.concat dim(1) %twice, %y : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// -----

// A fill and a reduction reach their slice through a reshape, and so does a nested concat.
// run: @f([[1, 2], [3, 4]]) -> [[3, 1, 2], [7, 3, 4], [3, 1, 2], [7, 3, 4]]
// buffers: allocations 1, copies 2, fills 1
func.func @f(%x: tensor<2x2xi32>) -> tensor<4x3xi32> {
  %zero = arith.constant dense<0> : tensor<2xi32>
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<2x2xi32>) outs(%zero : tensor<2xi32>) dimensions = [1]
  %column = tensor.expand_shape %sum [[0, 1]] output_shape [2, 1] : tensor<2xi32> into tensor<2x1xi32>
  %wide = tensor.concat dim(1) %column, %x : (tensor<2x1xi32>, tensor<2x2xi32>) -> tensor<2x3xi32>
  %r = tensor.concat dim(0) %wide, %wide : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<4x3xi32>
  return %r : tensor<4x3xi32>
}

// -----

// A piece that is also read before the concat is still computed in its slice.
// run: @f([1, 2]) -> [2, 4, 4, 16]
// buffers: allocations 1, copies 0, fills 0
func.func @f(%x: tensor<2xi32>) -> tensor<4xi32> {
  %a = arith.addi %x, %x : tensor<2xi32>
  %b = arith.muli %a, %a : tensor<2xi32>
  %r = tensor.concat dim(0) %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// The same with dynamic extents.
// run: @f([1, 2]) -> [2, 4, 4, 16]
// buffers: allocations 1, copies 0, fills 0
func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
  %a = arith.addi %x, %x : tensor<?xi32>
  %b = arith.muli %a, %a : tensor<?xi32>
  %r = tensor.concat dim(0) %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A piecewise result, whose second piece reads the first.
// run: @f([1, 2]) -> [2, 4, 4, 16]
// buffers: allocations 1, copies 0, fills 0
func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %total = arith.addi %n, %n : index
  %d0 = tensor.empty(%total) : tensor<?xi32>
  %s0 = tensor.extract_slice %d0[0] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  %a = linalg.add ins(%x, %x : tensor<?xi32>, tensor<?xi32>) outs(%s0 : tensor<?xi32>) -> tensor<?xi32>
  %d1 = tensor.insert_slice %a into %d0[0] [%n] [1] : tensor<?xi32> into tensor<?xi32>
  %s1 = tensor.extract_slice %d1[%n] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  %b = linalg.mul ins(%a, %a : tensor<?xi32>, tensor<?xi32>) outs(%s1 : tensor<?xi32>) -> tensor<?xi32>
  %d2 = tensor.insert_slice %b into %d1[%n] [%n] [1] : tensor<?xi32> into tensor<?xi32>
  return %d2 : tensor<?xi32>
}

// -----

// Both outputs of one op go to their slices.
// run: @f([1, 3]) -> [2, 6, 1, 9]
// buffers: allocations 1, copies 0, fills 0
#id = affine_map<(i) -> (i)>
func.func @f(%x: tensor<2xi32>) -> tensor<4xi32> {
  %e = tensor.empty() : tensor<2xi32>
  %p:2 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e, %e : tensor<2xi32>, tensor<2xi32>) {
  ^bb0(%a: i32, %o: i32, %q: i32):
    %s = arith.addi %a, %a : i32
    %m = arith.muli %a, %a : i32
    linalg.yield %s, %m : i32, i32
  } -> (tensor<2xi32>, tensor<2xi32>)
  %r = tensor.concat dim(0) %p#0, %p#1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// A producer is not written to a slice whose check comes later.
// run: @f([1, 2], 1) -> [0, 2, 4], [4, 16]
// run: @f([1, 2], 1000000) fails: 1000000
func.func @f(%x: tensor<2xi32>, %at: index) -> (tensor<3xi32>, tensor<2xi32>) {
  %e = tensor.empty() : tensor<3xi32>
  %a = arith.addi %x, %x : tensor<2xi32>
  %b = arith.muli %a, %a : tensor<2xi32>
  %r = tensor.insert_slice %a into %e[%at] [2] [1] : tensor<2xi32> into tensor<3xi32>
  return %r, %b : tensor<3xi32>, tensor<2xi32>
}

// -----

// Pieces that overlap, or that leave a gap, do not cover.
// run: @f([1, 2], 1) -> [1, 1, 2, 0]
// run: @f([1, 2], 2) -> [1, 2, 1, 2]
// buffers: allocations 1, copies 2, fills 1
func.func @f(%x: tensor<2xi32>, %at: index) -> tensor<4xi32> {
  %e = tensor.empty() : tensor<4xi32>
  %a = tensor.insert_slice %x into %e[0] [2] [1] : tensor<2xi32> into tensor<4xi32>
  %b = tensor.insert_slice %x into %a[%at] [2] [1] : tensor<2xi32> into tensor<4xi32>
  return %b : tensor<4xi32>
}

// -----

// A part that is read before its turn comes must be zero.
// run: @f([1, 2], 3) -> [1, 2, 1, 2], 0
func.func @f(%x: tensor<2xi32>, %at: index) -> (tensor<4xi32>, i32) {
  %e = tensor.empty() : tensor<4xi32>
  %a = tensor.insert_slice %x into %e[0] [2] [1] : tensor<2xi32> into tensor<4xi32>
  %early = tensor.extract %a[%at] : tensor<4xi32>
  %b = tensor.insert_slice %x into %a[2] [2] [1] : tensor<2xi32> into tensor<4xi32>
  return %b, %early : tensor<4xi32>, i32
}

// -----

// A program cannot claim that its empty tensor is overwritten.
// run: @f() -> [0, 0]
func.func @f() -> tensor<2xi32> {
  %e = tensor.empty() {tensorlift.overwritten} : tensor<2xi32>
  return %e : tensor<2xi32>
}

// -----

// A chain of elementwise ops runs in the buffer of the product that it starts from.
// run: @f([[1, 2], [3, 4]]) -> [98, 200, 450, 968]
// buffers: allocations 1, copies 0, fills 1
func.func @f(%x: tensor<2x2xi32>) -> tensor<4xi32> {
  %zero = arith.constant dense<0> : tensor<2x2xi32>
  %p = linalg.matmul ins(%x, %x : tensor<2x2xi32>, tensor<2x2xi32>) outs(%zero : tensor<2x2xi32>) -> tensor<2x2xi32>
  %flat = tensor.collapse_shape %p [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %square = arith.muli %flat, %flat : tensor<4xi32>
  %r = arith.addi %square, %square : tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// An argument is copied before its slices are updated, so that they need no buffers of their own.
// run: @f([1, 2, 3, 4], [5, 6], 1) -> [1, 7, 9, 4], [1, 25, 36, 4]
// buffers: allocations 2, copies 2, fills 0
func.func @f(%x: tensor<?xi32>, %y: tensor<2xi32>, %at: index) -> (tensor<?xi32>, tensor<?xi32>) {
  %old = tensor.extract_slice %x[%at] [2] [1] : tensor<?xi32> to tensor<2xi32>
  %sum = linalg.add ins(%old, %y : tensor<2xi32>, tensor<2xi32>) outs(%old : tensor<2xi32>) -> tensor<2xi32>
  %a = tensor.insert_slice %sum into %x[%at] [2] [1] : tensor<2xi32> into tensor<?xi32>
  %square = arith.muli %y, %y : tensor<2xi32>
  %b = tensor.insert_slice %square into %x[%at] [2] [1] : tensor<2xi32> into tensor<?xi32>
  return %a, %b : tensor<?xi32>, tensor<?xi32>
}
