// run: @empty(1, 2, 0)
// run: @empty(1, -2, 1) fails: extent -2 is negative
// run: @empty(0, 1099511627777, 1) fails: limit
// run: @empty(4294967296, 4294967296, 0) fails: overflows
func.func @empty(%a: index, %b: index, %c: index) -> tensor<?x?x?xi8> {
  %0 = tensor.empty(%a, %b, %c) : tensor<?x?x?xi8>
  return %0 : tensor<?x?x?xi8>
}

// run: @long_sum(1099511627776) fails: limit
func.func @long_sum(%n: index) -> tensor<0x?xi8> {
  %empty = tensor.empty(%n) : tensor<0x?xi8>
  %0 = tensor.concat dim(1) %empty, %empty : (tensor<0x?xi8>, tensor<0x?xi8>) -> tensor<0x?xi8>
  return %0 : tensor<0x?xi8>
}

// run: @long_product(2097152) fails: limit
func.func @long_product(%n: index) -> tensor<0x?xi8> {
  %empty = tensor.empty(%n, %n) : tensor<0x?x?xi8>
  %0 = tensor.collapse_shape %empty [[0], [1, 2]] : tensor<0x?x?xi8> into tensor<0x?xi8>
  return %0 : tensor<0x?xi8>
}

// run: @cast([1, 2]) -> [1, 2]
// run: @cast([1, 2, 3]) fails: dimension 0 has extent 3, but the type says 2
func.func @cast(%x: tensor<?xi32>) -> tensor<?xi32> {
  %tight = tensor.cast %x : tensor<?xi32> to tensor<2xi32>
  %0 = tensor.cast %tight : tensor<2xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @expand(iota<4>, 2, 2) -> [0, 1, 2, 3]
// run: @expand(iota<4>, 2, 3) fails: multiply to 6, but the source has extent 4
// run: @expand(iota<4>, -2, -2) fails: extent -2 is negative
func.func @expand(%x: tensor<?xi32>, %a: index, %b: index) -> tensor<?xi32> {
  %wide = tensor.expand_shape %x [[0, 1]] output_shape [%a, %b] : tensor<?xi32> into tensor<?x?xi32>
  %0 = tensor.collapse_shape %wide [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

// run: @product(iota<2x3>, iota<3x2>, zeros<2x2>) -> [[10, 13], [28, 40]]
// run: @product(iota<2x3>, iota<2x2>, zeros<2x2>) fails: dimension 0 of operand 1 has extent 2, but its loop has extent 3
// run: @product(iota<2x3>, iota<3x2>, zeros<2x3>) fails: dimension 1 of operand 2 has extent 3
func.func @product(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// run: @window(iota<4>, [1, 1], zeros<3>) -> [1, 3, 5]
// run: @window(iota<1>, zeros<0>, zeros<3>) -> [0, 0, 0]
// run: @window(iota<3>, [1, 1], zeros<3>) fails: out of range for dimension 0 of extent 3
func.func @window(%x: tensor<?xi32>, %filter: tensor<?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.conv_1d ins(%x, %filter : tensor<?xi32>, tensor<?xi32>) outs(%out : tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @backward(iota<3>, zeros<3>) -> [2, 1, 0]
// run: @backward(iota<3>, zeros<4>) fails: out of range for dimension 0 of extent 3
// run: @backward(iota<2>, zeros<1>) fails: out of range for dimension 0 of extent 2
func.func @backward(%x: tensor<?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<?xi32>) outs(%out : tensor<?xi32>) {
  ^bb0(%value: i32, %old: i32):
    linalg.yield %value : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @cyclic(iota<3>, zeros<5>) -> [0, 1, 2, 0, 1]
// run: @cyclic(iota<2>, zeros<2>) -> [0, 1]
// run: @cyclic(iota<2>, zeros<4>) fails: index 2 is out of range for dimension 0 of extent 2
func.func @cyclic(%x: tensor<?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 3)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<?xi32>) outs(%out : tensor<?xi32>) {
  ^bb0(%value: i32, %old: i32):
    linalg.yield %value : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// The two extents are equal only where the branch is taken.
// run: @equal_in_branch([1, 2], [3], 0) -> 1
// run: @equal_in_branch([1, 2], [3], 1) fails: disagree
func.func @equal_in_branch(%a: tensor<?xindex>, %b: tensor<?xindex>, %adds: i1) -> index {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xindex>
  %picked = scf.if %adds -> tensor<?xindex> {
    %sum = arith.addi %a, %b : tensor<?xindex>
    scf.yield %sum : tensor<?xindex>
  } else {
    scf.yield %a : tensor<?xindex>
  }
  %first = tensor.extract %picked[%c0] : tensor<?xindex>
  %m = tensor.dim %b, %c0 : tensor<?xindex>
  %difference = arith.subi %n, %m : index
  %0 = arith.muli %difference, %first : index
  return %0 : index
}

// -----

// Equal extents become one value, which must not make the comparisons themselves true.
// run: @twice([1, 2], [3, 4], [5, 6]) -> 6
// run: @twice([1, 2], [3, 4, 5], [6, 7]) fails: differ
// run: @twice([1, 2], [3, 4, 5], [6, 7, 8]) fails: differ
// run: @twice([1, 2], [3, 4], [5]) fails: differ
func.func @twice(%x: tensor<?xi32>, %y: tensor<?xi32>, %z: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %a = tensor.dim %x, %c0 : tensor<?xi32>
  %b = tensor.dim %y, %c0 : tensor<?xi32>
  %c = tensor.dim %z, %c0 : tensor<?xi32>
  %first = arith.cmpi eq, %a, %b : index
  %second = arith.cmpi eq, %b, %c : index
  %two = arith.addi %a, %b : index
  cf.assert %first, "x and y differ"
  cf.assert %second, "y and z differ"
  cf.assert %first, "x and y still differ"
  cf.assert %second, "y and z still differ"
  %three = arith.addi %two, %c : index
  return %three : index
}
