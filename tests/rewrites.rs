//! The named passes: on random programs, in what they remark, and against their documentation.

use tensorlift::Program;
use tensorlift::rewrite::sets;
use tensorlift_transforms::Pass;
use tensorlift_workspace::rewrite_check::check_rewrites;

const PASSES_PAGE: &str = include_str!("../docs/passes.md");

#[test]
fn passes_keep_the_results_of_random_programs() {
    let tally = check_rewrites(0..600).unwrap_or_else(|problem| panic!("{problem}"));
    assert_eq!(tally.idle_patterns(), [""; 0]);
}

#[test]
fn the_page_has_a_section_for_each_pass() {
    let mut sections: Vec<&str> =
        PASSES_PAGE.lines().filter_map(|line| line.strip_prefix("### `")?.strip_suffix('`')).collect();
    let mut passes: Vec<&str> = Pass::all().map(|pass| pass.name).collect();
    sections.sort_unstable();
    passes.sort_unstable();
    assert_eq!(sections, passes);
}

#[test]
fn the_page_names_each_set_of_the_transform_interpreter() {
    for name in sets::script_set_names() {
        assert!(PASSES_PAGE.contains(&format!("| `{name}` |")), "{name} is missing");
    }
}

/// The remarks of `pass` must be about exactly the lines that end in `// here`.
fn assert_remarks(pass: &str, message: &str, text: &str) {
    let (_, remarks) = Program::parse(text).unwrap().run_passes(&[pass]).unwrap();
    let marked: Vec<usize> = (1..)
        .zip(text.lines())
        .filter(|(_, line)| line.ends_with("// here"))
        .map(|(number, _)| number)
        .collect();
    assert_eq!(remarks.len(), marked.len(), "{remarks:#?}");
    for (remark, line) in remarks.iter().zip(marked) {
        assert!(remark.contains(&format!("<text>:{line}:")) && remark.contains(message), "{remark}");
    }
}

#[test]
fn a_successor_is_found_behind_ops_that_only_change_a_type() {
    let text = r#"func.func @f(%unit: tensor<1x6xf64>) {
        %old = "test.op"() {replaced} : () -> tensor<1x6xf64>
        %new = "test.op"() : () -> tensor<2x3xf32> // here
        %flat = tensor.collapse_shape %new [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
        %wide = arith.extf %flat : tensor<6xf32> to tensor<6xf64>
        %row = tensor.insert_slice %wide into %unit[0, 0] [1, 6] [1, 1] : tensor<6xf64> into tensor<1x6xf64>
        %cast = tensor.cast %row {replacement_0 = 0} : tensor<1x6xf64> to tensor<?x6xf64>
        return
    }"#;
    assert_remarks("track-replacements", "replacement found", text);
}

#[test]
fn a_constant_succeeds_any_op() {
    let text = r#"func.func @f() {
        %old = "test.op"() {replaced} : () -> i32
        %new = arith.constant {replacement_0 = 0} 7 : i32 // here
        return
    }"#;
    assert_remarks("track-replacements", "replacement found", text);
}

/// The inner slice is erased, and the outer one is replaced and then merged with its twin.
#[test]
fn a_handle_follows_its_ops_through_rewrites() {
    let text = r#"func.func @f(%x: tensor<8xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
        %twin = tensor.extract_slice %x[3] [2] [1] : tensor<8xi32> to tensor<2xi32> // here
        %inner = tensor.extract_slice %x[1] [4] [1] {watched} : tensor<8xi32> to tensor<4xi32>
        %outer = tensor.extract_slice %inner[2] [2] [1] {watched} : tensor<4xi32> to tensor<2xi32>
        return %twin, %outer : tensor<2xi32>, tensor<2xi32>
    }
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %ops = transform.structured.match attributes {watched} in %root : (!transform.any_op) -> !transform.any_op
        transform.apply_patterns to %root {
          transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice
        } : !transform.any_op
        transform.apply_cse to %root : !transform.any_op
        transform.debug.emit_remark_at %ops, "followed" : !transform.any_op
        transform.yield
      }
    }"#;
    assert_remarks("transform-interpreter", "followed", text);
}

#[test]
fn a_control_callback_picks_the_slices() {
    let program = Program::parse(
        "func.func @f(%v: vector<8xf32>) -> (vector<2xf32>, vector<4xf32>) {
           %0 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<8xf32> to vector<2xf32>
           %1 = vector.extract_strided_slice %v {offsets = [1], sizes = [4], strides = [1]} : vector<8xf32> to vector<4xf32>
           return %0, %1 : vector<2xf32>, vector<4xf32>
         }",
    );
    let pairs =
        sets::strided_slices_to_chains(|func, op| func.ty(func.result(op)).element_count() == Some(2));
    let text = program.unwrap().apply(&pairs).unwrap().to_string();
    assert_eq!(text.matches("vector.extract_strided_slice").count(), 1, "{text}");
    assert_eq!(text.matches("vector.insert ").count(), 2, "{text}");
}
