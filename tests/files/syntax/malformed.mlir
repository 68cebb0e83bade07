func.func @f(%x: f32) {
  %0 = arith.adf %x, %x : f32 // error: did you mean `arith.addf`?
  return
}

// -----
func.func @f(%x: f32) {
  %0 = tosa.add %x, %x : (f32, f32) -> f32 // error: the `tosa` dialect, which is not supported
  return
}

// -----
func.func @f() {
  %0 = vector.vscale // error: the op `vector.vscale` is not supported
  return
}

// -----
func.func @f() {
  %0 = tensor.empty() : tensor<2xcomplex<f32>> // error: the type `complex` is not supported
  return
}

// -----
func.func @f() {
  %0 = tensor.empty() : tensor<2xf8E5M2> // error: the type `f8E5M2` is not supported
  return
}

// -----
func.func @f() {
  %0 = arith.constant 1 : i4 // error: the type `i4` is not supported
  return
}

// -----
func.func @f() {
  %0 = vector.step : vector<[4]xindex> // error: scalable vectors are not supported
  return
}

// -----
func.func @f() {
  %0 = tensor.empty() : tensor<2xf32, #sparse_tensor.encoding<{map = (d) -> (d : compressed)}>> // error: sparse tensors are not supported
  return
}

// -----
func.func @f() {
  %0 = memref.alloc() : memref<4xf32, affine_map<(i) -> (i floordiv 2, i mod 2)>> // error: only strided ones are
  return
}

// -----
func.func @f(%x: f32) {
  %0 = arith.addf %x, %y : f32 // error: `%y` is not defined
  return
}

// -----
func.func @f(%x: f32) {
  %x = arith.negf %x : f32 // error: `%x` is defined twice
  return
}

// -----
func.func @f(%x: f32) {
  %0 = arith.negf %x#1 : f32 // error: no number 1
  return
}

// -----
func.func @f(%x: f32) {
  %a, %b = arith.negf %x : f32 // error: 1 results, but 2 are named
  return
}

// -----
func.func @f(%x: f32) {
  %0 = arith.negf %x : f64 // error: the operand has type f32, not f64
  return
}

// -----
func.func @f(%c: i1) {
  scf.if %c {
    %inner = arith.constant 1 : i32
  }
  vector.print %inner : i32 // error: `%inner` is not defined
  return
}

// -----
func.func @f() {
  cf.br ^missing // error: `^missing` is not defined
  ^next:
  return
}

// -----
func.func @f(%c: i1) {
  cf.cond_br %c, ^a(%c : i1), ^b // error: takes 0 arguments, not 1
  ^a:
  return
  ^b(%d: i1):
  return
}

// -----
func.func @f(%i: index) {
  scf.for %j = %i to %i step %i {
    linalg.yield // error: ends in `scf.yield`
  }
  return
}

// -----
func.func @f(%i: index) {
  %0 = affine.apply #missing(%i) // error: `#missing` is not defined
  return
}

// -----
func.func @f(%i: index) {
  %0 = affine.apply affine_map<(i, j) -> (i * j)>(%i, %i) // error: not affine
  return
}

// -----
func.func @f(%i: index) {
  %0 = affine.apply affine_map<(i)[n] -> (i + n)>(%i, %i) // error: takes 1 dimensions and 1 symbols, not 2 and 0
  return
}

// -----
func.func @f(%i: index) {
  %0 = arith.cmpi less, %i, %i : index // error: `predicate` is one of eq, ne
  return
}

// -----
func.func @f() {
  %0 = arith.constant 256 : i8 // error: 256 is out of range for i8
  return
}

// -----
func.func @f() {
  %0 = arith.constant 1.5 : i32 // error: `1.5` is not a value of type i32
  return
}

// -----
func.func @f() {
  %0 = arith.constant dense<[[1, 2], [3]]> : tensor<2x2xi32> // error: this list has 1 entries, but dimension 1
  return
}

// -----
func.func @f() {
  %0 = arith.constant dense<"0x010203"> : tensor<2xi16> // error: needs 4 bytes, but the hex data holds 3
  return
}

// -----
func.func @f() {
  %0 = arith.constant dense<"0x01ZZ"> : tensor<2xi8> // error: pairs of hex digits
  return
}

// -----
func.func @f() {
  %0 = arith.constant dense<0> : tensor<?xi8> // error: static shape
  return
}

// -----
func.func @f() {
  %0 = tensor.empty() : tensor<4294967296x4294967296xf32> // error: overflows 64 bits
  return
}

// -----
func.func @f() {
  %0 = vector.step : vector<100000xindex> // error: above the limit of 65536 elements
  return
}

// -----
func.func @f(%c: i1) {
  cf.assert %c, "never closed // error: this string never ends
  return
}

// -----
%0 = arith.constant 1 : i32 // error: must be inside a function

// -----
func.func @f(%v: vector<65536xf32>) {
  %0 = vector.outerproduct %v, %v : vector<65536xf32>, vector<65536xf32> // error: above the limit of 65536 elements
  vector.to_elements %0 : vector<65536x65536xf32>
  return
}

// -----
func.func @f() {
  "test.a\00b"() : () -> () // error: an op's name must be one word
  return
}
