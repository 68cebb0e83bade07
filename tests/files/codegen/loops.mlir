// run: @sum(0, 10, 3) -> [18]
// run: @sum(5, 5, 1) -> [0]
// run: @sum(7, -7, 2) -> [0]
// run: @sum(-4, 1, 2) -> [-6]
func.func @sum(%lower: index, %upper: index, %step: index) -> tensor<1xindex> {
  %zero = arith.constant 0 : index
  %sum = scf.for %i = %lower to %upper step %step iter_args(%total = %zero) -> index {
    %next = arith.addi %total, %i : index
    scf.yield %next : index
  }
  %result = tensor.from_elements %sum : tensor<1xindex>
  return %result : tensor<1xindex>
}

// -----
// The last step takes the counter past the largest integer.
// run: @near_the_top(9223372036854775800, 9223372036854775807, 5) -> 2, 2
// run: @near_the_top(-9223372036854775807, -9223372036854775790, 9223372036854775807) -> 1, 4
func.func @near_the_top(%lower: index, %upper: index, %step: index) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : index
  %dynamic = scf.for %i = %lower to %upper step %step iter_args(%count = %zero) -> i32 {
    %next = arith.addi %count, %one : i32
    scf.yield %next : i32
  }
  %fixed = scf.for %i = %lower to %upper step %five iter_args(%count = %zero) -> i32 {
    %next = arith.addi %count, %one : i32
    scf.yield %next : i32
  }
  return %dynamic, %fixed : i32, i32
}

// -----
// run: @narrow_counter(-128, 127) -> 106
func.func @narrow_counter(%lower: i8, %upper: i8) -> i8 {
  %step = arith.constant 117 : i8
  %last = scf.for %i = %lower to %upper step %step iter_args(%previous = %lower) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %last : i8
}

// -----
// run: @collatz(27) -> 111
// run: @collatz(1) -> 0
func.func @collatz(%start: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %end:2 = scf.while (%n = %start, %steps = %c0) : (i64, i64) -> (i64, i64) {
    %more = arith.cmpi ne, %n, %c1 : i64
    scf.condition(%more) %steps, %n : i64, i64
  } do {
  ^bb0(%steps: i64, %n: i64):
    %odd = arith.trunci %n : i64 to i1
    %next = scf.if %odd -> i64 {
      %tripled = arith.muli %n, %c3 : i64
      %grown = arith.addi %tripled, %c1 : i64
      scf.yield %grown : i64
    } else {
      %half = arith.divsi %n, %c2 : i64
      scf.yield %half : i64
    }
    %counted = arith.addi %steps, %c1 : i64
    scf.yield %next, %counted : i64, i64
  }
  return %end#0 : i64
}

// -----
// A mask changes its lane width on the way round the loop, and two buffers swap.
// run: @carried(iota, random, 3)
// run: @carried(iota, random, 0)
func.func @carried(%a: memref<6xf64>, %b: memref<6xf64>, %count: index) -> vector<6xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant dense<[true, false, true, true, false, false]> : vector<6xi1>
  %end:3 = scf.for %i = %c0 to %count step %c1 iter_args(%x = %a, %y = %b, %mask = %start)
      -> (memref<6xf64>, memref<6xf64>, vector<6xi1>) {
    %u = vector.load %x[%c0] : memref<6xf64>, vector<6xf64>
    %v = vector.load %y[%c0] : memref<6xf64>, vector<6xf64>
    %less = arith.cmpf olt, %u, %v : vector<6xf64>
    %flipped = arith.xori %less, %mask : vector<6xi1>
    scf.yield %y, %x, %flipped : memref<6xf64>, memref<6xf64>, vector<6xi1>
  }
  %u = vector.load %end#0[%c0] : memref<6xf64>, vector<6xf64>
  %v = vector.load %end#1[%c0] : memref<6xf64>, vector<6xf64>
  %picked = arith.select %end#2, %u, %v : vector<6xi1>, vector<6xf64>
  return %picked : vector<6xf64>
}

// -----
// run: @grid(7, 5)
// run: @grid(0, 5)
func.func @grid(%rows: index, %columns: index) -> memref<8x8xindex> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %grid = memref.alloc() : memref<8x8xindex>
  scf.parallel (%i, %j) = (%c1, %c2) to (%rows, %columns) step (%c2, %c1) {
    %product = arith.muli %i, %j : index
    memref.store %product, %grid[%i, %j] : memref<8x8xindex>
  }
  return %grid : memref<8x8xindex>
}
