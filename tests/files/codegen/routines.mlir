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
