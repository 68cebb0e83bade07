//! The differential fuzzer: random whole programs, run natively and judged by the interpreter.
//!
//! Every buffer touches a guard page and starts as poison, so a stray access kills the process and a
//! stale byte changes a result.

mod calls;
mod placement;
mod shrink;
mod steps;
mod trial;

use std::ops::Range;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use tensorlift_runtime::Guard;

use crate::generate::{DATA_MOVEMENT, Settings, generate};
pub use trial::Trial;

/// What a run of the fuzzer did, to show that it tested something.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub programs: usize,
    /// Native calls whose results were compared.
    pub compared: usize,
    /// Native calls that reported the fault that the interpreter found.
    pub faults: usize,
    /// Native calls that passed over a fault, and were not shown to need the faulty element.
    pub skipped_faults: usize,
}

/// The program of a seed, with its calls.
pub fn trial(seed: u64) -> Trial {
    // Small shapes find the edges. The larger ones reach vector loops, tiles and their tails.
    let sizes = [(6, 400), (6, 400), (9, 600), (20, 2000), (70, 4000), (6, 400), (300, 3000)];
    // A rare huge one reaches strips, partial totals and prefetches.
    let (extent, elements) = if seed % 251 == 250 { (5000, 200_000) } else { sizes[seed as usize % 7] };
    let settings = Settings { steps: [3, 5, 8][seed as usize % 3], extent, elements, ..Settings::default() };
    let case = generate(seed, &[DATA_MOVEMENT, steps::COMPUTATION].concat(), &settings);
    let calls = calls::around(&case, &mut SmallRng::seed_from_u64(seed));
    Trial { seed, module: case.module, calls }
}

/// Tries the program of each seed. The error is the first failure, shrunk and written as a file test.
///
/// This turns guard pages on for the whole process.
pub fn fuzz(seeds: Range<u64>, tally: &mut Tally) -> Result<(), String> {
    for seed in seeds {
        Guard::set(Some(if seed % 2 == 0 { Guard::After } else { Guard::Before }));
        let trial = trial(seed);
        if let Err(problem) = trial.check(tally) {
            let (trial, problem) = shrink::shrink(trial, problem);
            return Err(format!("// Seed {seed}: {}\n{trial}", problem.replace('\n', "\n// ")));
        }
        tally.programs += 1;
    }
    Ok(())
}
