//! The named passes, on random programs and against their documentation.

use tensorlift_workspace::rewrite_check::check_rewrites;

#[test]
fn passes_keep_the_results_of_random_programs() {
    let tally = check_rewrites(0..600).unwrap_or_else(|problem| panic!("{problem}"));
    assert_eq!(tally.idle_patterns(), [""; 0]);
}
