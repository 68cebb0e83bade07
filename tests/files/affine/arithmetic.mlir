// run: @divide(-7) -> -2, -1, 1
// run: @divide(9) -> 2, 3, 1
func.func @divide(%x: index) -> (index, index, index) {
  %floor = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%x)
  %ceiling = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%x)
  %rest = affine.apply affine_map<(d0) -> (d0 mod 4)>(%x)
  return %floor, %ceiling, %rest : index, index, index
}

// run: @bounds(8, 10) -> 2, 8
// run: @bounds(0, 10) -> 4, 5
func.func @bounds(%i: index, %n: index) -> (index, index) {
  %least = affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%n]
  %most = affine.max affine_map<(d0)[s0] -> (d0, s0 floordiv 2)>(%i)[%n]
  return %least, %most : index, index
}

// run: @digits(23, 4) -> 1, 2, 3
// run: @digits(23, 0) fails: positive
func.func @digits(%x: index, %n: index) -> (index, index, index) {
  %r:3 = affine.delinearize_index %x into (2, 3, %n) : index, index, index
  return %r#0, %r#1, %r#2 : index, index, index
}
