module @outer attributes {vendor.nested = {flag, list = [1, 2.500000e+00 : f32, @symbol]}, vendor.note = "a \22quoted\22\0A line", vendor.sizes = array<i32: 1, 2>} {
  memref.global "private" constant @table : memref<2x2xf32> = dense<[[1.000000e+00, 1.000000e-01], [0x7F800000, -0.000000e+00]]>
  memref.global @state : memref<3xi1> = uninitialized
  func.func private @"not an identifier"(tensor<*xf32>, memref<*xi8>) -> (i1, index)
  func.func @scalars(%arg0: i32, %arg1: f32, %arg2: vector<4xf16>, %arg3: vector<4xi1>) -> f32 {
    %true = arith.constant true
    %c-7 = arith.constant -7 : index
    %cst = arith.constant 1.234567890123e-01 : f64
    %cst_0 = arith.constant dense<1.500000e+00> : vector<4xf16>
    %cst_1 = arith.constant dense<> : tensor<0xi8>
    %0 = arith.addi %arg0, %arg0 {tag} : i32
    %1 = arith.cmpi ule, %0, %arg0 : i32
    %2 = arith.cmpf uno, %arg2, %cst_0 : vector<4xf16>
    %3 = arith.select %1, %arg2, %cst_0 : vector<4xf16>
    %4 = arith.select %arg3, %arg2, %cst_0 : vector<4xi1>, vector<4xf16>
    %5 = arith.sitofp %arg0 : i32 to f32
    %6 = math.fpowi %arg1, %arg0 : f32, i32
    %7 = math.clampf %arg1 to [%5, %6] : f32
    %8 = math.isnan %arg1 : f32
    %9 = math.fma %arg1, %5, %7 : f32
    %10 = affine.apply affine_map<(d0, d1)[s0] -> (-d0 + (d1 - s0 * 3) floordiv 2 - (d0 + 1) - 4)>(%c-7, %c-7)[%c-7]
    %11 = affine.min affine_map<(d0) -> (d0 mod 3, (d0 * 2) ceildiv 5)>(%c-7)
    %12 = affine.max affine_map<()[s0] -> (s0, 0)>()[%c-7]
    %13:3 = affine.delinearize_index %10 into (%11, 4) : index, index, index
    %14 = "test.foo"(%13#2) {replaced} : (index) -> index
    return %9 : f32
  }
  func.func @tensors(%arg0: tensor<4x?xf32>, %arg1: index, %arg2: f32, %arg3: tensor<3x1xi8>, %arg4: tensor<1xindex>) {
    %0 = tensor.empty(%arg1) : tensor<4x?xf32>
    %1 = tensor.dim %arg0, %arg1 : tensor<4x?xf32>
    %2 = tensor.rank %arg0 : tensor<4x?xf32>
    %3 = tensor.cast %arg0 : tensor<4x?xf32> to tensor<4x6xf32>
    %4 = tensor.bitcast %3 : tensor<4x6xf32> to tensor<4x6xi32>
    %5 = tensor.extract %arg0[%arg1, %1] : tensor<4x?xf32>
    %6 = tensor.insert %5 into %0[%arg1, %2] : tensor<4x?xf32>
    %7 = tensor.from_elements %arg2, %5 : tensor<2xf32>
    %8 = tensor.splat %arg2[%arg1] : tensor<?xf32>
    %9 = tensor.generate %arg1 {
    ^bb0(%arg5: index):
      tensor.yield %arg2 : f32
    } : tensor<?xf32>
    %10 = tensor.extract_slice %arg0[1, %arg1] [1, %1] [1, 2] : tensor<4x?xf32> to tensor<?xf32>
    %11 = tensor.insert_slice %7 into %arg0[0, %arg1] [2, 1] [2, 1] : tensor<2xf32> into tensor<4x?xf32>
    %12 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<4x?xf32> into tensor<?xf32>
    %13 = tensor.expand_shape %12 [[0, 1]] output_shape [%arg1, 2] : tensor<?xf32> into tensor<?x2xf32>
    %14 = tensor.reshape %arg0(%arg4) : (tensor<4x?xf32>, tensor<1xindex>) -> tensor<?xf32>
    %15 = tensor.concat dim(0) %7, %8 : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
    %16 = tensor.pad %7 nofold low[-1] high[%arg1] {
    ^bb0(%arg6: index):
      tensor.yield %arg2 : f32
    } : tensor<2xf32> to tensor<?xf32>
    %17 = tensor.gather %3[%arg3] gather_dims([0]) unique : (tensor<4x6xf32>, tensor<3x1xi8>) -> tensor<3x6xf32>
    %18 = tensor.scatter %17 into %3[%arg3] scatter_dims([0]) unique : (tensor<3x6xf32>, tensor<4x6xf32>, tensor<3x1xi8>) -> tensor<4x6xf32>
    return
  }
  func.func @structured(%arg0: tensor<4x6xf32>, %arg1: tensor<6x4xf32>, %arg2: tensor<4x4xf32>, %arg3: tensor<2x?x3x?xf32>, %arg4: tensor<4xf32>, %arg5: f32, %arg6: index) {
    %0 = linalg.fill ins(%arg5 : f32) outs(%arg2 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.copy ins(%0 : tensor<4x4xf32>) outs(%arg2 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = linalg.transpose ins(%arg0 : tensor<4x6xf32>) outs(%arg1 : tensor<6x4xf32>) permutation = [1, 0]
    %3 = linalg.broadcast ins(%arg4 : tensor<4xf32>) outs(%arg0 : tensor<4x6xf32>) dimensions = [1]
    %4 = linalg.matmul {tag} ins(%arg0, %2 : tensor<4x6xf32>, tensor<6x4xf32>) outs(%1 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<4x6xf32>) outs(%arg4 : tensor<4xf32>) attrs = {tag} {
    ^bb0(%in: f32, %out: f32):
      %6 = linalg.index 1 : index
      linalg.yield %in : f32
    } -> tensor<4xf32>
    %7 = linalg.softmax dimension(1) ins(%arg0 : tensor<4x6xf32>) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
    %8 = linalg.pack %arg0 padding_value(%arg5 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, %arg6] into %arg3 : tensor<4x6xf32> -> tensor<2x?x3x?xf32>
    %9 = linalg.unpack %8 outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, %arg6] into %arg0 : tensor<2x?x3x?xf32> -> tensor<4x6xf32>
    return
  }
  func.func @buffers(%arg0: memref<4x?xf32>, %arg1: index, %arg2: memref<1xindex>) {
    %0 = memref.alloc(%arg1) {alignment = 64 : i64} : memref<4x?xf32>
    %1 = memref.alloca() {tensorlift.uninitialized} : memref<2x2xf32>
    %2 = memref.get_global @table : memref<2x2xf32>
    %3 = memref.load %arg0[%arg1, %arg1] : memref<4x?xf32>
    memref.store %3, %0[%arg1, %arg1] : memref<4x?xf32>
    memref.prefetch %arg0[%arg1, %arg1], write, locality<3>, data : memref<4x?xf32>
    memref.copy %2, %1 : memref<2x2xf32> to memref<2x2xf32>
    %4 = memref.dim %arg0, %arg1 : memref<4x?xf32>
    %5 = memref.rank %arg0 : memref<4x?xf32>
    %6 = memref.cast %arg0 : memref<4x?xf32> to memref<*xf32>
    %7 = memref.subview %arg0[1, %arg1] [2, 1] [2, 1] : memref<4x?xf32> to memref<2xf32, strided<[?], offset: ?>>
    %8 = memref.reinterpret_cast %arg0 to offset: [2], sizes: [%arg1], strides: [3] : memref<4x?xf32> to memref<?xf32, strided<[3], offset: 2>>
    %9 = memref.collapse_shape %2 [[0, 1]] : memref<2x2xf32> into memref<4xf32>
    %10 = memref.expand_shape %9 [[0, 1]] output_shape [1, 4] : memref<4xf32> into memref<1x4xf32>
    %11 = memref.reshape %arg0(%arg2) : (memref<4x?xf32>, memref<1xindex>) -> memref<?xf32>
    %12 = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<4x?xf32> to memref<?x4xf32, strided<[1, ?]>>
    %13:4 = memref.extract_strided_metadata %9 : memref<4xf32> -> memref<f32>, index, index, index
    %14 = bufferization.to_tensor %9 restrict writable : memref<4xf32> to tensor<4xf32>
    %15 = bufferization.to_buffer %14 read_only : tensor<4xf32> to memref<4xf32>
    bufferization.materialize_in_destination %14 in writable %9 : (tensor<4xf32>, memref<4xf32>) -> ()
    %16 = func.call @tensorlift.check_index(%arg1, %4) {dimension = 1 : i64} : (index, index) -> index
    %17 = func.call @tensorlift.storage.memref_2xf32_strided_D_offset_D(%7) : (memref<2xf32, strided<[?], offset: ?>>) -> memref<?xf32>
    func.call @tensorlift.map.memref_4xf32.memref_4xf32(%9, %9) {op = "math.exp"} : (memref<4xf32>, memref<4xf32>) -> ()
    memref.dealloc %0 {tensorlift.proven} : memref<4x?xf32>
    return
  }
  func.func @vectors(%arg0: vector<2x4xf32>, %arg1: memref<?x?xf32>, %arg2: index, %arg3: f32, %arg4: vector<4x2xi1>) {
    %0 = vector.broadcast %arg3 : f32 to vector<4xf32>
    %1 = vector.from_elements %arg3, %arg3 : vector<2xf32>
    %2 = vector.step : vector<4xindex>
    %3 = vector.extract %arg0[1, %arg2] : f32 from vector<2x4xf32>
    %4 = vector.insert %0, %arg0 [1] : vector<4xf32> into vector<2x4xf32>
    %5 = vector.extract_strided_slice %arg0 {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
    %6 = vector.insert_strided_slice %1, %arg0 {offsets = [1, 2], strides = [1]} : vector<2xf32> into vector<2x4xf32>
    %7 = vector.shuffle %0, %1 [5, -1, 0] : vector<4xf32>, vector<2xf32>
    %8 = vector.transpose %arg0, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
    %9 = vector.shape_cast %arg0 : vector<2x4xf32> to vector<8xf32>
    %10 = vector.bitcast %1 : vector<2xf32> to vector<8xi8>
    %11 = vector.reduction <maximumf>, %0, %arg3 : vector<4xf32> into f32
    %12 = vector.load %arg1[%arg2, %arg2] : memref<?x?xf32>, vector<4xf32>
    vector.store %12, %arg1[%arg2, %arg2] : memref<?x?xf32>, vector<4xf32>
    %13 = vector.transfer_read %arg1[%arg2, %arg2], %arg3, %arg4 {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<?x?xf32>, vector<2x4xf32>
    vector.transfer_write %13, %arg1[%arg2, %arg2] : vector<2x4xf32>, memref<?x?xf32>
    vector.print %arg3 : f32
    vector.print %arg0 : vector<2x4xf32> punctuation <comma>
    vector.print punctuation <newline>
    vector.print str "done\0A"
    return
  }
  func.func @control(%arg0: i1, %arg1: index, %arg2: i32, %arg3: tensor<4xf32>) -> i32 {
    cf.assert %arg0, "must hold"
    %0 = scf.for %arg4 = %arg2 to %arg2 step %arg2 iter_args(%arg5 = %arg2) -> (i32) : i32 {
      scf.if %arg0 {
        scf.for %arg6 = %arg1 to %arg1 step %arg1 {
        }
      }
      scf.yield %arg5 : i32
    }
    %1 = scf.if %arg0 -> (i32) {
      scf.yield %0 : i32
    } else {
      scf.yield %arg2 : i32
    }
    %2 = scf.while (%arg7 = %1) : (i32) -> i32 {
      scf.condition(%arg0) %arg7 : i32
    } do {
    ^bb0(%arg8: i32):
      scf.yield %arg8 : i32
    }
    scf.parallel (%arg9, %arg10) = (%arg1, %arg1) to (%arg1, %arg1) step (%arg1, %arg1) {
    }
    scf.forall (%arg11) = (1) to (%arg1) step (2) {
      scf.forall.in_parallel {
      }
    }
    %3 = scf.forall (%arg12) in (1) shared_outs(%arg13 = %arg3) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg3 into %arg13[%arg12] [4] [1] : tensor<4xf32> into tensor<4xf32>
      }
    }
    cf.cond_br %arg0, ^bb2(%2 : i32), ^bb1
  ^bb1:
    %4 = func.call @control(%arg0, %arg1, %arg2, %3) : (i1, index, i32, tensor<4xf32>) -> i32
    cf.br ^bb2(%4 : i32)
  ^bb2(%arg14: i32):
    return %arg14 : i32
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%0: !transform.any_op {transform.readonly}) {
      %1 = transform.structured.match ops{["tensor.pad"]} attributes {tag} in %0 : (!transform.any_op) -> !transform.any_op
      %2 = transform.get_parent_op %1 {isolated_from_above} : (!transform.any_op) -> !transform.op<"func.func">
      transform.apply_patterns to %2 {
        transform.apply_patterns.tensor.fold_tensor_empty {fold_single_use_only = true}
      } {apply_cse} : !transform.op<"func.func">
      transform.apply_cse to %2 : !transform.op<"func.func">
      transform.debug.emit_remark_at %1, "here" : !transform.any_op
      transform.yield
    }
  }
  func.func private @tensorlift.check_index(index, index) -> index
  func.func private @tensorlift.map.memref_4xf32.memref_4xf32(memref<4xf32>, memref<4xf32>)
  func.func private @tensorlift.storage.memref_2xf32_strided_D_offset_D(memref<2xf32, strided<[?], offset: ?>>) -> memref<?xf32>
}
