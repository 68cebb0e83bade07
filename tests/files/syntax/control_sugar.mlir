// Bounds are the tightest of their results: 2, 5 and 8 are visited.
// run: @loop(9) -> 15
// run: @loop(100) -> 26
func.func @loop(%n: index) -> index {
  %zero = index.constant 0
  %sum = affine.for %i = max affine_map<() -> (-1, 2)>() to min affine_map<()[n] -> (n, 12)>()[%n] step 3
      iter_args(%partial = %zero) -> index {
    %next = index.add %partial, %i
    affine.yield %next : index
  }
  return %sum : index
}

// -----
// run: @reverse_even([1, 2, 3, 4, 5]) -> [5, 0, 3, 0, 0]
func.func @reverse_even(%x: tensor<5xi32>) -> tensor<5xi32> {
  %last = arith.constant 4 : index
  %from = bufferization.to_buffer %x : tensor<5xi32> to memref<5xi32>
  %to = memref.alloc() : memref<5xi32>
  affine.parallel (%i) = (0) to (min(5, symbol(%last) + 7)) {
    affine.if affine_set<(i) : (i mod 2 == 0, i <= 3)>(%i) {
      %value = affine.load %from[symbol(%last) - %i] : memref<5xi32>
      affine.store %value, %to[%i] : memref<5xi32>
    }
  }
  %result = bufferization.to_tensor %to : memref<5xi32> to tensor<5xi32>
  return %result : tensor<5xi32>
}

// -----
// run: @reductions([[-1, -2], [-3, -4]]) -> -10, -4, 24
func.func @reductions(%x: tensor<2x2xi32>) -> (i32, i32, i32) {
  %sum, %common = affine.parallel (%i, %j) = (0, 0) to (2, 2) reduce ("addi", "andi") -> (i32, i32) {
    %value = tensor.extract %x[%i, %j] : tensor<2x2xi32>
    affine.yield %value, %value : i32, i32
  }
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %product = scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c2) step (%c1, %c1) init (%one) -> i32 {
    %value = tensor.extract %x[%i, %j] : tensor<2x2xi32>
    scf.reduce(%value : i32) {
    ^bb0(%left: i32, %right: i32):
      %both = arith.muli %left, %right : i32
      scf.reduce.return %both : i32
    }
  }
  return %sum, %common, %product : i32, i32, i32
}

// -----
// run: @switches(7) -> 70, 1
// run: @switches(-2) -> 20, 2
// run: @switches(3) -> 0, 3
func.func @switches(%key: index) -> (i32, index) {
  %picked = scf.index_switch %key -> i32
  case 7 {
    %value = scf.execute_region -> i32 {
      %seventy = arith.constant 70 : i32
      scf.yield %seventy : i32
    }
    scf.yield %value : i32
  }
  case -2 {
    %twenty = arith.constant 20 : i32
    scf.yield %twenty : i32
  }
  default {
    %zero = arith.constant 0 : i32
    scf.yield %zero : i32
  }
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  cf.switch %picked : i32, [default: ^done(%key : index), 70: ^done(%c1 : index), 20: ^done(%c2 : index)]
^done(%number: index):
  return %picked, %number : i32, index
}

// -----
// run: @linear(1, 2, 3, 5) -> 31
func.func @linear(%i: index, %j: index, %k: index, %rows: index) -> index {
  %flat = affine.linearize_index disjoint [%i, %j, %k] by (2, %rows, 4) : index
  return %flat : index
}

// -----
// run: @memory([1, 2]) -> [11, 4, 0], 1, [1, 2]
func.func @memory(%x: tensor<2xi32>) -> (tensor<3xi32>, i32, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ten = arith.constant 10 : i32
  %copy = bufferization.alloc_tensor() copy(%x) : tensor<2xi32>
  %buffer = bufferization.to_buffer %copy : tensor<2xi32> to memref<2xi32>
  %clone = bufferization.clone %buffer : memref<2xi32> to memref<2xi32>
  %aligned = memref.assume_alignment %clone, 16 : memref<2xi32>
  %old = memref.atomic_rmw addi %ten, %aligned[%c0] : (i32, memref<2xi32>) -> i32
  memref.alloca_scope {
    %new = memref.generic_atomic_rmw %aligned[%c1] : memref<2xi32> {
    ^bb0(%value: i32):
      %square = arith.muli %value, %value : i32
      memref.atomic_yield %square : i32
    }
  }
  %grown = memref.realloc %aligned : memref<2xi32> to memref<3xi32>
  %result = bufferization.to_tensor %grown : memref<3xi32> to tensor<3xi32>
  %kept = bufferization.to_tensor %buffer : memref<2xi32> to tensor<2xi32>
  return %result, %old, %kept : tensor<3xi32>, i32, tensor<2xi32>
}

// -----
// run: @wide(-1, -1) -> 1, 0, -2, true
// run: @wide(-9223372036854775808, 6) -> 0, -3, 3, false
// run: @wide(81985529216486895, -1147797409030816545) -> -2459930256624457935, -5101321817914741, 76884207398572154, false
func.func @wide(%a: i64, %b: i64) -> (i64, i64, i64, i1) {
  %low, %signed = arith.mulsi_extended %a, %b : i64
  %unsigned:2 = arith.mului_extended %a, %b : i64
  %sum, %carry = arith.addui_extended %a, %b : i64, i1
  return %low, %signed, %unsigned#1, %carry : i64, i64, i64, i1
}

// -----
// run: @narrow(-100, 3) -> -2, 1
func.func @narrow(%a: i8, %b: i8) -> (i8, i8) {
  %signed:2 = arith.mulsi_extended %a, %b : i8
  %unsigned:2 = arith.mului_extended %a, %b : i8
  return %signed#1, %unsigned#1 : i8, i8
}
