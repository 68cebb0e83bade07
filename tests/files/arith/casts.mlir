// run: @saturate([300.0, -300.0, nan, -1.9, 200.5]) -> [127, -128, 0, -1, 127], [-1, 0, 0, 0, -56]
func.func @saturate(%x: tensor<5xf32>) -> (tensor<5xi8>, tensor<5xi8>) {
  %signed = arith.fptosi %x : tensor<5xf32> to tensor<5xi8>
  %unsigned = arith.fptoui %x : tensor<5xf32> to tensor<5xi8>
  return %signed, %unsigned : tensor<5xi8>, tensor<5xi8>
}

// The input lies just above a tie. Rounding to f32 first would make it the tie, which rounds down.
// run: @round_once(2049.0000000001, 257.0000000001) -> 2050.0, 258.0
// run: @round_once(2049.0, 257.0) -> 2048.0, 256.0
// run: @round_once(1.0e300, -1.0e-300) -> inf, -0.0
func.func @round_once(%a: f64, %b: f64) -> (f16, bf16) {
  %half = arith.truncf %a : f64 to f16
  %brain = arith.truncf %b : f64 to bf16
  return %half, %brain : f16, bf16
}

// run: @widen(-1) -> -1, 4294967295, -1.0, 4294967295.0, -1
// run: @widen(384) -> 384, 384, 384.0, 384.0, -128
func.func @widen(%x: i32) -> (index, index, f64, f64, i8) {
  %signed = arith.index_cast %x : i32 to index
  %unsigned = arith.index_castui %x : i32 to index
  %float = arith.sitofp %x : i32 to f64
  %unsigned_float = arith.uitofp %x : i32 to f64
  %low = arith.trunci %x : i32 to i8
  return %signed, %unsigned, %float, %unsigned_float, %low : index, index, f64, f64, i8
}

// run: @bits([1.0, -2.0]) -> [1065353216, -1073741824], [1065353216, -1073741824]
func.func @bits(%x: tensor<2xf32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %a = arith.bitcast %x : tensor<2xf32> to tensor<2xi32>
  %b = tensor.bitcast %x : tensor<2xf32> to tensor<2xi32>
  return %a, %b : tensor<2xi32>, tensor<2xi32>
}

// run: @select(false, [true, false], [1, 2], [3, 4]) -> [3, 4], [1, 4]
func.func @select(%c: i1, %mask: tensor<2xi1>, %a: tensor<2xi64>, %b: tensor<2xi64>) -> (tensor<2xi64>, tensor<2xi64>) {
  %whole = arith.select %c, %a, %b : tensor<2xi64>
  %each = arith.select %mask, %a, %b : tensor<2xi1>, tensor<2xi64>
  return %whole, %each : tensor<2xi64>, tensor<2xi64>
}
