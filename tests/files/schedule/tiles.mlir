// Rows of unknown length are copied, reversed and filled by routines, and threads share all pieces at once.
// run: @frame([[1, 2, 3]], 1, 7) -> [[7, 7, 7, 7, 7, 7], [7, 3, 2, 1, 7, 7]]
// run: @frame(random<37x131>, 0, 7)
// run: @frame(random<150x300>, 70, -1)
// run: @frame(random<0x5>, 2, 7)
// run: @frame(random<5x0>, 2, 7)
func.func @frame(%x: tensor<?x?xi16>, %left: index, %value: i16) -> tensor<?x?xi16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xi16>
  %columns = tensor.dim %x, %c1 : tensor<?x?xi16>
  %last = arith.subi %columns, %c1 : index
  %mirrored = tensor.generate %rows, %columns {
  ^bb0(%i: index, %j: index):
    %from = arith.subi %last, %j : index
    %element = tensor.extract %x[%i, %from] : tensor<?x?xi16>
    tensor.yield %element : i16
  } : tensor<?x?xi16>
  %r = tensor.pad %mirrored low[1, %left] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : i16
  } : tensor<?x?xi16> to tensor<?x?xi16>
  return %r : tensor<?x?xi16>
}

// run: @beside(random<90x3>, random<90x201>)
// run: @beside(random<3x3>, random<3x1>)
func.func @beside(%x: tensor<?x3xf64>, %y: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %r = tensor.concat dim(1) %y, %x, %y : (tensor<?x?xf64>, tensor<?x3xf64>, tensor<?x?xf64>) -> tensor<?x?xf64>
  return %r : tensor<?x?xf64>
}

// Rows of whole and part cache lines, at addresses of every form, move through wide registers.
// run: @lines(random<9x16>, random<9x27>, random<9x64>)
func.func @lines(%x: tensor<?x16xf32>, %y: tensor<?x27xf32>, %z: tensor<?x64xf32>) -> tensor<?x150xf32> {
  %r = tensor.concat dim(1) %x, %y, %z, %y, %x
    : (tensor<?x16xf32>, tensor<?x27xf32>, tensor<?x64xf32>, tensor<?x27xf32>, tensor<?x16xf32>) -> tensor<?x150xf32>
  return %r : tensor<?x150xf32>
}

// A chunk may begin and end in the middle of a plane.
// run: @planes(random<3x5x200>, random<5x200>)
// run: @planes(random<3x0x200>, random<0x200>)
func.func @planes(%x: tensor<?x?x200xi32>, %y: tensor<?x200xi32>) -> tensor<?x?x200xi32> {
  %spread = linalg.broadcast ins(%y : tensor<?x200xi32>) outs(%x : tensor<?x?x200xi32>) dimensions = [0]
  %r = arith.subi %x, %spread : tensor<?x?x200xi32>
  return %r : tensor<?x?x200xi32>
}
