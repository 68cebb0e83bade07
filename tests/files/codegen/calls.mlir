// run: @fibonacci(15) -> 610
func.func @fibonacci(%n: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %small = arith.cmpi sle, %n, %c1 : i32
  %result = scf.if %small -> i32 {
    scf.yield %n : i32
  } else {
    %first = arith.subi %n, %c1 : i32
    %second = arith.subi %first, %c1 : i32
    %a = func.call @fibonacci(%first) : (i32) -> i32
    %b = func.call @fibonacci(%second) : (i32) -> i32
    %sum = arith.addi %a, %b : i32
    scf.yield %sum : i32
  }
  return %result : i32
}

// -----
// Every level keeps 64 KB, which is more in all than a thread's stack.
// run: @deep(200, 0) -> 20100
// run: @deep(300, 0) fails: the call depth is above the limit of 256
// run: @deep(3, 8192) fails: index 8192 is out of range for dimension 0 of extent 8192
func.func @deep(%n: index, %slot: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %n, %c0 : index
  %result = scf.if %done -> index {
    scf.yield %c0 : index
  } else {
    %local = memref.alloca() : memref<8192xindex>
    memref.store %n, %local[%c0] : memref<8192xindex>
    %smaller = arith.subi %n, %c1 : index
    %rest = func.call @deep(%smaller, %slot) : (index, index) -> index
    %kept = memref.load %local[%slot] : memref<8192xindex>
    %sum = arith.addi %rest, %kept : index
    scf.yield %sum : index
  }
  return %result : index
}

// -----
// run: @count() -> 8
// run: @count() -> 8
memref.global "private" @counter : memref<2xi32> = dense<[1, 5]>
memref.global "private" constant @step : memref<4xi32> = dense<3>
func.func @count() -> i32 {
  %c1 = arith.constant 1 : index
  %counter = memref.get_global @counter : memref<2xi32>
  %steps = memref.get_global @step : memref<4xi32>
  %old = memref.load %counter[%c1] : memref<2xi32>
  %step = memref.load %steps[%c1] : memref<4xi32>
  %new = arith.addi %old, %step : i32
  memref.store %new, %counter[%c1] : memref<2xi32>
  return %new : i32
}

// -----
// run: @show(iota, [true, false, true])
// prints: ( 1, 0, 1 )
// prints: 1.5, -7
// prints: Unranked Memref base@ = 0x0 rank = 2 offset = 0 sizes = [2, 2] strides = [2, 1] data =
// prints: [[0,   1],
// prints: [2,   3]]
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printI64(i64)
func.func private @printNewline()
func.func @show(%matrix: memref<2x2xf32>, %mask: vector<3xi1>) {
  %half = arith.constant 1.5 : f16
  %negative = arith.constant -7 : i64
  vector.print %mask : vector<3xi1>
  vector.print %half : f16 punctuation <comma>
  call @printI64(%negative) : (i64) -> ()
  call @printNewline() : () -> ()
  %unranked = memref.cast %matrix : memref<2x2xf32> to memref<*xf32>
  call @printMemrefF32(%unranked) : (memref<*xf32>) -> ()
  return
}
