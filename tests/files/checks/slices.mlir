// run: @any(iota<5>, 4, 3, -2) -> [4, 2, 0]
// run: @any(iota<5>, 1, 2, 3) -> [1, 4]
// run: @any(iota<5>, 2, 3, 0) -> [2, 2, 2]
// run: @any(iota<5>, 5, 0, -1)
// run: @any(iota<5>, 3, 1, -9223372036854775808) -> [3]
// run: @any(iota<5>, 6, 0, 1) fails: offset 6, size 0 and stride 1 is out of range for dimension 0 of extent 5
// run: @any(iota<5>, 3, 3, -2) fails: out of range
// run: @any(iota<5>, 2, 2, 3) fails: out of range
// run: @any(iota<5>, 2, -1, 0) fails: -1
// run: @any(iota<5>, -1, 2, 1) fails: out of range
// run: @any(iota<5>, 0, 5, 4611686018427387904) fails: out of range
// run: @any(iota<5>, 0, 3, -9223372036854775808) fails: out of range
// run: @any(iota<5>, 0, 4611686018427387904, 0) fails: limit
func.func @any(%x: tensor<?xi32>, %offset: index, %size: index, %stride: index) -> tensor<?xi32> {
  %0 = tensor.extract_slice %x[%offset] [%size] [%stride] : tensor<?xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @insert([7, 8], iota, 2, 2) -> [0, 1, 7, 8]
// run: @insert([7, 8], iota, 3, 2) fails: out of range
// run: @insert([7, 8], iota, 9223372036854775807, 2) fails: out of range
// run: @insert([7, 8], iota, 0, 3) fails: disagree
func.func @insert(%part: tensor<?xi32>, %x: tensor<4xi32>, %offset: index, %size: index) -> tensor<4xi32> {
  %0 = tensor.insert_slice %part into %x[%offset] [%size] [1] : tensor<?xi32> into tensor<4xi32>
  return %0 : tensor<4xi32>
}

// run: @literal_size(iota<3>) -> [1, 2]
// run: @literal_size(iota<2>) fails: out of range
func.func @literal_size(%x: tensor<?xi32>) -> tensor<2xi32> {
  %0 = tensor.extract_slice %x[1] [2] [1] : tensor<?xi32> to tensor<2xi32>
  return %0 : tensor<2xi32>
}

// run: @constant_offset(iota) fails: out of range
func.func @constant_offset(%x: tensor<4xi32>) -> tensor<2xi32> {
  %c3 = arith.constant 3 : index
  %0 = tensor.extract_slice %x[%c3] [2] [1] : tensor<4xi32> to tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

// Tiles that are cut to fit need no check.
// passes: insert-checks,canonicalize
// run: @tiles(iota<6>) -> [0, 1, 4, 9, 16, 25]
func.func @tiles(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %0 = scf.for %i = %c0 to %n step %c4 iter_args(%t = %x) -> tensor<?xi32> {
    %rest = arith.subi %n, %i : index
    %size = arith.minsi %rest, %c4 : index
    %tile = tensor.extract_slice %t[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    %squares = arith.muli %tile, %tile : tensor<?xi32>
    %next = tensor.insert_slice %squares into %t[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    scf.yield %next : tensor<?xi32>
  }
  return %0 : tensor<?xi32>
}
