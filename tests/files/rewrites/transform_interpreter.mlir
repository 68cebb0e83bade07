// Only the function that the script picks is rewritten, by both sets.
// passes: transform-interpreter
// run: @picked(iota) -> [1, 0]
func.func @picked(%x: tensor<2xi32>) -> tensor<2xi32> attributes {hot} {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %1 = tensor.extract_slice %0[1] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %2 = tensor.extract_slice %1[0] [2] [1] : tensor<3xi32> to tensor<2xi32>
  return %2 : tensor<2xi32>
}
func.func @other(%x: tensor<2xi32>) -> tensor<4xi32> {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %hot = transform.structured.match ops{["func.func"]} attributes {hot} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %hot {
      transform.apply_patterns.tensor.decompose_concat
      transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice
    } : !transform.any_op
    transform.yield
  }
}

// -----
// Only the body of the loop is rewritten.
// passes: transform-interpreter
// run: @in_a_loop(iota, 1) -> [0, 1, 0, 1], [0, 1, 0, 1]
func.func @in_a_loop(%x: tensor<2xi32>, %n: index) -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outside = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %outside) -> (tensor<4xi32>) {
    %half = tensor.extract_slice %t[2] [2] [1] : tensor<4xi32> to tensor<2xi32>
    %inside = tensor.concat dim(0) %half, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
    scf.yield %inside : tensor<4xi32>
  }
  return %outside, %last : tensor<4xi32>, tensor<4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %slice = transform.structured.match ops{["tensor.extract_slice"]} in %root : (!transform.any_op) -> !transform.any_op
    %loop = transform.get_parent_op %slice {op_name = "scf.for"} : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %loop {
      transform.apply_patterns.tensor.decompose_concat
    } : !transform.any_op
    transform.yield
  }
}

// -----
// A concat has no successor among the ops that replace it, which matters when its handle is used later.
// passes: transform-interpreter
func.func @lost(%x: tensor<2xi32>) -> tensor<4xi32> {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %concat = transform.structured.match ops{["tensor.concat"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %root { // error: tracking listener failed to find replacement op
      transform.apply_patterns.tensor.decompose_concat
    } : !transform.any_op
    transform.debug.emit_remark_at %concat, "here" : !transform.any_op
    transform.yield
  }
}

// -----
// passes: transform-interpreter
func.func @unknown_set(%x: tensor<2xi32>) -> tensor<4xi32> {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.tensor.bubble_up_extract_slice // error: is not a pattern set here
    } : !transform.any_op
    transform.yield
  }
}

// -----
// passes: transform-interpreter
func.func @wrong_handle_type(%x: tensor<2xi32>) -> tensor<4xi32> {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %all = transform.structured.match ops{["tensor.concat"]} in %root : (!transform.any_op) -> !transform.op<"func.func"> // error: cannot hold a tensor.concat
    transform.yield
  }
}

// -----
// passes: transform-interpreter
func.func @no_parent(%x: tensor<2xi32>) -> tensor<4xi32> {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %funcs = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %loop = transform.get_parent_op %funcs {op_name = "scf.for"} : (!transform.any_op) -> !transform.any_op // error: has no such parent
    transform.yield
  }
}
