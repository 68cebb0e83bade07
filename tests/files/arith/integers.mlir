// run: @wrap([127, -128, 100], [1, -1, 3]) -> [-128, 127, 103], [126, -127, 97], [127, -128, 44]
func.func @wrap(%a: tensor<3xi8>, %b: tensor<3xi8>) -> (tensor<3xi8>, tensor<3xi8>, tensor<3xi8>) {
  %sum = arith.addi %a, %b : tensor<3xi8>
  %difference = arith.subi %a, %b : tensor<3xi8>
  %product = arith.muli %a, %b : tensor<3xi8>
  return %sum, %difference, %product : tensor<3xi8>, tensor<3xi8>, tensor<3xi8>
}

// -----

// run: @signed(7, 2) -> 3, 1, 3, 4
// run: @signed(-7, 2) -> -3, -1, -4, -3
// run: @signed(7, -2) -> -3, 1, -4, -3
// run: @signed(-7, -2) -> 3, -1, 3, 4
// run: @signed(-2147483648, -1) -> -2147483648, 0, -2147483648, -2147483648
// run: @signed(1, 0) fails: division by zero
func.func @signed(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %quotient = arith.divsi %a, %b : i32
  %remainder = arith.remsi %a, %b : i32
  %floor = arith.floordivsi %a, %b : i32
  %ceiling = arith.ceildivsi %a, %b : i32
  return %quotient, %remainder, %floor, %ceiling : i32, i32, i32, i32
}

// run: @unsigned(-1, 2) -> 127, 1, -128, 2, -1
// run: @unsigned(0, 5) -> 0, 0, 0, 0, 5
// run: @unsigned(1, 0) fails: division by zero
func.func @unsigned(%a: i8, %b: i8) -> (i8, i8, i8, i8, i8) {
  %quotient = arith.divui %a, %b : i8
  %remainder = arith.remui %a, %b : i8
  %ceiling = arith.ceildivui %a, %b : i8
  %least = arith.minui %a, %b : i8
  %most = arith.maxui %a, %b : i8
  return %quotient, %remainder, %ceiling, %least, %most : i8, i8, i8, i8, i8
}

// -----

// The amount counts modulo the width.
// run: @shift([-16, -16, -16], [2, 18, 16]) -> [-64, -64, -16], [-4, -4, -16], [16380, 16380, -16]
func.func @shift(%a: vector<3xi16>, %b: vector<3xi16>) -> (vector<3xi16>, vector<3xi16>, vector<3xi16>) {
  %left = arith.shli %a, %b : vector<3xi16>
  %signed = arith.shrsi %a, %b : vector<3xi16>
  %unsigned = arith.shrui %a, %b : vector<3xi16>
  return %left, %signed, %unsigned : vector<3xi16>, vector<3xi16>, vector<3xi16>
}

// -----

// A true i1 is -1 when read as signed.
// run: @boolean(true, false) -> -1, 1, true, false, true, -1.0
// run: @boolean(true, true) -> -1, 1, false, true, false, -1.0
func.func @boolean(%a: i1, %b: i1) -> (i32, i32, i1, i1, i1, f32) {
  %signed = arith.extsi %a : i1 to i32
  %unsigned = arith.extui %a : i1 to i32
  %less = arith.cmpi slt, %a, %b : i1
  %most = arith.maxsi %a, %b : i1
  %sum = arith.addi %a, %b : i1
  %float = arith.sitofp %a : i1 to f32
  return %signed, %unsigned, %less, %most, %sum, %float : i32, i32, i1, i1, i1, f32
}
