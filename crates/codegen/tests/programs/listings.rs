use tensorlift_codegen::{Format, emit};

use crate::parse;

const COPY: &str = "
func.func @main(%from: memref<?xf32>, %to: memref<?xf32>, %row: index, %count: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %count step %c4 {
    %start = arith.addi %row, %i : index
    %at = arith.addi %start, %c8 : index
    %lanes = vector.load %from[%at] : memref<?xf32>, vector<4xf32>
    memref.prefetch %from[%at], read, locality<3>, data : memref<?xf32>
    vector.store %lanes, %to[%i] : memref<?xf32>, vector<4xf32>
  }
  return
}";

/// The mnemonics of the block that has a prefetch.
fn hot_block(triple: &str) -> Vec<String> {
    let listing = emit(&parse(COPY), "main", Some(triple), Format::Asm).unwrap();
    let block = listing.split("\nblock").find(|block| block.contains("prefetch")).expect(&listing);
    block
        .lines()
        .skip(1)
        .filter(|line| !line.contains("prefetch"))
        .filter_map(|line| Some(line.split_whitespace().next()?.to_owned()))
        .collect()
}

#[test]
fn a_copy_loop_has_no_address_arithmetic_on_x86() {
    assert_eq!(hot_block("x86_64-unknown-linux-gnu"), ["movups", "movb", "movups", "leaq", "cmpq", "jnz"]);
}

#[test]
fn a_copy_loop_is_short_on_aarch64() {
    assert_eq!(hot_block("aarch64-apple-darwin"), ["lsl", "add", "ldr", "str", "str", "add", "subs", "b.ne"]);
}

#[test]
fn other_targets_are_refused() {
    for (triple, message) in
        [("riscv64gc-unknown-linux-gnu", "only for x86-64 and AArch64"), ("abacus", "is no target")]
    {
        let error = emit(&parse(COPY), "main", Some(triple), Format::Clif).unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}
