//! Times one level on one engine.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;
use shockfront::level::Level;
use shockfront::{Backend, DeviceStats, Engine};

use crate::failure::Outcome;
use crate::options::check_incidents;
use crate::play;

/// Counts are means over the level's frames.
#[derive(Serialize)]
pub struct Measurement {
    pub level: String,
    pub backend: String,
    pub description: String,
    pub passes: usize,
    pub hits: usize,
    /// The median pass, where a pass is the mean over the level's frames.
    pub frame_ms: f64,
    pub best_frame_ms: f64,
    /// Over single frames.
    pub p99_frame_ms: f64,
    /// All the bonds of each object that a query hit, over the median time.
    pub bonds_per_second: f64,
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

/// One pass warms the engine up and hashes the hits. Timed passes follow until `budget` is spent.
pub fn measure(
    (name, level): (&str, &Level),
    (backend, engine): (Backend, &mut Engine),
    budget: Duration,
) -> Outcome<Measurement> {
    let (mut hits, mut bonds, mut hash) = (0, 0, 0_u64);
    play::each_frame(level, engine, Some(backend), |_, scene, found| {
        hits += found.len();
        hash = hash.rotate_left(7) ^ found.hash();
        for reach in found.reaches() {
            bonds += scene.graph(scene.graph_of(reach.object())?)?.bonds().len();
        }
        Ok(())
    })?;

    let frames = level.frames.len().max(1);
    let (mut frame_times, mut pass_times) = (Vec::new(), Vec::new());
    let start = level.scene()?;
    // A scene builds its broadphase on first use, which is loading and not a frame's work.
    if backend != Backend::Reference {
        engine.evaluate(&start, level.frames.first().map_or(&[], |frame| &frame.queries))?;
    }
    let has_moves = level.frames.iter().any(|frame| !frame.moves.is_empty());
    let mut scene = start.clone();
    let mut device = DeviceCosts::default();
    let began = Instant::now();
    while pass_times.is_empty() || (began.elapsed() < budget && frame_times.len() < 1_000_000) {
        let mut pass = 0.0;
        for frame in &level.frames {
            for &(object, placement) in &frame.moves {
                scene.move_object(object, placement)?;
            }
            let handed_over = Instant::now();
            std::hint::black_box(engine.evaluate(&scene, &frame.queries)?);
            let milliseconds = handed_over.elapsed().as_secs_f64() * 1e3;
            frame_times.push(milliseconds);
            pass += milliseconds;
            engine.stats().device.iter().for_each(|frame| device.add(frame));
        }
        pass_times.push(pass / frames as f64);
        check_incidents(engine, Some(backend))?;
        if level.frames.is_empty() {
            break;
        } else if has_moves {
            scene = start.clone();
        }
    }

    let frame_ms = percentile(&mut pass_times, 50);
    Ok(Measurement {
        level: name.to_owned(),
        backend: backend.to_string(),
        description: engine.description(),
        passes: pass_times.len(),
        hits: hits / frames,
        frame_ms,
        best_frame_ms: percentile(&mut pass_times, 0),
        p99_frame_ms: percentile(&mut frame_times, 99),
        bonds_per_second: if bonds == 0 { 0.0 } else { (bonds / frames) as f64 * 1e3 / frame_ms },
        hash: format!("{hash:016x}"),
        #[cfg(feature = "gpu")]
        software_adapter: engine.gpu().is_some_and(|gpu| gpu.adapter().is_software),
        #[cfg(not(feature = "gpu"))]
        software_adapter: false,
        device: device.mean(),
    })
}

fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() * percent / 100).copied().unwrap_or(0.0)
}
