//! Decides from measured costs whether the CPU or the GPU gets a frame.
//!
//! A frame's cost is the time for which it held up the caller. That is the whole trip for a caller
//! who waits at once, and only the host's share for one who keeps frames in flight.

use std::time::Duration;

use crate::cover::{Cover, has_occluders};
use crate::plan::Job;

/// Trying the slower side again may take this share of the time.
const EXPLORATION: f64 = 0.01;
/// A side's first frames pay for uploads and growing buffers, so the best of these many counts.
const FIRST_SAMPLES: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Side {
    #[default]
    Cpu,
    Gpu,
}

/// What a frame's cost is expected to follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload {
    /// The blocks of bonds that it tests.
    pub blocks: usize,
    pub has_cover: bool,
}

impl Workload {
    pub(crate) fn new(blocks: usize, cover: Option<&Cover>) -> Self {
        Self { blocks, has_cover: has_occluders(cover) }
    }

    pub(crate) fn of(job: &Job) -> Self {
        Self::new(job.work(), job.cover.as_deref())
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Estimate {
    seconds_per_block: f64,
    samples: u32,
    /// Frames that went to the other side since the last sample.
    passed_over: u32,
}

/// Costs are kept for each power of two of work, so no curve has to be assumed. Workload under
/// cover is kept apart, as it favours the GPU far more.
#[derive(Debug)]
pub(crate) struct Router {
    classes: [[[Estimate; 2]; 2]; usize::BITS as usize],
    round_trip: Duration,
}

impl Router {
    /// No frame is tried on the GPU while the CPU does it within `round_trip`.
    pub(crate) fn new(round_trip: Duration) -> Self {
        Self { classes: [Default::default(); usize::BITS as usize], round_trip }
    }

    fn class(&mut self, work: Workload) -> &mut [Estimate; 2] {
        &mut self.classes[work.blocks.max(1).ilog2() as usize][usize::from(work.has_cover)]
    }

    pub(crate) fn choose(&mut self, work: Workload) -> Side {
        let round_trip = self.round_trip.as_secs_f64();
        let [cpu, gpu] = self.class(work);
        if cpu.samples < FIRST_SAMPLES || cpu.seconds_per_block * work.blocks as f64 <= round_trip {
            return Side::Cpu;
        }
        if gpu.samples < FIRST_SAMPLES {
            return Side::Gpu;
        }
        let (faster, slower, sides) = if cpu.seconds_per_block <= gpu.seconds_per_block {
            (cpu, gpu, [Side::Cpu, Side::Gpu])
        } else {
            (gpu, cpu, [Side::Gpu, Side::Cpu])
        };
        slower.passed_over = slower.passed_over.saturating_add(1);
        let earned = f64::from(slower.passed_over) * faster.seconds_per_block * EXPLORATION;
        sides[usize::from(earned >= slower.seconds_per_block)]
    }

    pub(crate) fn record(&mut self, side: Side, work: Workload, cost: Duration) {
        let estimate = &mut self.class(work)[side as usize];
        let (old, new) =
            (estimate.seconds_per_block, cost.as_secs_f64() / work.blocks.max(1) as f64);
        // Noise only ever adds time, so good news is believed sooner than bad.
        estimate.seconds_per_block = match estimate.samples {
            0 => new,
            1..FIRST_SAMPLES => old.min(new),
            _ if new < old => (old + new) / 2.0,
            _ => old + (new.min(2.0 * old) - old) / 8.0,
        };
        (estimate.samples, estimate.passed_over) = (estimate.samples.saturating_add(1), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(blocks: usize) -> Workload {
        Workload::new(blocks, None)
    }

    /// The share of `frames` that go to the GPU, given each side's microseconds for `work`.
    fn gpu_share(router: &mut Router, work: Workload, [cpu, gpu]: [u64; 2], frames: u32) -> f64 {
        let mut on_gpu = 0;
        for _ in 0..frames {
            let side = router.choose(work);
            on_gpu += u32::from(side == Side::Gpu);
            router.record(side, work, Duration::from_micros([cpu, gpu][side as usize]));
        }
        f64::from(on_gpu) / f64::from(frames)
    }

    #[test]
    fn each_size_of_frame_goes_to_its_faster_side() {
        let mut router = Router::new(Duration::from_micros(200));
        assert_eq!(gpu_share(&mut router, open(100), [50, 210], 1000), 0.0);
        assert!(gpu_share(&mut router, open(5_000), [300, 600], 1000) < 0.01);
        assert!(gpu_share(&mut router, open(800_000), [20_000, 4_000], 1000) > 0.99);
        assert!(gpu_share(&mut router, open(5_000), [300, 600], 1000) < 0.01);
    }

    #[test]
    fn frames_with_cover_are_routed_apart_from_others_of_their_size() {
        let mut router = Router::new(Duration::ZERO);
        let covered = Workload { has_cover: true, ..open(9_000) };
        gpu_share(&mut router, open(9_000), [500, 1_000], 10);
        gpu_share(&mut router, covered, [9_000, 2_000], 10);
        assert_eq!([open(9_000), covered].map(|work| router.choose(work)), [Side::Cpu, Side::Gpu]);
    }

    #[test]
    fn a_change_in_either_side_is_noticed() {
        let mut router = Router::new(Duration::ZERO);
        assert!(gpu_share(&mut router, open(9_000), [2_000, 1_000], 500) > 0.95);
        assert!(gpu_share(&mut router, open(9_000), [2_000, 4_000], 500) < 0.05);
        gpu_share(&mut router, open(9_000), [2_000, 1_000], 500);
        assert!(gpu_share(&mut router, open(9_000), [2_000, 1_000], 500) > 0.95);
    }

    #[test]
    fn one_slow_frame_does_not_change_the_choice() {
        let mut router = Router::new(Duration::ZERO);
        gpu_share(&mut router, open(9_000), [2_000, 1_000], 20);
        router.record(Side::Gpu, open(9_000), Duration::from_secs(1));
        assert_eq!(router.choose(open(9_000)), Side::Gpu);
    }
}
