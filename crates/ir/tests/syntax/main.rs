//! Tests of the parser and the printer that are not one MLIR file with its expectations.

mod limits;
mod ops_page;
mod robustness;

use tensorlift_ir::{Dense, Elem, Module, OpKind, Result, Scalar, Source};

/// Every kind of op, as the printer writes it.
const PRINTED: &str = include_str!("printed.mlir");

fn parse(text: &str) -> Result<Module> {
    Module::parse(Source::new("test.mlir", text.to_owned()))
}

fn rendered_error(text: &str) -> String {
    let source = Source::new("test.mlir", text.to_owned());
    Module::parse(source.clone()).unwrap_err().render(Some(&source))
}

#[test]
fn printed_text_prints_as_itself() {
    assert_eq!(parse(PRINTED).unwrap().to_string(), PRINTED);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for ending in ["\r\n", "\r"] {
        let text = format!("\u{feff}// A comment.\n{PRINTED}").replace('\n', ending);
        assert_eq!(parse(&text).unwrap().to_string(), PRINTED);
    }
}

#[test]
fn floats_keep_their_bits() {
    for elem in [Elem::F16, Elem::BF16, Elem::F32, Elem::F64] {
        let scalars =
            (0..400_u64).map(|step| Scalar::from_bits(elem, step.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let lines = scalars.clone().map(|scalar| format!("arith.constant 0x{:X} : {elem}\n", scalar.bits()));
        let printed =
            parse(&format!("func.func @f() {{ {} return }}", lines.collect::<String>())).unwrap().to_string();
        let module = parse(&printed).unwrap();
        let func = module.func("f").unwrap();
        let read = func.walk().into_iter().filter_map(|op| func.constant(*func.results(op).first()?));
        assert!(read.eq(scalars), "{printed}");
    }
}

#[test]
fn a_large_resource_is_decoded_once_and_shared() {
    let bytes: Vec<u8> = (0..3_000_001_u32).map(|position| (position % 251) as u8).collect();
    let constant = format!("arith.constant dense_resource<blob> : tensor<{}xi8>", bytes.len());
    let text = format!(
        "func.func @f() {{ {constant} {constant} return }} {{-# dialect_resources: {{builtin: {{blob: \"0x01000000{}\"}}}} #-}}",
        const_hex::encode(&bytes)
    );
    let (range, mut reports) = (0..text.len(), Vec::new());
    let module =
        Module::parse_with_progress(Source::new("", text), range, &mut |read| reports.push(read)).unwrap();
    let func = module.func("f").unwrap();
    let [first, second] = [0, 1].map(|position| match func.kind(func.walk()[position]) {
        OpKind::Constant(Dense::Elements(_, bytes)) => &**bytes,
        other => panic!("{other:?}"),
    });
    assert!(first == bytes && std::ptr::eq(first, second));
    assert_eq!(reports, [2 * bytes.len()]);
}

#[test]
fn a_resource_that_the_file_lacks_still_prints() {
    let printed =
        parse("func.func @f() { arith.constant dense_resource<__elided__> : tensor<2xf32> return }")
            .unwrap()
            .to_string();
    assert!(printed.contains("{value = dense_resource<__elided__> : tensor<2xf32>}"), "{printed}");
    assert_eq!(parse(&printed).unwrap().to_string(), printed);
}

#[test]
fn an_error_shows_its_op_and_line() {
    let expected = "\
error: arith.addf: `%y` is not defined
 --> test.mlir:2:23
  |
2 |   %0 = arith.addf %x, %y : f32
  |                       ^^";
    assert_eq!(rendered_error("func.func @f(%x: f32) {\n  %0 = arith.addf %x, %y : f32\n}"), expected);
}

#[test]
fn an_error_clips_a_long_line_and_escapes_control_characters() {
    let padding = " ".repeat(100_000);
    let rendered = rendered_error(&format!("{padding}\u{1b}[31m{padding}"));
    assert!(
        rendered.len() < 600 && rendered.contains(":1:100001") && !rendered.contains('\u{1b}'),
        "{rendered}"
    );
}

#[test]
fn a_range_keeps_the_lines_of_the_whole() {
    let text = "broken\n// -----\n\nfunc.func @f() { wrong }";
    let source = Source::new("test.mlir", text);
    let error = Module::parse_range(source.clone(), "broken".len()..text.len()).unwrap_err();
    assert!(error.render(Some(&source)).contains("test.mlir:4:18"), "{error}");
}
