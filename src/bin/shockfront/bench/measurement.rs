//! What timing one level on one engine gives.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;
use shockfront::level::Level;
use shockfront::{Backend, DeviceStats, Engine, Hits, Scene};

use crate::failure::Outcome;

/// Bounds the memory for times, however long the budget.
const MAX_FRAMES: usize = 1_000_000;

/// Counts are means over the level's frames.
#[derive(Serialize)]
pub struct Measurement {
    pub level: String,
    pub backend: String,
    pub description: String,
    pub passes: usize,
    pub hits: usize,
    /// Bonds that broke or snapped, where steps were timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breaks: Option<usize>,
    /// Islands that came off, debris included, where steps were timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pieces: Option<usize>,
    /// The median pass, where a pass is the mean over the level's frames.
    pub frame_ms: f64,
    pub best_frame_ms: f64,
    /// Over single frames.
    pub p99_frame_ms: f64,
    /// All the bonds of each object that a query hit, over the median time.
    pub bonds_per_second: f64,
    /// Of every hit, or for steps of the state after the last one.
    pub hash: String,
    /// Whether the `gpu` backend was a CPU imitating one.
    pub software_adapter: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceCosts>,
}

/// Means over the timed frames that ran on the GPU.
#[derive(Serialize, Default)]
pub struct DeviceCosts {
    pub frames: u64,
    pub bytes_uploaded: u64,
    pub bytes_read_back: u64,
    pub dispatches: u64,
    pub stage_ms: BTreeMap<&'static str, f64>,
}

impl DeviceCosts {
    fn add(&mut self, frame: &DeviceStats) {
        self.frames += 1;
        self.bytes_uploaded += frame.bytes_uploaded;
        self.bytes_read_back += frame.bytes_read_back;
        self.dispatches += frame.dispatches as u64;
        for &(stage, time) in &frame.stage_times {
            *self.stage_ms.entry(stage).or_default() += time.as_secs_f64() * 1e3;
        }
    }

    fn mean(mut self) -> Option<Self> {
        for total in [&mut self.bytes_uploaded, &mut self.bytes_read_back, &mut self.dispatches] {
            *total = total.checked_div(self.frames)?;
        }
        self.stage_ms.values_mut().for_each(|total| *total /= self.frames as f64);
        Some(self)
    }
}

/// Totals over one pass.
#[derive(Default)]
pub struct Counts {
    pub hits: usize,
    /// All the bonds of each object that a query hit.
    pub bonds: usize,
    pub breaks: Option<usize>,
    pub pieces: Option<usize>,
    pub hash: u64,
}

impl Counts {
    pub fn add_hits(&mut self, hits: &Hits, scene: &Scene) -> Outcome {
        self.hits += hits.len();
        for reach in hits.reaches() {
            self.bonds += scene.graph(scene.graph_of(reach.object())?)?.bonds().len();
        }
        Ok(())
    }
}

/// In milliseconds.
#[derive(Default)]
pub struct Timings {
    frames: Vec<f64>,
    passes: Vec<f64>,
    device: DeviceCosts,
}

impl Timings {
    /// Runs `pass` once, and then again until `budget` is spent.
    pub fn of_passes(
        budget: Duration,
        mut pass: impl FnMut(&mut Self) -> Outcome,
    ) -> Outcome<Self> {
        let (mut timings, began) = (Self::default(), Instant::now());
        loop {
            let first = timings.frames.len();
            pass(&mut timings)?;
            let frames = &timings.frames[first..];
            let total = frames.iter().fold(0.0, |total, frame| total + frame);
            timings.passes.push(total / frames.len().max(1) as f64);
            if frames.is_empty() || began.elapsed() >= budget || timings.frames.len() >= MAX_FRAMES
            {
                return Ok(timings);
            }
        }
    }

    /// Records the frame that `engine` has just finished.
    pub fn add_frame(&mut self, time: Duration, engine: &Engine) {
        self.frames.push(time.as_secs_f64() * 1e3);
        engine.stats().device.iter().for_each(|frame| self.device.add(frame));
    }
}

impl Measurement {
    pub(super) fn new(
        (name, level): (&str, &Level),
        (backend, engine): (Backend, &Engine),
        counts: &Counts,
        mut timings: Timings,
    ) -> Self {
        let mean = |total: usize| total / level.frames.len().max(1);
        let (frame_ms, bonds) = (percentile(&mut timings.passes, 50), mean(counts.bonds));
        Self {
            level: name.to_owned(),
            backend: backend.to_string(),
            description: engine.description(),
            passes: timings.passes.len(),
            hits: mean(counts.hits),
            breaks: counts.breaks.map(mean),
            pieces: counts.pieces.map(mean),
            frame_ms,
            best_frame_ms: percentile(&mut timings.passes, 0),
            p99_frame_ms: percentile(&mut timings.frames, 99),
            bonds_per_second: if bonds == 0 { 0.0 } else { bonds as f64 * 1e3 / frame_ms },
            hash: format!("{:016x}", counts.hash),
            software_adapter: is_software(engine),
            device: timings.device.mean(),
        }
    }
}

#[cfg(feature = "gpu")]
pub fn is_software(engine: &Engine) -> bool {
    engine.gpu().is_some_and(|gpu| gpu.adapter().is_software)
}

#[cfg(not(feature = "gpu"))]
pub fn is_software(_: &Engine) -> bool {
    false
}

fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() * percent / 100).copied().unwrap_or(0.0)
}
