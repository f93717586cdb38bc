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
/// A side that takes this many times as long as the other needs no more of those frames.
const CLEAR_LEAD: f64 = 2.0;
/// An idle GPU lowers its clock, and raises it only under steady work. So a trial lasts this many seconds
/// if the CPU takes over a frame at 60 Hz, and the GPU is slower by less than sleep can explain.
const WAKING: f64 = 0.5;
const MIN_FRAME_TO_WAKE: f64 = 1.0 / 60.0;
const MAX_SLOWNESS_ASLEEP: f64 = 3.0;
/// A new size takes its costs from one that is up to so many powers of two away.
const NEIGHBOURS: usize = 2;
/// A hit is 8 bytes that one thread copies out of mapped memory, at no more than 16 GB/s.
const MIN_SECONDS_PER_HIT: f64 = 0.5e-9;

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
        Self::with_blocks(job.work(), job)
    }

    /// For a job whose blocks are known already.
    pub(crate) fn with_blocks(blocks: usize, job: &Job) -> Self {
        Self { blocks, has_cover: job.reads_solids() }
    }

    fn size(self) -> usize {
        self.blocks.max(1).ilog2() as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Estimate {
    seconds_per_block: f64,
    samples: u32,
    /// Frames that went to the other side since the last sample.
    passed_over: u32,
}

/// What is known of one size of frame.
#[derive(Clone, Copy, Debug, Default)]
struct Class {
    /// By side.
    estimates: [Estimate; 2],
    /// Frames that went to the GPU. Some give no sample, such as those that are given up.
    gpu_frames: u32,
    /// The seconds that the GPU was expected to take over the frames since the CPU's last.
    gpu_run: f64,
    /// Of the latest frame that listed its hits.
    hits_per_block: f64,
}

/// Costs are kept for each power of two of work, so no curve has to be assumed. Work under
/// cover is kept apart, as it favours the GPU far more.
#[derive(Debug)]
pub(crate) struct Router {
    classes: [[Class; usize::BITS as usize]; 2],
    round_trip: Duration,
}

impl Router {
    /// No frame is tried on the GPU while the CPU does it within `round_trip`.
    pub(crate) fn new(round_trip: Duration) -> Self {
        Self { classes: [[Class::default(); usize::BITS as usize]; 2], round_trip }
    }

    fn class(&mut self, work: Workload) -> &mut Class {
        &mut self.classes[usize::from(work.has_cover)][work.size()]
    }

    /// `is_gpu_ready` is asked only for a frame that would go there.
    pub(crate) fn choose(&mut self, work: Workload, is_gpu_ready: impl FnOnce() -> bool) -> Side {
        if self.class(work).estimates.iter().all(|estimate| estimate.samples == 0)
            && let Some(estimates) = self.estimates_from_neighbour(work)
        {
            let class = self.class(work);
            (class.estimates, class.gpu_frames) = (estimates, FIRST_SAMPLES);
        }
        if self.preferred(work) == Side::Cpu || !is_gpu_ready() {
            self.class(work).gpu_run = 0.0;
            return Side::Cpu;
        }
        // Counted now, so that a frame which gives no sample cannot make its trial last for ever.
        let class = self.class(work);
        class.gpu_frames = class.gpu_frames.saturating_add(1);
        let [cpu, gpu] = &mut class.estimates;
        class.gpu_run += cpu.seconds_per_block.max(gpu.seconds_per_block) * work.blocks as f64;
        gpu.passed_over = 0;
        Side::Gpu
    }

    fn preferred(&mut self, work: Workload) -> Side {
        let (round_trip, blocks) = (self.round_trip.as_secs_f64(), work.blocks as f64);
        let Class { estimates: [cpu, gpu], gpu_frames, gpu_run, hits_per_block } = self.class(work);
        let least_on_gpu = round_trip + blocks * *hits_per_block * MIN_SECONDS_PER_HIT;
        if cpu.samples < FIRST_SAMPLES || cpu.seconds_per_block * blocks <= least_on_gpu {
            return Side::Cpu;
        }
        let has_lost =
            gpu.samples > 1 && gpu.seconds_per_block > CLEAR_LEAD * cpu.seconds_per_block;
        if *gpu_frames < FIRST_SAMPLES && !has_lost {
            return Side::Gpu;
        }
        if gpu.samples == 0 {
            gpu.seconds_per_block = cpu.seconds_per_block;
        }
        let may_be_asleep = cpu.seconds_per_block * blocks >= MIN_FRAME_TO_WAKE
            && (1.0..MAX_SLOWNESS_ASLEEP)
                .contains(&(gpu.seconds_per_block / cpu.seconds_per_block));
        if may_be_asleep && *gpu_run > 0.0 && *gpu_run < WAKING {
            return Side::Gpu;
        }
        let (faster, slower, sides) = if cpu.seconds_per_block <= gpu.seconds_per_block {
            (cpu, gpu, [Side::Cpu, Side::Gpu])
        } else {
            (gpu, cpu, [Side::Gpu, Side::Cpu])
        };
        slower.passed_over = slower.passed_over.saturating_add(1);
        let earned = f64::from(slower.passed_over) * faster.seconds_per_block * EXPLORATION;
        let least = if may_be_asleep { WAKING / blocks } else { 0.0 };
        sides[usize::from(earned >= slower.seconds_per_block.max(least))]
    }

    /// The costs of the nearest size that has been measured, if one side would clearly win at this.
    fn estimates_from_neighbour(&self, work: Workload) -> Option<[Estimate; 2]> {
        let (classes, size) = (&self.classes[usize::from(work.has_cover)], work.size());
        let (other, [cpu, gpu]) = (1..=NEIGHBOURS)
            .flat_map(|away| [size.wrapping_sub(away), size + away])
            .filter_map(|other| Some((other, classes.get(other)?.estimates)))
            .find(|(_, estimates)| estimates.iter().all(|estimate| estimate.samples > 1))?;
        // The round trip is the part of the GPU's cost that does not follow the work.
        let trip_per_block =
            |size: usize| self.round_trip.as_secs_f64() / (1.5 * (1usize << size) as f64);
        let on_gpu =
            (gpu.seconds_per_block - trip_per_block(other)).max(0.0) + trip_per_block(size);
        let costs = [cpu.seconds_per_block, on_gpu];
        let is_clear = costs[0].max(costs[1]) > CLEAR_LEAD * costs[0].min(costs[1]);
        let estimate = |seconds_per_block| Estimate {
            seconds_per_block,
            samples: FIRST_SAMPLES,
            passed_over: 0,
        };
        is_clear.then(|| costs.map(estimate))
    }

    /// Learns how many hits a frame listed, all of which a GPU would have to send back.
    pub(crate) fn record_hits(&mut self, work: Workload, hits: usize) {
        self.class(work).hits_per_block = hits as f64 / work.blocks.max(1) as f64;
    }

    pub(crate) fn record(&mut self, side: Side, work: Workload, cost: Duration) {
        let estimate = &mut self.class(work).estimates[side as usize];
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
            let side = router.choose(work, || true);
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
        assert_eq!(
            [open(9_000), covered].map(|work| router.choose(work, || true)),
            [Side::Cpu, Side::Gpu]
        );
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
    fn a_gpu_that_is_slow_until_it_has_worked_for_a_while_gets_the_long_frames() {
        let (mut router, work, mut busy) = (Router::new(Duration::ZERO), open(9_000), 0);
        let on_gpu = (0..100).filter(|_| {
            let side = router.choose(work, || true);
            let ms = [50, if busy < 300 { 110 } else { 30 }][side as usize];
            busy = if side == Side::Gpu { busy + ms } else { 0 };
            router.record(side, work, Duration::from_millis(ms));
            side == Side::Gpu
        });
        assert_eq!(on_gpu.count(), 100 - FIRST_SAMPLES as usize);
    }

    #[test]
    fn waking_a_gpu_that_stays_slower_takes_little_of_the_time() {
        let mut router = Router::new(Duration::ZERO);
        let costs = [20_000, 40_000];
        assert!(gpu_share(&mut router, open(9_000), costs, 100) <= 0.14);
        let later = gpu_share(&mut router, open(9_000), costs, 20_000);
        assert!(later > 0.0 && later * 2.0 < 1.1 * EXPLORATION, "{later}");
    }

    #[test]
    fn a_trial_ends_even_if_its_frames_give_no_sample() {
        let mut router = Router::new(Duration::ZERO);
        gpu_share(&mut router, open(9_000), [1_000, 9_000], FIRST_SAMPLES);
        let sides = (0..1000).map(|_| router.choose(open(9_000), || true));
        assert!((3..=13).contains(&sides.filter(|&side| side == Side::Gpu).count()));
    }

    #[test]
    fn a_clearly_slower_side_gets_two_frames_and_none_at_the_sizes_nearby() {
        let mut router = Router::new(Duration::from_micros(200));
        assert_eq!(gpu_share(&mut router, open(9_000), [2_000, 9_000], 100), 0.02);
        for times in [2, 4, 8] {
            let costs = [2_000 * times, 9_000 * times];
            assert_eq!(gpu_share(&mut router, open(9_000 * times as usize), costs, 100), 0.0);
        }
        let covered = |blocks| Workload { has_cover: true, ..open(blocks) };
        gpu_share(&mut router, covered(9_000), [9_000, 1_000], 10);
        assert_eq!(gpu_share(&mut router, covered(20_000), [20_000, 2_000], 100), 1.0);
    }

    #[test]
    fn a_frame_is_not_tried_on_the_gpu_if_copying_its_hits_would_take_longer() {
        for (hits, is_tried) in [(22_000_000, false), (1_000_000, true)] {
            let mut router = Router::new(Duration::from_micros(300));
            router.record_hits(open(900_000), hits);
            assert_eq!(gpu_share(&mut router, open(900_000), [5_400, 89_000], 100) > 0.0, is_tried);
        }
    }

    #[test]
    fn one_slow_frame_does_not_change_the_choice() {
        let mut router = Router::new(Duration::ZERO);
        gpu_share(&mut router, open(9_000), [2_000, 1_000], 20);
        router.record(Side::Gpu, open(9_000), Duration::from_secs(1));
        assert_eq!(router.choose(open(9_000), || true), Side::Gpu);
    }
}
