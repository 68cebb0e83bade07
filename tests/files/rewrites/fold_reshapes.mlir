// passes: fold-reshapes
// run: @expand_of_extract(iota, 2, 2) -> [[3, 4]]
// run: @expand_of_extract(iota, 2, 3) fails: multiply to 3
// run: @collapse_of_extract(iota) -> [1, 4]
// run: @insert_of_collapse([[7, 8]], iota) -> [[0, 1, 2], [3, 7, 8]]
// run: @parallel_insert_of_expand([7, 8], iota) -> [[0, 7, 8], [3, 7, 8]]
func.func @expand_of_extract(%x: tensor<2x3xi32>, %n: index, %m: index) -> tensor<1x?xi32> {
  %0 = tensor.extract_slice %x[1, 0] [1, %n] [1, 1] : tensor<2x3xi32> to tensor<?xi32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [1, %m] : tensor<?xi32> into tensor<1x?xi32>
  return %1 : tensor<1x?xi32>
}
func.func @collapse_of_extract(%x: tensor<2x3xi32>) -> tensor<2xi32> {
  %0 = tensor.extract_slice %x[0, 1] [2, 1] [1, 1] : tensor<2x3xi32> to tensor<2x1xi32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x1xi32> into tensor<2xi32>
  return %1 : tensor<2xi32>
}
func.func @insert_of_collapse(%a: tensor<1x2xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = tensor.collapse_shape %a [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>
  %1 = tensor.insert_slice %0 into %d[1, 1] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}
func.func @parallel_insert_of_expand(%a: tensor<2xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = tensor.expand_shape %a [[0, 1]] output_shape [1, 2] : tensor<2xi32> into tensor<1x2xi32>
  %1 = scf.forall (%i) in (2) shared_outs(%o = %d) -> (tensor<2x3xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %0 into %o[%i, 1] [1, 2] [1, 1] : tensor<1x2xi32> into tensor<2x3xi32>
    }
  }
  return %1 : tensor<2x3xi32>
}

// -----
// passes: fold-reshapes
// unchanged
// run: @unit_in_another_place(iota) -> [[3], [4]]
// run: @real_collapse(iota) -> [1, 2, 4, 5]
// run: @shared_extract(iota) -> [1, 4], [[1], [4]]
// run: @collapse_from_another_shape([[7], [8]], iota) -> [[0, 1, 2], [3, 7, 8]]
// run: @real_expansion(iota, 9) -> [[9, 0, 1], [9, 2, 3]]
func.func @unit_in_another_place(%x: tensor<2x3xi32>) -> tensor<2x1xi32> {
  %0 = tensor.extract_slice %x[1, 0] [1, 2] [1, 1] : tensor<2x3xi32> to tensor<2xi32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 1] : tensor<2xi32> into tensor<2x1xi32>
  return %1 : tensor<2x1xi32>
}
func.func @real_collapse(%x: tensor<2x3xi32>) -> tensor<4xi32> {
  %0 = tensor.extract_slice %x[0, 1] [2, 2] [1, 1] : tensor<2x3xi32> to tensor<2x2xi32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  return %1 : tensor<4xi32>
}
func.func @shared_extract(%x: tensor<2x3xi32>) -> (tensor<2xi32>, tensor<2x1xi32>) {
  %0 = tensor.extract_slice %x[0, 1] [2, 1] [1, 1] : tensor<2x3xi32> to tensor<2x1xi32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x1xi32> into tensor<2xi32>
  return %1, %0 : tensor<2xi32>, tensor<2x1xi32>
}
func.func @collapse_from_another_shape(%a: tensor<2x1xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = tensor.collapse_shape %a [[0, 1]] : tensor<2x1xi32> into tensor<2xi32>
  %1 = tensor.insert_slice %0 into %d[1, 1] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}
func.func @real_expansion(%a: tensor<4xi32>, %d: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = tensor.expand_shape %a [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %1 = tensor.insert_slice %0 into %d[0, 1] [2, 2] [1, 1] : tensor<2x2xi32> into tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}
