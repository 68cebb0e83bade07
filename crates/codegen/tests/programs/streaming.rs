//! A streaming store to an unaligned address kills the process, so these pass only if every proof holds.

use tensorlift_codegen::{Buffer, Format, emit};

use crate::{call, compile_text, parse};

/// Fills 16 elements of each row with the row's number. Row `i` starts at `shift + i * pitch`.
fn fill_rows(pitch: &str, extra: &str) -> String {
    format!(
        "func.func @main(%out: memref<?xi32>, %rows: index, %shift: index, %pitch: index) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c17 = arith.constant 17 : index
           scf.parallel (%i) = (%c0) to (%rows) step (%c1) {{
             %skipped = arith.muli %i, {pitch} : index
             %at = arith.addi %skipped, %shift : index
             %number = arith.index_cast %i : index to i32
             %row = vector.broadcast %number : i32 to vector<16xi32>
             vector.store %row, %out[%at] : memref<?xi32>, vector<16xi32>
             {extra}
           }}
           return
         }}"
    )
}

#[test]
fn only_whole_lines_of_a_buffer_that_is_not_read_stream() {
    let marked = |text: String| {
        emit(&parse(&text), "main", Some("x86_64-unknown-linux-gnu"), Format::Clif)
            .unwrap()
            .matches("store user2")
            .count()
    };
    assert_eq!(marked(fill_rows("%pitch", "")), 4);
    assert_eq!(marked(fill_rows("%c17", "")), 0);
    assert_eq!(marked(fill_rows("%pitch", "%read = memref.load %out[%at] : memref<?xi32>")), 0);
}

#[test]
fn a_large_buffer_is_filled_at_any_alignment() {
    let (code, rows, length) = (compile_text(&fill_rows("%pitch", "")), 500, 4 << 20);
    for (skew, shift, pitch) in [(0, 0, 16), (0, 32, 48), (1, 0, 16), (0, 3, 16), (0, 0, 18)] {
        let buffer = Buffer::zeroed(length + skew, 4).unwrap();
        let memref =
            [buffer.as_ptr().expose_provenance() + 4 * skew, length, 0, length, 1, rows, shift, pitch];
        call(&code, &memref.map(|word| word as u64), &mut [], 3).unwrap();
        for row in 0..rows {
            let written = &buffer.bytes()[4 * (skew + shift + row * pitch)..][..64];
            assert_eq!(written, (row as u32).to_le_bytes().repeat(16));
        }
    }
}
