// Four nests and a routine share a tile of rows, the last of which is short.
// run: @softmax(random<23x301>)
// run: @softmax(random<2x3>)
// run: @softmax(random<0x3>)
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// Every row needs the totals of all rows, so nothing may be shared.
// run: @columns(random)
func.func @columns(%x: tensor<70x70xi32>) -> tensor<70x70xi32> {
  %zeros = arith.constant dense<0> : tensor<70xi32>
  %totals = linalg.reduce { arith.addi } ins(%x : tensor<70x70xi32>) outs(%zeros : tensor<70xi32>) dimensions = [1]
  %spread = linalg.broadcast ins(%totals : tensor<70xi32>) outs(%x : tensor<70x70xi32>) dimensions = [0]
  %r = arith.subi %x, %spread : tensor<70x70xi32>
  return %r : tensor<70x70xi32>
}

// run: @down(random<150x37>, iota<37>)
func.func @down(%x: tensor<?x?xi16>, %init: tensor<?xi16>) -> tensor<?xi16> {
  %r = linalg.reduce { arith.maxsi } ins(%x : tensor<?x?xi16>) outs(%init : tensor<?xi16>) dimensions = [0]
  return %r : tensor<?xi16>
}

// run: @total(iota<20001>, 5) -> 200010005
// run: @total(iota<0>, 5) -> 5
func.func @total(%x: tensor<?xi32>, %init: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce { arith.addi } ins(%x : tensor<?xi32>) outs(%init : tensor<i32>) dimensions = [0]
  return %r : tensor<i32>
}

// Each step needs the one before, so the loop stays as it is written.
// run: @running_total([1, 2, 3, 4, 5, 6, 7, 8, 9]) -> [1, 3, 6, 10, 15, 21, 28, 36, 45]
func.func @running_total(%x: tensor<9xi32>) -> tensor<9xi32> {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r = scf.for %i = %c1 to %c9 step %c1 iter_args(%totals = %x) -> tensor<9xi32> {
    %before = arith.subi %i, %c1 : index
    %total = tensor.extract %totals[%before] : tensor<9xi32>
    %term = tensor.extract %totals[%i] : tensor<9xi32>
    %sum = arith.addi %total, %term : i32
    %next = tensor.insert %sum into %totals[%i] : tensor<9xi32>
    scf.yield %next : tensor<9xi32>
  }
  return %r : tensor<9xi32>
}

// A loop that the program wrote adds in its order, in which each 1 is lost to rounding.
// run: @in_order(1, [16777216]) -> [16777216]
func.func @in_order(%x: memref<64xf32>, %total: memref<1xf32>) -> memref<1xf32> {
  affine.for %i = 0 to 64 {
    %term = affine.load %x[%i] : memref<64xf32>
    %before = affine.load %total[0] : memref<1xf32>
    %after = arith.addf %before, %term : f32
    affine.store %after, %total[0] : memref<1xf32>
  }
  return %total : memref<1xf32>
}

// Short rows are reduced several at a time.
// run: @windows(random<3x2x22x2>)
// run: @windows(random<1x2x3x2>)
func.func @windows(%x: tensor<?x2x?x2xi16>) -> tensor<?x?xi16> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i16
  %rows = tensor.dim %x, %c0 : tensor<?x2x?x2xi16>
  %columns = tensor.dim %x, %c2 : tensor<?x2x?x2xi16>
  %init = tensor.splat %one[%rows, %columns] : tensor<?x?xi16>
  %r = linalg.reduce { arith.addi } ins(%x : tensor<?x2x?x2xi16>) outs(%init : tensor<?x?xi16>) dimensions = [1, 3]
  return %r : tensor<?x?xi16>
}
