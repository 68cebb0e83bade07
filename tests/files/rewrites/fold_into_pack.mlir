// passes: fold-into-pack
// run: @pad(iota, 9, zeros) -> [[0, 1], [2, 9]]
// run: @slice(iota, zeros) -> [0, 1, 2, 3]
func.func @pad(%x: tensor<3xi32>, %p: i32, %d: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = tensor.pad %x low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %p : i32
  } : tensor<3xi32> to tensor<4xi32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<4xi32> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
func.func @slice(%x: tensor<2x3xi32>, %d: tensor<6xi32>) -> tensor<4xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [3] into %d : tensor<2x3xi32> -> tensor<6xi32>
  %1 = tensor.extract_slice %0[0] [4] [1] : tensor<6xi32> to tensor<4xi32>
  return %1 : tensor<4xi32>
}

// -----
// passes: fold-into-pack
// unchanged
// run: @low_padding(iota, 9, zeros) -> [[9, 0], [1, 2]]
// run: @whole_tile_of_padding(iota, 9, zeros) -> [[0, 1], [2, 9], [9, 9]]
// run: @nofold(iota, 9, zeros)
// run: @other_value(iota, 9, 8, zeros) -> [[0, 1], [2, 9]]
// run: @value_by_position(iota, 9, zeros) -> [[0, 1], [2, 3]]
// run: @slice_with_offset(iota, zeros) -> [1, 2, 3, 4]
// run: @slice_loses_a_tile(iota, zeros) -> [0, 1, 2]
func.func @low_padding(%x: tensor<3xi32>, %p: i32, %d: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %p : i32
  } : tensor<3xi32> to tensor<4xi32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<4xi32> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
func.func @whole_tile_of_padding(%x: tensor<3xi32>, %p: i32, %d: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %0 = tensor.pad %x low[0] high[3] {
  ^bb0(%i: index):
    tensor.yield %p : i32
  } : tensor<3xi32> to tensor<6xi32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<6xi32> -> tensor<3x2xi32>
  return %1 : tensor<3x2xi32>
}
func.func @nofold(%x: tensor<3xi32>, %p: i32, %d: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = tensor.pad %x nofold low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %p : i32
  } : tensor<3xi32> to tensor<4xi32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<4xi32> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
func.func @other_value(%x: tensor<3xi32>, %p: i32, %q: i32, %d: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = tensor.pad %x low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %p : i32
  } : tensor<3xi32> to tensor<4xi32>
  %1 = linalg.pack %0 padding_value(%q : i32) inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<4xi32> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
func.func @value_by_position(%x: tensor<3xi32>, %p: i32, %d: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = tensor.pad %x low[0] high[1] {
  ^bb0(%i: index):
    %v = arith.index_cast %i : index to i32
    tensor.yield %v : i32
  } : tensor<3xi32> to tensor<4xi32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<4xi32> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
func.func @slice_with_offset(%x: tensor<2x3xi32>, %d: tensor<6xi32>) -> tensor<4xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [3] into %d : tensor<2x3xi32> -> tensor<6xi32>
  %1 = tensor.extract_slice %0[1] [4] [1] : tensor<6xi32> to tensor<4xi32>
  return %1 : tensor<4xi32>
}
func.func @slice_loses_a_tile(%x: tensor<2x3xi32>, %d: tensor<6xi32>) -> tensor<3xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [3] into %d : tensor<2x3xi32> -> tensor<6xi32>
  %1 = tensor.extract_slice %0[0] [3] [1] : tensor<6xi32> to tensor<3xi32>
  return %1 : tensor<3xi32>
}

// -----
// No permutation here is its own inverse.
// passes: fold-into-pack
// run: @transpose_of_pack(iota, -1, zeros, zeros)
// run: @pack_of_transpose(iota, zeros, zeros)
// run: @transpose_of_unpack(iota, zeros<2x5x3>, zeros<5x3x2>)
// run: @transpose_of_unpack(iota, zeros<2x5x3>, zeros<6x3x2>) fails: has extent 6
// run: @unpack_of_generic(iota, zeros<4x2x3x3x2>, zeros)
func.func @transpose_of_pack(%x: tensor<3x9x8xi32>, %p: i32, %d: tensor<3x2x2x2x3x4xi32>,
                             %t: tensor<2x2x3x3x4x2xi32>) -> tensor<2x2x3x3x4x2xi32> {
  %0 = linalg.pack %x padding_value(%p : i32) outer_dims_perm = [1, 2, 0] inner_dims_pos = [0, 1, 2]
         inner_tiles = [2, 3, 4] into %d : tensor<3x9x8xi32> -> tensor<3x2x2x2x3x4xi32>
  %1 = linalg.transpose ins(%0 : tensor<3x2x2x2x3x4xi32>) outs(%t : tensor<2x2x3x3x4x2xi32>)
         permutation = [1, 2, 0, 4, 5, 3]
  return %1 : tensor<2x2x3x3x4x2xi32>
}
func.func @pack_of_transpose(%x: tensor<2x3x4xi32>, %t: tensor<3x4x2xi32>, %d: tensor<2x3x2x2xi32>)
    -> tensor<2x3x2x2xi32> {
  %0 = linalg.transpose ins(%x : tensor<2x3x4xi32>) outs(%t : tensor<3x4x2xi32>) permutation = [1, 2, 0]
  %1 = linalg.pack %0 outer_dims_perm = [1, 0, 2] inner_dims_pos = [1] inner_tiles = [2]
         into %d : tensor<3x4x2xi32> -> tensor<2x3x2x2xi32>
  return %1 : tensor<2x3x2x2xi32>
}
func.func @transpose_of_unpack(%x: tensor<2x2x3x3xi32>, %d: tensor<2x?x3xi32>, %t: tensor<?x3x2xi32>)
    -> tensor<?x3x2xi32> {
  %0 = linalg.unpack %x outer_dims_perm = [1, 0, 2] inner_dims_pos = [1] inner_tiles = [3]
         into %d : tensor<2x2x3x3xi32> -> tensor<2x?x3xi32>
  %1 = linalg.transpose ins(%0 : tensor<2x?x3xi32>) outs(%t : tensor<?x3x2xi32>) permutation = [1, 2, 0]
  return %1 : tensor<?x3x2xi32>
}
func.func @unpack_of_generic(%x: tensor<2x3x4x2x3xi32>, %t: tensor<?x2x3x3x2xi32>, %d: tensor<4x5x6xi32>)
    -> tensor<4x5x6xi32> {
  %0 = linalg.generic {
         indexing_maps = [affine_map<(a, b, c, d, e) -> (b, a, c, d, e)>,
                          affine_map<(a, b, c, d, e) -> (c, b, a, e, d)>],
         iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
         ins(%x : tensor<2x3x4x2x3xi32>) outs(%t : tensor<?x2x3x3x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<?x2x3x3x2xi32>
  %1 = linalg.unpack %0 inner_dims_pos = [1, 2] inner_tiles = [3, 2]
         into %d : tensor<?x2x3x3x2xi32> -> tensor<4x5x6xi32>
  return %1 : tensor<4x5x6xi32>
}

// -----
// passes: fold-into-pack
// unchanged
// run: @swaps_outer_and_tile(iota, zeros, zeros) -> [[0, 3], [1, 4], [2, 5]]
func.func @swaps_outer_and_tile(%x: tensor<6xi32>, %d: tensor<2x3xi32>, %t: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [3] into %d : tensor<6xi32> -> tensor<2x3xi32>
  %1 = linalg.transpose ins(%0 : tensor<2x3xi32>) outs(%t : tensor<3x2xi32>) permutation = [1, 0]
  return %1 : tensor<3x2xi32>
}
