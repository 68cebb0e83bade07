//! A short run of the differential fuzzer. `examples/fuzz.rs` makes long ones.

use tensorlift_workspace::fuzz::{Tally, fuzz};

#[test]
fn native_code_agrees_with_the_interpreter() {
    let mut tally = Tally::default();
    let count = std::env::var("PROGRAMS").map_or(100, |count| count.parse().unwrap());
    fuzz(0..count, &mut tally).unwrap_or_else(|report| panic!("{report}"));
    let tested_enough = tally.compared >= 3 * tally.programs && tally.faults * 10 >= 3 * tally.programs;
    assert!(tested_enough, "too little was tested: {tally:?}");
}
