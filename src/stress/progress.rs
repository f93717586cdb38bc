//! How far a solve has come, and when it stops.
//!
//! Each iteration takes an exactly known gain from the squared error in the energy norm. Gains fall
//! about geometrically, so the error that is left is the latest gain times a factor that grows with
//! the iterations it took to get there. A soft support can hold nearly all the energy, so the forces
//! must also have settled by the same rule, and be in balance.
//!
//! A solve that starts from a sag has too few iterations to tell how slowly its gains fall, so it counts
//! those of the sag until it has more.

/// The most that the latest gain, or the squared change in the forces, may be as a share of the
/// whole, when multiplied by the square of the iterations.
pub(crate) const MAX_CHANGE: f32 = 1.0 / 256.0;
/// The most that the squared forces left on the nodes may be, as a share of those in the springs.
pub(crate) const MAX_IMBALANCE: f32 = 1.0 / 8192.0;
/// An earlier gain fades by `iterations / (iterations + MEMORY)`, so that one poor step ends nothing.
pub(crate) const MEMORY: f32 = 32.0;
/// Errors near a small change are too small a share of the whole to keep a solve going. So many
/// iterations from a sag leave less of them than a solve from zero does.
pub(crate) const MIN_FROM_SAG: u32 = 5;
pub(crate) const MAX_ITERATIONS: u32 = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Running,
    Converged,
    /// It ran out of iterations, or a number was not finite.
    Failed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Progress {
    pub status: Status,
    pub iterations: u32,
    /// Those of the sag that it started from, or else 0.
    sag_iterations: u32,
    total_gain: f32,
    recent_gain: f32,
}

/// Sums of squared forces.
pub(super) struct Norms {
    /// Of the forces in the springs.
    pub held: f32,
    /// Of what the latest iteration added to those.
    pub change: f32,
    /// Of the forces left on the nodes.
    pub unbalanced: f32,
}

impl Progress {
    pub(super) fn new(sag_iterations: u32) -> Self {
        Self { sag_iterations, ..Self::default() }
    }

    /// The iterations so far, if the first is along a sag.
    pub(super) fn since_sag(&self) -> Option<u32> {
        (self.sag_iterations > 0).then_some(self.iterations)
    }

    pub(super) fn record(&mut self, gain: f32, norms: impl FnOnce() -> Norms) {
        self.iterations += 1;
        let count = self.iterations as f32;
        self.total_gain += gain;
        // The first gain is nearly all of the energy, so remembering it would delay every solve.
        let fading = if self.iterations > 2 { count / (count + MEMORY) } else { 0.0 };
        let remembered = self.recent_gain * fading;
        self.recent_gain = if gain > remembered { gain } else { remembered };
        let slowness = self.iterations.max(self.sag_iterations).pow(2) as f32;
        let is_small = |latest: f32, whole: f32| latest * slowness <= whole * MAX_CHANGE;
        let may_stop = self.iterations >= self.sag_iterations.min(MIN_FROM_SAG);
        let has_settled = |Norms { held, change, unbalanced }| {
            held.is_finite() && is_small(change, held) && unbalanced <= held * MAX_IMBALANCE
        };
        if !self.total_gain.is_finite() {
            self.status = Status::Failed;
        } else if may_stop && is_small(self.recent_gain, self.total_gain) && has_settled(norms()) {
            self.status = Status::Converged;
        } else if self.iterations >= MAX_ITERATIONS {
            self.status = Status::Failed;
        }
    }
}
