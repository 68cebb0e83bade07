// passes: decompose-pad
// run: @border([[1, 2]], 9) -> [[9, 9, 9], [1, 2, 9]]
func.func @border(%x: tensor<1x2xi32>, %value: i32) -> tensor<2x3xi32> {
  %0 = tensor.pad %x low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : i32
  } : tensor<1x2xi32> to tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// -----

// passes: decompose-pad
// run: @crop([1, 2, 3]) -> [2, 3, 2, 3]
func.func @crop(%x: tensor<3xindex>) -> tensor<4xindex> {
  %0 = tensor.pad %x low[-1] high[2] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<3xindex> to tensor<4xindex>
  return %0 : tensor<4xindex>
}

// -----

// passes: decompose-pad,cse
// run: @any([1, 2, 3], 1, 2) -> [9, 1, 2, 3, 9, 9]
// run: @any([1, 2, 3], -1, -1) -> [2]
// run: @any([1, 2, 3], -5, 4) -> [9, 9]
// run: @any([1, 2, 3], 4, -5) -> [9, 9]
// run: @any([1, 2, 3], -2, -2) fails: extent -1 is negative
// run: @any([1, 2, 3], 9223372036854775807, 9223372036854775807) fails: overflows
func.func @any(%x: tensor<?xi32>, %low: index, %high: index) -> tensor<?xi32> {
  %0 = tensor.pad %x low[%low] high[%high] {
  ^bb0(%i: index):
    %nine = arith.constant 9 : i32
    tensor.yield %nine : i32
  } : tensor<?xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

// The region would read out of range where the source lies.
// passes: decompose-pad
// run: @region_may_fault([1, 2, 3], [8, 9]) -> [8, 9, 1, 2, 3]
func.func @region_may_fault(%x: tensor<3xi32>, %edge: tensor<2xi32>) -> tensor<5xi32> {
  %0 = tensor.pad %x low[2] high[0] {
  ^bb0(%i: index):
    %value = tensor.extract %edge[%i] : tensor<2xi32>
    tensor.yield %value : i32
  } : tensor<3xi32> to tensor<5xi32>
  return %0 : tensor<5xi32>
}
