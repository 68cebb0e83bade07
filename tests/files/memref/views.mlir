// run: @write_through(iota, 1) -> [[0, 1, 2], [3, 9, 5]]
// run: @write_through(iota, 2) fails: index 2 is out of range for dimension 0 of extent 2
func.func @write_through(%x: memref<2x3xi32>, %i: index) -> memref<2x3xi32> {
  %nine = arith.constant 9 : i32
  %column = memref.subview %x[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 1>>
  memref.store %nine, %column[%i] : memref<2xi32, strided<[3], offset: 1>>
  return %x : memref<2x3xi32>
}

// run: @overlapping_copy(iota) -> [0, 0, 1, 2]
func.func @overlapping_copy(%x: memref<4xi32>) -> memref<4xi32> {
  %front = memref.subview %x[0] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1]>>
  %back = memref.subview %x[1] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
  memref.copy %front, %back : memref<3xi32, strided<[1]>> to memref<3xi32, strided<[1], offset: 1>>
  return %x : memref<4xi32>
}

// run: @regroup(iota) -> [[0, 2, 4], [1, 3, 5]]
func.func @regroup(%x: memref<2x3xi32>) -> memref<2x3xi32> {
  %flat = memref.collapse_shape %x [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %turned = memref.transpose %pairs (i, j) -> (j, i) : memref<3x2xi32> to memref<2x3xi32, strided<[1, 2]>>
  %r = memref.alloc() : memref<2x3xi32>
  memref.copy %turned, %r : memref<2x3xi32, strided<[1, 2]>> to memref<2x3xi32>
  return %r : memref<2x3xi32>
}

// run: @reinterpret(1, 3) -> 0, 1, 3
// run: @reinterpret(2, 4) fails: allocation
// run: @reinterpret(2, -3) fails: allocation
func.func @reinterpret(%offset: index, %stride: index) -> (i32, index, index) {
  %one = arith.constant 1 : index
  %x = memref.alloc() : memref<6xi32>
  %view = memref.reinterpret_cast %x to offset: [%offset], sizes: [2], strides: [%stride] : memref<6xi32> to memref<2xi32, strided<[?], offset: ?>>
  %base, %start, %size, %step = memref.extract_strided_metadata %view : memref<2xi32, strided<[?], offset: ?>> -> memref<i32>, index, index, index
  %e = memref.load %view[%one] : memref<2xi32, strided<[?], offset: ?>>
  return %e, %start, %step : i32, index, index
}

// run: @cast(iota, 1) -> 1
// run: @cast(iota, 2) fails: stride
func.func @cast(%x: memref<4xi32>, %stride: index) -> i32 {
  %one = arith.constant 1 : index
  %view = memref.subview %x[0] [2] [%stride] : memref<4xi32> to memref<2xi32, strided<[?]>>
  %plain = memref.cast %view : memref<2xi32, strided<[?]>> to memref<2xi32>
  %e = memref.load %plain[%one] : memref<2xi32>
  return %e : i32
}
