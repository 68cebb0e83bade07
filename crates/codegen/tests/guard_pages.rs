//! No access may be wider than its elements. The guard mode holds for a whole process, hence this file.

use tensorlift_codegen::{Buffer, CallOptions, compile};
use tensorlift_ir::{Elem, Module, Source};
use tensorlift_runtime::Guard;

/// Runs `body`, which turns `%loaded` into `%result`, on a buffer that holds nothing more.
fn run_in_place(elem: Elem, lanes: usize, body: &str) -> Buffer {
    let (name, length) = (elem.name(), lanes.max(1));
    let memref = format!("memref<{length}x{name}>");
    let (dialect, ty) =
        if lanes == 0 { ("memref", name.into()) } else { ("vector", format!("vector<{lanes}x{name}>")) };
    let types = if lanes == 0 { memref.clone() } else { format!("{memref}, {ty}") };
    let text = format!(
        "func.func @main(%buffer: {memref}, %other: {ty}, %flag: i1) {{
           %c0 = arith.constant 0 : index
           %loaded = {dialect}.load %buffer[%c0] : {types}
           %result = {body} : {ty}
           {dialect}.store %result, %buffer[%c0] : {types}
           return
         }}"
    );
    let code = compile(&Module::parse(Source::new("test", text)).unwrap(), "main").unwrap();
    let buffer = Buffer::for_overwrite(length, elem.bytes()).unwrap();
    let mut words = [0; 64];
    words[0] = buffer.as_ptr().expose_provenance() as u64;
    // SAFETY: the type fixes all of the memref but its address, and zeros are valid for the rest.
    unsafe { code.call(&words, &mut [], CallOptions::default()) }.unwrap();
    buffer
}

#[test]
fn accesses_stay_inside_their_buffer() {
    for guard in [Guard::Before, Guard::After] {
        Guard::set(Some(guard));
        for bytes in 0..=33 {
            let buffer = run_in_place(Elem::I8, bytes, "arith.addi %loaded, %loaded");
            assert!(
                buffer.bytes().iter().all(|&byte| byte == 0xa5_u8.wrapping_mul(2)),
                "{bytes} bytes of poison"
            );
        }
        let bodies = [
            "arith.select %flag, %other, %loaded",
            "arith.select %flag, %loaded, %other",
            "math.copysign %other, %loaded",
            "math.absf %loaded",
            "arith.negf %loaded",
            "arith.maximumf %other, %loaded",
            "arith.minnumf %other, %loaded",
            "math.floor %loaded",
            "math.sqrt %loaded",
            "math.fma %other, %other, %loaded",
        ];
        for (elem, body) in
            [Elem::F16, Elem::F32, Elem::F64].into_iter().flat_map(|elem| bodies.map(|body| (elem, body)))
        {
            (0..4).for_each(|lanes| drop(run_in_place(elem, lanes, body)));
        }
    }
}
