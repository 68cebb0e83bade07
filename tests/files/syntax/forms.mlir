// Aliases, locations, named result groups, flags and discardable attributes.
// run: @main([1.0, 2.0]) -> [3.0, 6.0], [2.0, 4.0]
#here = loc("model.py":3:7)
#rows = affine_map<(row) -> (row)>
#maps = [#rows, #rows, #rows]
#traits = {doc = "two results", indexing_maps = #maps, iterator_types = ["parallel"]}
!pair = tensor<2xf32>
module @named attributes {vendor.note = #vendor.hint<"a > b", #rows>} {
  func.func public @main(%x: !pair {vendor.name = "x"} loc(#here)) -> (!pair {vendor.name = "y"}, !pair) {
    %both:2 = linalg.generic #traits ins(%x : !pair) outs(%x, %x : !pair, !pair) {
    ^entry(%a: f32 loc(unknown), %b: f32, %c: f32):
      %twice = arith.addf %a, %a fastmath<nnan,contract> : f32 loc(fused<"why">[#here, unknown])
      %thrice = arith.addf %twice, %a {vendor.cost = 1 : i32} : f32
      linalg.yield %twice, %thrice : f32, f32
    } -> (!pair, !pair)
    return %both#1, %both#0 : !pair, !pair
  } loc(#later)
}
#later = loc(callsite("f" at #here))

// -----
// The generic form, with properties and with the older dictionary.
// run: @main([1, 2, 3, 4], 1) -> [2, 4], true
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<4xi32>, index) -> (tensor<2xi32>, i1), sym_name = "main"}> ({
  ^bb0(%all: tensor<4xi32>, %from: index):
    %odd = "tensor.extract_slice"(%all, %from) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>,
        static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 2>,
        static_strides = array<i64: 2>}> : (tensor<4xi32>, index) -> tensor<2xi32>
    %two = "arith.constant"() {value = 2 : index} : () -> index
    %less = "arith.cmpi"(%from, %two) <{predicate = 2 : i64}> : (index, index) -> i1
    "cf.br"(%less)[^bb1] : (i1) -> ()
  ^bb1(%flag: i1):
    "func.return"(%odd, %flag) : (tensor<2xi32>, i1) -> ()
  }) : () -> ()
}) : () -> ()

// -----
// Constants as hex, as a hex splat, as packed bits and as a resource.
// run: @main() -> [1, 258], [-2.0, -2.0, -2.0], [true, false, true], [[1.0], [0.5]], -1, 1.5
func.func @main() -> (tensor<2xi16>, tensor<3xf32>, tensor<3xi1>, tensor<2x1xf32>, i8, f16) {
  %hex = arith.constant dense<"0x01000201"> : tensor<2xi16>
  %splat = arith.constant dense<"0x000000C0"> : tensor<3xf32>
  %bits = arith.constant dense<"0x05"> : tensor<3xi1>
  %weights = arith.constant dense_resource<weights> : tensor<2x1xf32>
  %unsigned = arith.constant 255 : i8
  %half = arith.constant 0x3E00 : f16
  return %hex, %splat, %bits, %weights, %unsigned, %half
      : tensor<2xi16>, tensor<3xf32>, tensor<3xi1>, tensor<2x1xf32>, i8, f16
}
// A `{-#` in a comment starts nothing.
{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F0000003F" } }
#-}

// -----
// A block may use what a later block of the text defines, and one that nothing reaches is dropped.
// run: @main(2.5) -> 10.0
func.func @main(%x: f32) -> f32 {
  cf.br ^first
^second:
  %four = arith.addf %two, %two : f32
  return %four : f32
^never:
  cf.br ^second
^first:
  %two = arith.addf %x, %x : f32
  cf.br ^second
}

// -----
// Signedness, memory spaces and encodings are dropped, and a linear layout map is a strided layout.
// run: @main([0, 1, 2, 3, 4, 5]) -> 5
func.func @main(%bytes: tensor<6xui8, "encoded">) -> i8 {
  %signless = builtin.unrealized_conversion_cast %bytes : tensor<6xui8, "encoded"> to tensor<6xi8>
  %buffer = bufferization.to_buffer %signless : tensor<6xi8> to memref<6xi8, 3>
  %odd = memref.subview %buffer[1] [3] [2] : memref<6xi8, 3> to memref<3xi8, affine_map<(i) -> (i * 2 + 1)>, 3>
  %last = affine.load %odd[2] : memref<3xi8, strided<[2], offset: 1>, 3>
  return %last : i8
}

// -----
// The spellings that MLIR 22 no longer takes.
// run: @main([1, 2, 3, 4], 1) -> [[1, 2], [3, 4]], [[1, 2], [3, 4]], 9
func.func @main(%x: tensor<4xi32>, %at: index) -> (tensor<2x2xi32>, tensor<2x2xi32>, i32) {
  %square = tensor.expand_shape %x [[0, 1]] : tensor<4xi32> into tensor<2x2xi32>
  %packed = tensor.pack %x inner_dims_pos = [0] inner_tiles = [2] into %square : tensor<4xi32> -> tensor<2x2xi32>
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %ones = vector.splat %one : vector<2xi32>
  %mixed = vector.insertelement %nine, %ones[%at : index] : vector<2xi32>
  %picked = vector.extractelement %mixed[%at : index] : vector<2xi32>
  return %square, %packed, %picked : tensor<2x2xi32>, tensor<2x2xi32>, i32
}
