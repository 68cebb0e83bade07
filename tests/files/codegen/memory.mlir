// run: @views(iota<6x8>, 1, 2, 3) -> 27, 4
func.func @views(%source: memref<?x?xi16>, %row: index, %rows: index, %column: index) -> (i16, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %window = memref.subview %source[%row, 1] [%rows, 4] [2, 2] : memref<?x?xi16> to memref<?x4xi16, strided<[?, 2], offset: ?>>
  %split = memref.expand_shape %window [[0], [1, 2]] output_shape [%rows, 2, 2]
    : memref<?x4xi16, strided<[?, 2], offset: ?>> into memref<?x2x2xi16, strided<[?, 4, 2], offset: ?>>
  %merged = memref.collapse_shape %split [[0], [1, 2]]
    : memref<?x2x2xi16, strided<[?, 4, 2], offset: ?>> into memref<?x4xi16, strided<[?, 2], offset: ?>>
  %turned = memref.transpose %merged (i, j) -> (j, i)
    : memref<?x4xi16, strided<[?, 2], offset: ?>> to memref<4x?xi16, strided<[2, ?], offset: ?>>
  %element = memref.load %turned[%c1, %c1] : memref<4x?xi16, strided<[2, ?], offset: ?>>
  %extent = memref.dim %merged, %row : memref<?x4xi16, strided<[?, 2], offset: ?>>
  return %element, %extent : i16, index
}

// -----
// Each round must find zeros where the one before wrote.
// run: @fresh(5000) -> 0
// run: @fresh(1099511627776) fails: cannot allocate 4398046511104 bytes: the limit is 1099511627776
func.func @fresh(%length: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %seen = scf.for %round = %c0 to %c3 step %c1 iter_args(%total = %zero) -> i32 {
    %small = memref.alloca() : memref<5xi32>
    %large = memref.alloca() : memref<500xi32>
    %dynamic = memref.alloca(%length) : memref<?xi32>
    %a = memref.load %small[%c3] : memref<5xi32>
    %b = memref.load %large[%c3] : memref<500xi32>
    %c = memref.load %dynamic[%c3] : memref<?xi32>
    memref.store %one, %small[%c3] : memref<5xi32>
    memref.store %one, %large[%c3] : memref<500xi32>
    memref.store %one, %dynamic[%c3] : memref<?xi32>
    %ab = arith.addi %a, %b : i32
    %abc = arith.addi %ab, %c : i32
    %next = arith.addi %total, %abc : i32
    scf.yield %next : i32
  }
  return %seen : i32
}

// -----
// A prefetch neither faults nor writes, in any addressing mode.
// run: @prefetch(iota, 2) -> 2
// run: @prefetch(iota, -123456789012) -> 2
func.func @prefetch(%table: memref<4xi32>, %far: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c999 = arith.constant 999 : index
  %farther = arith.addi %far, %c999 : index
  memref.prefetch %table[%c0], read, locality<3>, data : memref<4xi32>
  memref.prefetch %table[%c2], write, locality<3>, data : memref<4xi32>
  memref.prefetch %table[%far], read, locality<3>, data : memref<4xi32>
  memref.prefetch %table[%farther], read, locality<3>, data : memref<4xi32>
  %element = memref.load %table[%c2] : memref<4xi32>
  return %element : i32
}
