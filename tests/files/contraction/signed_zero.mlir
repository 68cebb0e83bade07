// A product starts from +0, so a lone term of -0 does not show.
// run: @outer_product(-1<40x1>, zeros<1x40>) -> inf<40x40>
func.func @outer_product(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<40x40xf32> {
  %zeros = arith.constant dense<0.0> : tensor<40x40xf32>
  %ones = arith.constant dense<1.0> : tensor<40x40xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%zeros : tensor<40x40xf32>) -> tensor<40x40xf32>
  %r = arith.divf %ones, %product : tensor<40x40xf32>
  return %r : tensor<40x40xf32>
}

// Nor do many, in a product with a vector on either side.
// run: @any_shape(-1<1x60>, zeros<60x50>, 1<1x50>) -> inf<1x50>
// run: @any_shape(-1<50x60>, zeros<60x1>, 1<50x1>) -> inf<50x1>
// run: @any_shape(-1<1x60>, zeros<60x1>, 1<1x1>) -> inf<1x1>
// run: @any_shape(-1<3x60>, zeros<60x3>, 1<3x3>) -> inf<3x3>
func.func @any_shape(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %ones: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%ones : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = arith.divf %ones, %product : tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
