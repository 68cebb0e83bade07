#each = affine_map<(i, j) -> (i, j)>

// A broadcast start, and an epilogue that knows its position, both run on tiles.
// run: @bias_and_position(random, random, random)
func.func @bias_and_position(%a: tensor<66x4xf32>, %b: tensor<4x70xf32>, %bias: tensor<70xf32>) -> tensor<66x70xf32> {
  %empty = tensor.empty() : tensor<66x70xf32>
  %init = linalg.broadcast ins(%bias : tensor<70xf32>) outs(%empty : tensor<66x70xf32>) dimensions = [0]
  %c = linalg.matmul ins(%a, %b : tensor<66x4xf32>, tensor<4x70xf32>) outs(%init : tensor<66x70xf32>) -> tensor<66x70xf32>
  %masked = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%c : tensor<66x70xf32>) outs(%empty : tensor<66x70xf32>) {
  ^bb0(%x: f32, %unused: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %is_visible = arith.cmpi ule, %j, %i : index
    %squashed = math.tanh %x : f32
    %kept = arith.select %is_visible, %x, %squashed : f32
    linalg.yield %kept : f32
  } -> tensor<66x70xf32>
  return %masked : tensor<66x70xf32>
}

// -----

#each = affine_map<(i, j) -> (i, j)>
#mirrored = affine_map<(i, j) -> (j, i)>

// The sum reads other tiles, so it must wait for all of them.
// run: @symmetric(random, random, random)
func.func @symmetric(%a: tensor<66x4xf32>, %b: tensor<4x66xf32>, %init: tensor<66x66xf32>) -> tensor<66x66xf32> {
  %c = linalg.matmul ins(%a, %b : tensor<66x4xf32>, tensor<4x66xf32>) outs(%init : tensor<66x66xf32>) -> tensor<66x66xf32>
  %empty = tensor.empty() : tensor<66x66xf32>
  %sum = linalg.generic {indexing_maps = [#each, #mirrored, #each], iterator_types = ["parallel", "parallel"]}
      ins(%c, %c : tensor<66x66xf32>, tensor<66x66xf32>) outs(%empty : tensor<66x66xf32>) {
  ^bb0(%x: f32, %y: f32, %unused: f32):
    %both = arith.addf %x, %y : f32
    linalg.yield %both : f32
  } -> tensor<66x66xf32>
  return %sum : tensor<66x66xf32>
}

// -----

// The sum overwrites an input that later tiles still read.
// run: @residual(random, random)
func.func @residual(%x: memref<3x66xf32>, %weights: memref<66x66xf32>) {
  %product = memref.alloc() : memref<3x66xf32>
  linalg.matmul ins(%x, %weights : memref<3x66xf32>, memref<66x66xf32>) outs(%product : memref<3x66xf32>)
  linalg.add ins(%product, %x : memref<3x66xf32>, memref<3x66xf32>) outs(%x : memref<3x66xf32>)
  return
}

// -----

// The zeros are read before the product, and the product before the epilogue.
// run: @observed(random, random, random)
func.func @observed(%a: memref<4x4xf32>, %b: memref<4x66xf32>, %c: memref<4x66xf32>) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %c3 = arith.constant 3 : index
  linalg.fill ins(%zero : f32) outs(%c : memref<4x66xf32>)
  %before = memref.load %c[%c3, %c3] : memref<4x66xf32>
  linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x66xf32>) outs(%c : memref<4x66xf32>)
  %between = memref.load %c[%c3, %c3] : memref<4x66xf32>
  linalg.add ins(%c, %c : memref<4x66xf32>, memref<4x66xf32>) outs(%c : memref<4x66xf32>)
  return %before, %between : f32, f32
}

// -----

// The epilogue sees the product through a reshape, and transposes it.
// run: @reshaped(random, random, random)
func.func @reshaped(%a: tensor<5x4xf32>, %b: tensor<4x130xf32>, %init: tensor<5x130xf32>) -> tensor<130x1x5xf32> {
  %c = linalg.matmul ins(%a, %b : tensor<5x4xf32>, tensor<4x130xf32>) outs(%init : tensor<5x130xf32>) -> tensor<5x130xf32>
  %expanded = tensor.expand_shape %c [[0, 1], [2]] output_shape [1, 5, 130] : tensor<5x130xf32> into tensor<1x5x130xf32>
  %empty = tensor.empty() : tensor<130x1x5xf32>
  %t = linalg.transpose ins(%expanded : tensor<1x5x130xf32>) outs(%empty : tensor<130x1x5xf32>) permutation = [2, 0, 1]
  return %t : tensor<130x1x5xf32>
}

// -----

// Splitting the columns into heads follows the tiles, two heads at a time.
// run: @split(random, random, random)
func.func @split(%a: tensor<3x4xf32>, %b: tensor<4x160xf32>, %init: tensor<3x160xf32>) -> tensor<5x3x32xf32> {
  %c = linalg.matmul ins(%a, %b : tensor<3x4xf32>, tensor<4x160xf32>) outs(%init : tensor<3x160xf32>) -> tensor<3x160xf32>
  %negated = arith.negf %c : tensor<3x160xf32>
  %expanded = tensor.expand_shape %negated [[0], [1, 2]] output_shape [3, 5, 32] : tensor<3x160xf32> into tensor<3x5x32xf32>
  %empty = tensor.empty() : tensor<5x3x32xf32>
  %heads = linalg.transpose ins(%expanded : tensor<3x5x32xf32>) outs(%empty : tensor<5x3x32xf32>) permutation = [1, 0, 2]
  return %heads : tensor<5x3x32xf32>
}

// -----

// The first and the last tiles write the margins of a pad.
// run: @padded(random, random, random)
func.func @padded(%a: tensor<130x4xf32>, %b: tensor<4x70xf32>, %init: tensor<130x70xf32>) -> tensor<133x74xf32> {
  %margin = arith.constant 7.0 : f32
  %c = linalg.matmul ins(%a, %b : tensor<130x4xf32>, tensor<4x70xf32>) outs(%init : tensor<130x70xf32>) -> tensor<130x70xf32>
  %negated = arith.negf %c : tensor<130x70xf32>
  %padded = tensor.pad %negated low[1, 3] high[2, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %margin : f32
  } : tensor<130x70xf32> to tensor<133x74xf32>
  return %padded : tensor<133x74xf32>
}
