// run: @triangle(200) -> 20100
// run: @triangle(-1) fails: call depth
func.func @triangle(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %done = arith.cmpi eq, %n, %zero : i64
  %r = scf.if %done -> i64 {
    scf.yield %zero : i64
  } else {
    %less = arith.subi %n, %one : i64
    %rest = func.call @triangle(%less) : (i64) -> i64
    %sum = arith.addi %rest, %n : i64
    scf.yield %sum : i64
  }
  return %r : i64
}

// -----

// run: @add_repeatedly([1, 2], 3) -> [8, 16]
// run: @add_repeatedly([1, 2], -1) fails: the count is negative
func.func @add_repeatedly(%x: tensor<2xi32>, %n: i32) -> tensor<2xi32> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %valid = arith.cmpi sge, %n, %zero : i32
  cf.assert %valid, "the count is negative"
  %double = arith.addi %x, %x : tensor<2xi32>
  cf.br ^test(%n, %double : i32, tensor<2xi32>)
^test(%left: i32, %total: tensor<2xi32>):
  %done = arith.cmpi eq, %left, %zero : i32
  cf.cond_br %done, ^exit(%total : tensor<2xi32>), ^step(%left : i32)
^exit(%r: tensor<2xi32>):
  return %r : tensor<2xi32>
^step(%count: i32):
  %less = arith.subi %count, %one : i32
  %more = arith.addi %total, %double : tensor<2xi32>
  cf.br ^test(%less, %more : i32, tensor<2xi32>)
}
