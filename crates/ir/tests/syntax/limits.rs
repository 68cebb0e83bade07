//! Input past a limit is refused, and input at the limit needs no more than a test thread's stack.

use tensorlift_ir::limits::{MAX_NESTING, MAX_RANK};

use super::parse;

/// Text around and inside a construct that nests.
const NESTS: [[&str; 5]; 10] = [
    ["#a = loc(", "fused[", "unknown", "]", ")"],
    ["", "module {", "", "}", ""],
    ["func.func @f(%c: i1) {", "scf.if %c {", "", "}", "return }"],
    ["func.func @f(%c: i1) {", "\"scf.if\"(%c) ({", "", "}, {}) : (i1) -> ()", "return }"],
    ["#a = ", "[", "", "]", ""],
    ["#a = ", "{a = ", "1", "}", ""],
    ["#a = affine_map<(i) -> (", "(", "i", ")", ")>"],
    ["#a = affine_map<(i) -> (", "-", "i", "", ")>"],
    ["#a = affine_map<(i) -> (", "", "i", " + i", ")>"],
    ["!a = ", "tensor<f32, ", "1", ">", ""],
];

fn nested([before, open, inside, close, after]: [&str; 5], depth: usize) -> String {
    [before, &open.repeat(depth), inside, &close.repeat(depth), after].concat()
}

#[test]
fn nesting_stops_at_the_limit() {
    for nest in NESTS {
        let printed = parse(&nested(nest, MAX_NESTING - 1)).unwrap().to_string();
        assert_eq!(parse(&printed).unwrap().to_string(), printed);
        let error = parse(&nested(nest, 200_000)).unwrap_err();
        assert!(error.message.contains("nest deeper than the limit"), "{nest:?}: {error}");
    }
}

#[test]
fn rank_stops_at_the_limit() {
    let of_rank = |rank| parse(&format!("!a = tensor<{}f32>", "1x".repeat(rank)));
    assert!(of_rank(MAX_RANK).is_ok());
    assert!(of_rank(MAX_RANK + 1).unwrap_err().message.contains("above the limit"));
}

#[test]
fn aliases_cannot_multiply_without_bound() {
    let doublings: String = (1..50).map(|level| format!("#a{level} = [#a{0}, #a{0}]\n", level - 1)).collect();
    assert!(
        parse(&format!("#a0 = 1\n{doublings}"))
            .unwrap_err()
            .message
            .contains("aliases expand to too much text")
    );
}

#[test]
fn long_chains_of_ops_and_blocks_need_no_recursion() {
    let link = |number: usize| {
        format!("cf.br ^b{number}\n^b{number}: %{number} = arith.negf %{} : f32\n", number - 1)
    };
    let chain: String = (1..=10_000).map(link).collect();
    let module = parse(&format!("func.func @f(%0: f32) {{ {chain} return }}")).unwrap();
    assert_eq!(module.to_string().matches("arith.negf").count(), 10_000);
}
