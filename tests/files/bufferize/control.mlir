// Tensors that pass through loops, branches and calls.

// A scatter-add copies its destination once, and then runs in place.
// run: @f(iota, [2, 0, 2], iota) -> [[2, 4], [2, 3], [8, 11]]
// buffers: allocations 1, copies 1, fills 0
func.func @f(%table: tensor<3x2xi32>, %at: tensor<3xindex>, %updates: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %table) -> tensor<3x2xi32> {
    %row = tensor.extract %at[%i] : tensor<3xindex>
    %old = tensor.extract_slice %t[%row, 0] [1, 2] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
    %update = tensor.extract_slice %updates[%i, 0] [1, 2] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
    %new = arith.addi %old, %update : tensor<2xi32>
    %next = tensor.insert_slice %new into %t[%row, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<3x2xi32>
    scf.yield %next : tensor<3x2xi32>
  }
  return %r : tensor<3x2xi32>
}

// -----

// A loop that reads its initial value must not update that.
// run: @f([1, 2, 3]) -> [6, 4, 2]
// buffers: allocations 2, copies 1, fills 0
func.func @f(%x: tensor<3xi32>) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %y = arith.addi %x, %x : tensor<3xi32>
  %r = scf.for %i = %c0 to %c3 step %c2 iter_args(%t = %y) -> tensor<3xi32> {
    %j = arith.subi %c2, %i : index
    %v = tensor.extract %y[%j] : tensor<3xi32>
    %next = tensor.insert %v into %t[%i] : tensor<3xi32>
    scf.yield %next : tensor<3xi32>
  }
  return %r : tensor<3xi32>
}

// -----

// Each iteration updates the same outer tensor afresh.
// run: @f([1, 2, 3]) -> 24
func.func @f(%x: tensor<3xi32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %start = arith.constant dense<0> : tensor<i32>
  %y = arith.addi %x, %x : tensor<3xi32>
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%total = %start) -> tensor<i32> {
    %hole = tensor.insert %zero into %y[%i] : tensor<3xi32>
    %sum = linalg.reduce { arith.addi } ins(%hole : tensor<3xi32>) outs(%total : tensor<i32>) dimensions = [0]
    scf.yield %sum : tensor<i32>
  }
  return %r : tensor<i32>
}

// -----

// Carried tensors change places, and no iteration copies.
// run: @f([1], [1], 0) -> [1], [1]
// run: @f([1], [1], 5) -> [8], [13]
// buffers: allocations 3, copies 2, fills 0
func.func @f(%x: tensor<1xi32>, %y: tensor<1xi32>, %n: index) -> (tensor<1xi32>, tensor<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (tensor<1xi32>, tensor<1xi32>) {
    %sum = arith.addi %a, %b : tensor<1xi32>
    scf.yield %b, %sum : tensor<1xi32>, tensor<1xi32>
  }
  return %r#0, %r#1 : tensor<1xi32>, tensor<1xi32>
}

// -----

// An elementwise step reuses the carried buffer.
// run: @f([1, 2], 3) -> [8, 16]
// buffers: allocations 1, copies 1, fills 0
func.func @f(%x: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> tensor<?xi32> {
    %twice = arith.addi %a, %a : tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// -----

// Carried tensors grow and shrink.
// run: @f([1, 2, 3], 2) -> [1, 2, 3, 1, 2, 3, 2, 3], [3]
func.func @f(%x: tensor<?xi32>, %n: index) -> (tensor<?xi32>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%long = %x, %short = %x) -> (tensor<?xi32>, tensor<?xi32>) {
    %longer = tensor.concat dim(0) %long, %short : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    %size = tensor.dim %short, %c0 : tensor<?xi32>
    %less = arith.subi %size, %c1 : index
    %shorter = tensor.extract_slice %short[1] [%less] [1] : tensor<?xi32> to tensor<?xi32>
    scf.yield %longer, %shorter : tensor<?xi32>, tensor<?xi32>
  }
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}

// -----

// A conditional update inside a while loop stays in place.
// run: @f([1, -2, 3, -4]) -> [1, 0, 3, 0]
// buffers: allocations 1, copies 1, fills 0
func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %r:2 = scf.while (%t = %x, %i = %c0) : (tensor<4xi32>, index) -> (tensor<4xi32>, index) {
    %more = arith.cmpi slt, %i, %c4 : index
    scf.condition(%more) %t, %i : tensor<4xi32>, index
  } do {
  ^bb0(%u: tensor<4xi32>, %j: index):
    %v = tensor.extract %u[%j] : tensor<4xi32>
    %negative = arith.cmpi slt, %v, %zero : i32
    %next = scf.if %negative -> tensor<4xi32> {
      %cleared = tensor.insert %zero into %u[%j] : tensor<4xi32>
      scf.yield %cleared : tensor<4xi32>
    } else {
      scf.yield %u : tensor<4xi32>
    }
    %k = arith.addi %j, %c1 : index
    scf.yield %next, %k : tensor<4xi32>, index
  }
  return %r#0 : tensor<4xi32>
}

// -----

// A while loop that forwards other values than it carries.
// run: @f([1, 2]) -> [16, 32]
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10 : i32
  %r:2 = scf.while (%t = %x) : (tensor<2xi32>) -> (i32, tensor<2xi32>) {
    %twice = arith.addi %t, %t : tensor<2xi32>
    %first = tensor.extract %twice[%c0] : tensor<2xi32>
    %more = arith.cmpi slt, %first, %ten : i32
    scf.condition(%more) %first, %twice : i32, tensor<2xi32>
  } do {
  ^bb0(%v: i32, %u: tensor<2xi32>):
    scf.yield %u : tensor<2xi32>
  }
  return %r#1 : tensor<2xi32>
}

// -----

// Branches that yield different buffers, one of which is read afterwards.
// run: @f([1, 2], true) -> [0, 4], [2, 4]
// run: @f([1, 2], false) -> [1, 2], [2, 4]
func.func @f(%x: tensor<2xi32>, %c: i1) -> (tensor<2xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %y = arith.addi %x, %x : tensor<2xi32>
  %r = scf.if %c -> tensor<2xi32> {
    %cleared = tensor.insert %zero into %y[%c0] : tensor<2xi32>
    scf.yield %cleared : tensor<2xi32>
  } else {
    scf.yield %x : tensor<2xi32>
  }
  return %r, %y : tensor<2xi32>, tensor<2xi32>
}

// -----

// Tiles that cover the result, the last of them short, need no zeroing and no copy.
// run: @f(iota) -> [[0, 2], [4, 6], [8, 10], [12, 14], [16, 18]]
// buffers: allocations 1, copies 0, fills 0
func.func @f(%x: tensor<5x2xi32>) -> tensor<5x2xi32> {
  %e = tensor.empty() : tensor<5x2xi32>
  %r = scf.forall (%i, %j) in (3, 2) shared_outs(%o = %e) -> tensor<5x2xi32> {
    %start = affine.apply affine_map<(i) -> (i * 2)>(%i)
    %size = affine.min affine_map<(i) -> (2, 5 - i * 2)>(%i)
    %in = tensor.extract_slice %x[%start, %j] [%size, 1] [1, 1] : tensor<5x2xi32> to tensor<?xi32>
    %out = tensor.extract_slice %o[%start, %j] [%size, 1] [1, 1] : tensor<5x2xi32> to tensor<?xi32>
    %sum = linalg.add ins(%in, %in : tensor<?xi32>, tensor<?xi32>) outs(%out : tensor<?xi32>) -> tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sum into %o[%start, %j] [%size, 1] [1, 1] : tensor<?xi32> into tensor<5x2xi32>
    }
  }
  return %r : tensor<5x2xi32>
}

// -----

// Tiles that stop short leave zeros.
// run: @f([7, 8], 2) -> [7, 8, 7, 8, 0, 0]
// buffers: allocations 1, copies 1, fills 1
func.func @f(%x: tensor<2xi32>, %n: index) -> tensor<6xi32> {
  %e = tensor.empty() : tensor<6xi32>
  %r = scf.forall (%i) in (%n) shared_outs(%o = %e) -> tensor<6xi32> {
    %start = affine.apply affine_map<(i) -> (i * 2)>(%i)
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %o[%start] [2] [1] : tensor<2xi32> into tensor<6xi32>
    }
  }
  return %r : tensor<6xi32>
}

// -----

// Nested loops that write each element need no zeroing, unless they read ahead.
// run: @f(2) -> [[0, 1], [1, 2]], [1, 1]
// buffers: allocations 2, copies 0, fills 1
func.func @f(%n: index) -> (tensor<?x2xindex>, tensor<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %e = tensor.empty(%n) : tensor<?x2xindex>
  %sums = scf.for %i = %c0 to %n step %c1 iter_args(%a = %e) -> tensor<?x2xindex> {
    %row = scf.for %j = %c0 to %c2 step %c1 iter_args(%b = %a) -> tensor<?x2xindex> {
      %sum = arith.addi %i, %j : index
      %next = tensor.insert %sum into %b[%i, %j] : tensor<?x2xindex>
      scf.yield %next : tensor<?x2xindex>
    }
    scf.yield %row : tensor<?x2xindex>
  }
  %last = arith.subi %n, %c1 : index
  %v = tensor.empty(%n) : tensor<?xindex>
  %ones = scf.for %i = %c0 to %n step %c1 iter_args(%a = %v) -> tensor<?xindex> {
    %ahead = tensor.extract %a[%last] : tensor<?xindex>
    %one = arith.addi %ahead, %c1 : index
    %next = tensor.insert %one into %a[%i] : tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  return %sums, %ones : tensor<?x2xindex>, tensor<?xindex>
}

// -----

// A recursive function takes a strided slice, and may return its argument.
// run: @f([1, 2, 3, 4, 5]) -> [2]
// run: @f([1]) -> [1]
func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %done = arith.cmpi sle, %n, %c1 : index
  %r = scf.if %done -> tensor<?xi32> {
    scf.yield %x : tensor<?xi32>
  } else {
    %half = arith.divui %n, %c2 : index
    %odd = arith.remui %n, %c2 : index
    %every_other = tensor.extract_slice %x[%odd] [%half] [2] : tensor<?xi32> to tensor<?xi32>
    %rest = func.call @f(%every_other) : (tensor<?xi32>) -> tensor<?xi32>
    scf.yield %rest : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}
