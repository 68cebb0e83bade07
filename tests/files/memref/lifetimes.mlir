memref.global "private" @counter : memref<i32> = dense<5>
memref.global "private" constant @table : memref<2xi32> = dense<[3, 4]>

// A mutable global starts every call afresh.
// run: @count(1) -> 9
// run: @count(1) -> 9
func.func @count(%i: index) -> i32 {
  %counter = memref.get_global @counter : memref<i32>
  %table = memref.get_global @table : memref<2xi32>
  %old = memref.load %counter[] : memref<i32>
  %step = memref.load %table[%i] : memref<2xi32>
  %new = arith.addi %old, %step : i32
  memref.store %new, %counter[] : memref<i32>
  %again = memref.get_global @counter : memref<i32>
  %r = memref.load %again[] : memref<i32>
  return %r : i32
}

// -----

// run: @after_dealloc(7) -> 7
func.func @after_dealloc(%e: i32) -> i32 {
  %x = memref.alloc() : memref<i32>
  memref.store %e, %x[] : memref<i32>
  memref.dealloc %x : memref<i32>
  %r = memref.load %x[] : memref<i32>
  return %r : i32
}

// A tensor keeps the contents of its moment, and a buffer made from a tensor is a copy.
// run: @snapshots([1, 2]) -> [1, 2], [9, 2], [9, 9]
func.func @snapshots(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %buffer = bufferization.to_buffer %x : tensor<2xi32> to memref<2xi32>
  memref.store %nine, %buffer[%zero] : memref<2xi32>
  %first = bufferization.to_tensor %buffer : memref<2xi32> to tensor<2xi32>
  memref.store %nine, %buffer[%one] : memref<2xi32>
  %second = bufferization.to_tensor %buffer : memref<2xi32> to tensor<2xi32>
  return %x, %first, %second : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}
