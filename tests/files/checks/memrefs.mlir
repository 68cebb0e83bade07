// run: @cast(iota, 0, 1) -> 1
// run: @cast(iota, 1, 1) fails: the offset is 1, but the type says 0
// run: @cast(iota, 0, 2) fails: dimension 0 has stride 2, but the type says 1
// run: @cast(iota, 3, 1) fails: out of range
func.func @cast(%x: tensor<4xi32>, %offset: index, %stride: index) -> i32 {
  %c1 = arith.constant 1 : index
  %m = bufferization.to_buffer %x : tensor<4xi32> to memref<4xi32>
  %view = memref.subview %m[%offset] [2] [%stride] : memref<4xi32> to memref<2xi32, strided<[?], offset: ?>>
  %plain = memref.cast %view : memref<2xi32, strided<[?], offset: ?>> to memref<2xi32>
  %0 = memref.load %plain[%c1] : memref<2xi32>
  return %0 : i32
}

// run: @collapse(iota<2x3>, 2, 3) -> 1
// run: @collapse(iota<2x3>, 1, 2) -> 1
// run: @collapse(iota<2x3>, 2, 2) fails: not contiguous
func.func @collapse(%x: tensor<?x?xi32>, %rows: index, %columns: index) -> i32 {
  %c1 = arith.constant 1 : index
  %m = bufferization.to_buffer %x : tensor<?x?xi32> to memref<?x?xi32>
  %view = memref.subview %m[0, 0] [%rows, %columns] [1, 1] : memref<?x?xi32> to memref<?x?xi32, strided<[?, 1]>>
  %flat = memref.collapse_shape %view [[0, 1]] : memref<?x?xi32, strided<[?, 1]>> into memref<?xi32, strided<[?]>>
  %0 = memref.load %flat[%c1] : memref<?xi32, strided<[?]>>
  return %0 : i32
}

// run: @reinterpret(iota, 2, 3, -2) -> 3
// run: @reinterpret(iota, 2, 4, -2) fails: reach outside the allocation of 6 elements
// run: @reinterpret(iota, 1, 3, -2) fails: reach outside the allocation
// run: @reinterpret(iota, 1, 3, 3) fails: reach outside the allocation
// run: @reinterpret(iota, 1, 9223372036854775807, 9223372036854775807) fails: reach outside the allocation
func.func @reinterpret(%x: tensor<6xi32>, %offset: index, %down: index, %across: index) -> i32 {
  %c1 = arith.constant 1 : index
  %m = bufferization.to_buffer %x : tensor<6xi32> to memref<6xi32>
  %view = memref.reinterpret_cast %m to offset: [%offset], sizes: [2, 2], strides: [%down, %across]
      : memref<6xi32> to memref<2x2xi32, strided<[?, ?], offset: ?>>
  %0 = memref.load %view[%c1, %c1] : memref<2x2xi32, strided<[?, ?], offset: ?>>
  return %0 : i32
}

// run: @copy([1, 2], 2) -> [1, 2]
// run: @copy([1, 2], 3) fails: disagree
// run: @copy([1, 2], -1) fails: -1
func.func @copy(%x: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %source = bufferization.to_buffer %x : tensor<?xi32> to memref<?xi32>
  %target = memref.alloc(%n) : memref<?xi32>
  memref.copy %source, %target : memref<?xi32> to memref<?xi32>
  %0 = bufferization.to_tensor %target : memref<?xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>

// run: @write_constant(0) -> 2
// run: @write_constant(1) fails: a constant buffer cannot be written
func.func @write_constant(%writes: i1) -> i32 {
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %table = memref.get_global @table : memref<2xi32>
  scf.if %writes {
    %view = memref.cast %table : memref<2xi32> to memref<?xi32>
    memref.store %nine, %view[%c1] : memref<?xi32>
  }
  %0 = memref.load %table[%c1] : memref<2xi32>
  return %0 : i32
}

// -----

// An `alloca` lives as long as its function, even when its block ends first.
// run: @outliving(1, 7) -> 7
func.func @outliving(%first: i1, %x: i32) -> i32 {
  %cell = scf.if %first -> memref<i32> {
    %own = memref.alloca() : memref<i32>
    memref.store %x, %own[] : memref<i32>
    scf.yield %own : memref<i32>
  } else {
    %other = memref.alloca() : memref<i32>
    scf.yield %other : memref<i32>
  }
  %0 = memref.load %cell[] : memref<i32>
  return %0 : i32
}

// -----

// run: @base(1) -> 0
// run: @base(0) fails: outside its allocation
func.func @base(%n: index) -> i32 {
  %m = memref.alloc(%n) : memref<?xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  %0 = memref.load %base[] : memref<i32>
  return %0 : i32
}
