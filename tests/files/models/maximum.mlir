#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func private @search(%x: tensor<2x5xf32>) -> (tensor<2xf32>, tensor<2xi64>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<2xf32>
  %first = arith.constant dense<0> : tensor<2xi64>
  %found:2 = linalg.generic {indexing_maps = [#each, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x5xf32>) outs(%lowest, %first : tensor<2xf32>, tensor<2xi64>) {
  ^bb0(%element: f32, %best: f32, %place: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %maximum = arith.maximumf %element, %best : f32
    %is_better = arith.cmpf ogt, %element, %best : f32
    %next_place = arith.select %is_better, %here, %place : i64
    linalg.yield %maximum, %next_place : f32, i64
  } -> (tensor<2xf32>, tensor<2xi64>)
  return %found#0, %found#1 : tensor<2xf32>, tensor<2xi64>
}

// Exporters compute a maximum's position even where nothing uses it.
// run: @values([[1.0, 7.0, 3.0, 7.0, 2.0], [-4.0, -3.0, -9.0, -1.0, -2.0]]) -> [7.0, -1.0]
func.func @values(%x: tensor<2x5xf32>) -> tensor<2xf32> {
  %values, %places = call @search(%x) : (tensor<2x5xf32>) -> (tensor<2xf32>, tensor<2xi64>)
  return %values : tensor<2xf32>
}

// The position needs the maximum, used or not.
// run: @places([[1.0, 7.0, 3.0, 7.0, 2.0], [-4.0, -3.0, -9.0, -1.0, -2.0]]) -> [1, 3]
func.func @places(%x: tensor<2x5xf32>) -> tensor<2xi64> {
  %values, %places = call @search(%x) : (tensor<2x5xf32>) -> (tensor<2xf32>, tensor<2xi64>)
  return %places : tensor<2xi64>
}
