// On each of these nine, MLIR 22's version of the rewrite changes the result or leaves invalid IR.

// A rank-reducing slice of a collapse.
// passes: slice-of-collapse
// run: @rank_reducing(iota) -> [6, 10, 14]
func.func @rank_reducing(%x: tensor<2x3x4xi32>) -> tensor<3xi32> {
  %c = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x3x4xi32> into tensor<6x4xi32>
  %s = tensor.extract_slice %c[1, 2] [3, 1] [1, 1] : tensor<6x4xi32> to tensor<3xi32>
  return %s : tensor<3xi32>
}

// -----
// An insertion that covers its destination backwards is no cast.
// passes: drop-rank-expansion
// unchanged
// run: @reversing(iota, zeros) -> [4, 3]
func.func @reversing(%a: tensor<5xi32>, %m: tensor<1x5xi32>) -> tensor<2xi32> {
  %0 = tensor.insert_slice %a into %m[0, 4] [1, 5] [1, -1] : tensor<5xi32> into tensor<1x5xi32>
  %1 = tensor.extract_slice %0[0, 0] [1, 2] [1, 1] : tensor<1x5xi32> to tensor<2xi32>
  return %1 : tensor<2xi32>
}

// -----
// The destination is dynamic, though provably of the static size.
// passes: drop-rank-expansion
// run: @dynamic_destination(iota) -> [[3, 4, 5]]
func.func @dynamic_destination(%x: tensor<2x3xi32>) -> tensor<1x?xi32> {
  %c3 = arith.constant 3 : index
  %m = tensor.empty(%c3) : tensor<1x?xi32>
  %0 = tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
  %1 = tensor.insert_slice %0 into %m[0, 0] [1, 3] [1, 1] : tensor<3xi32> into tensor<1x?xi32>
  return %1 : tensor<1x?xi32>
}

// -----
// A pack cannot pad a dimension that it does not tile, whether static ...
// passes: fold-into-pack
// unchanged
// run: @pads_untiled(iota, 9, zeros) -> [[[0, 1]], [[9, 9]]]
func.func @pads_untiled(%x: tensor<1x2xi32>, %p: i32, %d: tensor<2x1x2xi32>) -> tensor<2x1x2xi32> {
  %0 = tensor.pad %x low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %p : i32
  } : tensor<1x2xi32> to tensor<2x2xi32>
  %1 = linalg.pack %0 inner_dims_pos = [1] inner_tiles = [2] into %d : tensor<2x2xi32> -> tensor<2x1x2xi32>
  return %1 : tensor<2x1x2xi32>
}

// -----
// ... or dynamic.
// passes: fold-into-pack
// unchanged
// run: @pads_untiled_dynamic(iota<1x2>, 9, zeros<2x1x2>) -> [[[0, 1]], [[9, 9]]]
func.func @pads_untiled_dynamic(%x: tensor<?x2xi32>, %p: i32, %d: tensor<?x1x2xi32>) -> tensor<?x1x2xi32> {
  %0 = tensor.pad %x low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %p : i32
  } : tensor<?x2xi32> to tensor<?x2xi32>
  %1 = linalg.pack %0 inner_dims_pos = [1] inner_tiles = [2] into %d : tensor<?x2xi32> -> tensor<?x1x2xi32>
  return %1 : tensor<?x1x2xi32>
}

// -----
// Nor can an unpack shorten one.
// passes: fold-into-pack
// unchanged
// run: @slices_untiled(iota, zeros) -> [[0, 1], [2, 3]]
func.func @slices_untiled(%x: tensor<3x1x2xi32>, %d: tensor<3x2xi32>) -> tensor<2x2xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [2] into %d : tensor<3x1x2xi32> -> tensor<3x2xi32>
  %1 = tensor.extract_slice %0[0, 0] [2, 2] [1, 1] : tensor<3x2xi32> to tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// -----
// The maps are those of a transpose, but the body ignores its input.
// passes: fold-into-pack
// unchanged
// run: @yields_outside_value(iota, 9, zeros, zeros) -> 9
func.func @yields_outside_value(%x: tensor<2x3xi32>, %v: i32, %t: tensor<3x2xi32>, %d: tensor<3x1x2xi32>)
    -> tensor<3x1x2xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
         ins(%x : tensor<2x3xi32>) outs(%t : tensor<3x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %v : i32
  } -> tensor<3x2xi32>
  %1 = linalg.pack %0 inner_dims_pos = [1] inner_tiles = [2] into %d : tensor<3x2xi32> -> tensor<3x1x2xi32>
  return %1 : tensor<3x1x2xi32>
}

// -----
// A dynamic unpack may discard padding.
// passes: simplify-pack
// unchanged
// run: @dynamic_unpack(iota<2x4>, zeros<5>) -> [0, 1, 2, 3, 4]
func.func @dynamic_unpack(%x: tensor<?x4xi32>, %d: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<?x4xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----
// With a dynamic tile, only the destination knows both expanded extents.
// passes: simplify-pack
// run: @dynamic_tile(iota<6>, 3, zeros<2x3>) -> [[0, 1, 2], [3, 4, 5]]
// run: @dynamic_tile(iota<6>, 3, zeros<3x2>) fails: disagree
func.func @dynamic_tile(%x: tensor<?xi32>, %tile: index, %d: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%tile] into %d : tensor<?xi32> -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}
