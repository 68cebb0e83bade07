func.func private @f()
func.func private @f() // error: @f is defined twice

// -----
func.func @f() { // error: does not end in a terminator
  %0 = arith.constant 1 : i32
}

// -----
func.func @tensorlift.mine() { // error: reserved
  return
}

// -----
func.func @f(%x: f32) -> i32 {
  return %x : f32 // error: the returned values must be (i32), not (f32)
}

// -----
func.func @f(%c: i1) -> i32 {
  cf.cond_br %c, ^a, ^b
  ^a:
  %x = arith.constant 1 : i32
  cf.br ^b
  ^b:
  return %x : i32 // error: not defined on every path
}

// -----
func.func @f() {
  return // error: a terminator must end its block
  return
}

// -----
func.func @f() {
  call @g() : () -> () // error: there is no function @g
  return
}

// -----
func.func @f(%x: f32) {
  call @f(%x, %x) : (f32, f32) -> () // error: the arguments must be (f32), not (f32, f32)
  return
}

// -----
func.func @f(%x: f32) {
  %0 = arith.addi %x, %x : f32 // error: expected integers, found f32
  return
}

// -----
func.func @f(%x: i32) {
  %0 = arith.extsi %x : i32 to i8 // error: cannot convert i32 to i8
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>, %i: index) {
  %0 = tensor.extract %t[%i] : tensor<4x6xf32> // error: expected 2 index operands, found 1
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>) {
  %0 = tensor.extract_slice %t[2, 0] [2, 6] [2, 1] : tensor<4x6xf32> to tensor<2x6xf32> // error: index 4 is out of range for dimension 0 of extent 4
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>) {
  %0 = tensor.extract_slice %t[0, 0] [2, 6] [1, 1] : tensor<4x6xf32> to tensor<6xf32> // error: the slice is a tensor<2x6xf32>
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>) {
  %0 = tensor.collapse_shape %t [[1, 0]] : tensor<4x6xf32> into tensor<24xf32> // error: in order
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>) {
  %0 = tensor.concat dim(1) %t, %t : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32> // error: the inputs make a tensor<4x12xf32>
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>, %p: tensor<3x2xindex>) {
  %0 = tensor.gather %t[%p] gather_dims([0]) : (tensor<4x6xf32>, tensor<3x2xindex>) -> tensor<3x6xf32> // error: the last extent of tensor<3x2xindex> must be 1
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>, %p: tensor<3x1xindex>) {
  %0 = tensor.gather %t[%p] gather_dims([1]) : (tensor<4x6xf32>, tensor<3x1xindex>) -> tensor<3x6xf32> // error: expected tensor<3x4x1xf32> or tensor<3x4xf32>
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>) {
  %0 = linalg.matmul ins(%t, %t : tensor<4x6xf32>, tensor<4x6xf32>) outs(%t : tensor<4x6xf32>) -> tensor<4x6xf32> // error: dimension 0 of operand 1 has extent 4, but its loop d2 has 6
  return
}

// -----
func.func @f(%t: tensor<4xf32>) {
  %0 = linalg.conv_1d ins(%t, %t : tensor<4xf32>, tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32> // error: index 6 is out of range for dimension 0 of extent 4
  return
}

// -----
func.func @f(%t: tensor<4x6xf32>) {
  %0 = linalg.transpose ins(%t : tensor<4x6xf32>) outs(%t : tensor<4x6xf32>) permutation = [0, 0] // error: dimension 0 is named twice
  return
}

// -----
func.func @f(%t: tensor<5xf32>, %d: tensor<3x2xf32>) {
  %0 = linalg.pack %t inner_dims_pos = [0] inner_tiles = [2] into %d : tensor<5xf32> -> tensor<3x2xf32> // error: there is no padding value
  return
}

// -----
func.func @f() {
  %0 = linalg.index 0 : index // error: belongs in a structured op
  return
}

// -----
func.func @f(%m: memref<8xf32>) {
  %0 = memref.subview %m[1] [3] [2] : memref<8xf32> to memref<3xf32> // error: the result must be memref<3xf32, strided<[2], offset: 1>>
  return
}

// -----
func.func @f(%m: memref<2x2xf32, strided<[4, 1]>>) {
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[4, 1]>> into memref<4xf32> // error: are not contiguous
  return
}

// -----
func.func @f() {
  %0 = memref.get_global @f : memref<1xf32> // error: there is no global @f
  return
}

// -----
func.func @f(%v: vector<4xf32>) {
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32> // error: the mask entry 8 is out of range
  return
}

// -----
func.func @f(%v: vector<4xf32>, %m: vector<4xi1>) {
  %0 = vector.mask %m { arith.negf %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32> // error: cannot be masked
  return
}

// -----
func.func @f(%c: i1) {
  %0 = scf.if %c -> i1 { // error: the yielded values must be (i1), not ()
    scf.yield %c : i1
  }
  return
}

// -----
func.func @f(%x: f32) {
  %0 = call @tensorlift.check_index(%x, %x) {dimension = 0} : (f32, f32) -> index // error: must be index, not f32
  return
}

// -----
func.func @f(%m: memref<4xf32, strided<[2]>>) {
  call @tensorlift.map(%m, %m) {op = "math.exp"} : (memref<4xf32, strided<[2]>>, memref<4xf32, strided<[2]>>) -> () // error: must have rank 1 and stride 1
  return
}
