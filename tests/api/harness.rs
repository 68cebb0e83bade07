//! Literals, made-up inputs and comparisons.

use ndarray::{Array1, Axis, array, s};
use tensorlift::{ANY, Engine, Function, Graph, Program};

fn identity(ty: &str) -> Function {
    Program::parse(&format!("func.func @f(%x: {ty}) -> {ty} {{ return %x : {ty} }}"))
        .unwrap()
        .function(None)
        .unwrap()
}

#[test]
fn literals_are_read() {
    for (ty, literal, expected) in [
        ("i1", "true", "bool[] true"),
        ("f32", " -inf ", "f32[] -inf"),
        ("tensor<2xf16>", "nan", "f16[2] [NaN, NaN]"),
        ("vector<2xi8>", "[255, -3,]", "i8[2] [-1, -3]"),
        ("tensor<?x?xindex>", "[ [1,2] ,[3,4]]", "i64[2, 2] [[1, 2],\n [3, 4]]"),
        ("memref<?x2xf64>", "iota<1x2>", "f64[1, 2] [[0.0, 1.0]]"),
        ("tensor<?xi32>", "7<2>", "i32[2] [7, 7]"),
        ("tensor<?x3xi32>", "[]", "i32[0, 3] []"),
        ("tensor<?x?xi32>", "[[], []]", "i32[2, 0] []"),
        ("tensor<?xi16>", "iota<2000>", "i16[2000] [0, 1, 2, ..., 1997, 1998, 1999]"),
    ] {
        assert_eq!(format!("{:?}", identity(ty).parse_input(0, literal).unwrap()), expected);
    }
}

#[test]
fn bad_literals_are_errors() {
    let (function, deep) = (identity("tensor<?x2xi8>"), "[".repeat(200_000));
    let unbalanced = ["", "[[1, 2]", "[[1, 2]]]", "[[1, 2]] 3", "[[1, 2][3, 4]]", "[[1,, 2]]", "[,]", &deep];
    let misshapen =
        ["[[1, 2], [3]]", "[[1, 2], 3]", "[[1, [2]]]", "[1, 2]", "[[1, 2, 3]]", "iota", "iota<3>"];
    let others = ["[[1, 256]]", "[[1, é]]", "[[1.5, 2]]", "iota<-1x2>", "zeros<9999999999999999999x2>"];
    for literal in [&unbalanced[..], &misshapen, &others].concat() {
        let error = function.parse_input(0, literal).expect_err(literal);
        assert!(error.message().starts_with("input 0"), "{error}");
    }
}

#[test]
fn made_up_inputs_are_valid_and_varied() {
    let graph = Graph::new();
    let (table, wide) = (graph.input::<i32>(&[50, ANY]), graph.input::<i32>(&[ANY, 12]));
    let (ids, places, divisors) =
        (graph.input::<i64>(&[ANY]), graph.input::<u8>(&[ANY]), graph.input::<i32>(&[ANY]));
    let rows = (table.take(Axis(0), ids * 2 + 1) + wide) / divisors;
    let function = graph.function(table.slice(s![..7, ..]).scatter(Axis(0), places, rows)).unwrap();
    let inputs = function.make_up_inputs(3).unwrap();
    assert_eq!(inputs[2].view::<i64>().unwrap().iter().max(), Some(&24));
    assert_eq!(inputs[3].view::<u8>().unwrap().iter().max(), Some(&6));
    function.clone().compile().unwrap().check(&inputs).unwrap();
    assert_eq!(inputs[0].as_bytes(), function.make_up_inputs(3).unwrap()[0].as_bytes());
    assert_ne!(inputs[0].as_bytes(), function.make_up_inputs(4).unwrap()[0].as_bytes());

    let hopeless = graph.function(table / 0).unwrap().make_up_inputs(0).unwrap_err();
    assert!(hopeless.message().contains("no valid inputs"), "{hopeless}");
}

#[test]
fn only_inexact_ops_get_a_tolerance() {
    let (x, one_up) = (Array1::<f32>::ones(20), Array1::from_elem(20, 1_f32.next_up()));
    let graph = Graph::new();
    let exact = graph.function(graph.input::<f32>(&[ANY]) * 1.0).unwrap();
    let outcome = exact.run(Engine::Native, &x).unwrap();
    assert!(outcome.is_exact() && outcome.compare_results(&one_up).is_err());
    let specials = exact.run(Engine::Native, &array![f32::NAN, 0.0]).unwrap();
    assert!(specials.compare_results(&array![-f32::NAN, 0.0]).is_ok());
    assert!(specials.compare_results(&array![f32::NAN, -0.0]).is_err());

    let graph = Graph::new();
    let outcome =
        graph.function(graph.input::<f32>(&[ANY]).ln().exp()).unwrap().run(Engine::Native, &x).unwrap();
    assert!(outcome.compare_results(&one_up).is_ok());
    for wrong in [1.001, f32::INFINITY, f32::NAN] {
        assert!(outcome.compare_results(&x * wrong).is_err());
    }
}

#[test]
fn a_profile_names_lines() {
    let graph = Graph::new();
    let x = graph.input::<f32>(&[ANY, 64]);
    let (product, line) = (x.matmul(x.t()), line!() as usize);
    let sections = graph.function(product).unwrap().profile(ndarray::Array2::<f32>::ones((64, 64))).unwrap();
    let slowest = sections.iter().max_by_key(|section| section.time).unwrap();
    assert_eq!((slowest.origin.line, slowest.time.is_zero()), (Some(line), false));
}
