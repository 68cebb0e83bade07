// An insert must not read its own writes.
// run: @shift([0, 1, 2, 3]) -> [1, 1, 2, 3]
func.func @shift(%x: tensor<4xi32>) -> tensor<4xi32> {
  %ones = arith.constant dense<1> : tensor<4xi32>
  %computed = arith.addi %x, %ones : tensor<4xi32>
  %front = tensor.extract_slice %computed[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %r = tensor.insert_slice %front into %computed[1] [3] [1] : tensor<3xi32> into tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// A duplicate index must not see updated data.
// run: @duplicates([-1], [[0], [0]]) -> [2]
func.func @duplicates(%input: tensor<1xi32>, %ids: tensor<2x1xi32>) -> tensor<1xi32> {
  %x = math.absi %input : tensor<1xi32>
  %picked = tensor.gather %x[%ids] gather_dims([0]) : (tensor<1xi32>, tensor<2x1xi32>) -> tensor<2xi32>
  %sum = arith.addi %picked, %picked : tensor<2xi32>
  %r = tensor.scatter %sum into %x[%ids] scatter_dims([0]) unique : (tensor<2xi32>, tensor<1xi32>, tensor<2x1xi32>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}
