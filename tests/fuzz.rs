//! A short run of the differential fuzzer. `examples/fuzz.rs` makes long ones.

use tensorlift_workspace::fuzz::{Tally, fuzz};

#[test]
fn native_code_agrees_with_the_interpreter() {
    let mut tally = Tally::default();
    fuzz(0..100, &mut tally).unwrap_or_else(|report| panic!("{report}"));
    assert!(tally.compared >= 300 && tally.faults >= 30, "too little was tested: {tally:?}");
}
