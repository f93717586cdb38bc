//! The CPU or the GPU, as a source of engines.

use anyhow::Context;
use serde_json::json;
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Config, Engine, SimdLevel};
use wasm_bindgen::prelude::*;

use crate::host::{Outcome, record};
use crate::scenes::golden_frames;
use crate::tally::{Tally, evaluate};

#[wasm_bindgen]
#[derive(Clone)]
pub struct Processor(Option<Gpu>);

#[wasm_bindgen]
impl Processor {
    pub fn cpu() -> Self {
        Self(None)
    }

    /// Opens a device apart from the one that draws, so that a step does not queue behind a picture.
    pub async fn gpu() -> Outcome<Processor> {
        Ok(Self(Some(Gpu::open_async(&GpuOptions::default()).await?)))
    }

    /// Whether it does a small frame without a fault, as a device that has been lost cannot.
    pub async fn answers(&self) -> Outcome<bool> {
        let (mut engine, mut tally) = (self.engine()?, Tally::default());
        let (scene, queries) = golden_frames().next().context("there is no frame")?;
        evaluate(&mut engine, &scene, &queries).await?;
        tally.add(&mut engine);
        Ok(tally.ran_on(self.backend()))
    }

    pub fn describe(&self) -> Outcome<JsValue> {
        let gpu = self.0.as_ref();
        record(&json!({
            "description": self.engine()?.description(),
            "simd": SimdLevel::default().to_string(),
            "software_adapter": gpu.is_some_and(|gpu| gpu.adapter().is_software),
            "probe": gpu.map(|gpu| gpu.probe().to_string()),
            "round_trip_ms": gpu.map(|gpu| gpu.probe().round_trip.as_secs_f64() * 1e3),
            "optimised_build": !cfg!(debug_assertions),
        }))
    }
}

impl Processor {
    pub fn backend(&self) -> Backend {
        if self.0.is_some() { Backend::Gpu } else { Backend::Cpu }
    }

    pub fn engine(&self) -> shockfront::Result<Engine> {
        self.engine_verifying_every(0)
    }

    pub fn engine_verifying_every(&self, frames: u32) -> shockfront::Result<Engine> {
        let config = Config::from(self.backend()).with_verify_every(frames);
        match self.0.clone() {
            Some(gpu) => Engine::with_gpu(config, gpu),
            None => Engine::new(config),
        }
    }
}
