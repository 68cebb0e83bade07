// passes: simplify-pack
// run: @last_dimension(iota<2x4>, zeros<2x2x2>) -> [[[0, 1], [2, 3]], [[4, 5], [6, 7]]]
// run: @last_dimension(iota<2x3>, zeros<2x2x2>) fails: extent 3
// run: @one_long_dimension(iota, zeros)
// run: @one_tile(iota, zeros) -> [[0, 1, 2], [3, 4, 5]]
// run: @dynamic_with_whole_tiles(iota<2x3>) -> [0, 1, 2, 3, 4, 5]
func.func @last_dimension(%x: tensor<2x?xi32>, %d: tensor<2x?x2xi32>) -> tensor<2x?x2xi32> {
  %0 = linalg.pack %x inner_dims_pos = [1] inner_tiles = [2]
         into %d : tensor<2x?xi32> -> tensor<2x?x2xi32>
  return %0 : tensor<2x?x2xi32>
}
func.func @one_long_dimension(%x: tensor<6x1xi32>, %d: tensor<1x3x2x1xi32>) -> tensor<1x3x2x1xi32> {
  %0 = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 1]
         into %d : tensor<6x1xi32> -> tensor<1x3x2x1xi32>
  return %0 : tensor<1x3x2x1xi32>
}
func.func @one_tile(%x: tensor<1x1x2x3xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0, 1] inner_tiles = [2, 3]
         into %d : tensor<1x1x2x3xi32> -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}
func.func @dynamic_with_whole_tiles(%x: tensor<?x3xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %tiles = tensor.dim %x, %c0 : tensor<?x3xi32>
  %n = arith.muli %tiles, %c3 : index
  %d = tensor.empty(%n) : tensor<?xi32>
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [3] into %d : tensor<?x3xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----
// passes: simplify-pack
// unchanged
// run: @padded(iota, 9, zeros) -> [[0, 1], [2, 9]]
// run: @discards(iota, zeros) -> [0, 1, 2]
// run: @first_dimension(iota, zeros) -> [[[0, 2], [1, 3]], [[4, 6], [5, 7]]]
// run: @outer_dimensions_swap(iota, zeros)
// run: @tiles_swap(iota, zeros) -> [[[[0, 2], [1, 3]]]]
func.func @padded(%x: tensor<3xi32>, %p: i32, %d: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = linalg.pack %x padding_value(%p : i32) inner_dims_pos = [0] inner_tiles = [2]
         into %d : tensor<3xi32> -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}
func.func @discards(%x: tensor<2x2xi32>, %d: tensor<3xi32>) -> tensor<3xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [2]
         into %d : tensor<2x2xi32> -> tensor<3xi32>
  return %0 : tensor<3xi32>
}
func.func @first_dimension(%x: tensor<4x2xi32>, %d: tensor<2x2x2xi32>) -> tensor<2x2x2xi32> {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2]
         into %d : tensor<4x2xi32> -> tensor<2x2x2xi32>
  return %0 : tensor<2x2x2xi32>
}
func.func @outer_dimensions_swap(%x: tensor<2x4xi32>, %d: tensor<2x2x2xi32>) -> tensor<2x2x2xi32> {
  %0 = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
         into %d : tensor<2x4xi32> -> tensor<2x2x2xi32>
  return %0 : tensor<2x2x2xi32>
}
func.func @tiles_swap(%x: tensor<2x2xi32>, %d: tensor<1x1x2x2xi32>) -> tensor<1x1x2x2xi32> {
  %0 = linalg.pack %x inner_dims_pos = [1, 0] inner_tiles = [2, 2]
         into %d : tensor<2x2xi32> -> tensor<1x1x2x2xi32>
  return %0 : tensor<1x1x2x2xi32>
}
