// Maps with division, a scalar operand, a body with a region, and an output that iterations share.
// run: @f([1, 2, 3, 4], 10) -> [12, 14]
func.func @f(%x: tensor<4xi32>, %bonus: i32) -> tensor<2xi32> {
  %c2 = arith.constant 2 : index
  %e = tensor.empty() : tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> (i floordiv 2)>], iterator_types = ["reduction"]}
      ins(%x, %bonus : tensor<4xi32>, i32) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %b: i32, %o: i32):
    %i = linalg.index 0 : index
    %parity = arith.remui %i, %c2 : index
    %odd = arith.index_cast %parity : index to i1
    %v = scf.if %odd -> i32 {
      %s = arith.addi %a, %o : i32
      scf.yield %s : i32
    } else {
      scf.yield %b : i32
    }
    linalg.yield %v : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

// A reshape by extents that are read at run time.
// run: @f(iota, [3, 2]) -> [[0, 1], [2, 3], [4, 5]]
func.func @f(%x: tensor<6xi32>, %extents: tensor<2xi32>) -> tensor<?x?xi32> {
  %m = bufferization.to_buffer %x : tensor<6xi32> to memref<6xi32>
  %shape = bufferization.to_buffer %extents : tensor<2xi32> to memref<2xi32>
  %view = memref.reshape %m(%shape) : (memref<6xi32>, memref<2xi32>) -> memref<?x?xi32>
  %r = bufferization.to_tensor %view : memref<?x?xi32> to tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
