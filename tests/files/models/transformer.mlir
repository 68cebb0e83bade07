// One decoder layer, spelled as exporters spell it: an embedding, causal attention with two heads, a layer
// norm and a feed-forward block. 12 tokens, 16 features.

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#each3 = affine_map<(h, i, j) -> (h, i, j)>

func.func private @linear(%x: tensor<12x16xf32>, %weights: tensor<16x16xf32>) -> tensor<12x16xf32> {
  %zero = arith.constant 0.0 : f32
  %square = tensor.empty() : tensor<16x16xf32>
  %transposed = linalg.transpose ins(%weights : tensor<16x16xf32>) outs(%square : tensor<16x16xf32>) permutation = [1, 0]
  %empty = tensor.empty() : tensor<12x16xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<12x16xf32>) -> tensor<12x16xf32>
  %y = linalg.matmul ins(%x, %transposed : tensor<12x16xf32>, tensor<16x16xf32>) outs(%zeros : tensor<12x16xf32>) -> tensor<12x16xf32>
  return %y : tensor<12x16xf32>
}

func.func private @heads(%x: tensor<12x16xf32>, %weights: tensor<16x16xf32>) -> tensor<2x12x8xf32> {
  %y = call @linear(%x, %weights) : (tensor<12x16xf32>, tensor<16x16xf32>) -> tensor<12x16xf32>
  %split = tensor.expand_shape %y [[0], [1, 2]] output_shape [12, 2, 8] : tensor<12x16xf32> into tensor<12x2x8xf32>
  %empty = tensor.empty() : tensor<2x12x8xf32>
  %heads = linalg.transpose ins(%split : tensor<12x2x8xf32>) outs(%empty : tensor<2x12x8xf32>) permutation = [1, 0, 2]
  return %heads : tensor<2x12x8xf32>
}

func.func private @attention(%q: tensor<2x12x8xf32>, %k: tensor<2x12x8xf32>, %v: tensor<2x12x8xf32>) -> tensor<12x16xf32> {
  %scale = arith.constant 0.35355338 : f32
  %hidden = arith.constant 0xFF800000 : f32
  %keys_empty = tensor.empty() : tensor<2x8x12xf32>
  %keys = linalg.transpose ins(%k : tensor<2x12x8xf32>) outs(%keys_empty : tensor<2x8x12xf32>) permutation = [0, 2, 1]
  %square = arith.constant dense<0.0> : tensor<2x12x12xf32>
  %scores = linalg.batch_matmul ins(%q, %keys : tensor<2x12x8xf32>, tensor<2x8x12xf32>) outs(%square : tensor<2x12x12xf32>) -> tensor<2x12x12xf32>
  %masked = linalg.generic {indexing_maps = [#each3, #each3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores : tensor<2x12x12xf32>) outs(%square : tensor<2x12x12xf32>) {
  ^bb0(%score: f32, %unused: f32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %is_past = arith.cmpi ule, %j, %i : index
    %scaled = arith.mulf %score, %scale : f32
    %kept = arith.select %is_past, %scaled, %hidden : f32
    linalg.yield %kept : f32
  } -> tensor<2x12x12xf32>
  %shares = linalg.softmax dimension(2) ins(%masked : tensor<2x12x12xf32>) outs(%square : tensor<2x12x12xf32>) -> tensor<2x12x12xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x12x8xf32>
  %mixed = linalg.batch_matmul ins(%shares, %v : tensor<2x12x12xf32>, tensor<2x12x8xf32>) outs(%zeros : tensor<2x12x8xf32>) -> tensor<2x12x8xf32>
  %tokens_empty = tensor.empty() : tensor<12x2x8xf32>
  %tokens = linalg.transpose ins(%mixed : tensor<2x12x8xf32>) outs(%tokens_empty : tensor<12x2x8xf32>) permutation = [1, 0, 2]
  %joined = tensor.collapse_shape %tokens [[0], [1, 2]] : tensor<12x2x8xf32> into tensor<12x16xf32>
  return %joined : tensor<12x16xf32>
}

func.func private @normalise(%x: tensor<12x16xf32>) -> tensor<12x16xf32> {
  %width = arith.constant 16.0 : f32
  %epsilon = arith.constant 1.0e-5 : f32
  %zeros = arith.constant dense<0.0> : tensor<12xf32>
  %sums:2 = linalg.generic {indexing_maps = [#each, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<12x16xf32>) outs(%zeros, %zeros : tensor<12xf32>, tensor<12xf32>) {
  ^bb0(%element: f32, %sum: f32, %squares: f32):
    %square = arith.mulf %element, %element : f32
    %next_sum = arith.addf %sum, %element : f32
    %next_squares = arith.addf %squares, %square : f32
    linalg.yield %next_sum, %next_squares : f32, f32
  } -> (tensor<12xf32>, tensor<12xf32>)
  %y = linalg.generic {indexing_maps = [#row, #row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%sums#0, %sums#1 : tensor<12xf32>, tensor<12xf32>) outs(%x : tensor<12x16xf32>) {
  ^bb0(%sum: f32, %squares: f32, %element: f32):
    %mean = arith.divf %sum, %width : f32
    %mean_square = arith.divf %squares, %width : f32
    %square_mean = arith.mulf %mean, %mean : f32
    %variance = arith.subf %mean_square, %square_mean : f32
    %safe = arith.addf %variance, %epsilon : f32
    %factor = math.rsqrt %safe : f32
    %centred = arith.subf %element, %mean : f32
    %normal = arith.mulf %centred, %factor : f32
    linalg.yield %normal : f32
  } -> tensor<12x16xf32>
  return %y : tensor<12x16xf32>
}

// run: @main([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8], random, random, random, random, random, random)
// run: @main([3, 1, 4, 1, 5, 10, 2, 6, 5, 3, 5, 8], random, random, random, random, random, random) fails: index 10 is out of range
func.func @main(%ids: tensor<12xi64>, %table: tensor<10x16xf32>, %query: tensor<16x16xf32>, %key: tensor<16x16xf32>,
                %value: tensor<16x16xf32>, %feed: tensor<16x16xf32>, %bias: tensor<16xf32>) -> tensor<12x16xf32> {
  %empty = tensor.empty() : tensor<12x16xf32>
  %x = linalg.generic {indexing_maps = [#row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<12xi64>) outs(%empty : tensor<12x16xf32>) {
  ^bb0(%id: i64, %unused: f32):
    %row = arith.index_cast %id : i64 to index
    %feature = linalg.index 1 : index
    %element = tensor.extract %table[%row, %feature] : tensor<10x16xf32>
    linalg.yield %element : f32
  } -> tensor<12x16xf32>
  %q = call @heads(%x, %query) : (tensor<12x16xf32>, tensor<16x16xf32>) -> tensor<2x12x8xf32>
  %k = call @heads(%x, %key) : (tensor<12x16xf32>, tensor<16x16xf32>) -> tensor<2x12x8xf32>
  %v = call @heads(%x, %value) : (tensor<12x16xf32>, tensor<16x16xf32>) -> tensor<2x12x8xf32>
  %attended = call @attention(%q, %k, %v) : (tensor<2x12x8xf32>, tensor<2x12x8xf32>, tensor<2x12x8xf32>) -> tensor<12x16xf32>
  %residual = arith.addf %attended, %x : tensor<12x16xf32>
  %normal = call @normalise(%residual) : (tensor<12x16xf32>) -> tensor<12x16xf32>
  %fed = call @linear(%normal, %feed) : (tensor<12x16xf32>, tensor<16x16xf32>) -> tensor<12x16xf32>
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %root_half = arith.constant 0.70710677 : f32
  %y = linalg.generic {indexing_maps = [#each, #column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%fed, %bias : tensor<12x16xf32>, tensor<16xf32>) outs(%normal : tensor<12x16xf32>) {
  ^bb0(%product: f32, %shift: f32, %skipped: f32):
    %z = arith.addf %product, %shift : f32
    %scaled = arith.mulf %z, %root_half : f32
    %erf = math.erf %scaled : f32
    %twice = arith.addf %erf, %one : f32
    %share = arith.mulf %twice, %half : f32
    %gelu = arith.mulf %z, %share : f32
    %sum = arith.addf %gelu, %skipped : f32
    linalg.yield %sum : f32
  } -> tensor<12x16xf32>
  return %y : tensor<12x16xf32>
}
