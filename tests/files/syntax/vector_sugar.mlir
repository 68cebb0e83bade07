// run: @products()
// prints: ( ( 23, 50 ), ( 29, 65 ) )
// prints: 92
// prints: ( ( 3, 4 ), ( 6, 8 ) )
// prints: ( 4, 10 )
// prints: ( 4, 5, 6 )
// prints: 190
// prints: ( ( 1, 3, 6 ), ( 4, 9, 15 ) )
// prints: ( ( 1, 2, 4 ), ( 2, 6, 11 ) )
#transposed = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (n, m)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
#whole = affine_map<(i, j) -> (i, j)>
func.func @products() {
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %b = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : vector<3x2xi32>
  %ones = arith.constant dense<1> : vector<2x2xi32>
  %one = arith.constant 1 : i32
  %0 = vector.contract #transposed %a, %b, %ones : vector<2x3xi32>, vector<3x2xi32> into vector<2x2xi32>
  vector.print %0 : vector<2x2xi32>
  %1 = vector.contract {indexing_maps = [#whole, #whole, affine_map<(i, j) -> ()>],
      iterator_types = ["reduction", "reduction"], kind = #vector.kind<add>}
      %a, %a, %one : vector<2x3xi32>, vector<2x3xi32> into i32
  vector.print %1 : i32
  %u = arith.constant dense<[1, 2]> : vector<2xi32>
  %v = arith.constant dense<[3, 4]> : vector<2xi32>
  %2 = vector.outerproduct %u, %v : vector<2xi32>, vector<2xi32>
  vector.print %2 : vector<2x2xi32>
  %five = arith.constant 5 : i32
  %floor = arith.constant dense<[4, 11]> : vector<2xi32>
  %3 = vector.outerproduct %u, %five, %floor {kind = #vector.kind<minsi>} : vector<2xi32>, i32
  vector.print %3 : vector<2xi32>
  %zeros = arith.constant dense<0> : vector<3xi32>
  %4 = vector.multi_reduction <maxsi>, %a, %zeros [0] : vector<2x3xi32> to vector<3xi32>
  vector.print %4 : vector<3xi32>
  %long = vector.step : vector<20xindex>
  %c0 = arith.constant 0 : index
  %5 = vector.multi_reduction <add>, %long, %c0 [0] : vector<20xindex> to index
  vector.print %5 : index
  %6:2 = vector.scan <add>, %a, %u {inclusive = true, reduction_dim = 1 : i64} : vector<2x3xi32>, vector<2xi32>
  vector.print %6#0 : vector<2x3xi32>
  %7:2 = vector.scan <add>, %a, %u {inclusive = false, reduction_dim = 1 : i64} : vector<2x3xi32>, vector<2xi32>
  vector.print %7#0 : vector<2x3xi32>
  return
}

// -----
// run: @masks(2)
// prints: ( ( 1, 1, 0 ), ( 0, 0, 0 ) )
// prints: ( 14, 15, -1, -1 )
// prints: ( -1, 10, -1, 11 )
// prints: ( -1, 15, -1, 10 )
// prints: 2
// prints: ( 10, 11, 0, 0 )
// prints: ( 2, 4, 4, 2, 1, 2 )
memref.global "private" @numbers : memref<6xi32> = dense<[10, 11, 12, 13, 14, 15]>
func.func @masks(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %corner = vector.create_mask %c1, %n : vector<2x3xi1>
  vector.print %corner : vector<2x3xi1>
  %memory = memref.get_global @numbers : memref<6xi32>
  %grid = memref.expand_shape %memory [[0, 1]] output_shape [2, 3] : memref<6xi32> into memref<2x3xi32>
  %head = vector.constant_mask [2] : vector<4xi1>
  %odd = arith.constant dense<[false, true, false, true]> : vector<4xi1>
  %none = arith.constant dense<-1> : vector<4xi32>
  %values = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %offsets = arith.constant dense<[99, 4, 99, -1]> : vector<4xi8>
  %0 = vector.maskedload %memory[%c4], %head, %none : memref<6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %0 : vector<4xi32>
  %1 = vector.expandload %memory[%c0], %odd, %none : memref<6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %1 : vector<4xi32>
  %2 = vector.gather %grid[%c0, %c1][%offsets], %odd, %none
      : memref<2x3xi32>, vector<4xi8>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %2 : vector<4xi32>
  %3 = vector.mask %odd { vector.reduction <minsi>, %values : vector<4xi32> into i32 } : vector<4xi1> -> i32
  vector.print %3 : i32
  %4 = vector.mask %head { vector.transfer_read %memory[%c0], %zero : memref<6xi32>, vector<4xi32> }
      : vector<4xi1> -> vector<4xi32>
  vector.print %4 : vector<4xi32>
  vector.maskedstore %memory[%c4], %head, %values : memref<6xi32>, vector<4xi1>, vector<4xi32>
  vector.compressstore %memory[%c0], %odd, %values : memref<6xi32>, vector<4xi1>, vector<4xi32>
  %back = arith.constant dense<[0, 3, 0, 2]> : vector<4xindex>
  vector.scatter %memory[%c0][%back], %odd, %values : memref<6xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32>
  %5 = affine.vector_load %memory[0] : memref<6xi32>, vector<6xi32>
  vector.print %5 : vector<6xi32>
  return
}

// -----
// run: @beyond(3) fails: out of range
func.func @beyond(%offset: index) -> i32 {
  %c0 = arith.constant 0 : index
  %table = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %offsets = vector.broadcast %offset : index to vector<2xindex>
  %all = vector.constant_mask [2] : vector<2xi1>
  %none = ub.poison : vector<2xi32>
  %read = vector.gather %table[%c0][%offsets], %all, %none
      : tensor<3xi32>, vector<2xindex>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  %lanes:2 = vector.to_elements %read : vector<2xi32>
  return %lanes#1 : i32
}

// -----
// run: @weave()
// prints: ( ( 1, 5, 2, 6 ), ( 3, 7, 4, 8 ) )
// prints: ( ( 5, 6 ), ( 7, 8 ) )
// prints: ( ( 6, 14 ), ( 24, 36 ) )
func.func @weave() {
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
  %b = arith.constant dense<[[5.0, 6.0], [7.0, 8.0]]> : vector<2x2xf32>
  %woven = vector.interleave %a, %b : vector<2x2xf32> -> vector<2x4xf32>
  vector.print %woven : vector<2x4xf32>
  %even, %odd = vector.deinterleave %woven : vector<2x4xf32> -> vector<2x2xf32>
  vector.print %odd : vector<2x2xf32>
  %fused = vector.fma %even, %odd, %a : vector<2x2xf32>
  vector.print %fused : vector<2x2xf32>
  return
}
