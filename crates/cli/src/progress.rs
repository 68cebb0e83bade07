//! Shows on a terminal what a long load is doing.

use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Smaller files load before a display could be read.
const LONG_LOAD_BYTES: u64 = 16 << 20;

/// Runs `work` on the file at `path`, under a spinner if the file is large. The spinner becomes a bar once
/// the work reports how many bytes it has done.
pub fn during<T>(activity: &str, path: &Path, work: impl FnOnce(&dyn Fn(usize)) -> T) -> T {
    let size = path.metadata().map_or(0, |metadata| metadata.len());
    if size < LONG_LOAD_BYTES || !stderr().is_terminal() {
        return work(&|_| {});
    }
    let style = |template| ProgressStyle::with_template(template).expect("the template is valid");
    let display = ProgressBar::new(size)
        .with_style(style("{spinner} {msg}"))
        .with_message(format!("{activity} {}", path.display()))
        .with_finish(ProgressFinish::AndClear);
    display.enable_steady_tick(Duration::from_millis(80));
    work(&|reached| {
        if display.position() == 0 {
            display.set_style(style("{spinner} {msg} {wide_bar} {bytes}/{total_bytes}"));
        }
        display.set_position(reached as u64);
    })
}
