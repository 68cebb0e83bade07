// run: @trips(1, 10, 4) -> 3, 9
// run: @trips(5, 5, 1) -> 0, 0
// run: @trips(9223372036854775800, 9223372036854775807, 5) -> 2, 9223372036854775805
// run: @trips(0, 10, 0) fails: positive
// run: @trips(0, 10, -1) fails: positive
func.func @trips(%lower: index, %upper: index, %step: index) -> (index, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r:2 = scf.for %i = %lower to %upper step %step iter_args(%count = %zero, %last = %zero) -> (index, index) {
    %more = arith.addi %count, %one : index
    scf.yield %more, %i : index, index
  }
  return %r#0, %r#1 : index, index
}

// run: @gcd(48, 18) -> 6
func.func @gcd(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %r:2 = scf.while (%a = %x, %b = %y) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %b, %zero : i32
    scf.condition(%more) %a, %b : i32, i32
  } do {
  ^bb0(%a: i32, %b: i32):
    %rest = arith.remsi %a, %b : i32
    scf.yield %b, %rest : i32, i32
  }
  return %r#0 : i32
}

// -----

// The loop reads its initial value after it has updated the carried one.
// run: @reverse([1, 2, 3], true) -> [3, 2, 1]
// run: @reverse([1, 2, 3], false) -> [1, 2, 3]
func.func @reverse(%input: tensor<3xi32>, %really: i1) -> tensor<3xi32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %x = arith.maxsi %input, %input : tensor<3xi32>
  %r = scf.for %i = %zero to %three step %one iter_args(%t = %x) -> tensor<3xi32> {
    %next = scf.if %really -> tensor<3xi32> {
      %j = arith.subi %two, %i : index
      %e = tensor.extract %x[%j] : tensor<3xi32>
      %new = tensor.insert %e into %t[%i] : tensor<3xi32>
      scf.yield %new : tensor<3xi32>
    } else {
      scf.yield %t : tensor<3xi32>
    }
    scf.yield %next : tensor<3xi32>
  }
  return %r : tensor<3xi32>
}

// -----

// run: @double_even_rows(iota) -> [[0, 2], [2, 3], [8, 10]]
func.func @double_even_rows(%x: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %r = scf.forall (%i) = (0) to (3) step (2) shared_outs(%out = %x) -> tensor<3x2xi32> {
    %row = tensor.extract_slice %out[%i, 0] [1, 2] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
    %double = arith.addi %row, %row : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %double into %out[%i, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<3x2xi32>
    }
  }
  return %r : tensor<3x2xi32>
}

// run: @grid() -> [[0, 0, 2], [1, 0, 3]]
func.func @grid() -> memref<2x3xindex> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %r = memref.alloc() : memref<2x3xindex>
  scf.parallel (%i, %j) = (%zero, %zero) to (%two, %three) step (%one, %two) {
    %sum = arith.addi %i, %j : index
    memref.store %sum, %r[%i, %j] : memref<2x3xindex>
  }
  return %r : memref<2x3xindex>
}
