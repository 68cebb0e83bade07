//! tensorlift beside ndarray, hand-written loops and its own interpreter, on one thread.
//!
//! `cargo bench -- WORD` runs only the lines that contain the word.

#![allow(clippy::reversed_empty_ranges, reason = "in `s![]`, a negative end counts from the back")]

mod special;
mod timing;
mod workloads;

use workloads::{Group, Times, WORKLOADS};

/// The sizes of the results.
const SIZES: [(&str, usize); 4] =
    [("1 KB", 1 << 10), ("16 KB", 16 << 10), ("1 MB", 1 << 20), ("100 MB", 100 << 20)];

struct Line {
    name: String,
    group: Group,
    bytes: usize,
    times: Times,
}

fn main() {
    tensorlift::set_default_threads(1);
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let mut lines = Vec::new();
    for (workload, group, measure) in WORKLOADS {
        for (size, bytes) in SIZES {
            let name = format!("{workload} {size}");
            if name.contains(&filter) {
                if lines.is_empty() {
                    println!(
                        "`native` and `ndarray` allocate their result. `into` and `loop` fill a ready buffer.\n"
                    );
                    println!(
                        "{:24} interpreter    ndarray     native  speed-up       loop       into  speed-up",
                        ""
                    );
                }
                let times @ Times { interpreter, ndarray, native, by_hand, into } = measure(bytes);
                let [over_ndarray, over_loop] = [times.over_ndarray(), times.over_loop()];
                println!(
                    "{name:24} {interpreter:>11.1?} {ndarray:>10.1?} {native:>10.1?} {over_ndarray:8.2}x {by_hand:>10.1?} {into:>10.1?} {over_loop:8.2}x"
                );
                lines.push(Line { name, group, bytes, times });
            }
        }
    }
    println!();
    for group in [Group::Gather, Group::Chain, Group::Concat, Group::Layout] {
        let members = lines.iter().filter(|line| line.group == group);
        summarize(
            &format!("{group:?} over ndarray"),
            members.map(|line| (&*line.name, line.times.over_ndarray())),
        );
    }
    let above_10_kb = lines.iter().filter(|line| line.bytes > 10_000);
    summarize("Over loops, above 10 KB", above_10_kb.map(|line| (&*line.name, line.times.over_loop())));
    for (_, run) in special::SECTIONS.iter().filter(|(name, _)| name.contains(&filter)) {
        run();
    }
}

fn summarize<'n>(title: &str, speed_ups: impl Iterator<Item = (&'n str, f64)>) {
    let speed_ups: Vec<_> = speed_ups.collect();
    if let Some((name, least)) = speed_ups.iter().min_by(|left, right| left.1.total_cmp(&right.1)) {
        let mean =
            (speed_ups.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / speed_ups.len() as f64).exp();
        println!("{title:24} geometric mean {mean:6.2}x, least {least:5.2}x ({name})");
    }
}
