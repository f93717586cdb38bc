//! What is recorded while a level is timed, and the figures that follow. A new measure goes here.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::{Timed, Times};
use crate::{Backend, Changes, DeviceStats, Engine, Hits, Result, Scene};

/// One level on one engine, as `shockfront bench --json` prints it. Counts are means over the
/// level's frames.
#[derive(Debug, Serialize)]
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
    /// Over all timed frames. Unlike a median, it sees through a clock that is coarser than a pass.
    #[serde(skip)]
    pub mean_frame_ms: f64,
    /// Over single frames.
    pub p99_frame_ms: f64,
    /// The processor time of the caller and the engine's threads, in the median pass. A driver's
    /// threads do not count, and nor does waiting for a device.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_ms: Option<f64>,
    /// On the GPU backend: the processor time of the CPU backend on one thread, over `host_ms`. It
    /// bounds what an infinitely fast GPU would gain, and is not a GPU's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<f64>,
    /// All the bonds of each object that a query hit, over the median time.
    pub bonds_per_second: f64,
    /// Of every hit, or for steps of the state after the last one.
    pub hash: String,
    /// Whether every pass that was hashed gave the same hash.
    #[serde(skip)]
    pub is_repeatable: bool,
    /// Whether the `gpu` backend was a CPU imitating one.
    pub software_adapter: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceCosts>,
}

/// Means over the timed frames that ran on the GPU.
#[derive(Debug, Clone, Default, Serialize)]
pub struct DeviceCosts {
    pub frames: u64,
    pub bytes_uploaded: u64,
    pub bytes_read_back: u64,
    pub dispatches: u64,
    /// Means that may be under one. A frame has one round trip if each batch has one submission.
    pub batches: f64,
    pub submissions: f64,
    pub resources_created: f64,
    pub stage_ms: BTreeMap<&'static str, f64>,
}

impl DeviceCosts {
    fn add(&mut self, frame: &DeviceStats) {
        self.frames += 1;
        self.bytes_uploaded += frame.bytes_uploaded;
        self.bytes_read_back += frame.bytes_read_back;
        self.dispatches += frame.dispatches as u64;
        self.batches += frame.batches as f64;
        self.submissions += frame.submissions as f64;
        self.resources_created += frame.resources_created as f64;
        for &(stage, time) in &frame.stage_times {
            *self.stage_ms.entry(stage).or_default() += time.as_secs_f64() * 1e3;
        }
    }

    fn mean(mut self) -> Option<Self> {
        for total in [&mut self.bytes_uploaded, &mut self.bytes_read_back, &mut self.dispatches] {
            *total = total.checked_div(self.frames)?;
        }
        let counts = [&mut self.batches, &mut self.submissions, &mut self.resources_created];
        self.stage_ms.values_mut().chain(counts).for_each(|total| *total /= self.frames as f64);
        Some(self)
    }
}

/// Counts are totals over the warm-up, and times are of the passes after it.
#[derive(Debug, Default)]
pub(super) struct Record {
    frames_per_pass: usize,
    pub frames: Times,
    passes: Times,
    /// Processor time: in all of the open pass, and for the mean frame of each that has ended.
    pub host_in_pass: Duration,
    host_passes: Times,
    pub hashes: Vec<u64>,
    hits: usize,
    /// All the bonds of each object that a query hit.
    bonds: usize,
    breaks: Option<usize>,
    pieces: Option<usize>,
    device: DeviceCosts,
}

impl Record {
    pub(super) fn new(frames_per_pass: usize, timed: Timed) -> Self {
        let zero = (timed == Timed::Steps).then_some(0);
        Self { frames_per_pass, breaks: zero, pieces: zero, ..Self::default() }
    }

    pub(super) fn count_hits(&mut self, hits: &Hits, scene: &Scene) -> Result<()> {
        self.hits += hits.len();
        for reach in hits.reaches() {
            self.bonds += scene.graph(scene.graph_of(reach.object())?)?.bonds().len();
        }
        Ok(())
    }

    pub(super) fn count_changes(&mut self, changes: &Changes) {
        *self.breaks.get_or_insert(0) += changes.broken_bond_count();
        *self.pieces.get_or_insert(0) += changes.piece_count();
    }

    /// Records the timed frame that `engine` has just finished.
    pub(super) fn add_frame(&mut self, time: Duration, engine: &Engine) {
        self.frames.0.push(time);
        if let Some(device) = &engine.stats().device {
            self.device.add(device);
        }
    }

    /// The mean of the latest pass's frames.
    pub(super) fn latest_pass(&self) -> Duration {
        let total: Duration = self.frames.0.iter().rev().take(self.frames_per_pass).sum();
        total / self.frames_per_pass.max(1) as u32
    }

    pub(super) fn end_pass(&mut self) {
        self.passes.0.push(self.latest_pass());
        let host = std::mem::take(&mut self.host_in_pass);
        self.host_passes.0.push(host / self.frames_per_pass.max(1) as u32);
    }

    pub(super) fn summarise(&self, level: &str, backend: Backend, engine: &Engine) -> Measurement {
        let mean = |total: usize| total / self.frames_per_pass.max(1);
        let (frame_ms, bonds) = (self.passes.median_ms(), mean(self.bonds));
        Measurement {
            level: level.to_owned(),
            backend: backend.to_string(),
            description: engine.description(),
            passes: self.passes.0.len(),
            hits: mean(self.hits),
            breaks: self.breaks.map(mean),
            pieces: self.pieces.map(mean),
            frame_ms,
            best_frame_ms: self.passes.percentile_ms(0),
            mean_frame_ms: self.frames.mean_ms(),
            p99_frame_ms: self.frames.percentile_ms(99),
            host_ms: engine.threads().meter.is_some().then(|| self.host_passes.median_ms()),
            ceiling: None,
            bonds_per_second: if bonds == 0 { 0.0 } else { bonds as f64 * 1e3 / frame_ms },
            hash: format!("{:016x}", self.hashes.last().unwrap_or(&0)),
            is_repeatable: self.hashes.iter().all(|&hash| hash == self.hashes[0]),
            software_adapter: is_software(engine),
            device: self.device.clone().mean(),
        }
    }
}

/// Whether the engine's GPU is a CPU imitating one.
#[cfg(feature = "gpu")]
pub fn is_software(engine: &Engine) -> bool {
    engine.gpu().is_some_and(|gpu| gpu.adapter().is_software)
}

/// Whether the engine's GPU is a CPU imitating one.
#[cfg(not(feature = "gpu"))]
pub fn is_software(_: &Engine) -> bool {
    false
}
