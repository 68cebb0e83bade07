//! Times entrants in turns, so that a noisy moment hurts them all alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

const TURN: Duration = Duration::from_micros(500);
const BUDGET_EACH: Duration = Duration::from_millis(60);
const FEWEST_TURNS: usize = 3;

/// Keeps the optimiser from removing a call, and drops its result.
pub fn entrant<T>(mut call: impl FnMut() -> T) -> impl FnMut(u32) -> Duration {
    move |count| {
        let start = Instant::now();
        (0..count).for_each(|_| drop(black_box(black_box(&mut call)())));
        start.elapsed()
    }
}

/// The median time of a call of each entrant. All have run once already.
pub fn race<const N: usize>(mut entrants: [&mut dyn FnMut(u32) -> Duration; N]) -> [Duration; N] {
    let mut calls = [1; N];
    let (start, mut samples) = (Instant::now(), [const { Vec::new() }; N]);
    while samples.iter().any(|turns| turns.len() < FEWEST_TURNS) || start.elapsed() < BUDGET_EACH * N as u32 {
        for (position, entrant) in entrants.iter_mut().enumerate() {
            match entrant(calls[position]) {
                time if time < TURN => calls[position] *= 2,
                time => samples[position].push(time / calls[position]),
            }
        }
    }
    samples.map(|mut turns| {
        turns.sort();
        turns[turns.len() / 2]
    })
}

/// For an entrant that may take seconds: a slow first call is the only one.
pub fn alone(mut entrant: impl FnMut(u32) -> Duration) -> Duration {
    let first = entrant(1);
    if first > BUDGET_EACH { first } else { race([&mut entrant])[0] }
}
