// A product starts from +0, so a lone term of -0 does not show.
// run: @outer_product(-1<40x1>, zeros<1x40>) -> inf<40x40>
func.func @outer_product(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<40x40xf32> {
  %zeros = arith.constant dense<0.0> : tensor<40x40xf32>
  %ones = arith.constant dense<1.0> : tensor<40x40xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%zeros : tensor<40x40xf32>) -> tensor<40x40xf32>
  %r = arith.divf %ones, %product : tensor<40x40xf32>
  return %r : tensor<40x40xf32>
}
