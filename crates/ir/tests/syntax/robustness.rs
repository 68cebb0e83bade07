//! Damaged text gets an error that renders, or else is a program that prints and parses again.

use tensorlift_ir::ops::supported_names;
use tensorlift_ir::{Module, Source};

use super::PRINTED;

const SAMPLES: [&str; 4] = [
    include_str!("../../../../tests/files/syntax/forms.mlir"),
    include_str!("../../../../tests/files/syntax/control_sugar.mlir"),
    include_str!("../../../../tests/files/syntax/vector_sugar.mlir"),
    include_str!("../../../../tests/files/syntax/named_linalg.mlir"),
];

fn survives(text: String) {
    let source = Source::new("damaged.mlir", text);
    let outcome =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match Module::parse(source.clone()) {
            Err(error) => assert!(error.render(Some(&source)).contains("damaged.mlir:")),
            Ok(module) => {
                let printed = module.to_string();
                assert_eq!(Module::parse(Source::new("", printed.clone())).unwrap().to_string(), printed);
            }
        }));
    assert!(outcome.is_ok(), "on this text:\n{}", source.text());
}

/// A seeded source of numbers below a bound.
fn picker() -> impl FnMut(usize) -> usize {
    let mut state = 1_u64;
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    }
}

/// `TENSORLIFT_CASES` asks for a longer run.
fn cases() -> usize {
    std::env::var("TENSORLIFT_CASES").map_or(2000, |count| count.parse().unwrap())
}

fn programs() -> Vec<String> {
    let functions = PRINTED.split("\n  }\n").map(|function| format!("{function}\n  }}"));
    functions.chain(SAMPLES.iter().flat_map(|sample| sample.split("// -----")).map(Into::into)).collect()
}

#[test]
fn cut_off_text() {
    for text in programs() {
        (0..text.len()).step_by(13).for_each(|end| survives(text[..end].into()));
    }
}

#[test]
fn swapped_and_dropped_words() {
    const STRANGERS: [&str; 9] =
        ["", "0", "-1", "?", "9223372036854775807", "-9223372036854775808", "é", "[]", "index"];
    let (programs, mut pick) = (programs(), picker());
    let is_word = |character: char| character.is_ascii_alphabetic() || "%_.".contains(character);
    for _ in 0..cases() {
        let text = &programs[pick(programs.len())];
        let characters: Vec<char> = text.chars().collect();
        let joins = |&left: &char, &right: &char| {
            right.is_ascii_digit() && left != 'x' && (is_word(left) || left.is_ascii_digit())
                || is_word(left) && is_word(right) && left != 'x'
        };
        let mut words: Vec<String> = characters.chunk_by(joins).map(String::from_iter).collect();
        let solid: Vec<usize> = (0..words.len()).filter(|&at| !words[at].trim().is_empty()).collect();
        let target = solid[pick(solid.len())];
        let akin: Vec<&String> =
            words.iter().filter(|word| word.starts_with('%') == words[target].starts_with('%')).collect();
        words[target] = if pick(2) == 0 {
            STRANGERS[pick(STRANGERS.len())].into()
        } else {
            akin[pick(akin.len())].clone()
        };
        survives(words.concat());
    }
}

#[test]
fn every_op_on_any_operands() {
    const TYPES: [&str; 12] = [
        "index",
        "i1",
        "f32",
        "vector<f32>",
        "vector<2xf32>",
        "vector<2xi1>",
        "vector<2x2xf32>",
        "tensor<2xf32>",
        "tensor<?x2xf32>",
        "tensor<*xf32>",
        "memref<2xf32>",
        "memref<f32>",
    ];
    const LITERALS: &str = "{kind = 0, dim = 0, dimensions = [0], permutation = [0], static_position = [0], mask = [0], \
        static_basis = [2], reassociation = [[0]], static_offsets = [0], static_sizes = [1], static_strides = [1], \
        reduction_dims = [0], reduction_dim = 0, inclusive = true, mask_dim_sizes = [1], map = affine_map<(i) -> (i)>, \
        inner_dims_pos = [0], static_inner_tiles = [2], cases = [], payload = \"arith.addf\"}";
    let (names, mut pick) = (supported_names(), picker());
    let parameters = TYPES
        .iter()
        .enumerate()
        .map(|(number, ty)| format!("%{number}: {ty}"))
        .collect::<Vec<_>>()
        .join(", ");
    for name in names.iter().cycle().take(cases()) {
        let [operands, results] =
            [pick(6), pick(3)].map(|count| (0..count).map(|_| pick(TYPES.len())).collect::<Vec<_>>());
        let list = |picked: &[usize], text: fn(usize) -> String| {
            picked.iter().map(|&at| text(at)).collect::<Vec<_>>().join(", ")
        };
        let [inputs, outputs] = [&operands, &results].map(|picked| list(picked, |at| TYPES[at].into()));
        let (values, regions) =
            (list(&operands, |at| format!("%{at}")), ["", "", "({})", "({}, {})"][pick(4)]);
        survives(format!(
            "func.func @f({parameters}) {{ \"{name}\"({values}) <{LITERALS}> {regions} : ({inputs}) -> ({outputs}) return }}"
        ));
    }
}
