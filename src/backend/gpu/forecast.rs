//! Guesses for a batch, from the frames before it. A wrong one costs another trip, never a hit.

use super::input::Input;
use super::layout::Status;

/// Spare rounds of a finished walk cost little, but not nothing.
const MAX_SPARE_ROUNDS: u32 = 128;
/// For how many frames the integer pass is kept after it last had work.
const REDO_FRAMES: u32 = 256;
/// Hits or breaks that are read back on top of those expected.
const SPARE_OUTPUT: u32 = 64;
/// Most solves take fewer iterations than this.
const MIN_ITERATIONS: u32 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SizeEstimate {
    pub room_for_hits: u32,
    /// Read back along with the count, which saves a second trip if there are no more.
    pub hits_to_fetch: u32,
    /// Of a spread, or the iterations of a solve.
    pub rounds: u32,
    /// Whether to dispatch the integer pass over what the fenced one declines.
    pub redo: bool,
}

/// What a batch produces.
#[derive(Clone, Copy, Debug)]
pub(super) enum Output {
    HitsToHost,
    /// They must be complete without a look from the host.
    HitsOnDevice,
    /// Of no more than so many bonds.
    Breaks {
        bonds: usize,
    },
    /// Those of stress: one for each solve, and its overloads.
    Findings,
}

#[derive(Debug, Default)]
pub(super) struct History {
    /// The last frame's hits, for each that it could have had.
    hit_rate: f64,
    /// The most breaks of a recent batch. They come in bursts, so it fades slowly.
    peak_breaks: u32,
    rounds: u32,
    redo_frames_left: u32,
    /// The same as for breaks, of solves.
    peak_findings: u32,
    peak_iterations: u32,
}

impl History {
    pub fn forecast(&self, input: &Input, output: Output) -> SizeEstimate {
        let most = input.most_hits();
        let padded = |expected: f64| (expected as u32).saturating_add(SPARE_OUTPUT).min(most);
        let hits = |margin: f64| padded(f64::from(most) * self.hit_rate * margin);
        let (room_for_hits, hits_to_fetch) = match output {
            Output::HitsToHost => (hits(1.5), hits(1.125)),
            Output::HitsOnDevice => (most, 0),
            // Damage cannot be dealt again, so there is room for every break that there could be.
            Output::Breaks { bonds } => {
                let room = (most as usize).min(bonds) as u32;
                (room, padded(2.0 * f64::from(self.peak_breaks)).min(room))
            }
            Output::Findings => {
                let fetched = padded(f64::from(2 * input.solves.len() + 2 * self.peak_findings));
                (fetched.saturating_mul(8).min(most), fetched)
            }
        };
        let (rounds, redo) = match output {
            Output::Findings => {
                let rounds = MIN_ITERATIONS.max(self.peak_iterations + self.peak_iterations / 4);
                return SizeEstimate { room_for_hits, hits_to_fetch, rounds, redo: false };
            }
            Output::HitsOnDevice => (MAX_SPARE_ROUNDS, true),
            _ => (self.rounds, self.redo_frames_left > 0),
        };
        let rounds = input.surely_enough_rounds.min(rounds.into()).max(1) as u32;
        SizeEstimate { room_for_hits, hits_to_fetch, rounds, redo }
    }

    /// Learns from the batches of a finished frame.
    pub fn learn<'a>(&mut self, batches: impl Iterator<Item = (&'a Input, Status)> + Clone) {
        let batches = batches.filter(|(input, _)| input.most_hits() > 0);
        let Some((first, _)) = batches.clone().next() else { return };
        let most = |field: fn(Status) -> u32| {
            batches.clone().map(|(_, status)| field(status)).max().unwrap_or(0)
        };
        let renew = |peak: &mut u32, latest: u32| *peak = latest.max(*peak - peak.div_ceil(16));
        if !first.solves.is_empty() {
            renew(&mut self.peak_findings, most(|status| status.count));
            return renew(&mut self.peak_iterations, most(|status| status.rounds));
        }
        if first.deals_damage() {
            renew(&mut self.peak_breaks, most(|status| status.count));
        } else {
            let found: f64 = batches.clone().map(|(_, status)| f64::from(status.count)).sum();
            let possible: f64 = batches.clone().map(|(one, _)| f64::from(one.most_hits())).sum();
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
