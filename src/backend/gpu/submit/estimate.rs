//! Guesses for a batch, from the frames before it. A wrong one costs another trip, never a hit.

use crate::backend::gpu::layout::Status;
use crate::backend::gpu::passes::{Goal, Input};

/// Spare rounds of a finished walk cost little, but not nothing.
const MAX_SPARE_ROUNDS: u32 = 128;
/// For how many frames the integer pass is kept after it last had work.
const REDO_FRAMES: u32 = 256;
/// Results that are read back on top of those expected.
const SPARE_RESULTS: u32 = 64;
/// Small steps vary more, so up to this many results are allowed for on top of the usual margin.
const MAX_SPARE_REPORTS: u32 = 1 << 14;
/// Most solves take fewer iterations than this.
const MIN_ITERATIONS: u32 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct SizeEstimate {
    pub room_for_results: u32,
    /// Read back along with the count, which saves a second trip if there are no more.
    pub results_to_fetch: u32,
    /// The rounds of a spread, or the iterations of a solve.
    pub rounds: u32,
    /// Whether to dispatch the integer pass over what the fenced one declines.
    pub redo: bool,
}

#[derive(Debug, Default)]
pub struct History {
    /// The last frame's hits, for each that it could have had.
    hit_rate: f64,
    /// The longest reports of a recent batch. Breaks come in bursts, so it fades slowly.
    peak_breaks: u32,
    rounds: u32,
    redo_frames_left: u32,
    /// The most results and iterations of a recent batch of solves. They fade likewise.
    peak_stress_results: u32,
    peak_iterations: u32,
}

impl History {
    pub fn estimate(&self, input: &Input) -> SizeEstimate {
        let most = input.max_results();
        let padded = |expected: f64| (expected as u32).saturating_add(SPARE_RESULTS).min(most);
        let hits = |margin: f64| padded(f64::from(most) * self.hit_rate * margin);
        let (room_for_results, results_to_fetch) = match input.goal {
            Goal::HitsToHost => (hits(1.5), hits(1.125)),
            Goal::HitsOnDevice => (most, 0),
            // Damage cannot be dealt again, so there is room for the longest reports.
            Goal::Breaks => {
                let margin = (self.peak_breaks / 4).max(self.peak_breaks.min(MAX_SPARE_REPORTS));
                (most, padded(f64::from(self.peak_breaks) + f64::from(margin)))
            }
            Goal::Stress => {
                let fetched = padded(f64::from(input.solves.len() + 2 * self.peak_stress_results));
                (fetched.saturating_mul(8).min(most), fetched)
            }
        };
        let (rounds, redo) = match input.goal {
            Goal::Stress => {
                let rounds = MIN_ITERATIONS.max(self.peak_iterations + self.peak_iterations / 4);
                return SizeEstimate { room_for_results, results_to_fetch, rounds, redo: false };
            }
            Goal::HitsOnDevice => (MAX_SPARE_ROUNDS, true),
            _ => (self.rounds, self.redo_frames_left > 0),
        };
        let rounds = input.surely_enough_rounds.min(rounds.into()).max(1) as u32;
        SizeEstimate { room_for_results, results_to_fetch, rounds, redo }
    }

    /// Learns from the batches of a finished frame.
    pub fn learn<'a>(&mut self, batches: impl Iterator<Item = (&'a Input, Status)> + Clone) {
        let batches = batches.filter(|(input, _)| input.max_results() > 0 || input.block_count > 0);
        let Some((first, _)) = batches.clone().next() else { return };
        let most = |field: fn(Status) -> u32| {
            batches.clone().map(|(_, status)| field(status)).max().unwrap_or(0)
        };
        let renew = |peak: &mut u32, latest: u32| *peak = latest.max(*peak - peak.div_ceil(16));
        if first.goal == Goal::Stress {
            renew(&mut self.peak_stress_results, most(|status| status.count));
            return renew(&mut self.peak_iterations, most(|status| status.rounds));
        }
        if first.goal == Goal::Breaks {
            renew(&mut self.peak_breaks, most(|status| status.count));
        } else {
            let found: f64 = batches.clone().map(|(_, status)| f64::from(status.count)).sum();
            let possible: f64 = batches.clone().map(|(one, _)| f64::from(one.max_results())).sum();
            self.hit_rate = found / possible;
        }
        let faded = self.rounds.saturating_sub(1);
        self.rounds = faded.max(most(|status| status.rounds)).min(MAX_SPARE_ROUNDS);
        self.redo_frames_left = match most(|status| status.redone) {
            0 => self.redo_frames_left.saturating_sub(1),
            _ => REDO_FRAMES,
        };
    }
}
