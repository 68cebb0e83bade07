// Halves swapped under a product.
// run: @main(iota, random)
func.func @main(%x: tensor<5x24xf32>, %y: tensor<5x24xf32>) -> tensor<5x24xf32> {
  %low = tensor.extract_slice %x[0, 0] [5, 13] [1, 1] : tensor<5x24xf32> to tensor<5x13xf32>
  %high = tensor.extract_slice %x[0, 13] [5, 11] [1, 1] : tensor<5x24xf32> to tensor<5x11xf32>
  %negated = arith.negf %high : tensor<5x11xf32>
  %swapped = tensor.concat dim(1) %negated, %low : (tensor<5x11xf32>, tensor<5x13xf32>) -> tensor<5x24xf32>
  %r = arith.mulf %swapped, %y : tensor<5x24xf32>
  return %r : tensor<5x24xf32>
}

// -----

// Narrow pieces are merged in registers.
// run: @main(iota<37x3>, random<37x1>)
// run: @main(iota<2x3>, [[9], [8]]) -> [[0, 1, 2, 9], [3, 4, 5, 8]]
func.func @main(%colours: tensor<?x3xi8>, %alpha: tensor<?x1xi8>) -> tensor<?x4xi8> {
  %r = tensor.concat dim(1) %colours, %alpha : (tensor<?x3xi8>, tensor<?x1xi8>) -> tensor<?x4xi8>
  return %r : tensor<?x4xi8>
}

// -----

// run: @main(iota<3x21>, random<3x2>)
// run: @main(iota<3x0>, random<3x40>)
// run: @main(iota<0x5>, random<0x1>)
func.func @main(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %both = tensor.concat dim(1) %a, %b : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  %rows = tensor.dim %a, %c0 : tensor<?x?xi32>
  %init = tensor.splat %zero[%rows] : tensor<?xi32>
  %r = linalg.reduce { arith.addi } ins(%both : tensor<?x?xi32>) outs(%init : tensor<?xi32>) dimensions = [1]
  return %r : tensor<?xi32>
}

// -----

// The border of a padded pack cuts across two loops.
// run: @main(iota<19x21>, zeros<5x3x4x8>)
// run: @main(iota<8x21>, zeros<2x3x4x8>)
// run: @main(iota<1x21>, zeros<1x3x4x8>)
func.func @main(%x: tensor<?x21xf32>, %dest: tensor<?x3x4x8xf32>) -> tensor<?x3x4x8xf32> {
  %padding = arith.constant -1.0 : f32
  %r = linalg.pack %x padding_value(%padding : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 8] into %dest
    : tensor<?x21xf32> -> tensor<?x3x4x8xf32>
  return %r : tensor<?x3x4x8xf32>
}

// -----

// A window at a position that only the call knows, which may lie wholly in the padding.
// run: @main(iota, 0) -> [7, 7, 7, 0]
// run: @main(iota, 6) -> [3, 4, 7, 7]
// run: @main(iota, 8) -> [7, 7, 7, 7]
func.func @main(%x: tensor<5xi64>, %start: index) -> tensor<4xi64> {
  %seven = arith.constant 7 : i64
  %padded = tensor.pad %x low[3] high[4] {
  ^bb0(%i: index):
    tensor.yield %seven : i64
  } : tensor<5xi64> to tensor<12xi64>
  %r = tensor.extract_slice %padded[%start] [4] [1] : tensor<12xi64> to tensor<4xi64>
  return %r : tensor<4xi64>
}
