// The row drops out of the address of a broadcast table, and the column is checked at its ends only.
// run: @main(iota<1x20>, [0, 3], 4, 20) -> 0
// run: @main(iota<1x20>, [0, 4], 4, 20) fails: index 4 is out of range for dimension 0 of extent 4
// run: @main(iota<1x20>, [0, 3], 4, 21) fails: index 20 is out of range for dimension 1 of extent 20
func.func @main(%row: tensor<1x?xi32>, %ids: tensor<2xindex>, %rows: index, %columns: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %width = tensor.dim %row, %c1 : tensor<1x?xi32>
  %table = tensor.extract_slice %row[0, 0] [%rows, %width] [0, 1] : tensor<1x?xi32> to tensor<?x?xi32>
  %picked = tensor.generate %columns {
  ^bb0(%i: index, %j: index):
    %id = tensor.extract %ids[%i] : tensor<2xindex>
    %element = tensor.extract %table[%id, %j] : tensor<?x?xi32>
    tensor.yield %element : i32
  } : tensor<2x?xi32>
  %first = tensor.extract %picked[%c1, %c0] : tensor<2x?xi32>
  return %first : i32
}
