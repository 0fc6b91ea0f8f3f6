//! Timing for benchmarks that interleave their rows, so that load on the machine affects all rows equally.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

/// Returns each row index once, starting at a different index in each `round`.
pub fn rotate_rows(round: usize, row_count: usize) -> impl Iterator<Item = usize> {
    (0..row_count).map(move |offset| (round + offset) % row_count)
}

/// Returns the wall-clock time that `operation` takes.
pub fn measure_duration<T>(operation: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    operation();
    start.elapsed()
}

/// Returns the number in the environment variable `name`, or `default` if it is not set.
pub fn read_count_variable(name: &str, default: usize) -> usize {
    let Ok(text) = std::env::var(name) else { return default };
    text.parse().map(NonZeroUsize::get).unwrap_or_else(|_| panic!("{name} must be a positive number, but is {text:?}"))
}

/// Returns the increase from `baseline` to `measured` in percent.
pub fn compute_overhead_percent(baseline: f64, measured: f64) -> f64 {
    (measured / baseline - 1.0) * 100.0
}

/// Returns the median of `samples` in milliseconds.
pub fn compute_median_ms(samples: &[Duration]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]).as_secs_f64() * 500.0
}
