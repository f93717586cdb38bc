//! How many passes are made, and in what order.

use std::sync::LazyLock;
use std::time::Duration;

use super::Times;
use crate::clock::Instant;

/// Each contender makes one pass to warm up. Then they take turns, so that a busy moment on the
/// machine slows them all.
#[derive(Debug, Clone, Copy)]
pub struct Harness {
    /// The time since any fixed moment.
    pub clock: fn() -> Duration,
    /// How many turns each contender has.
    pub rounds: usize,
    /// A turn is one pass, and more until it has lasted this long.
    pub turn: Duration,
}

fn system_clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

impl Harness {
    /// This many timed passes for each contender, by the system's clock.
    pub const fn passes(rounds: usize) -> Self {
        Self { clock: system_clock, rounds, turn: Duration::ZERO }
    }

    /// One turn of this length for each contender, by the system's clock.
    pub const fn lasting(turn: Duration) -> Self {
        Self { turn, ..Self::passes(1) }
    }

    /// Each contender's times. A contender makes one pass, and returns the time of the part that counts.
    pub fn compare<const N: usize>(
        self,
        contenders: [&mut dyn FnMut() -> Duration; N],
    ) -> [Times; N] {
        self.compare_cases(contenders, |contender| contender())
    }

    /// [`Self::compare`] for one piece of code in several cases.
    pub fn compare_cases<T, const N: usize>(
        self,
        mut cases: [T; N],
        mut make_pass: impl FnMut(&mut T) -> Duration,
    ) -> [Times; N] {
        let mut times = cases.each_ref().map(|_| Times::default());
        for Pass { contender, is_warm_up } in Schedule::new(self, N) {
            let time = make_pass(&mut cases[contender]);
            if !is_warm_up {
                times[contender].0.push(time);
            }
        }
        times
    }

    /// [`Self::compare`] for one contender.
    pub fn repeat(self, mut make_pass: impl FnMut() -> Duration) -> Times {
        let [times] = self.compare([&mut make_pass]);
        times
    }
}

pub(super) struct Pass {
    pub contender: usize,
    pub is_warm_up: bool,
}

/// The passes to make. Each must be made before the next is asked for, as that reads the clock.
#[derive(Debug)]
pub(super) struct Schedule {
    harness: Harness,
    contenders: usize,
    /// The turns that are over, with the warm-ups as the first round.
    turns: usize,
    turn_began: Option<Duration>,
}

impl Schedule {
    pub(super) fn new(harness: Harness, contenders: usize) -> Self {
        Self { harness, contenders, turns: 0, turn_began: None }
    }
}

impl Iterator for Schedule {
    type Item = Pass;

    fn next(&mut self) -> Option<Pass> {
        let Self { harness, contenders, turns, turn_began } = self;
        let now = (harness.clock)();
        let is_over = |began: &mut Duration| {
            *turns < *contenders || now.saturating_sub(*began) >= harness.turn
        };
        *turns += usize::from(turn_began.take_if(is_over).is_some());
        if turns.checked_div(*contenders)? > harness.rounds {
            return None;
        }
        turn_began.get_or_insert(now);
        Some(Pass { contender: *turns % *contenders, is_warm_up: *turns < *contenders })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn contenders_warm_up_untimed_and_then_fill_their_turns_by_the_callers_clock() {
        thread_local!(static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) });
        let harness = Harness { clock: || NOW.get(), rounds: 2, turn: Duration::from_secs(3) };
        let mut order = String::new();
        let times = harness.compare_cases([('a', 1), ('b', 5)], |&mut (name, seconds)| {
            order.push(name);
            NOW.set(NOW.get() + Duration::from_secs(seconds));
            Duration::from_secs(seconds)
        });
        assert_eq!(order, "abaaabaaab");
        assert_eq!(times.map(|times| (times.0.len(), times.median_ms())), [(6, 1e3), (2, 5e3)]);
    }
}
