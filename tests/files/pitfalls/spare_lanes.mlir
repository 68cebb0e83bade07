// run: @sum_of_successors(zeros<3>) -> 3
// run: @sum_of_successors(zeros<37>) -> 37
func.func @sum_of_successors(%x: tensor<?xi32>) -> tensor<i32> {
  %one = arith.constant 1 : i32
  %more = linalg.map ins(%x : tensor<?xi32>) outs(%x : tensor<?xi32>) (%e: i32, %old: i32) {
    %next = arith.addi %e, %one : i32
    linalg.yield %next : i32
  }
  %zero = arith.constant dense<0> : tensor<i32>
  %r = linalg.reduce { arith.addi } ins(%more : tensor<?xi32>) outs(%zero : tensor<i32>) dimensions = [0]
  return %r : tensor<i32>
}

// run: @minimum([5, 6, 7, 8]) -> 5
// run: @minimum(9<37>) -> 9
func.func @minimum(%x: tensor<?xi8>) -> tensor<i8> {
  %top = arith.constant dense<127> : tensor<i8>
  %r = linalg.reduce { arith.minsi } ins(%x : tensor<?xi8>) outs(%top : tensor<i8>) dimensions = [0]
  return %r : tensor<i8>
}

// run: @maximum([nan, nan, nan, 42.0]) -> nan
func.func @maximum(%x: tensor<4xf32>) -> tensor<f32> {
  %bottom = arith.constant dense<0xFF800000> : tensor<f32>
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<4xf32>) outs(%bottom : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
