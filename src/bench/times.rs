//! Timing one piece of work, and the statistics of many such times.

use std::hint::black_box;
use std::time::Duration;

use crate::clock::Instant;

/// How long the work takes by the system's clock, dropping its result included.
pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let mut time = Duration::ZERO;
    add_time(&mut time, || drop(black_box(work())));
    time
}

/// Adds how long the work takes to `total`, and returns its result.
pub fn add_time<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    *total += start.elapsed();
    result
}

/// The times of repeated work. Every statistic of no times is zero.
#[derive(Debug, Clone, Default)]
pub struct Times(pub Vec<Duration>);

impl Times {
    /// In milliseconds. The best time is percentile 0, and the worst 100.
    pub fn percentile_ms(&self, percent: usize) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else { return 0.0 };
        let rank = last.min(self.0.len() * percent / 100);
        self.0.clone().select_nth_unstable(rank).1.as_secs_f64() * 1e3
    }

    /// In milliseconds.
    pub fn mean_ms(&self) -> f64 {
        self.0.iter().sum::<Duration>().as_secs_f64() * 1e3 / self.0.len().max(1) as f64
    }

    /// In milliseconds.
    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_run_from_the_best_time_to_the_worst() {
        let times = Times((1..=200).rev().map(Duration::from_secs).collect());
        let seconds = [0, 50, 99, 100].map(|percent| times.percentile_ms(percent) / 1e3);
        assert_eq!(seconds, [1.0, 101.0, 199.0, 200.0]);
        assert_eq!(times.mean_ms(), 100_500.0);
        assert_eq!([Times::default().median_ms(), Times::default().mean_ms()], [0.0; 2]);
    }
}
