// passes: resolve-dims,cse
// run: @reshapes(iota<2x6>, 3, 2) -> 3, 2, 12
func.func @reshapes(%x: tensor<?x?xf32>, %a: index, %b: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %expanded = tensor.expand_shape %x [[0], [1, 2]] output_shape [%rows, %a, %b] : tensor<?x?xf32> into tensor<?x?x?xf32>
  %collapsed = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %0 = tensor.dim %expanded, %c1 : tensor<?x?x?xf32>
  %1 = tensor.dim %expanded, %c2 : tensor<?x?x?xf32>
  %2 = tensor.dim %collapsed, %c0 : tensor<?xf32>
  return %0, %1, %2 : index, index, index
}

// -----

// passes: resolve-dims,cse
// run: @pieces(iota<3>, 2) -> 9
func.func @pieces(%x: tensor<?xf32>, %low: index) -> index {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[%low] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<?xf32> to tensor<?xf32>
  %joined = tensor.concat dim(0) %padded, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %0 = tensor.dim %joined, %c0 : tensor<?xf32>
  return %0 : index
}

// -----

// passes: resolve-dims
// run: @kept_by_loop(iota<3>) -> 3
func.func @kept_by_loop(%x: tensor<?xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%t = %x) -> tensor<?xindex> {
    %next = tensor.insert %i into %t[%i] : tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  %0 = tensor.dim %last, %c0 : tensor<?xindex>
  return %0 : index
}

// -----

// passes: resolve-dims
// unchanged
// run: @grown_by_loop(iota<3>) -> 12
func.func @grown_by_loop(%x: tensor<?xindex>) -> index {
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%t = %x) -> tensor<?xindex> {
    %next = tensor.concat dim(0) %t, %t : (tensor<?xindex>, tensor<?xindex>) -> tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  %0 = tensor.dim %last, %c0 : tensor<?xindex>
  return %0 : index
}

// -----

// passes: fold-empty,cse
// run: @empties(2) -> [0, 0, 0, 0], [0, 0]
func.func @empties(%n: index) -> (tensor<?xi32>, tensor<2xi32>) {
  %empty = tensor.empty(%n) : tensor<?x1xi32>
  %flat = tensor.collapse_shape %empty [[0, 1]] : tensor<?x1xi32> into tensor<?xi32>
  %joined = tensor.concat dim(0) %flat, %flat : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %fixed = tensor.empty() : tensor<4x3xi32>
  %part = tensor.extract_slice %fixed[1, 1] [1, 2] [1, 1] : tensor<4x3xi32> to tensor<2xi32>
  return %joined, %part : tensor<?xi32>, tensor<2xi32>
}

// -----

// passes: fold-empty
// unchanged
// run: @defined_parts([7], 9) -> [0, 7], [0, 9]
func.func @defined_parts(%x: tensor<1xi32>, %value: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %empty = tensor.empty() : tensor<1xi32>
  %joined = tensor.concat dim(0) %empty, %x : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %padded = tensor.pad %empty low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %value : i32
  } : tensor<1xi32> to tensor<2xi32>
  return %joined, %padded : tensor<2xi32>, tensor<2xi32>
}
