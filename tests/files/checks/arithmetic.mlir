// run: @scalar(7, 2) -> 3
// run: @scalar(-128, -1) -> -128
// run: @scalar(7, 0) fails: division by zero
func.func @scalar(%a: i8, %b: i8) -> i8 {
  %0 = arith.divsi %a, %b : i8
  return %0 : i8
}

// run: @guarded(7, 0) -> 7
func.func @guarded(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %divides = arith.cmpi ne, %b, %zero : i32
  %0 = scf.if %divides -> i32 {
    %1 = arith.remui %a, %b : i32
    scf.yield %1 : i32
  } else {
    scf.yield %a : i32
  }
  return %0 : i32
}

// run: @elements([7, 8], [2, 3]) -> [3, 2]
// run: @elements(zeros<0>, zeros<0>)
// run: @elements([7, 8], [2, 0]) fails: division by zero
func.func @elements(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.div ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// run: @lanes(3) -> 4
// run: @lanes(0) fails: division by zero
func.func @lanes(%b: i32) -> i32 {
  %twelves = arith.constant dense<12> : vector<2x2xi32>
  %divisors = vector.insert %b, %twelves[1, 1] : i32 into vector<2x2xi32>
  %quotients = arith.divui %twelves, %divisors : vector<2x2xi32>
  %0 = vector.extract %quotients[1, 1] : i32 from vector<2x2xi32>
  return %0 : i32
}

// run: @step(3) -> 9
// run: @step(0) fails: step 0 is not positive
// run: @step(-1) fails: step -1 is not positive
func.func @step(%step: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %0 = scf.for %i = %c0 to %c8 step %step iter_args(%sum = %c0) -> i32 : i32 {
    %next = arith.addi %sum, %i : i32
    scf.yield %next : i32
  }
  return %0 : i32
}
