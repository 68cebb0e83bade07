// run: @extract(iota, 1, 2) -> 5
// run: @extract(iota, 0, 5) fails: index 5 is out of range for dimension 1 of extent 3
// run: @extract(iota, -1, 0) fails: index -1 is out of range for dimension 0 of extent 2
func.func @extract(%x: tensor<2x3xi32>, %i: index, %j: index) -> i32 {
  %0 = tensor.extract %x[%i, %j] : tensor<2x3xi32>
  return %0 : i32
}

// run: @literal(iota<2>, 0) -> [0, 1]
// run: @literal(iota<2>, 1) fails: index 2 is out of range for dimension 0 of extent 2
func.func @literal(%x: tensor<?xi32>, %writes: i1) -> tensor<?xi32> {
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9 : i32
  %0 = scf.if %writes -> tensor<?xi32> {
    %1 = tensor.insert %nine into %x[%c2] : tensor<?xi32>
    scf.yield %1 : tensor<?xi32>
  } else {
    scf.yield %x : tensor<?xi32>
  }
  return %0 : tensor<?xi32>
}

// run: @buffer(2, 2) -> 7
// run: @buffer(3, 2) fails: index 3 is out of range
// run: @buffer(2, 3) fails: index 3 is out of range
func.func @buffer(%i: index, %j: index) -> i32 {
  %seven = arith.constant 7 : i32
  %m = memref.alloc() : memref<3xi32>
  memref.store %seven, %m[%i] : memref<3xi32>
  %0 = memref.load %m[%j] : memref<3xi32>
  return %0 : i32
}

// The loop's last position is one too far.
// run: @shifted(iota<4>) fails: index 4 is out of range
func.func @shifted(%x: tensor<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> i32 {
    %next = arith.addi %i, %c1 : index
    %value = tensor.extract %x[%next] : tensor<?xi32>
    %more = arith.addi %sum, %value : i32
    scf.yield %more : i32
  }
  return %0 : i32
}

// run: @dimension(iota<2x3>, 1) -> 3
// run: @dimension(iota<2x3>, 2) fails: dimension 2 is out of range for rank 2
// run: @dimension(iota<2x3>, -1) fails: dimension -1 is out of range for rank 2
func.func @dimension(%x: tensor<?x3xi32>, %which: index) -> index {
  %0 = tensor.dim %x, %which : tensor<?x3xi32>
  return %0 : index
}

// -----

// run: @vectors(iota<6>, 2, 0, 3) -> 5
// run: @vectors(iota<6>, 3, 0, 0) fails: index 6 is out of range
// run: @vectors(iota<6>, -1, 0, 0) fails: index -1 is out of range
// run: @vectors(iota<6>, 0, 3, 0) fails: index 6 is out of range
// run: @vectors(iota<6>, 0, 0, 4) fails: index 4 is out of range
func.func @vectors(%x: tensor<?xi32>, %from: index, %to: index, %lane: index) -> i32 {
  %m = bufferization.to_buffer %x : tensor<?xi32> to memref<?xi32>
  %v = vector.load %m[%from] : memref<?xi32>, vector<4xi32>
  vector.store %v, %m[%to] : memref<?xi32>, vector<4xi32>
  %0 = vector.extract %v[%lane] : i32 from vector<4xi32>
  return %0 : i32
}

// run: @in_bounds(iota<2x5>, 1, 1) -> 30
// run: @in_bounds(iota<2x5>, 1, 2) fails: index 5 is out of range for dimension 1
// run: @in_bounds(iota<2x5>, 2, 0) fails: index 2 is out of range for dimension 0
func.func @in_bounds(%x: tensor<?x?xi32>, %i: index, %j: index) -> i32 {
  %pad = arith.constant 100 : i32
  %v = vector.transfer_read %x[%i, %j], %pad {in_bounds = [true]} : tensor<?x?xi32>, vector<4xi32>
  %0 = vector.reduction <add>, %v : vector<4xi32> into i32
  return %0 : i32
}

// run: @may_pass(iota<2x5>, 1, 3) -> 217
// run: @may_pass(iota<2x5>, 0, 9223372036854775807) -> 400
// run: @may_pass(iota<2x5>, 0, -1) fails: index -1 is out of range for dimension 1
// run: @may_pass(iota<2x5>, 2, 0) fails: index 2 is out of range for dimension 0
func.func @may_pass(%x: tensor<?x?xi32>, %i: index, %j: index) -> i32 {
  %pad = arith.constant 100 : i32
  %v = vector.transfer_read %x[%i, %j], %pad : tensor<?x?xi32>, vector<4xi32>
  %0 = vector.reduction <add>, %v : vector<4xi32> into i32
  return %0 : i32
}

// run: @masked(iota<2>, -1) -> 201
// run: @masked(iota<2>, 0) fails: index 2 is out of range
func.func @masked(%x: tensor<?xi32>, %i: index) -> i32 {
  %pad = arith.constant 100 : i32
  %mask = arith.constant dense<[false, true, true, false]> : vector<4xi1>
  %v = vector.transfer_read %x[%i], %pad, %mask {in_bounds = [true]} : tensor<?xi32>, vector<4xi32>
  %0 = vector.reduction <add>, %v : vector<4xi32> into i32
  return %0 : i32
}

// -----

// Only the index that comes from memory needs a check.
// passes: insert-checks,canonicalize
// run: @proved([2, 0, 1]) -> 3
// run: @proved([3, 0, 1]) fails: index 3 is out of range
func.func @proved(%x: tensor<?xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xindex>
  %last = arith.subi %n, %c1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %mirror = arith.subi %last, %i : index
    %pointer = tensor.extract %x[%mirror] : tensor<?xindex>
    %value = tensor.extract %x[%pointer] : tensor<?xindex>
    %more = arith.addi %sum, %value : index
    scf.yield %more : index
  }
  return %0 : index
}
