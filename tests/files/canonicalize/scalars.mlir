// passes: canonicalize
// run: @identities(5, 2.5) -> 5, 0, 12, 30, 2.5
func.func @identities(%x: i32, %f: f32) -> (i32, i32, i32, i32, f32) {
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.addi %c1, %c2 : i32
  %c4 = arith.addi %c2, %c2 : i32
  %same = arith.muli %c1, %x : i32
  %wide = arith.extsi %same : i32 to i64
  %back = arith.trunci %wide : i64 to i32
  %zero = arith.subi %x, %back : i32
  %plus3 = arith.addi %x, %c3 : i32
  %plus7 = arith.addi %plus3, %c4 : i32
  %twice = arith.muli %x, %c2 : i32
  %sixfold = arith.muli %c3, %twice : i32
  %one = arith.constant 1.0 : f32
  %scaled = arith.mulf %f, %one : f32
  return %back, %zero, %plus7, %sixfold, %scaled : i32, i32, i32, i32, f32
}

// -----

// Adding zero loses the sign of -0, narrowing loses bits, and a sum may wrap.
// passes: canonicalize
// unchanged
// run: @no_identities(-0.0, 9223372036854775807) -> 0.0, -1, 0
func.func @no_identities(%f: f32, %n: index) -> (f32, index, i1) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %sum = arith.addf %f, %zero : f32
  %narrow = arith.index_cast %n : index to i32
  %wide = arith.index_cast %narrow : i32 to index
  %next = arith.addi %n, %c1 : index
  %grew = arith.cmpi sgt, %next, %n : index
  return %sum, %wide, %grew : f32, index, i1
}

// -----

// passes: canonicalize
// run: @ranges(iota<5>) -> 10, 5
func.func @ranges(%x: tensor<?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %c12 = arith.constant 12 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %natural = arith.cmpi sge, %n, %c0 : index
  cf.assert %natural, "a negative extent"
  %count = arith.muli %n, %c12 : index
  %rows = arith.divsi %count, %c6 : index
  %least = arith.minsi %n, %rows : index
  return %rows, %least : index, index
}

// -----

// passes: canonicalize
// unchanged
// run: @by_zero() fails: division by zero
func.func @by_zero() -> i32 {
  %c0 = arith.constant 0 : i32
  %0 = arith.divsi %c0, %c0 : i32
  return %0 : i32
}

// -----

// passes: cse
// run: @twins(2, 3, 1) -> 5, 6
func.func @twins(%a: i32, %b: i32, %flag: i1) -> (i32, i32) {
  %sum = arith.addi %a, %b : i32
  %picked = scf.if %flag -> i32 {
    %again = arith.addi %b, %a : i32
    scf.yield %again : i32
  } else {
    %inner = arith.muli %a, %b : i32
    %more = arith.addi %inner, %sum : i32
    scf.yield %more : i32
  }
  %outer = arith.muli %a, %b : i32
  return %picked, %outer : i32, i32
}

// -----

// passes: cse
// unchanged
// run: @loads(7) -> 0, 7
func.func @loads(%x: i32) -> (i32, i32) {
  %cell = memref.alloc() : memref<i32>
  %before = memref.load %cell[] : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  %after = memref.load %cell[] : memref<i32>
  return %before, %after : i32, i32
}
