// passes: merge-consecutive-slices
// run: @strided(iota) -> [5, 11, 17]
// run: @reversed_twice(iota) -> [2, 4, 6]
// run: @rank_reducing(iota) -> [17, 21]
func.func @strided(%x: tensor<20xi32>) -> tensor<3xi32> {
  %a = tensor.extract_slice %x[1] [9] [2] : tensor<20xi32> to tensor<9xi32>
  %b = tensor.extract_slice %a[2] [3] [3] : tensor<9xi32> to tensor<3xi32>
  return %b : tensor<3xi32>
}
func.func @reversed_twice(%x: tensor<8xi32>) -> tensor<3xi32> {
  %a = tensor.extract_slice %x[7] [8] [-1] : tensor<8xi32> to tensor<8xi32>
  %b = tensor.extract_slice %a[5] [3] [-2] : tensor<8xi32> to tensor<3xi32>
  return %b : tensor<3xi32>
}
func.func @rank_reducing(%x: tensor<2x3x4xi32>) -> tensor<2xi32> {
  %a = tensor.extract_slice %x[1, 0, 1] [1, 3, 2] [1, 1, 1] : tensor<2x3x4xi32> to tensor<3x2xi32>
  %b = tensor.extract_slice %a[1, 0] [2, 1] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
  return %b : tensor<2xi32>
}

// -----
// The outer slice may not read past the inner one, though the source goes on. When it is empty, it may
// start at the very end, which the stride would carry out of the source.
// passes: merge-consecutive-slices
// run: @dynamic(iota<5>, 2, 1, 2) -> [2, 4]
// run: @dynamic(iota<5>, 2, 3, 0)
// run: @dynamic(iota<9>, 2, 2, 2) fails: out of range
func.func @dynamic(%x: tensor<?xi32>, %stride: index, %offset: index, %size: index) -> tensor<?xi32> {
  %a = tensor.extract_slice %x[0] [3] [%stride] : tensor<?xi32> to tensor<3xi32>
  %b = tensor.extract_slice %a[%offset] [%size] [1] : tensor<3xi32> to tensor<?xi32>
  return %b : tensor<?xi32>
}

// -----
// Merged, the literal offset would not verify.
// passes: merge-consecutive-slices
// unchanged
// run: @empty_at_the_end(iota, 4, 0)
func.func @empty_at_the_end(%x: tensor<4xi32>, %n: index, %m: index) -> tensor<?xi32> {
  %a = tensor.extract_slice %x[0] [%n] [1] : tensor<4xi32> to tensor<?xi32>
  %b = tensor.extract_slice %a[4] [%m] [1] : tensor<?xi32> to tensor<?xi32>
  return %b : tensor<?xi32>
}

// -----
// passes: merge-consecutive-slices
// run: @insert([7, 8], zeros, iota) -> [[0, 1, 2], [3, 7, 8]]
// run: @parallel_insert([7, 8], zeros, iota) -> [[0, 7, 8], [3, 7, 8]]
func.func @insert(%a: tensor<2xi32>, %m: tensor<1x2xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = tensor.insert_slice %a into %m[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<1x2xi32>
  %1 = tensor.insert_slice %0 into %d[1, 1] [1, 2] [1, 1] : tensor<1x2xi32> into tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}
func.func @parallel_insert(%a: tensor<2xi32>, %m: tensor<1x2xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = tensor.insert_slice %a into %m[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<1x2xi32>
  %1 = scf.forall (%i) in (2) shared_outs(%o = %d) -> (tensor<2x3xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %0 into %o[%i, 1] [1, 2] [1, 1] : tensor<1x2xi32> into tensor<2x3xi32>
    }
  }
  return %1 : tensor<2x3xi32>
}

// -----
// Elements of the middle tensor survive, or the inner insertion reverses.
// passes: merge-consecutive-slices
// unchanged
// run: @partial([7, 8], 9, iota) -> [0, 7, 8, 9]
// run: @reversing([7, 8], 9, iota) -> [0, 8, 7, 3]
func.func @partial(%a: tensor<2xi32>, %m: tensor<3xi32>, %d: tensor<4xi32>) -> tensor<4xi32> {
  %0 = tensor.insert_slice %a into %m[0] [2] [1] : tensor<2xi32> into tensor<3xi32>
  %1 = tensor.insert_slice %0 into %d[1] [3] [1] : tensor<3xi32> into tensor<4xi32>
  return %1 : tensor<4xi32>
}
func.func @reversing(%a: tensor<2xi32>, %m: tensor<2xi32>, %d: tensor<4xi32>) -> tensor<4xi32> {
  %0 = tensor.insert_slice %a into %m[1] [2] [-1] : tensor<2xi32> into tensor<2xi32>
  %1 = tensor.insert_slice %0 into %d[1] [2] [1] : tensor<2xi32> into tensor<4xi32>
  return %1 : tensor<4xi32>
}
