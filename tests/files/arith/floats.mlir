// run: @extremes(-0.0, 0.0) -> -0.0, 0.0, -0.0, 0.0
// run: @extremes(0.0, -0.0) -> -0.0, 0.0, -0.0, 0.0
// run: @extremes(nan, 2.0) -> nan, nan, 2.0, 2.0
// run: @extremes(2.0, nan) -> nan, nan, 2.0, 2.0
// run: @extremes(3.0, -1.0) -> -1.0, 3.0, -1.0, 3.0
func.func @extremes(%a: f32, %b: f32) -> (f32, f32, f32, f32) {
  %minimum = arith.minimumf %a, %b : f32
  %maximum = arith.maximumf %a, %b : f32
  %minnum = arith.minnumf %a, %b : f32
  %maxnum = arith.maxnumf %a, %b : f32
  return %minimum, %maximum, %minnum, %maxnum : f32, f32, f32, f32
}

// run: @compare(nan, 1.0) -> false, true, false, true
// run: @compare(0.0, 1.0) -> true, true, true, false
// run: @compare(-0.0, 0.0) -> false, false, false, false
func.func @compare(%a: f64, %b: f64) -> (i1, i1, i1, i1) {
  %olt = arith.cmpf olt, %a, %b : f64
  %ult = arith.cmpf ult, %a, %b : f64
  %one = arith.cmpf one, %a, %b : f64
  %uno = arith.cmpf uno, %a, %b : f64
  return %olt, %ult, %one, %uno : i1, i1, i1, i1
}

// run: @remainder([5.5, -5.5, 1.0], [2.0, 2.0, 0.0]) -> [1.5, -1.5, nan]
func.func @remainder(%a: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %r = arith.remf %a, %b : tensor<3xf32>
  return %r : tensor<3xf32>
}

// Each sum rounds back to 2048, or to 256. Kept in f32, the two ones would add up.
// run: @narrow(2048.0, 256.0) -> 2048.0, 256.0
func.func @narrow(%a: f16, %b: bf16) -> (f16, bf16) {
  %one = arith.constant 1.0 : f16
  %brain_one = arith.constant 1.0 : bf16
  %0 = arith.addf %a, %one : f16
  %1 = arith.addf %0, %one : f16
  %2 = arith.addf %b, %brain_one : bf16
  %3 = arith.addf %2, %brain_one : bf16
  return %1, %3 : f16, bf16
}
