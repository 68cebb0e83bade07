// The op has another name.
// passes: track-replacements
func.func @other_name(%t: tensor<3xf32>) {
  %0 = "test.old"() {replaced} : () -> tensor<2xf32> // error: listener could not find replacement op
  %1 = "test.new"() {replacement_0 = 0} : () -> tensor<2xf32>
  return
}

// -----
// The results come from two ops.
// passes: track-replacements
func.func @two_definers(%t: tensor<3xf32>) {
  %0:2 = "test.op"() {replaced} : () -> (f32, f32) // error: listener could not find replacement op
  %1 = "test.op"() {replacement_0 = 0} : () -> f32
  %2 = "test.op"() {replacement_1 = 0} : () -> f32
  return
}

// -----
// Casts are looked through first, so none succeeds another.
// passes: track-replacements
func.func @cast_for_cast(%t: tensor<3xf32>) {
  %0 = tensor.cast %t {replaced} : tensor<3xf32> to tensor<?xf32> // error: listener could not find replacement op
  %1 = tensor.cast %t {replacement_0 = 0} : tensor<3xf32> to tensor<?xf32>
  return
}

// -----
// A slice that leaves elements out is not looked through.
// passes: track-replacements
func.func @real_slice(%t: tensor<3xf32>) {
  %0 = "test.op"() {replaced} : () -> tensor<2xf32> // error: listener could not find replacement op
  %1 = "test.op"() : () -> tensor<3xf32>
  %2 = tensor.extract_slice %1[0] [2] [1] {replacement_0 = 0} : tensor<3xf32> to tensor<2xf32>
  return
}

// -----
// A result has no replacement.
// passes: track-replacements
func.func @unmarked(%t: tensor<3xf32>) {
  %0 = "test.op"() {replaced} : () -> f32 // error: no op is marked `replacement_0`
  return
}

// -----
// The mark names a result that is not there.
// passes: track-replacements
func.func @no_such_result(%t: tensor<3xf32>) {
  %0 = "test.op"() {replaced} : () -> f32
  %1 = "test.op"() {replacement_0 = 1} : () -> f32 // error: must number one of the op's 1 results
  return
}

// -----
// Two ops are marked.
// passes: track-replacements
func.func @marked_twice(%t: tensor<3xf32>) {
  %0 = "test.op"() {replaced} : () -> f32
  %1 = "test.op"() {replaced} : () -> f32 // error: a second op is marked
  return
}
