// passes: decompose-pack
// run: @permuted(iota, zeros)
func.func @permuted(%x: tensor<4x3x6xi32>, %dest: tensor<3x2x2x3x2xi32>) -> tensor<3x2x2x3x2xi32> {
  %0 = linalg.pack %x outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [3, 2] into %dest
      : tensor<4x3x6xi32> -> tensor<3x2x2x3x2xi32>
  return %0 : tensor<3x2x2x3x2xi32>
}

// -----

// passes: decompose-pack,cse
// run: @padded([1, 2, 3], zeros<2x2>, 2) -> [[1, 2], [3, 9]]
// run: @padded([1, 2, 3], zeros<3x2>, 2) fails: disagree
// run: @padded([1, 2, 3], zeros<2x3>, 2) fails: disagree
// run: @padded([1, 2, 3], zeros<2x0>, 0) fails: tile size 0 is not positive
func.func @padded(%x: tensor<?xi32>, %dest: tensor<?x?xi32>, %tile: index) -> tensor<?x?xi32> {
  %nine = arith.constant 9 : i32
  %0 = linalg.pack %x padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [%tile] into %dest
      : tensor<?xi32> -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// -----

// passes: decompose-pack,cse
// run: @unpadded(iota<4x3>, zeros<2x3x2>)
// run: @unpadded(iota<3x3>, zeros<2x3x2>) fails: extent 3 is no multiple of tile size 2
func.func @unpadded(%x: tensor<?x3xi32>, %dest: tensor<?x3x2xi32>) -> tensor<?x3x2xi32> {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %dest : tensor<?x3xi32> -> tensor<?x3x2xi32>
  return %0 : tensor<?x3x2xi32>
}

// -----

// passes: decompose-pack
// run: @unpack(iota, zeros)
func.func @unpack(%x: tensor<3x2x2x3x2xi32>, %dest: tensor<3x3x5xi32>) -> tensor<3x3x5xi32> {
  %0 = linalg.unpack %x outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [3, 2] into %dest
      : tensor<3x2x2x3x2xi32> -> tensor<3x3x5xi32>
  return %0 : tensor<3x3x5xi32>
}

// -----

// The result's extent is the destination's.
// passes: decompose-pack,cse
// run: @discards_padding(iota<2x4>, zeros<5>) -> [0, 1, 2, 3, 4]
// run: @discards_padding(iota<2x4>, zeros<4>) fails: disagree
func.func @discards_padding(%x: tensor<?x4xi32>, %dest: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %dest : tensor<?x4xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
