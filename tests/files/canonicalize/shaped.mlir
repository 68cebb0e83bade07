// passes: canonicalize
// run: @round_trips(iota<2x3>, [7, 8, 9]) -> [[0, 1, 2], [3, 4, 5]], [7, 8, 9]
func.func @round_trips(%x: tensor<?x3xi32>, %row: tensor<3xi32>) -> (tensor<?x3xi32>, tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x3xi32>
  %whole = tensor.extract_slice %x[0, 0] [%n, 3] [1, 1] : tensor<?x3xi32> to tensor<?x3xi32>
  %flat = tensor.collapse_shape %whole [[0, 1]] : tensor<?x3xi32> into tensor<?xi32>
  %back = tensor.expand_shape %flat [[0, 1]] output_shape [%n, 3] : tensor<?xi32> into tensor<?x3xi32>
  %empty = tensor.empty() : tensor<8xi32>
  %written = tensor.insert_slice %row into %empty[1] [3] [2] : tensor<3xi32> into tensor<8xi32>
  %read = tensor.extract_slice %written[1] [3] [2] : tensor<8xi32> to tensor<3xi32>
  return %back, %read : tensor<?x3xi32>, tensor<3xi32>
}

// -----

// A reversal is not the whole, a stride of zero overwrites, and the new extents are not the old.
// passes: canonicalize
// unchanged
// run: @no_round_trips([1, 2, 3], iota<2x3>, 3, 2) -> [3, 2, 1], [3, 3, 3], [[0, 1], [2, 3], [4, 5]]
func.func @no_round_trips(%x: tensor<3xi32>, %y: tensor<?x?xi32>, %a: index, %b: index)
    -> (tensor<3xi32>, tensor<3xi32>, tensor<?x?xi32>) {
  %reversed = tensor.extract_slice %x[2] [3] [-1] : tensor<3xi32> to tensor<3xi32>
  %written = tensor.insert_slice %x into %reversed[1] [3] [0] : tensor<3xi32> into tensor<3xi32>
  %read = tensor.extract_slice %written[1] [3] [0] : tensor<3xi32> to tensor<3xi32>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %other = tensor.expand_shape %flat [[0, 1]] output_shape [%a, %b] : tensor<?xi32> into tensor<?x?xi32>
  return %reversed, %read, %other : tensor<3xi32>, tensor<3xi32>, tensor<?x?xi32>
}

// -----

// passes: canonicalize
// run: @elements(4, 5) -> 5, 30, [2, 2]
func.func @elements(%a: i32, %b: i32) -> (i32, i32, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %list = tensor.from_elements %a, %b : tensor<2xi32>
  %second = tensor.extract %list[%c1] : tensor<2xi32>
  %table = arith.constant dense<[[10, 20], [30, 40]]> : tensor<2x2xi32>
  %corner = tensor.extract %table[%c1, %c0] : tensor<2x2xi32>
  %twos = arith.constant dense<2> : tensor<9xi32>
  %part = tensor.extract_slice %twos[3] [2] [1] : tensor<9xi32> to tensor<2xi32>
  return %second, %corner, %part : i32, i32, tensor<2xi32>
}

// -----

// passes: canonicalize
// run: @static_shapes(iota) -> [-1, -2]
func.func @static_shapes(%x: tensor<4xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %loose = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %part = tensor.extract_slice %loose[%c1] [%c2] [%c1] : tensor<?xf32> to tensor<?xf32>
  %empty = tensor.empty(%c2) : tensor<?xf32>
  %0 = linalg.negf ins(%part : tensor<?xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// As literals these would not verify.
// passes: canonicalize
// unchanged
// run: @impossible(iota) fails: out of range
func.func @impossible(%x: tensor<4xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %minus = arith.constant -1 : index
  %c5 = arith.constant 5 : index
  %part = tensor.extract_slice %x[0] [%c5] [1] : tensor<4xf32> to tensor<?xf32>
  %empty = tensor.empty(%minus) : tensor<?xf32>
  return %part, %empty : tensor<?xf32>, tensor<?xf32>
}

// -----

// passes: canonicalize
// run: @unused_input([1, 2], [3, 4]) -> [3, 4]
func.func @unused_input(%a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %empty = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%a, %b : tensor<2xi32>, tensor<2xi32>) outs(%empty : tensor<2xi32>) {
  ^bb0(%x: i32, %y: i32, %out: i32):
    linalg.yield %y : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

// The input is all that tells how often the loop runs.
// passes: canonicalize
// unchanged
// run: @counts(zeros, 1) -> 8
func.func @counts(%a: tensor<3xi32>, %start: tensor<i32>) -> tensor<i32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a : tensor<3xi32>) outs(%start : tensor<i32>) {
  ^bb0(%x: i32, %total: i32):
    %twice = arith.addi %total, %total : i32
    linalg.yield %twice : i32
  } -> tensor<i32>
  return %0 : tensor<i32>
}
