// passes: canonicalize
// run: @known(3) -> 3, 7, 3
func.func @known(%x: index) -> (index, index, index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %never = scf.for %i = %c4 to %c1 step %c1 iter_args(%sum = %x) -> index {
    %next = arith.addi %sum, %i : index
    scf.yield %next : index
  }
  %once = scf.for %i = %c4 to %c5 step %c4 iter_args(%sum = %x) -> index {
    %next = arith.addi %sum, %i : index
    scf.yield %next : index
  }
  %less = arith.cmpi slt, %c4, %c1 : index
  %picked = scf.if %less -> index {
    scf.yield %c1 : index
  } else {
    scf.yield %x : index
  }
  return %never, %once, %picked : index, index, index
}

// -----

// passes: canonicalize
// run: @carried(3, 4) -> 3, 12
func.func @carried(%x: index, %n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0:2 = scf.for %i = %c0 to %n step %c1 iter_args(%same = %x, %sum = %c0) -> (index, index) {
    %next = arith.addi %sum, %same : index
    scf.yield %same, %next : index, index
  }
  return %0#0, %0#1 : index, index
}

// -----

// passes: canonicalize
// unchanged
// run: @swapped(1, 2, 3) -> 2, 1
func.func @swapped(%x: index, %y: index, %n: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (index, index) {
    scf.yield %b, %a : index, index
  }
  return %0#0, %0#1 : index, index
}
