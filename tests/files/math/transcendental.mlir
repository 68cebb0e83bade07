// run: @exp_log([0.0, 1.0, -inf, inf]) -> [1.0, 2.7182817, 0.0, inf], [-inf, 0.0, nan, inf]
func.func @exp_log(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %exp = math.exp %x : tensor<4xf32>
  %log = math.log %x : tensor<4xf32>
  return %exp, %log : tensor<4xf32>, tensor<4xf32>
}

// run: @of_one(1.0) -> 0.8414709848078965, 0.5403023058681398, 0.7615941559557649, 0.8427007929497149, 0.7853981633974483
func.func @of_one(%x: f64) -> (f64, f64, f64, f64, f64) {
  %sin = math.sin %x : f64
  %cos = math.cos %x : f64
  %tanh = math.tanh %x : f64
  %erf = math.erf %x : f64
  %angle = math.atan2 %x, %x : f64
  return %sin, %cos, %tanh, %erf, %angle : f64, f64, f64, f64, f64
}

// run: @powers(-2.0, 3) -> -8.0, 0.25
// run: @powers(-2.0, -2) -> 0.25, 0.25
func.func @powers(%x: f32, %n: i32) -> (f32, f32) {
  %whole = math.fpowi %x, %n : f32, i32
  %own = math.powf %x, %x : f32
  return %whole, %own : f32, f32
}
