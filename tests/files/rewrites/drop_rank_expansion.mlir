// passes: drop-rank-expansion
// run: @extract_of_insert(iota, zeros) -> [1, 3]
// run: @insert_of_extract(iota, zeros) -> [[[7], [9], [11]]]
// run: @equal_through_dim(iota<4>, 0) -> [1, 2]
// run: @equal_through_dim(iota<4>, 1) fails: out of range
func.func @extract_of_insert(%a: tensor<5xi32>, %m: tensor<1x5xi32>) -> tensor<2xi32> {
  %0 = tensor.insert_slice %a into %m[0, 0] [1, 5] [1, 1] : tensor<5xi32> into tensor<1x5xi32>
  %1 = tensor.extract_slice %0[0, 1] [1, 2] [1, 2] : tensor<1x5xi32> to tensor<2xi32>
  return %1 : tensor<2xi32>
}
func.func @insert_of_extract(%x: tensor<2x3x2xi32>, %m: tensor<1x3x1xi32>) -> tensor<1x3x1xi32> {
  %0 = tensor.extract_slice %x[1, 0, 1] [1, 3, 1] [1, 1, 1] : tensor<2x3x2xi32> to tensor<3xi32>
  %1 = tensor.insert_slice %0 into %m[0, 0, 0] [1, 3, 1] [1, 1, 1] : tensor<3xi32> into tensor<1x3x1xi32>
  return %1 : tensor<1x3x1xi32>
}
func.func @equal_through_dim(%a: tensor<?xi32>, %row: index) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xi32>
  %m = tensor.empty(%n) : tensor<1x?xi32>
  %0 = tensor.insert_slice %a into %m[0, 0] [1, %n] [1, 1] : tensor<?xi32> into tensor<1x?xi32>
  %1 = tensor.extract_slice %0[%row, 1] [1, 2] [1, 1] : tensor<1x?xi32> to tensor<2xi32>
  return %1 : tensor<2xi32>
}

// -----
// passes: drop-rank-expansion
// unchanged
// run: @partial_insert([1, 2], 9) -> [2, 9]
// run: @keeps_the_unit([1, 2], 9) -> [[2]]
// run: @unit_in_another_place(iota, 9) -> [[3], [4], [5]]
// run: @shared_extract(iota, 9) -> [[3, 4, 5]], [3, 4, 5]
func.func @partial_insert(%a: tensor<2xi32>, %m: tensor<1x3xi32>) -> tensor<2xi32> {
  %0 = tensor.insert_slice %a into %m[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<1x3xi32>
  %1 = tensor.extract_slice %0[0, 1] [1, 2] [1, 1] : tensor<1x3xi32> to tensor<2xi32>
  return %1 : tensor<2xi32>
}
func.func @keeps_the_unit(%a: tensor<2xi32>, %m: tensor<1x2xi32>) -> tensor<1x1xi32> {
  %0 = tensor.insert_slice %a into %m[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<1x2xi32>
  %1 = tensor.extract_slice %0[0, 1] [1, 1] [1, 1] : tensor<1x2xi32> to tensor<1x1xi32>
  return %1 : tensor<1x1xi32>
}
func.func @unit_in_another_place(%x: tensor<2x3xi32>, %m: tensor<3x1xi32>) -> tensor<3x1xi32> {
  %0 = tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
  %1 = tensor.insert_slice %0 into %m[0, 0] [3, 1] [1, 1] : tensor<3xi32> into tensor<3x1xi32>
  return %1 : tensor<3x1xi32>
}
func.func @shared_extract(%x: tensor<2x3xi32>, %m: tensor<1x3xi32>) -> (tensor<1x3xi32>, tensor<3xi32>) {
  %0 = tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
  %1 = tensor.insert_slice %0 into %m[0, 0] [1, 3] [1, 1] : tensor<3xi32> into tensor<1x3xi32>
  return %1, %0 : tensor<1x3xi32>, tensor<3xi32>
}
