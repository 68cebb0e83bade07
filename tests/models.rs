//! What the compiler must do for a model that running it cannot show.

use ndarray::{Array2, s};
use tensorlift::{Function, Program, Settings, Stage};

/// A function from a file test, with a threshold that cuts even small products into tiles.
fn function(file: &str, name: &str) -> Function {
    let chunk = file.split("// -----").find(|chunk| chunk.contains(&format!("func.func @{name}("))).unwrap();
    let function = Program::parse(chunk).unwrap().function(Some(name)).unwrap();
    function.with_settings(Settings::default().parallel_threshold(0))
}

fn lowered(file: &str, name: &str, stage: Stage) -> String {
    function(file, name).lower(stage).unwrap().to_string()
}

const PRODUCTS: &str = include_str!("files/contraction/products.mlir");

#[test]
fn products_and_convolutions_call_the_library() {
    let files = [
        (PRODUCTS, &["plain", "dynamic", "linear", "heads", "crossed", "strided", "recurrence"][..]),
        (
            include_str!("files/contraction/convolutions.mlir"),
            &["channels_first", "channels_last", "pointwise", "dynamic", "grouped"],
        ),
    ];
    for (file, name) in files.into_iter().flat_map(|(file, names)| names.iter().map(move |name| (file, name)))
    {
        assert_eq!(
            lowered(file, name, Stage::Loops).matches("call @tensorlift.matmul").count(),
            1,
            "@{name}"
        );
    }
}

#[test]
fn a_zero_fill_is_folded_into_the_product() {
    let text = lowered(PRODUCTS, "plain", Stage::Loops);
    assert!(!text.contains("accumulate") && !text.contains("store"), "{text}");
}

#[test]
fn neighbours_share_the_loop_over_tiles() {
    for name in ["bias_and_position", "reshaped", "split", "padded"] {
        let text = lowered(include_str!("files/contraction/neighbours.mlir"), name, Stage::Loops);
        let after_tiles = text.split_once("call @tensorlift.matmul").unwrap().1;
        assert!(after_tiles.contains("store") && !after_tiles.contains("scf.parallel"), "{text}");
    }
}

#[test]
fn a_product_reads_any_strides_and_ignores_the_thread_count() {
    let element = |(row, column): (usize, usize)| ((row * 31 + column * 17) % 23) as f64 / 7.0 - 1.5;
    let (left, right) =
        (Array2::from_shape_fn((90, 150), element), Array2::from_shape_fn((90, 300), element));
    let (left, right, start) = (left.t(), right.slice(s![..;-1, ..;2]), Array2::<f64>::ones((150, 150)));
    let [alone, shared] = [1, 3].map(|threads| -> Array2<f64> {
        let settings = Settings::default().parallel_threshold(0).threads(threads);
        let kernel = function(PRODUCTS, "dynamic").with_settings(settings).compile().unwrap();
        kernel.call((&left, &right, &start)).unwrap()
    });
    assert_eq!(alone, shared);
    assert!((alone - left.dot(&right) - start).iter().all(|error| error.abs() < 1e-10));
}

#[test]
fn work_on_constants_leaves_no_code() {
    let clif = function(include_str!("files/models/constants.mlir"), "roots").clif(None).unwrap();
    assert!(clif.contains("fadd") && !clif.contains("sqrt"), "{clif}");
}

#[test]
fn an_unused_position_is_not_computed() {
    let file = include_str!("files/models/maximum.mlir");
    assert!(!lowered(file, "values", Stage::Fused).contains("arith.select"));
    assert!(lowered(file, "places", Stage::Fused).contains("arith.maximumf"));
}
