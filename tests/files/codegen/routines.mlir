// A map with a wide routine, in place and with a tail.
// run: @in_place(random<19>)
// run: @in_place(random<0>)
func.func private @tensorlift.map.memref_Dxf16.memref_Dxf16(memref<?xf16>, memref<?xf16>)
func.func @in_place(%x: memref<?xf16>) {
  call @tensorlift.map.memref_Dxf16.memref_Dxf16(%x, %x) {op = "math.tanh"} : (memref<?xf16>, memref<?xf16>) -> ()
  return
}

// -----

// An op without a routine is a generated loop.
// run: @compare(random, random, zeros)
func.func private @tensorlift.map.memref_9xi8.memref_9xi8.memref_9xi1(memref<9xi8>, memref<9xi8>, memref<9xi1>)
func.func @compare(%x: memref<9xi8>, %y: memref<9xi8>, %out: memref<9xi1>) {
  call @tensorlift.map.memref_9xi8.memref_9xi8.memref_9xi1(%x, %y, %out) {op = "arith.cmpi", predicate = "ult"}
    : (memref<9xi8>, memref<9xi8>, memref<9xi1>) -> ()
  return
}

// -----

func.func private @tensorlift.map.memref_2xi32.memref_2xi32.memref_2xi32(memref<2xi32>, memref<2xi32>, memref<2xi32>)
func.func @divide(%x: memref<2xi32>, %y: memref<2xi32>, %out: memref<2xi32>) {
  call @tensorlift.map.memref_2xi32.memref_2xi32.memref_2xi32(%x, %y, %out) {op = "arith.divsi"} // error: cannot fault
    : (memref<2xi32>, memref<2xi32>, memref<2xi32>) -> ()
  return
}

// -----

// Each row is read whole before it is written, and rows go in order.
// run: @shift([[1, 2, 3], [4, 5, 6], [7, 8, 9]], 0) -> [[1, 2, 3], [2, 1, 0], [1, 2, 0]]
func.func private @tensorlift.reverse(memref<2x2xi16, strided<[3, 1]>>, memref<2x2xi16, strided<[3, 1], offset: 3>>, index)
func.func private @tensorlift.fill(i16, memref<2x1xi16, strided<[3, 1], offset: 5>>, index)
func.func @shift(%x: memref<3x3xi16>, %value: i16) -> memref<3x3xi16> {
  %total = arith.constant 1000000000 : index
  %upper = memref.subview %x[0, 0] [2, 2] [1, 1] : memref<3x3xi16> to memref<2x2xi16, strided<[3, 1]>>
  %lower = memref.subview %x[1, 0] [2, 2] [1, 1] : memref<3x3xi16> to memref<2x2xi16, strided<[3, 1], offset: 3>>
  %edge = memref.subview %x[1, 2] [2, 1] [1, 1] : memref<3x3xi16> to memref<2x1xi16, strided<[3, 1], offset: 5>>
  call @tensorlift.reverse(%upper, %lower, %total)
    : (memref<2x2xi16, strided<[3, 1]>>, memref<2x2xi16, strided<[3, 1], offset: 3>>, index) -> ()
  call @tensorlift.fill(%value, %edge, %total) : (i16, memref<2x1xi16, strided<[3, 1], offset: 5>>, index) -> ()
  return %x : memref<3x3xi16>
}

// -----

func.func private @tensorlift.copy(memref<2x2xf32, strided<[1, 2]>>, memref<2x2xf32>, index)
func.func @columns(%x: memref<2x2xf32, strided<[1, 2]>>, %y: memref<2x2xf32>, %total: index) {
  call @tensorlift.copy(%x, %y, %total) : (memref<2x2xf32, strided<[1, 2]>>, memref<2x2xf32>, index) -> () // error: a last stride of 1
  return
}
