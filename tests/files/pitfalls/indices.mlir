// Offsets are computed in 64 bits, whatever the width of the indices.
// run: @narrow_indices(iota, [[127, 99], [100, 64]]) -> [12799, 10064]
func.func @narrow_indices(%x: tensor<128x100xi32>, %ids: tensor<2x2xi8>) -> tensor<2xi32> {
  %r = tensor.gather %x[%ids] gather_dims([0, 1]) : (tensor<128x100xi32>, tensor<2x2xi8>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

// An empty tensor is no reason to skip a check.
// run: @empty_source(zeros<0x4>, [[0], [1]]) fails: index 0 is out of range for dimension 0 of extent 0
func.func @empty_source(%x: tensor<?x4xf32>, %ids: tensor<2x1xi64>) -> tensor<2x4xf32> {
  %r = tensor.gather %x[%ids] gather_dims([0]) : (tensor<?x4xf32>, tensor<2x1xi64>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// run: @statically_empty(zeros, [[0], [1]]) fails: index 0 is out of range for dimension 0 of extent 0
func.func @statically_empty(%x: tensor<0x4xf32>, %ids: tensor<2x1xi64>) -> tensor<2x4xf32> {
  %r = tensor.gather %x[%ids] gather_dims([0]) : (tensor<0x4xf32>, tensor<2x1xi64>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// -----

// The flat offset 5 lies inside the tensor, but the column does not.
// run: @each_dimension(iota, [[0, 5]]) fails: index 5 is out of range for dimension 1 of extent 3
// run: @each_dimension(iota, [[1, -1]]) fails: index -1 is out of range for dimension 1 of extent 3
func.func @each_dimension(%x: tensor<2x3xf32>, %ids: tensor<1x2xi32>) -> tensor<1xf32> {
  %r = tensor.gather %x[%ids] gather_dims([0, 1]) : (tensor<2x3xf32>, tensor<1x2xi32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}

// -----

// run: @constant_index(iota) fails: index 2 is out of range for dimension 0 of extent 2
func.func @constant_index(%x: tensor<2xf32>) -> f32 {
  %two = arith.constant 2 : index
  %r = tensor.extract %x[%two] : tensor<2xf32>
  return %r : f32
}

// run: @all_constant() fails: index 2 is out of range for dimension 0 of extent 2
func.func @all_constant() -> tensor<1xf32> {
  %x = arith.constant dense<1.0> : tensor<2xf32>
  %ids = arith.constant dense<2> : tensor<1x1xi32>
  %r = tensor.gather %x[%ids] gather_dims([0]) : (tensor<2xf32>, tensor<1x1xi32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}

// -----

// Merging the slices must keep the clamp of the start.
// run: @clamped([0, 10, 20, 30, 40, 50, 60, 70, 80], 12) -> [10, 20, 30, 40]
// run: @clamped([0, 10, 20, 30, 40, 50, 60, 70, 80], 2) -> [70, 80, 0, 10]
func.func @clamped(%x: tensor<9xi32>, %start: index) -> tensor<4xi32> {
  %five = arith.constant 5 : index
  %tail = tensor.extract_slice %x[5] [4] [1] : tensor<9xi32> to tensor<4xi32>
  %head = tensor.extract_slice %x[0] [5] [1] : tensor<9xi32> to tensor<5xi32>
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<4xi32>, tensor<5xi32>) -> tensor<9xi32>
  %at = arith.minsi %start, %five : index
  %r = tensor.extract_slice %rolled[%at] [4] [1] : tensor<9xi32> to tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// Prefetching looks ahead in the indices, of which there may be none.
// run: @ahead(zeros<40000x16>, zeros<0>, 100000000000, zeros<3x16>) fails: index 0 is out of range for dimension 0 of extent 0
// run: @ahead(random<5x16>, [4, 9, 0, 9, 2], 2, zeros<3x16>)
func.func @ahead(%table: tensor<?x16xf32>, %ids: tensor<?xindex>, %step: index, %out: tensor<?x16xf32>) -> tensor<?x16xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%out : tensor<?x16xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %at = arith.muli %i, %step : index
    %id = tensor.extract %ids[%at] : tensor<?xindex>
    %x = tensor.extract %table[%id, %j] : tensor<?x16xf32>
    linalg.yield %x : f32
  } -> tensor<?x16xf32>
  return %r : tensor<?x16xf32>
}
