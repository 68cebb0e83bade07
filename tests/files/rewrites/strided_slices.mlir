// passes: decompose-strided-slices
// run: @extract_window(iota, 0) -> [[5, 6], [9, 10]]
// run: @insert_lower_rank(9, iota, 0) -> [[0, 1, 2], [3, 9, 9]]
// run: @no_offsets(iota, 0) -> [0, 1]
func.func @extract_window(%t0: tensor<3x4xi32>, %pad: i32) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x4xi32>, vector<3x4xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]}
         : vector<3x4xi32> to vector<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @insert_lower_rank(%t0: tensor<2xi32>, %t1: tensor<2x3xi32>, %pad: i32) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0], %pad {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
  %v1 = vector.transfer_read %t1[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<2x3xi32>, vector<2x3xi32>
  %s = vector.insert_strided_slice %v0, %v1 {offsets = [1, 1], strides = [1]}
         : vector<2xi32> into vector<2x3xi32>
  %e = tensor.empty() : tensor<2x3xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x3xi32>, tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}
func.func @no_offsets(%t0: tensor<2xi32>, %pad: i32) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0], %pad {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [], sizes = [], strides = []}
         : vector<2xi32> to vector<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %r = vector.transfer_write %s, %e[%c0] {in_bounds = [true]} : vector<2xi32>, tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----
// passes: decompose-strided-slices
// unchanged
// run: @extract_lanes(iota, 0) -> [2, 3, 4]
// run: @insert_window([[7], [8]], iota, 0) -> [[0, 1], [2, 7], [4, 8]]
func.func @extract_lanes(%t0: tensor<6xi32>, %pad: i32) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0], %pad {in_bounds = [true]} : tensor<6xi32>, vector<6xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [2], sizes = [3], strides = [1]}
         : vector<6xi32> to vector<3xi32>
  %e = tensor.empty() : tensor<3xi32>
  %r = vector.transfer_write %s, %e[%c0] {in_bounds = [true]} : vector<3xi32>, tensor<3xi32>
  return %r : tensor<3xi32>
}
func.func @insert_window(%t0: tensor<2x1xi32>, %t1: tensor<3x2xi32>, %pad: i32) -> tensor<3x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<2x1xi32>, vector<2x1xi32>
  %v1 = vector.transfer_read %t1[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x2xi32>, vector<3x2xi32>
  %s = vector.insert_strided_slice %v0, %v1 {offsets = [1, 1], strides = [1, 1]}
         : vector<2x1xi32> into vector<3x2xi32>
  %e = tensor.empty() : tensor<3x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<3x2xi32>, tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}

// -----
// passes: strided-slices-to-chains
// run: @extract_lanes(iota, 0) -> [2, 3, 4]
// run: @extract_rows(iota, 0) -> [[2, 3], [4, 5]]
func.func @extract_lanes(%t0: tensor<6xi32>, %pad: i32) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0], %pad {in_bounds = [true]} : tensor<6xi32>, vector<6xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [2], sizes = [3], strides = [1]}
         : vector<6xi32> to vector<3xi32>
  %e = tensor.empty() : tensor<3xi32>
  %r = vector.transfer_write %s, %e[%c0] {in_bounds = [true]} : vector<3xi32>, tensor<3xi32>
  return %r : tensor<3xi32>
}
func.func @extract_rows(%t0: tensor<3x2xi32>, %pad: i32) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x2xi32>, vector<3x2xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [1], sizes = [2], strides = [1]}
         : vector<3x2xi32> to vector<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----
// passes: strided-slices-to-chains
// unchanged
// run: @extract_window(iota, 0) -> [[5, 6], [9, 10]]
// run: @insert_lower_rank(9, iota, 0) -> [[0, 1, 2], [3, 9, 9]]
func.func @extract_window(%t0: tensor<3x4xi32>, %pad: i32) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x4xi32>, vector<3x4xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]}
         : vector<3x4xi32> to vector<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @insert_lower_rank(%t0: tensor<2xi32>, %t1: tensor<2x3xi32>, %pad: i32) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0], %pad {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
  %v1 = vector.transfer_read %t1[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<2x3xi32>, vector<2x3xi32>
  %s = vector.insert_strided_slice %v0, %v1 {offsets = [1, 1], strides = [1]}
         : vector<2xi32> into vector<2x3xi32>
  %e = tensor.empty() : tensor<2x3xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x3xi32>, tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// -----
// passes: strided-slices-to-shuffles
// run: @extract_window(iota, 0) -> [[5, 6], [9, 10]]
// run: @extract_rows(iota, 0) -> [[2, 3], [4, 5]]
// run: @insert_lower_rank(9, iota, 0) -> [[0, 1, 2], [3, 9, 9]]
// run: @insert_window([[7], [8]], iota, 0) -> [[0, 1], [2, 7], [4, 8]]
func.func @extract_window(%t0: tensor<3x4xi32>, %pad: i32) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x4xi32>, vector<3x4xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]}
         : vector<3x4xi32> to vector<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @extract_rows(%t0: tensor<3x2xi32>, %pad: i32) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x2xi32>, vector<3x2xi32>
  %s = vector.extract_strided_slice %v0 {offsets = [1], sizes = [2], strides = [1]}
         : vector<3x2xi32> to vector<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @insert_lower_rank(%t0: tensor<2xi32>, %t1: tensor<2x3xi32>, %pad: i32) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0], %pad {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
  %v1 = vector.transfer_read %t1[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<2x3xi32>, vector<2x3xi32>
  %s = vector.insert_strided_slice %v0, %v1 {offsets = [1, 1], strides = [1]}
         : vector<2xi32> into vector<2x3xi32>
  %e = tensor.empty() : tensor<2x3xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<2x3xi32>, tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}
func.func @insert_window(%t0: tensor<2x1xi32>, %t1: tensor<3x2xi32>, %pad: i32) -> tensor<3x2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<2x1xi32>, vector<2x1xi32>
  %v1 = vector.transfer_read %t1[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<3x2xi32>, vector<3x2xi32>
  %s = vector.insert_strided_slice %v0, %v1 {offsets = [1, 1], strides = [1, 1]}
         : vector<2x1xi32> into vector<3x2xi32>
  %e = tensor.empty() : tensor<3x2xi32>
  %r = vector.transfer_write %s, %e[%c0, %c0] {in_bounds = [true, true]} : vector<3x2xi32>, tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}

// -----
// passes: strided-slices-to-shuffles
// unchanged
// run: @plain_row(iota, 0) -> [2, 3]
func.func @plain_row(%t0: tensor<2x2xi32>, %pad: i32) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %v0 = vector.transfer_read %t0[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<2x2xi32>, vector<2x2xi32>
  %s = vector.extract %v0[1] : vector<2xi32> from vector<2x2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %r = vector.transfer_write %s, %e[%c0] {in_bounds = [true]} : vector<2xi32>, tensor<2xi32>
  return %r : tensor<2xi32>
}
