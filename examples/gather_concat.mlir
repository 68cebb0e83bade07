// Looks up a user and an item for each sample, and joins their embeddings with the dense features.
//
//   tensorlift check examples/gather_concat.mlir
func.func @main(%users: tensor<20000x32xf32>, %user_ids: tensor<16384x1xi32>,
                %items: tensor<50000x64xf32>, %item_ids: tensor<16384x1xi32>,
                %dense: tensor<16384x13xf32>) -> tensor<16384x109xf32> {
  %user_rows = tensor.gather %users[%user_ids] gather_dims([0])
      : (tensor<20000x32xf32>, tensor<16384x1xi32>) -> tensor<16384x32xf32>
  %item_rows = tensor.gather %items[%item_ids] gather_dims([0])
      : (tensor<50000x64xf32>, tensor<16384x1xi32>) -> tensor<16384x64xf32>
  %features = tensor.concat dim(1) %user_rows, %item_rows, %dense
      : (tensor<16384x32xf32>, tensor<16384x64xf32>, tensor<16384x13xf32>) -> tensor<16384x109xf32>
  return %features : tensor<16384x109xf32>
}
