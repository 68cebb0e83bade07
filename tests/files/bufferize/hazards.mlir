// Writes that must not go in place, or only after something is copied out of their way.
// `tests/buffers` checks each `buffers:` line against the program bufferized without fusion.

// An insert must not read its own writes.
// run: @f([0, 1, 2, 3]) -> [1, 1, 2, 3]
// buffers: allocations 2, copies 2, fills 0
func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
  %one = arith.constant 1 : i32
  %e = tensor.empty() : tensor<4xi32>
  %y = linalg.map ins(%x : tensor<4xi32>) outs(%e : tensor<4xi32>) (%a: i32, %o: i32) {
    %s = arith.addi %a, %one : i32
    linalg.yield %s : i32
  }
  %head = tensor.extract_slice %y[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %r = tensor.insert_slice %head into %y[1] [3] [1] : tensor<3xi32> into tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// The old value is still read.
// run: @f([1, 2, 3], 9) -> [9, 2, 3], [9, 9, 3]
// buffers: allocations 2, copies 2, fills 0
func.func @f(%x: tensor<3xi32>, %v: i32) -> (tensor<3xi32>, tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.insert %v into %x[%c0] : tensor<3xi32>
  %b = tensor.insert %v into %a[%c1] : tensor<3xi32>
  return %a, %b : tensor<3xi32>, tensor<3xi32>
}

// -----

// A transpose onto its own input takes a new buffer, and needs no copy of the old one.
// run: @f([[1, 2], [3, 4]]) -> [[2, 6], [4, 8]]
// buffers: allocations 2, copies 0, fills 0
func.func @f(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %e = tensor.empty() : tensor<2x2xi32>
  %y = linalg.add ins(%x, %x : tensor<2x2xi32>, tensor<2x2xi32>) outs(%e : tensor<2x2xi32>) -> tensor<2x2xi32>
  %t = linalg.transpose ins(%y : tensor<2x2xi32>) outs(%y : tensor<2x2xi32>) permutation = [1, 0]
  return %t : tensor<2x2xi32>
}

// -----

// An elementwise update of its own input is in place.
// run: @f([1, 2]) -> [4, 16]
// buffers: allocations 1, copies 0, fills 0
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %e = tensor.empty() : tensor<2xi32>
  %y = linalg.add ins(%x, %x : tensor<2xi32>, tensor<2xi32>) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %z = linalg.mul ins(%y, %y : tensor<2xi32>, tensor<2xi32>) outs(%y : tensor<2xi32>) -> tensor<2xi32>
  return %z : tensor<2xi32>
}

// -----

// A body that looks up its own destination.
// run: @f([1, 2, 3]) -> [8, 8, 8]
// buffers: allocations 2, copies 1, fills 0
func.func @f(%x: tensor<3xi32>) -> tensor<3xi32> {
  %c2 = arith.constant 2 : index
  %e = tensor.empty() : tensor<3xi32>
  %y = linalg.add ins(%x, %x : tensor<3xi32>, tensor<3xi32>) outs(%e : tensor<3xi32>) -> tensor<3xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%y : tensor<3xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %j = arith.subi %c2, %i : index
    %m = tensor.extract %y[%j] : tensor<3xi32>
    %s = arith.addi %o, %m : i32
    linalg.yield %s : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// One tensor as both outputs.
// run: @f([1, 2]) -> [3, 6], [2, 8]
// buffers: allocations 2, copies 1, fills 0
#id = affine_map<(i) -> (i)>
func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %e = tensor.empty() : tensor<2xi32>
  %y = linalg.add ins(%x, %x : tensor<2xi32>, tensor<2xi32>) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %r:2 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%y, %y : tensor<2xi32>, tensor<2xi32>) {
  ^bb0(%a: i32, %p: i32, %q: i32):
    %s = arith.addi %a, %p : i32
    %m = arith.muli %a, %q : i32
    linalg.yield %s, %m : i32, i32
  } -> (tensor<2xi32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

// -----

// A write through a reshape reaches the tensor behind it.
// run: @f([[1, 2], [3, 4]], 3) -> [2, 4, 6, 0], [[2, 4], [6, 8]]
func.func @f(%x: tensor<2x2xi32>, %i: index) -> (tensor<4xi32>, tensor<2x2xi32>) {
  %zero = arith.constant 0 : i32
  %y = arith.addi %x, %x : tensor<2x2xi32>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %r = tensor.insert %zero into %flat[%i] : tensor<4xi32>
  return %r, %y : tensor<4xi32>, tensor<2x2xi32>
}

// -----

// Swapping two rows copies rows, and the table only once.
// run: @f(iota, 0, 2) -> [[4, 5], [2, 3], [0, 1]]
// run: @f(iota, 1, 1) -> [[0, 1], [2, 3], [4, 5]]
// buffers: allocations 3, copies 4, fills 0
func.func @f(%x: tensor<3x2xi32>, %i: index, %j: index) -> tensor<3x2xi32> {
  %e = tensor.empty() : tensor<3x2xi32>
  %t = linalg.max ins(%x, %x : tensor<3x2xi32>, tensor<3x2xi32>) outs(%e : tensor<3x2xi32>) -> tensor<3x2xi32>
  %a = tensor.extract_slice %t[%i, 0] [1, 2] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
  %b = tensor.extract_slice %t[%j, 0] [1, 2] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
  %u = tensor.insert_slice %b into %t[%i, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<3x2xi32>
  %v = tensor.insert_slice %a into %u[%j, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<3x2xi32>
  return %v : tensor<3x2xi32>
}

// -----

// A slice is updated and put back elsewhere, so its old place must keep its contents.
// run: @f([1, 2, 3, 4], 0, 2) -> [2, 4, 4, 16]
// run: @f([1, 2, 3, 4], 0, 1) -> [2, 4, 16, 8]
func.func @f(%x: tensor<4xi32>, %from: index, %to: index) -> tensor<4xi32> {
  %y = arith.addi %x, %x : tensor<4xi32>
  %s = tensor.extract_slice %y[%from] [2] [1] : tensor<4xi32> to tensor<2xi32>
  %m = linalg.mul ins(%s, %s : tensor<2xi32>, tensor<2xi32>) outs(%s : tensor<2xi32>) -> tensor<2xi32>
  %r = tensor.insert_slice %m into %y[%to] [2] [1] : tensor<2xi32> into tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// Duplicate indices must not see updated data.
// run: @f([1], [[0], [0]]) -> [2]
func.func @f(%x: tensor<1xi32>, %at: tensor<2x1xindex>) -> tensor<1xi32> {
  %t = arith.muli %x, %x : tensor<1xi32>
  %old = tensor.gather %t[%at] gather_dims([0]) : (tensor<1xi32>, tensor<2x1xindex>) -> tensor<2xi32>
  %new = arith.addi %old, %old : tensor<2xi32>
  %r = tensor.scatter %new into %t[%at] scatter_dims([0]) unique : (tensor<2xi32>, tensor<1xi32>, tensor<2x1xindex>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}

// -----

// Arguments and constants are never written or returned, and no buffer is returned twice.
// run: @f([1, 2]) -> [1, 2], [5, 6], [2, 4], [2, 4]
// buffers: allocations 4, copies 3, fills 0
func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %k = arith.constant dense<[5, 6]> : tensor<2xi32>
  %y = arith.addi %x, %x : tensor<2xi32>
  return %x, %k, %y, %y : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}

// -----

// Whole rows collapse as a view. Cropped ones are copied.
// run: @f(iota<3x4>) -> [8, 10, 12, 14, 16, 18, 20, 22], [1, 2, 5, 6, 9, 10]
// buffers: allocations 2, copies 1, fills 0
func.func @f(%x: tensor<3x?xi32>) -> (tensor<?xi32>, tensor<6xi32>) {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<3x?xi32>
  %rows = tensor.extract_slice %x[1, 0] [2, %n] [1, 1] : tensor<3x?xi32> to tensor<2x?xi32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x?xi32> into tensor<?xi32>
  %twice = arith.addi %flat, %flat : tensor<?xi32>
  %crop = tensor.extract_slice %x[0, 1] [3, 2] [1, 1] : tensor<3x?xi32> to tensor<3x2xi32>
  %packed = tensor.collapse_shape %crop [[0, 1]] : tensor<3x2xi32> into tensor<6xi32>
  return %twice, %packed : tensor<?xi32>, tensor<6xi32>
}

// -----

// Tensor ops with regions inside a body.
// run: @f([1, 2, 3], [10, 20]) -> [21, 22, 23]
#id = affine_map<(i) -> (i)>
func.func @f(%x: tensor<3xi32>, %t: tensor<2xi32>) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0> : tensor<i32>
  %e = tensor.empty() : tensor<3xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : tensor<3xi32>) outs(%e : tensor<3xi32>) {
  ^bb0(%a: i32, %o: i32):
    %u = tensor.insert %a into %t[%c0] : tensor<2xi32>
    %sum = linalg.reduce { arith.addi } ins(%u : tensor<2xi32>) outs(%zero : tensor<i32>) dimensions = [0]
    %s = tensor.extract %sum[] : tensor<i32>
    linalg.yield %s : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// A vector is written to a copy while the original is live.
// run: @f([1, 2, 3, 4], 1) -> [2, 2, 4, 8], [2, 4, 6, 8]
func.func @f(%x: tensor<4xi32>, %i: index) -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %y = arith.addi %x, %x : tensor<4xi32>
  %v = vector.transfer_read %y[%c0], %pad : tensor<4xi32>, vector<2xi32>
  %r = vector.transfer_write %v, %y[%i] : vector<2xi32>, tensor<4xi32>
  return %r, %y : tensor<4xi32>, tensor<4xi32>
}

// -----

// With a stride of zero, a slice cannot be updated in place, and the last element inserted wins.
// run: @f(iota, 0) -> [0, 1, 2, 3, 4, 5, 6, 7], [7, 2, 4, 6, 8, 10, 12, 14]
// run: @f(iota, 1) -> [0, 3, 6, 9, 12, 15, 18, 21], [0, 3, 6, 9, 12, 15, 18, 21]
func.func @f(%x: tensor<8xi32>, %stride: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %y = arith.addi %x, %x : tensor<8xi32>
  %s = tensor.extract_slice %y[0] [8] [%stride] : tensor<8xi32> to tensor<8xi32>
  %sum = linalg.add ins(%s, %x : tensor<8xi32>, tensor<8xi32>) outs(%s : tensor<8xi32>) -> tensor<8xi32>
  %r = tensor.insert_slice %sum into %y[0] [8] [%stride] : tensor<8xi32> into tensor<8xi32>
  return %sum, %r : tensor<8xi32>, tensor<8xi32>
}

// -----

// Slices of one stride are apart only if their offsets are not a multiple of it apart.
// run: @f(iota, [9, 8, 7]) -> [2, 6, 10], [4, 8, 12], [9, 2, 8, 6, 7, 10, 12]
// buffers: allocations 3, copies 3, fills 0
func.func @f(%x: tensor<7xi32>, %new: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>, tensor<7xi32>) {
  %y = arith.addi %x, %x : tensor<7xi32>
  %odd = tensor.extract_slice %y[1] [3] [2] : tensor<7xi32> to tensor<3xi32>
  %even = tensor.extract_slice %y[2] [3] [2] : tensor<7xi32> to tensor<3xi32>
  %r = tensor.insert_slice %new into %y[0] [3] [2] : tensor<3xi32> into tensor<7xi32>
  return %odd, %even, %r : tensor<3xi32>, tensor<3xi32>, tensor<7xi32>
}
