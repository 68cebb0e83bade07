// run: @rearrange(iota) -> [[0, 3], [1, 4], [2, 5]], [[1, 2]], [[3, 4, 5], [0, 1, 2], [0, 1, 2]], [0, 1, 2, 3, 4, 5]
func.func @rearrange(%x: vector<2x3xi32>) -> (vector<3x2xi32>, vector<1x2xi32>, vector<3x3xi32>, vector<6xi32>) {
  %turned = vector.transpose %x, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  %part = vector.extract_strided_slice %x {offsets = [0, 1], sizes = [1, 2], strides = [1, 1]} : vector<2x3xi32> to vector<1x2xi32>
  %rows = vector.shuffle %x, %x [1, 2, 0] : vector<2x3xi32>, vector<2x3xi32>
  %flat = vector.shape_cast %x : vector<2x3xi32> to vector<6xi32>
  return %turned, %part, %rows, %flat : vector<3x2xi32>, vector<1x2xi32>, vector<3x3xi32>, vector<6xi32>
}

// run: @update(iota, [8, 9], 1) -> [[4, 1, 2], [3, 8, 9]]
// run: @update(iota, [8, 9], 3) fails: index 3 is out of range for dimension 1 of extent 3
func.func @update(%x: vector<2x3xi16>, %new: vector<2xi16>, %i: index) -> vector<2x3xi16> {
  %e = vector.extract %x[1, %i] : i16 from vector<2x3xi16>
  %first = vector.insert %e, %x[0, 0] : i16 into vector<2x3xi16>
  %r = vector.insert_strided_slice %new, %first {offsets = [1, 1], strides = [1]} : vector<2xi16> into vector<2x3xi16>
  return %r : vector<2x3xi16>
}

// run: @spread([[1], [2]], 7) -> [[[1, 1], [2, 2]]], [0, 1, 2], [7, 7]
func.func @spread(%x: vector<2x1xi8>, %e: i8) -> (vector<1x2x2xi8>, vector<3xindex>, vector<2xi8>) {
  %wide = vector.broadcast %x : vector<2x1xi8> to vector<1x2x2xi8>
  %steps = vector.step : vector<3xindex>
  %pair = vector.from_elements %e, %e : vector<2xi8>
  return %wide, %steps, %pair : vector<1x2x2xi8>, vector<3xindex>, vector<2xi8>
}

// run: @reduce([2, -3, 4], 10) -> 13, -24, 2
func.func @reduce(%x: vector<3xi32>, %start: i32) -> (i32, i32, i32) {
  %sum = vector.reduction <add>, %x, %start : vector<3xi32> into i32
  %product = vector.reduction <mul>, %x : vector<3xi32> into i32
  %least = vector.reduction <minui>, %x : vector<3xi32> into i32
  return %sum, %product, %least : i32, i32, i32
}

// run: @bits([1, 2], [true, false, true, false, false, false, false, false]) -> [513], [5]
func.func @bits(%x: vector<2xi8>, %flags: vector<8xi1>) -> (vector<1xi16>, vector<1xi8>) {
  %joined = vector.bitcast %x : vector<2xi8> to vector<1xi16>
  %packed = vector.bitcast %flags : vector<8xi1> to vector<1xi8>
  return %joined, %packed : vector<1xi16>, vector<1xi8>
}
