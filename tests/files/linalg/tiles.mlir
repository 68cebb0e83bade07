// run: @pack(iota) -> [[[0, 1], [3, 4]], [[2, 9], [5, 9]]]
func.func @pack(%x: tensor<2x3xi32>) -> tensor<2x2x2xi32> {
  %nine = arith.constant 9 : i32
  %e = tensor.empty() : tensor<2x2x2xi32>
  %r = linalg.pack %x padding_value(%nine : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %e : tensor<2x3xi32> -> tensor<2x2x2xi32>
  return %r : tensor<2x2x2xi32>
}

// run: @swapped_tiles(iota) -> [[[[0, 3], [1, 4], [2, 5]]]]
func.func @swapped_tiles(%x: tensor<2x3xi32>) -> tensor<1x1x3x2xi32> {
  %e = tensor.empty() : tensor<1x1x3x2xi32>
  %r = linalg.pack %x inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %e : tensor<2x3xi32> -> tensor<1x1x3x2xi32>
  return %r : tensor<1x1x3x2xi32>
}

// run: @exact(iota<4>, zeros<2x2>, 2) -> [[0, 1], [2, 3]]
// run: @exact(iota<3>, zeros<2x2>, 2) fails: tile
// run: @exact(iota<4>, zeros<2x0>, 0) fails: positive
func.func @exact(%x: tensor<?xi32>, %into: tensor<?x?xi32>, %tile: index) -> tensor<?x?xi32> {
  %r = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%tile] into %into : tensor<?xi32> -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// run: @unpack(iota<2x4>, zeros<5>) -> [0, 1, 2, 3, 4]
// run: @unpack(iota<2x4>, zeros<9>) fails: extent
func.func @unpack(%x: tensor<?x4xi32>, %into: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %into : tensor<?x4xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
