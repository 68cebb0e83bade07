// The claim that two memrefs are distinct is not believed, so a false one changes nothing.
// run: @main([1, 2]) -> 7
func.func @main(%x: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %a, %b = memref.distinct_objects %x, %x : memref<2xi32>, memref<2xi32>
  memref.store %seven, %a[%c0] : memref<2xi32>
  %r = memref.load %b[%c0] : memref<2xi32>
  return %r : i32
}
