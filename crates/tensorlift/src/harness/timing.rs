//! Times calls.

use std::hint::black_box;
use std::time::{Duration, Instant};

const WARM_UP: Duration = Duration::from_millis(100);
/// Calls are timed in batches at least this long, which hides the cost of reading the clock.
const SHORTEST_SAMPLE: Duration = Duration::from_micros(20);
const ENOUGH: (Duration, usize) = (Duration::from_millis(300), 9);
const TOO_LONG: Duration = Duration::from_millis(1500);

/// The median time of warm calls of `call`, which includes dropping what it returns.
///
/// This takes about half a second, or a few seconds for slow calls. A very slow one is made only once.
///
/// ```
/// use ndarray::{Array2, Axis, array};
///
/// let (table, ids) = (Array2::<f32>::zeros((100, 8)), array![3, 1, 4]);
/// let time = tensorlift::median_time(|| tensorlift::take(&table, Axis(0), &ids))?;
/// assert!(!time.is_zero());
/// # Ok::<(), tensorlift::Error>(())
/// ```
pub fn median_time<T, E>(mut call: impl FnMut() -> Result<T, E>) -> Result<Duration, E> {
    let mut sample = |calls: u32| {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(call()?);
        }
        Ok(start.elapsed())
    };
    let (start, mut batch) = (Instant::now(), 1);
    while start.elapsed() < WARM_UP {
        match sample(batch)? {
            time if time >= TOO_LONG => return Ok(time / batch),
            time if time < SHORTEST_SAMPLE => batch *= 2,
            _ => {}
        }
    }
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.is_empty() || start.elapsed() < if samples.len() < ENOUGH.1 { TOO_LONG } else { ENOUGH.0 } {
        samples.push(sample(batch)?);
    }
    samples.sort();
    Ok(samples[samples.len() / 2] / batch)
}
