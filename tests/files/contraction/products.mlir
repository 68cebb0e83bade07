// Several tiles along both sides, the last of each a partial one.
// run: @plain(random, random)
func.func @plain(%a: tensor<70x5xf32>, %b: tensor<5x67xf32>) -> tensor<70x67xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<70x67xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<70x67xf32>) -> tensor<70x67xf32>
  %c = linalg.matmul ins(%a, %b : tensor<70x5xf32>, tensor<5x67xf32>) outs(%init : tensor<70x67xf32>) -> tensor<70x67xf32>
  return %c : tensor<70x67xf32>
}

// -----

// run: @dynamic(random<66x3>, random<3x35>, random<66x35>)
// run: @dynamic(random<1x9>, random<9x1>, random<1x1>)
// run: @dynamic(random<4x0>, random<0x5>, random<4x5>)
// run: @dynamic(random<0x4>, random<4x5>, random<0x5>)
// run: @dynamic([[1.0, 2.0]], [[3.0], [4.0]], [[0.5]]) -> [[11.5]]
// run: @dynamic(random<2x3>, random<4x5>, random<2x5>) fails: 3
func.func @dynamic(%a: tensor<?x?xf64>, %b: tensor<?x?xf64>, %init: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %c = linalg.matmul ins(%a, %b : tensor<?x?xf64>, tensor<?x?xf64>) outs(%init : tensor<?x?xf64>) -> tensor<?x?xf64>
  return %c : tensor<?x?xf64>
}

// -----

// An empty sum leaves zeros, although the fill is gone.
// run: @no_depth(random<2x0>, random<0x2>) -> [[0.0, 0.0], [0.0, 0.0]]
func.func @no_depth(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>) -> tensor<2x2xf32> {
  %empty = tensor.empty() : tensor<2x2xf32>
  %c = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %c : tensor<2x2xf32>
}

// -----

// Few rows against transposed weights are computed as the transposed product.
// run: @linear(random, random, random)
func.func @linear(%x: tensor<2x128xf32>, %weights: tensor<100x128xf32>, %init: tensor<2x100xf32>) -> tensor<2x100xf32> {
  %empty = tensor.empty() : tensor<128x100xf32>
  %t = linalg.transpose ins(%weights : tensor<100x128xf32>) outs(%empty : tensor<128x100xf32>) permutation = [1, 0]
  %y = linalg.matmul ins(%x, %t : tensor<2x128xf32>, tensor<128x100xf32>) outs(%init : tensor<2x100xf32>) -> tensor<2x100xf32>
  return %y : tensor<2x100xf32>
}

// -----

// The heads are a batch loop in the middle of each input, and the output is transposed.
// run: @heads(random, random, random)
func.func @heads(%q: tensor<12x3x8xf32>, %k: tensor<11x3x8xf32>, %init: tensor<3x11x12xf32>) -> tensor<3x11x12xf32> {
  %scores = linalg.generic {
      indexing_maps = [affine_map<(h, i, j, d) -> (i, h, d)>, affine_map<(h, i, j, d) -> (j, h, d)>,
                       affine_map<(h, i, j, d) -> (h, j, i)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%q, %k : tensor<12x3x8xf32>, tensor<11x3x8xf32>) outs(%init : tensor<3x11x12xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %y, %x : f32
    %next = arith.addf %product, %sum : f32
    linalg.yield %next : f32
  } -> tensor<3x11x12xf32>
  return %scores : tensor<3x11x12xf32>
}

// -----

// The inputs disagree on the order of the two depth loops, and one of them is widened.
// run: @crossed(random<2x5x3x4>, random, random<2x5x9>)
// run: @crossed(random<3x30x3x4>, random, random<3x30x9>)
func.func @crossed(%a: tensor<?x?x3x4xf32>, %b: tensor<4x3x9xf16>, %init: tensor<?x?x9xf32>) -> tensor<?x?x9xf32> {
  %c = linalg.generic {
      indexing_maps = [affine_map<(b, i, j, k, l) -> (b, i, k, l)>, affine_map<(b, i, j, k, l) -> (l, k, j)>,
                       affine_map<(b, i, j, k, l) -> (b, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %b : tensor<?x?x3x4xf32>, tensor<4x3x9xf16>) outs(%init : tensor<?x?x9xf32>) {
  ^bb0(%x: f32, %y: f16, %sum: f32):
    %wide = arith.extf %y : f16 to f32
    %product = arith.mulf %x, %wide : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<?x?x9xf32>
  return %c : tensor<?x?x9xf32>
}

// -----

// run: @strided(random, random)
func.func @strided(%a: tensor<20x30xf32>, %init: tensor<9x13xf32>) -> tensor<9x13xf32> {
  %left = tensor.extract_slice %a[1, 2] [9, 10] [2, 3] : tensor<20x30xf32> to tensor<9x10xf32>
  %right = tensor.extract_slice %a[7, 1] [10, 13] [1, 2] : tensor<20x30xf32> to tensor<10x13xf32>
  %c = linalg.matmul ins(%left, %right : tensor<9x10xf32>, tensor<10x13xf32>) outs(%init : tensor<9x13xf32>) -> tensor<9x13xf32>
  return %c : tensor<9x13xf32>
}

// -----

// A carried value is both an input and the start of the output.
// run: @recurrence(random, random)
func.func @recurrence(%start: tensor<12x12xf32>, %weights: tensor<12x12xf32>) -> tensor<12x12xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %end = scf.for %step = %c0 to %c3 step %c1 iter_args(%state = %start) -> tensor<12x12xf32> {
    %next = linalg.matmul ins(%state, %weights : tensor<12x12xf32>, tensor<12x12xf32>) outs(%state : tensor<12x12xf32>) -> tensor<12x12xf32>
    scf.yield %next : tensor<12x12xf32>
  }
  return %end : tensor<12x12xf32>
}
