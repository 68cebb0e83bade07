// run: @gcd(84, 36) -> 12
// run: @gcd(5, 0) -> 5
func.func @gcd(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  cf.br ^test(%x, %y : i32, i32)
^test(%a: i32, %b: i32):
  %done = arith.cmpi eq, %b, %zero : i32
  cf.cond_br %done, ^exit, ^step
^step:
  %rest = arith.remui %a, %b : i32
  cf.br ^test(%b, %rest : i32, i32)
^exit:
  return %a : i32
^unreached:
  cf.br ^test(%zero, %zero : i32, i32)
}

// Each half of the loop can be entered first.
// run: @two_entries(1, 3) -> 12
// run: @two_entries(0, 3) -> 21
func.func @two_entries(%first: i1, %n: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c10 = arith.constant 10 : i32
  cf.cond_br %first, ^small(%n, %c0 : i32, i32), ^large(%n, %c0 : i32, i32)
^small(%i: i32, %a: i32):
  %a1 = arith.addi %a, %c1 : i32
  %i1 = arith.subi %i, %c1 : i32
  %more = arith.cmpi sgt, %i1, %c0 : i32
  cf.cond_br %more, ^large(%i1, %a1 : i32, i32), ^exit(%a1 : i32)
^large(%j: i32, %b: i32):
  %b1 = arith.addi %b, %c10 : i32
  %j1 = arith.subi %j, %c1 : i32
  %again = arith.cmpi sgt, %j1, %c0 : i32
  cf.cond_br %again, ^small(%j1, %b1 : i32, i32), ^exit(%b1 : i32)
^exit(%total: i32):
  return %total : i32
}

// run: @arrays([1, 2], 1) -> [2, 4], 7
// run: @arrays([1, 2], 0) -> [1, 2], 0
func.func @arrays(%x: tensor<?xi32>, %doubles: i1) -> (tensor<?xi32>, i32) {
  %c0 = arith.constant 0 : index
  cf.br ^start
^start:
  %cell = memref.alloca() : memref<1xi32>
  cf.cond_br %doubles, ^double, ^exit(%x : tensor<?xi32>)
^double:
  %seven = arith.constant 7 : i32
  memref.store %seven, %cell[%c0] : memref<1xi32>
  %twice = arith.addi %x, %x : tensor<?xi32>
  cf.br ^exit(%twice : tensor<?xi32>)
^exit(%result: tensor<?xi32>):
  %mark = memref.load %cell[%c0] : memref<1xi32>
  return %result, %mark : tensor<?xi32>, i32
}
