//! What holds at the `linalg` stage that running a program cannot show.

use tensorlift::{Program, Stage};

fn prepared(text: &str) -> String {
    Program::parse(text).unwrap().lower(Stage::Linalg).unwrap().to_string()
}

#[test]
fn only_independent_loops_stay_parallel() {
    let (independent, dependent) =
        include_str!("files/control/parallel.mlir").split_once("// -----").unwrap();
    let parallel_loops =
        |text: &str| text.matches("scf.parallel (").count() + text.matches("scf.forall (").count();
    assert_eq!(parallel_loops(&prepared(independent)), parallel_loops(independent));
    assert_eq!(parallel_loops(&prepared(dependent)), 0);
}

#[test]
fn equal_extents_become_one_value() {
    let text = prepared(
        "func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
           %x = math.absf %a : tensor<?xf32>
           %y = math.sqrt %b : tensor<?xf32>
           %sum = arith.addf %x, %y : tensor<?xf32>
           %product = arith.mulf %y, %sum : tensor<?xf32>
           return %product : tensor<?xf32>
         }",
    );
    assert_eq!(text.matches("tensor.dim").count(), 2, "{text}");
    assert_eq!(text.matches("call @tensorlift.").count(), 1, "{text}");
    assert_eq!(text.matches("tensor.empty(%0)").count(), 4, "{text}");
}

#[test]
fn static_shapes_and_dead_divisions_need_no_check() {
    let text = prepared(
        "func.func @main(%a: tensor<4x6xi32>, %n: i32) -> tensor<4x8xi32> {
           %unused = arith.divsi %n, %n : i32
           %part = tensor.extract_slice %a[0, 5] [4, 2] [1, -2] : tensor<4x6xi32> to tensor<4x2xi32>
           %all = tensor.concat dim(1) %a, %part : (tensor<4x6xi32>, tensor<4x2xi32>) -> tensor<4x8xi32>
           return %all : tensor<4x8xi32>
         }",
    );
    assert!(!text.contains("@tensorlift."), "{text}");
}

#[test]
fn inlining_stops_before_it_explodes() {
    let doubling = |level: usize| {
        format!(
            "func.func private @f{}(%x: f32) -> f32 {{
               %once = call @f{level}(%x) : (f32) -> f32
               %twice = call @f{level}(%once) : (f32) -> f32
               return %twice : f32
             }}\n",
            level + 1
        )
    };
    let ends = "func.func private @f0(%x: f32) -> f32 { %y = math.sin %x : f32  return %y : f32 }
                func.func @main(%x: f32) -> f32 { %y = call @f60(%x) : (f32) -> f32  return %y : f32 }";
    let text = prepared(&((0..60).map(doubling).collect::<String>() + ends));
    assert!(text.lines().count() < 20_000 && text.contains("call @f"));
}

#[test]
fn only_what_the_entry_reaches_must_be_able_to_run() {
    let text = r#"module @outer { module @inner {
        func.func private @mystery()
        func.func @fine() { return }
        func.func @calls() {
          call @mystery() : () -> ()
          return
        }
        func.func @opaque() {
          "test.op"() : () -> ()
          return
        }
    } }"#;
    let program = Program::parse(text).unwrap();
    let lower = |name: &str| program.function(Some(name)).unwrap().lower(Stage::Linalg);
    assert!(!lower("fine").unwrap().to_string().contains("mystery"));
    for (name, line, message) in
        [("calls", 5, "unknown external function @mystery"), ("opaque", 9, "cannot be run")]
    {
        let error = lower(name).unwrap_err();
        assert!(error.line() == Some(line) && error.message().contains(message), "{error}");
    }
}
