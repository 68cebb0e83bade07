use std::time::Duration;

use tensorlift_codegen::{CallOptions, Format, compile, compile_profiled, emit};

use crate::{call, compile_text, flat, line_of, parse};

/// Nest `n`, on line `n + 1`, adds element `n` of the argument to a running total `%limit` times.
fn chain_of_nests(count: usize) -> String {
    let nest = |n: usize| {
        format!(
            "%next{n} = arith.addi %at{n}, %c1 : index \
             %at{m} = arith.addi %next{n}, %c0 : index \
             %total{m} = scf.for %i = %c0 to %limit step %c1 iter_args(%sum = %total{n}) -> i64 {{ \
               %at = func.call @tensorlift.check_index(%at{n}, %extent) {{dimension = 0}} : (index, index) -> index \
               %element = memref.load %numbers[%at] : memref<?xi64> \
               %more = arith.addi %sum, %element : i64 \
               scf.yield %more : i64 }}\n",
            m = n + 1
        )
    };
    format!(
        "func.func @main(%numbers: memref<?xi64>, %limit: index, %at0: index, %total0: i64) -> i64 {{ \
           %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index \
           %extent = memref.dim %numbers, %c0 : memref<?xi64> \
           %kept = memref.alloca() : memref<i64> memref.store %total0, %kept[] : memref<i64>\n\
         {} %first = memref.load %kept[] : memref<i64> \
           %result = arith.muli %first, %total{count} : i64 return %result : i64 }}",
        (0..count).map(nest).collect::<String>()
    )
}

#[test]
fn equal_nests_share_code_and_still_report_their_own_lines() {
    let text = chain_of_nests(1000);
    let listing = emit(&parse(&text), "main", None, Format::Clif).unwrap();
    // In the first part the extent is still known to be the memref's own, which saves its nests a capture.
    assert_eq!(listing.matches(": loop nest").count(), 2);
    assert!(listing.matches(": part of a long block").count() > 1);

    let (code, mut numbers, mut result) = (compile_text(&text), (1..=1000).collect::<Vec<i64>>(), [0]);
    call(&code, &[&flat(&mut numbers)[..], &[2, 0, 3]].concat(), &mut result, 1).unwrap();
    assert_eq!(result, [3 * (3 + 1000 * 1001)]);
    for length in [0, 1, 83, 84, 999] {
        let error = call(&code, &[&flat(&mut numbers[..length])[..], &[2, 0, 3]].concat(), &mut result, 1)
            .unwrap_err();
        assert_eq!(
            error.message,
            format!("index {length} is out of range for dimension 0 of extent {length}")
        );
        assert_eq!(line_of(&error, &text), length + 1);
    }
}

#[test]
fn a_profile_times_every_nest() {
    let code = compile_profiled(&parse(&chain_of_nests(3)), "main").unwrap();
    assert_eq!(code.sections().iter().map(|loc| loc.op).collect::<Vec<_>>(), ["scf.for"; 3]);
    let (mut numbers, mut profile) = ([1_i64; 3], [Duration::ZERO; 3]);
    let arguments = [&flat(&mut numbers)[..], &[100_000, 0, 1]].concat();
    // SAFETY: these are the words of the function's arguments and result.
    unsafe {
        code.call(&arguments, &mut [0], CallOptions { profile: &mut profile, ..CallOptions::default() })
    }
    .unwrap();
    assert!(!profile.contains(&Duration::ZERO));
}

#[test]
fn the_largest_vectors_run() {
    let code = compile_text(
        "func.func @main(%numbers: memref<?xi64>) -> i64 {
           %c0 = arith.constant 0 : index
           %all = vector.load %numbers[%c0] : memref<?xi64>, vector<65536xi64>
           %sum = vector.reduction <add>, %all : vector<65536xi64> into i64
           return %sum : i64
         }",
    );
    let (mut numbers, mut result) = ((0..1 << 16).collect::<Vec<i64>>(), [0]);
    call(&code, &flat(&mut numbers), &mut result, 1).unwrap();
    assert_eq!(result, [65535 * 65536 / 2]);
}

#[test]
fn more_of_them_are_refused_at_the_op_that_passes_the_limit() {
    let refusal = |body: &str| {
        let text = format!("func.func @main(%v: vector<65536xi64>, %n: index) {{\n{body}\nreturn }}");
        let error = compile(&parse(&text), "main").err().unwrap();
        (line_of(&error, &text), error.message)
    };
    let squares: String =
        (0..9).map(|n| format!("%s{n} = arith.muli %v, %v : vector<65536xi64>\n")).collect();
    assert!(matches!(refusal(&squares), (5, message) if message.contains("may cover 262144 elements")));
    let carrying = "%r = scf.for %i = %n to %n step %n iter_args(%w = %v) -> vector<65536xi64> { scf.yield %w : vector<65536xi64> }";
    assert!(matches!(refusal(carrying), (1, message) if message.contains("at most 480000 bytes")));
}
