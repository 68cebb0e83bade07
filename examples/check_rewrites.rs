//! Checks every named pass on random programs, and prints how often each pattern fired.
//!
//! `cargo run --release --example check_rewrites [COUNT [FIRST_SEED]]`

use std::process::ExitCode;

use tensorlift_workspace::rewrite_check::check_rewrites;

fn main() -> ExitCode {
    report().map_or_else(
        |problem| {
            eprintln!("{problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn report() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |position: usize, default: u64| {
        std::env::args().nth(position).map_or(Ok(default), |text| text.parse())
    };
    let (count, first) = (argument(1, 100_000)?, argument(2, 0)?);
    let tally = check_rewrites(first..first.saturating_add(count))?;
    for (pattern, times) in &tally.fired {
        println!("{times:>9}  {pattern}");
    }
    println!("{count} programs, {} rewritten versions: all valid, with the same results", tally.compared);
    match &tally.idle_patterns()[..] {
        [] => Ok(()),
        idle => Err(format!("never fired: {}", idle.join(", ")).into()),
    }
}
