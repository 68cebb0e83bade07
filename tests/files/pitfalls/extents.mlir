// run: @product(4294967296) fails: overflow
func.func @product(%n: index) -> tensor<?x?xi8> {
  %r = tensor.empty(%n, %n) : tensor<?x?xi8>
  return %r : tensor<?x?xi8>
}

// The operands hold no bytes, so only the sum can go wrong. Four times 2^62 would wrap to 0.
// run: @sum(4611686018427387904) fails: above the limit
// run: @sum(1099511627776) fails: extent 4398046511104 is negative or above the limit
// run: @sum(2) -> zeros<8x0>
func.func @sum(%n: index) -> tensor<?x0xi8> {
  %x = tensor.empty(%n) : tensor<?x0xi8>
  %r = tensor.concat dim(0) %x, %x, %x, %x : (tensor<?x0xi8>, tensor<?x0xi8>, tensor<?x0xi8>, tensor<?x0xi8>) -> tensor<?x0xi8>
  return %r : tensor<?x0xi8>
}

// run: @padding([1, 2, 3], 9223372036854775807) fails: padding by 9223372036854775807 overflows
func.func @padding(%x: tensor<?xi8>, %n: index) -> tensor<?xi8> {
  %zero = arith.constant 0 : i8
  %r = tensor.pad %x low[%n] high[%n] {
  ^bb0(%i: index):
    tensor.yield %zero : i8
  } : tensor<?xi8> to tensor<?xi8>
  return %r : tensor<?xi8>
}

// Four times (2^62 + 1) wraps to the extent of the source.
// run: @factors([1, 2, 3, 4], 4611686018427387905) fails: above the limit
func.func @factors(%x: tensor<?xi8>, %n: index) -> tensor<?x4xi8> {
  %r = tensor.expand_shape %x [[0, 1]] output_shape [%n, 4] : tensor<?xi8> into tensor<?x4xi8>
  return %r : tensor<?x4xi8>
}

// run: @empty_reversed(iota, 0) -> zeros<0x5>
func.func @empty_reversed(%x: tensor<5x5xf32>, %n: index) -> tensor<?x5xf32> {
  %r = tensor.extract_slice %x[0, 0] [%n, 5] [-1, 1] : tensor<5x5xf32> to tensor<?x5xf32>
  return %r : tensor<?x5xf32>
}
