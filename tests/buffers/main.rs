//! What bufferization allocates, copies and fills, with fusion off so that every hazard reaches it.

mod hazards;

use std::fmt::Write;
use std::fs;

use tensorlift_interpreter::Array;
use tensorlift_ir::ops::{LinalgOp, MemRefOp};
use tensorlift_ir::{Bytes, Elem, Module, OpKind, Result, Source};
use tensorlift_transforms::{Entry, Layout, Options, Parameter, Stage, lower};

fn parse(text: &str) -> Module {
    let source = Source::new("test", text.to_string());
    Module::parse(source.clone()).unwrap_or_else(|error| panic!("{}\n{text}", error.render(Some(&source))))
}

fn bufferize(text: &str, entry: Option<Entry>) -> Module {
    let mut module = parse(text);
    let options = Options { entry, optimize: false, ..Options::default() };
    let outcome = lower(&mut module, Stage::Buffers, &options).and_then(|()| module.verify());
    outcome.unwrap_or_else(|error| panic!("{error}\n{text}\n{module}"));
    module
}

fn count(module: &Module, is_counted: impl Fn(&OpKind) -> bool) -> usize {
    module.funcs().map(|func| func.walk().into_iter().filter(|&op| is_counted(func.kind(op))).count()).sum()
}

fn costs(module: &Module) -> String {
    let named = |name: &str| {
        count(module, |kind| matches!(kind, OpKind::Linalg(LinalgOp::Structured(form)) if form.name == name))
    };
    let allocations = count(module, |kind| {
        matches!(kind, OpKind::MemRef(MemRefOp::Alloc { .. } | MemRefOp::Alloca { .. }))
    });
    format!("allocations {allocations}, copies {}, fills {}", named("linalg.copy"), named("linalg.fill"))
}

#[track_caller]
fn assert_costs(module: &Module, expected: &str) {
    assert_eq!(costs(module), expected, "in\n{module}");
}

fn array(shape: &[usize], elements: &[i32]) -> Array {
    let bytes =
        Bytes::build(4 * elements.len(), |bytes| bytes.copy_from_slice(bytemuck::cast_slice(elements)));
    Array { elem: Elem::I32, shape: shape.to_vec(), bytes }
}

/// The final contents of each argument that is a memref, and then the results.
fn interpret(module: &Module, inputs: &[Array]) -> Result<Vec<Array>> {
    let run = tensorlift_interpreter::run(module, "f", inputs, &mut Vec::new())?;
    Ok(run.memref_arguments.into_iter().map(|(_, array)| array).chain(run.results).collect())
}

fn entry(parameters: Vec<Parameter>, destinations: Option<Vec<Layout>>) -> Option<Entry> {
    Some(Entry { name: "f".into(), parameters, destinations })
}

fn lent(layout: Layout, result: usize) -> Parameter {
    Parameter { layout, holds_result: Some(result) }
}

fn strided(rank: usize) -> Layout {
    Layout::Strided(vec![None; rank])
}

#[test]
fn the_files_cost_what_they_say() {
    let (mut checked, mut misses) = (0, String::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/bufferize")).unwrap() {
        for chunk in fs::read_to_string(file.unwrap().path()).unwrap().split("// -----") {
            if let Some(expected) = chunk.lines().find_map(|line| line.strip_prefix("// buffers: ")) {
                let module = bufferize(chunk, None);
                if costs(&module) != expected {
                    writeln!(misses, "wanted {expected}, but got {}:\n{module}", costs(&module)).unwrap();
                }
                checked += 1;
            }
        }
    }
    assert!(checked > 20 && misses.is_empty(), "{misses}");
}

const DOUBLE_AND_FLATTEN: &str = "
    func.func @f(%x: tensor<?x2xi32>) -> tensor<?xi32> {
      %y = arith.addi %x, %x : tensor<?x2xi32>
      %r = tensor.collapse_shape %y [[0, 1]] : tensor<?x2xi32> into tensor<?xi32>
      return %r : tensor<?xi32>
    }";

#[test]
fn a_result_is_computed_in_a_row_major_destination_through_a_reshape() {
    for (layout, costs) in [
        (Layout::RowMajor, "allocations 0, copies 0, fills 0"),
        (strided(1), "allocations 1, copies 1, fills 0"),
    ] {
        let module = bufferize(DOUBLE_AND_FLATTEN, entry(Vec::new(), Some(vec![layout])));
        assert_costs(&module, costs);
        let x = array(&[2, 2], &[1, 2, 3, 4]);
        assert_eq!(
            interpret(&module, &[x.clone(), array(&[4], &[9; 4])]).unwrap()[1],
            array(&[4], &[2, 4, 6, 8])
        );
        let error = interpret(&module, &[x, array(&[3], &[9; 3])]).unwrap_err();
        assert_eq!(error.message, "result 0 has extent 4 in dimension 0, but its destination has 3");
    }
}

#[test]
fn a_gather_into_a_strided_destination_allocates_nothing() {
    let text = "
        func.func @f(%table: tensor<?x2xi32>, %at: tensor<?x1xi32>) -> tensor<?x2xi32> {
          %r = tensor.gather %table[%at] gather_dims([0]) : (tensor<?x2xi32>, tensor<?x1xi32>) -> tensor<?x2xi32>
          return %r : tensor<?x2xi32>
        }";
    assert_costs(
        &bufferize(text, entry(Vec::new(), Some(vec![strided(2)]))),
        "allocations 0, copies 0, fills 0",
    );
}

#[test]
fn a_scatter_into_a_lent_table_copies_only_the_updates() {
    let text = "
        func.func @f(%table: tensor<?x2xi32>, %at: tensor<?x1xi32>, %rows: tensor<?x2xi32>) -> tensor<?x2xi32> {
          %r = tensor.scatter %rows into %table[%at] scatter_dims([0]) unique
              : (tensor<?x2xi32>, tensor<?x2xi32>, tensor<?x1xi32>) -> tensor<?x2xi32>
          return %r : tensor<?x2xi32>
        }";
    let module = bufferize(text, entry(vec![lent(strided(2), 0)], None));
    assert_costs(&module, "allocations 0, copies 1, fills 0");
    let inputs = [array(&[2, 2], &[1, 2, 3, 4]), array(&[1, 1], &[1]), array(&[1, 2], &[7, 8])];
    assert_eq!(interpret(&module, &inputs).unwrap()[0], array(&[2, 2], &[1, 2, 7, 8]));
}

#[test]
fn an_elementwise_update_of_a_lent_array_is_in_place() {
    let text = "
        func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
          %r = arith.addi %x, %x : tensor<?xi32>
          return %r : tensor<?xi32>
        }";
    assert_costs(
        &bufferize(text, entry(vec![lent(strided(1), 0)], None)),
        "allocations 0, copies 0, fills 0",
    );
}

#[test]
fn a_recursive_entry_keeps_the_default_convention_inside() {
    let text = "
        func.func @f(%x: tensor<1xi32>) -> tensor<1xi32> {
          %c0 = arith.constant 0 : index
          %ten = arith.constant 10 : i32
          %v = tensor.extract %x[%c0] : tensor<1xi32>
          %small = arith.cmpi slt, %v, %ten : i32
          %r = scf.if %small -> tensor<1xi32> {
            %twice = arith.addi %x, %x : tensor<1xi32>
            %rest = func.call @f(%twice) : (tensor<1xi32>) -> tensor<1xi32>
            scf.yield %rest : tensor<1xi32>
          } else {
            scf.yield %x : tensor<1xi32>
          }
          return %r : tensor<1xi32>
        }";
    let module = bufferize(text, entry(vec![lent(Layout::RowMajor, 0)], None));
    assert_eq!(interpret(&module, &[array(&[1], &[3])]).unwrap(), [array(&[1], &[12])]);
}

#[test]
fn each_temporary_is_freed_before_the_next_but_one_is_made() {
    let mut text = "func.func @f(%v0: tensor<?xi32>) -> tensor<?xi32> {\n".to_string();
    let (casts, types) = (["sitofp", "fptosi"], ["i32", "f32"]);
    (0..1000).for_each(|k| {
        writeln!(
            text,
            "%v{} = arith.{} %v{k} : tensor<?x{}> to tensor<?x{}>",
            k + 1,
            casts[k % 2],
            types[k % 2],
            types[1 - k % 2]
        )
        .unwrap()
    });
    let module = bufferize(&(text + "return %v1000 : tensor<?xi32>\n}"), None);
    let func = module.func("f").unwrap();
    let mut live = 0;
    for op in func.walk() {
        live += i32::from(matches!(func.kind(op), OpKind::MemRef(MemRefOp::Alloc { .. })));
        live -= i32::from(*func.kind(op) == MemRefOp::Dealloc { proven: true }.into());
        assert!(live <= 2);
    }
    assert_eq!(live, 1);
}

#[test]
fn a_long_concat_of_computed_pieces_allocates_once() {
    const PIECES: usize = 300;
    let ty = "tensor<?xi32>";
    let list =
        |item: &dyn Fn(usize) -> String, separator| (0..PIECES).map(item).collect::<Vec<_>>().join(separator);
    let text = format!(
        "func.func @f({}) -> {ty} {{\n{}\n%r = tensor.concat dim(0) {} : ({}) -> {ty}\nreturn %r : {ty}\n}}",
        list(&|k| format!("%x{k}: {ty}"), ", "),
        list(&|k| format!("%y{k} = arith.muli %x{k}, %x{k} : {ty}"), "\n"),
        list(&|k| format!("%y{k}"), ", "),
        list(&|_| ty.into(), ", "),
    );
    assert_costs(&bufferize(&text, None), "allocations 1, copies 0, fills 0");
}

#[test]
fn a_dynamic_reshape_of_a_result_is_checked_before_its_destination_is_written() {
    let text = "
        func.func @f(%x: tensor<?xi32>, %rows: i32) -> tensor<?x?xi32> {
          %n = arith.index_cast %rows : i32 to index
          %y = arith.addi %x, %x : tensor<?xi32>
          %r = tensor.expand_shape %y [[0, 1]] output_shape [%n, %n] : tensor<?xi32> into tensor<?x?xi32>
          return %r : tensor<?x?xi32>
        }";
    let module = bufferize(text, entry(Vec::new(), Some(vec![Layout::RowMajor])));
    assert_costs(&module, "allocations 0, copies 0, fills 0");
    let call = |rows: i32, shape: &[usize]| {
        interpret(
            &module,
            &[
                array(&[4], &[1, 2, 3, 4]),
                array(&[], &[rows]),
                array(shape, &vec![9; shape.iter().product()]),
            ],
        )
    };
    assert_eq!(call(2, &[2, 2]).unwrap()[1], array(&[2, 2], &[2, 4, 6, 8]));
    assert!(call(2, &[4, 1]).unwrap_err().message.contains("its destination has 4"));
    assert!(!call(1, &[1, 1]).unwrap_err().message.contains("destination"));
}

#[test]
fn a_memref_is_zeroed_unless_it_is_overwritten_first() {
    for (input, zeroed) in [("%x", false), ("%m", true)] {
        let text = format!(
            "func.func @f(%x: memref<2x2xi32>) -> memref<2x2xi32> {{
               %m = memref.alloc() : memref<2x2xi32>
               linalg.add ins(%x, {input} : memref<2x2xi32>, memref<2x2xi32>) outs(%m : memref<2x2xi32>)
               return %m : memref<2x2xi32>
             }}"
        );
        assert_eq!(count(&bufferize(&text, None), |kind| *kind == MemRefOp::Alloc { zeroed }.into()), 1);
    }
}
