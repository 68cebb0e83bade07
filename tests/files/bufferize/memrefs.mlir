// Tensors beside a program's own memrefs.

// `to_tensor` is a snapshot, which is copied only if a write comes while it is needed.
// run: @f(7) -> [0, 0], [14, 0]
// buffers: allocations 4, copies 2, fills 0
func.func @f(%v: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %m = memref.alloc() : memref<2xi32>
  %before = bufferization.to_tensor %m : memref<2xi32> to tensor<2xi32>
  memref.store %v, %m[%c0] : memref<2xi32>
  %after = bufferization.to_tensor %m restrict writable : memref<2xi32> to tensor<2xi32>
  %twice = arith.addi %after, %after : tensor<2xi32>
  memref.dealloc %m : memref<2xi32>
  return %before, %twice : tensor<2xi32>, tensor<2xi32>
}

// -----

// A write later in a loop comes before the next iteration's read.
// run: @f(3) -> 0
func.func @f(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc(%n) : memref<?xindex>
  %t = bufferization.to_tensor %m : memref<?xindex> to tensor<?xindex>
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %c0) -> index {
    %previous = arith.subi %i, %c1 : index
    %v = tensor.extract %t[%previous] : tensor<?xindex>
    memref.store %i, %m[%i] : memref<?xindex>
    %next = arith.addi %sum, %v : index
    scf.yield %next : index
  }
  return %r : index
}

// -----

// Writing to the result of `to_buffer` changes no tensor.
// run: @f([1, 2], 9) -> [1, 2], [2, 4], 9, 9
func.func @f(%x: tensor<2xi32>, %v: i32) -> (tensor<2xi32>, tensor<2xi32>, i32, i32) {
  %c0 = arith.constant 0 : index
  %y = arith.addi %x, %x : tensor<2xi32>
  %a = bufferization.to_buffer %x : tensor<2xi32> to memref<2xi32>
  %b = bufferization.to_buffer %y : tensor<2xi32> to memref<2xi32, strided<[?], offset: ?>>
  memref.store %v, %a[%c0] : memref<2xi32>
  memref.store %v, %b[%c0] : memref<2xi32, strided<[?], offset: ?>>
  %p = memref.load %a[%c0] : memref<2xi32>
  %q = memref.load %b[%c0] : memref<2xi32, strided<[?], offset: ?>>
  return %x, %y, %p, %q : tensor<2xi32>, tensor<2xi32>, i32, i32
}

// -----

// A tensor's last use as a buffer takes it over.
// run: @f([1, 2], 9) -> 4
// buffers: allocations 1, copies 0, fills 0
func.func @f(%x: tensor<2xi32>, %v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = arith.addi %x, %x : tensor<2xi32>
  %m = bufferization.to_buffer %y : tensor<2xi32> to memref<2xi32>
  memref.store %v, %m[%c0] : memref<2xi32>
  %r = memref.load %m[%c1] : memref<2xi32>
  return %r : i32
}

// -----

// `memref.copy` reads its source first, and a structured op runs in row-major order.
// run: @f(iota) -> [0, 0, 1, 2, 3, 4, 5, 6, 7], [0, 0, 0, 0, 0, 0, 0, 0, 0]
func.func @f(%x: tensor<9xi32>) -> (tensor<9xi32>, tensor<9xi32>) {
  %m = memref.alloc() : memref<9xi32>
  bufferization.materialize_in_destination %x in writable %m : (tensor<9xi32>, memref<9xi32>) -> ()
  %low = memref.subview %m[0] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1]>>
  %high = memref.subview %m[1] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1], offset: 1>>
  memref.copy %low, %high : memref<8xi32, strided<[1]>> to memref<8xi32, strided<[1], offset: 1>>
  %shifted = bufferization.to_tensor %m : memref<9xi32> to tensor<9xi32>
  linalg.copy ins(%low : memref<8xi32, strided<[1]>>) outs(%high : memref<8xi32, strided<[1], offset: 1>>)
  %smeared = bufferization.to_tensor %m : memref<9xi32> to tensor<9xi32>
  return %shifted, %smeared : tensor<9xi32>, tensor<9xi32>
}

// -----

// A buffer outlives its `dealloc` while a view or another name of it is in use.
// run: @f(5, true) -> 10
func.func @f(%v: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : memref<1024xi32>
  %b = memref.alloc() : memref<1024xi32>
  %d = memref.alloc() : memref<1024xi32>
  memref.store %v, %a[%c0] : memref<1024xi32>
  memref.store %v, %b[%c0] : memref<1024xi32>
  %view = memref.subview %a[0] [1] [1] : memref<1024xi32> to memref<1xi32, strided<[1]>>
  %either = arith.select %c, %b, %d : memref<1024xi32>
  memref.dealloc %a : memref<1024xi32>
  memref.dealloc %b : memref<1024xi32>
  %p = memref.load %view[%c0] : memref<1xi32, strided<[1]>>
  %q = memref.load %either[%c0] : memref<1024xi32>
  %r = arith.addi %p, %q : i32
  return %r : i32
}

// -----

// A tensor destination only lends its shape.
// run: @f([1, 2], [5, 6]) -> [2, 4], [5, 6]
func.func @f(%x: tensor<?xi32>, %d: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %y = arith.addi %x, %x : tensor<?xi32>
  %r = bufferization.materialize_in_destination %y in %d : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %r, %d : tensor<?xi32>, tensor<?xi32>
}
