//! Runs the differential fuzzer: `cargo run --release --example fuzz -- COUNT [FIRST_SEED]`.
//!
//! Each failure prints as a file test. After a crash, the seed is the last one on standard error, and a
//! count of 0 prints the program of that seed.

use std::error::Error;
use std::process::ExitCode;

use tensorlift_workspace::fuzz::{Tally, fuzz, trial};

/// More failures than this are mostly one bug again.
const MOST_FAILURES: usize = 10;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let numbers = std::env::args().skip(1).map(|number| number.parse()).collect::<Result<Vec<u64>, _>>()?;
    let (count, first) = match numbers[..] {
        [count] => (count, 0),
        [count, first] => (count, first),
        _ => return Err("usage: fuzz COUNT [FIRST_SEED]".into()),
    };
    if count == 0 {
        print!("{}", trial(first));
        return Ok(ExitCode::SUCCESS);
    }
    // A report quotes the panic, which shrinking would otherwise print many times.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let mut tally = Tally::default();
    let reports = (first..first.saturating_add(count)).filter_map(|seed| {
        eprint!("seed {seed}\r");
        fuzz(seed..seed + 1, &mut tally).err()
    });
    let failures = reports.take(MOST_FAILURES).inspect(|report| println!("{report}\n// -----\n")).count();
    eprintln!("{failures} failures; {tally:?}");
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
