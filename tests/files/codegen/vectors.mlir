// The neighbours of an odd number of bytes stay as they are.
// run: @odd_bytes(iota, 1)
// run: @odd_bytes(iota, 9)
func.func @odd_bytes(%source: memref<40xi8>, %at: index) -> memref<40xi8> {
  %c2 = arith.constant 2 : index
  %target = memref.alloc() : memref<40xi8>
  %long = vector.load %source[%at] : memref<40xi8>, vector<31xi8>
  vector.store %long, %target[%c2] : memref<40xi8>, vector<31xi8>
  %short = vector.load %source[%c2] : memref<40xi8>, vector<7xi8>
  vector.store %short, %target[%at] : memref<40xi8>, vector<7xi8>
  return %target : memref<40xi8>
}

// -----
// run: @tile(iota, 1)
func.func @tile(%source: memref<2x4x5xf32>, %at: index) -> (memref<4x4xf32>, vector<2x5xf32>) {
  %c0 = arith.constant 0 : index
  %target = memref.alloc() : memref<4x4xf32>
  %tile = vector.load %source[%at, %at, %at] : memref<2x4x5xf32>, vector<2x3xf32>
  %turned = vector.transpose %tile, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  vector.store %turned, %target[%at, %at] : memref<4x4xf32>, vector<3x2xf32>
  %rows = vector.load %source[%c0, %at, %c0] : memref<2x4x5xf32>, vector<2x5xf32>
  return %target, %rows : memref<4x4xf32>, vector<2x5xf32>
}

// -----
// run: @parts(iota, 2, 1)
// run: @parts(iota, 0, 4)
// run: @parts(iota, 3, 0) fails: out of range
func.func @parts(%matrix: vector<3x5xi16>, %i: index, %j: index) -> (vector<3x5xi16>, vector<2x3x5xi16>) {
  %row = vector.extract %matrix[%i] : vector<5xi16> from vector<3x5xi16>
  %element = vector.extract %matrix[%i, %j] : i16 from vector<3x5xi16>
  %last = vector.extract %matrix[2] : vector<5xi16> from vector<3x5xi16>
  %a = vector.insert %row, %matrix[1] : vector<5xi16> into vector<3x5xi16>
  %b = vector.insert %last, %a[%i] : vector<5xi16> into vector<3x5xi16>
  %c = vector.insert %element, %b[0, %j] : i16 into vector<3x5xi16>
  %d = vector.insert %element, %c[2, 4] : i16 into vector<3x5xi16>
  %cube = vector.broadcast %row : vector<5xi16> to vector<2x3x5xi16>
  return %d, %cube : vector<3x5xi16>, vector<2x3x5xi16>
}

// -----
// run: @masks(random, random, 3, true)
// run: @masks(random, iota, 0, false)
func.func @masks(%floats: vector<24xf32>, %longs: vector<24xi64>, %at: index, %flag: i1)
    -> (vector<3xi8>, vector<24xi1>, i1, vector<24xi64>) {
  %half = arith.constant dense<0.5> : vector<24xf32>
  %nine = arith.constant dense<9> : vector<24xi64>
  %low = arith.cmpf olt, %floats, %half : vector<24xf32>
  %big = arith.cmpi sgt, %longs, %nine : vector<24xi64>
  %either = arith.ori %low, %big : vector<24xi1>
  %set = vector.insert %flag, %either[17] : i1 into vector<24xi1>
  %packed = vector.bitcast %set : vector<24xi1> to vector<3xi8>
  %inverted = arith.muli %packed, %packed : vector<3xi8>
  %unpacked = vector.bitcast %inverted : vector<3xi8> to vector<24xi1>
  %one = vector.extract %low[%at] : i1 from vector<24xi1>
  %picked = arith.select %flag, %longs, %nine : vector<24xi64>
  return %packed, %unpacked, %one, %picked : vector<3xi8>, vector<24xi1>, i1, vector<24xi64>
}

// -----
// run: @gathered(iota, 3)
func.func @gathered(%table: memref<8xf32>, %at: index) -> (vector<5xf32>, vector<3x2x2xindex>) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %a = memref.load %table[%at] : memref<8xf32>
  %b = memref.load %table[%c7] : memref<8xf32>
  %c = memref.load %table[%c0] : memref<8xf32>
  %lanes = vector.from_elements %a, %b, %c, %a, %b : vector<5xf32>
  %steps = vector.step : vector<12xindex>
  %cube = vector.shape_cast %steps : vector<12xindex> to vector<2x3x2xindex>
  %turned = vector.transpose %cube, [1, 2, 0] : vector<2x3x2xindex> to vector<3x2x2xindex>
  return %lanes, %turned : vector<5xf32>, vector<3x2x2xindex>
}
