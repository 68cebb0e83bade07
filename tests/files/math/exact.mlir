// run: @round([0.5, -2.5, 1.5, 0.49999997]) -> [1.0, -3.0, 2.0, 0.0], [0.0, -2.0, 2.0, 0.0], [0.0, -3.0, 1.0, 0.0]
func.func @round(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %away = math.round %x : tensor<4xf32>
  %even = math.roundeven %x : tensor<4xf32>
  %floor = math.floor %x : tensor<4xf32>
  return %away, %even, %floor : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// 4097 squared is 16785409, which f32 cannot hold.
// run: @fused(4097.0, -16785408.0) -> 1.0, 0.0
func.func @fused(%a: f32, %c: f32) -> (f32, f32) {
  %fused = math.fma %a, %a, %c : f32
  %product = arith.mulf %a, %a : f32
  %apart = arith.addf %product, %c : f32
  return %fused, %apart : f32, f32
}

// run: @roots(16.0, -1.0) -> 4.0, 0.25, -16.0, 3.0
// run: @roots(0.0, 1.0) -> 0.0, inf, 0.0, 1.0
func.func @roots(%x: f64, %sign: f64) -> (f64, f64, f64, f64) {
  %high = arith.constant 3.0 : f64
  %root = math.sqrt %x : f64
  %inverse = math.rsqrt %x : f64
  %signed = math.copysign %x, %sign : f64
  %clamped = math.clampf %x to [%sign, %high] : f64
  return %root, %inverse, %signed, %clamped : f64, f64, f64, f64
}

// run: @count(0) -> 16, 16, 0, 0
// run: @count(40) -> 10, 3, 2, 40
// run: @count(-32768) -> 0, 15, 1, -32768
func.func @count(%x: i16) -> (i16, i16, i16, i16) {
  %leading = math.ctlz %x : i16
  %trailing = math.cttz %x : i16
  %ones = math.ctpop %x : i16
  %magnitude = math.absi %x : i16
  return %leading, %trailing, %ones, %magnitude : i16, i16, i16, i16
}

// run: @power([3, 2, -1, -1, 1, 0, 0], [4, -1, -3, -2, -9, 0, -1]) -> [81, 0, -1, 1, 1, 1, 0]
func.func @power(%base: tensor<7xi32>, %exponent: tensor<7xi32>) -> tensor<7xi32> {
  %r = math.ipowi %base, %exponent : tensor<7xi32>
  return %r : tensor<7xi32>
}

// run: @classify(nan) -> true, false, false, false
// run: @classify(-inf) -> false, true, false, false
// run: @classify(0.00001) -> false, false, true, false
// run: @classify(1.0) -> false, false, true, true
func.func @classify(%x: f16) -> (i1, i1, i1, i1) {
  %nan = math.isnan %x : f16
  %infinite = math.isinf %x : f16
  %finite = math.isfinite %x : f16
  %normal = math.isnormal %x : f16
  return %nan, %infinite, %finite, %normal : i1, i1, i1, i1
}
