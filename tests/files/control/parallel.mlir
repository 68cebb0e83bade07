// These loops stay parallel.

// run: @tiled(iota<7>) -> [0, 1, 4, 9, 16, 25, 36]
func.func @tiled(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %tiles = affine.apply affine_map<()[n] -> (n ceildiv 3)>()[%n]
  %0 = scf.forall (%i) in (%tiles) shared_outs(%out = %x) -> tensor<?xi32> {
    %start = affine.apply affine_map<(i) -> (i * 3)>(%i)
    %size = affine.min affine_map<(i)[n] -> (3, n - i * 3)>(%i)[%n]
    %tile = tensor.extract_slice %out[%start] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    %squares = arith.muli %tile, %tile : tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %squares into %out[%start] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %0 : tensor<?xi32>
}

// run: @own_elements() -> [[0, 1, 2], [1, 2, 3]]
func.func @own_elements() -> tensor<2x3xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %m = memref.alloc() : memref<2x3xindex>
  scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c3) step (%c1, %c1) {
    %old = memref.load %m[%i, %j] : memref<2x3xindex>
    %sum = arith.addi %i, %j : index
    %new = arith.addi %old, %sum : index
    memref.store %new, %m[%i, %j] : memref<2x3xindex>
  }
  %0 = bufferization.to_tensor %m : memref<2x3xindex> to tensor<2x3xindex>
  return %0 : tensor<2x3xindex>
}

// run: @inner_loop() -> [0, 0, 2, 2, 4, 4, 0]
func.func @inner_loop() -> tensor<7xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %length = arith.constant 2 : index
  %m = memref.alloc() : memref<7xindex>
  scf.parallel (%tile) = (%c0) to (%c6) step (%c2) {
    %end = arith.addi %tile, %length : index
    scf.for %i = %tile to %end step %c1 {
      memref.store %tile, %m[%i] : memref<7xindex>
    }
  }
  %0 = bufferization.to_tensor %m : memref<7xindex> to tensor<7xindex>
  return %0 : tensor<7xindex>
}

// -----

// These loops become `scf.for`.

// run: @long_inner_loop() -> [0, 0, 2, 2, 4, 4, 4]
func.func @long_inner_loop() -> tensor<7xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %length = arith.constant 3 : index
  %m = memref.alloc() : memref<7xindex>
  scf.parallel (%tile) = (%c0) to (%c6) step (%c2) {
    %end = arith.addi %tile, %length : index
    scf.for %i = %tile to %end step %c1 {
      memref.store %tile, %m[%i] : memref<7xindex>
    }
  }
  %0 = bufferization.to_tensor %m : memref<7xindex> to tensor<7xindex>
  return %0 : tensor<7xindex>
}

// run: @overlapping() -> [0, 1, 2, 2]
func.func @overlapping() -> tensor<4xindex> {
  %empty = tensor.empty() : tensor<4xindex>
  %0 = scf.forall (%i) in (3) shared_outs(%out = %empty) -> tensor<4xindex> {
    %pair = tensor.splat %i : tensor<2xindex>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %pair into %out[%i] [2] [1] : tensor<2xindex> into tensor<4xindex>
    }
  }
  return %0 : tensor<4xindex>
}

// run: @neighbour(2000) -> 2000
func.func @neighbour(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<2001xindex>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %old = memref.load %m[%i] : memref<2001xindex>
    %new = arith.addi %old, %c1 : index
    %next = arith.addi %i, %c1 : index
    memref.store %new, %m[%next] : memref<2001xindex>
  }
  %0 = memref.load %m[%n] : memref<2001xindex>
  return %0 : index
}

// run: @one_row_per_column(3) -> 3
func.func @one_row_per_column(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc(%n) : memref<?xindex>
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    %old = memref.load %m[%i] : memref<?xindex>
    %new = arith.addi %old, %c1 : index
    memref.store %new, %m[%i] : memref<?xindex>
  }
  %0 = memref.load %m[%c0] : memref<?xindex>
  return %0 : index
}

// run: @aliased(3) -> 3
func.func @aliased(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<1xindex>
  %view = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [%c0]
      : memref<1xindex> to memref<?xindex, strided<[?]>>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %old = memref.load %view[%i] : memref<?xindex, strided<[?]>>
    %new = arith.addi %old, %c1 : index
    memref.store %new, %view[%i] : memref<?xindex, strided<[?]>>
  }
  %0 = memref.load %m[%c0] : memref<1xindex>
  return %0 : index
}

// run: @printing()
// prints: 0
// prints: 1
// prints: 2
func.func @printing() {
  scf.forall (%i) in (3) {
    vector.print %i : index
  }
  return
}
