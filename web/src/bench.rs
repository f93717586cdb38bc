//! Times the standard levels as `shockfront bench` does.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use shockfront::Backend;
use shockfront::bench::{Harness, LevelRun, Timed, breakable_level, rubble_level};
use shockfront::level::{Level, Standard};
use wasm_bindgen::prelude::*;

use crate::host::{AbortSignal, Outcome, browser_clock, record, until};
use crate::processor::Processor;
use crate::tally::Tally;

/// For each workload on each processor. One timed pass is always made.
const BUDGET: Duration = Duration::from_secs(1);
const TOWERS: usize = 8;

struct Plan {
    name: &'static str,
    about: &'static str,
    timed: Timed,
    level: fn() -> shockfront::Result<Level>,
}

/// The smallest comes first, as it is all of a quick run. Then come those on which a GPU has most
/// to gain, so that a run which is stopped early has them.
static PLANS: [Plan; 7] = [
    Plan {
        name: "skirmish",
        about: "A quiet frame: 16 queries break some of 2,000 props.",
        timed: Timed::Steps,
        level: || breakable_level(Standard::Skirmish),
    },
    Plan {
        name: "rubble/100k",
        about: "100,000 pieces fall, bounce and heap up, under gravity.",
        timed: Timed::Steps,
        level: || rubble_level(100_000),
    },
    Plan {
        name: "demolition/8",
        about: "Eight undercut towers of 28,000 bonds fail under their weight.",
        timed: Timed::Steps,
        level: || {
            let mut level = breakable_level(Standard::Demolition)?;
            level.objects.truncate(TOWERS);
            // Each tower has two charges.
            level.frames[0].queries.truncate(2 * TOWERS);
            Ok(level)
        },
    },
    Plan {
        name: "barrage",
        about: "1,024 large blasts turn 10,000 props to debris.",
        timed: Timed::Steps,
        level: || {
            let mut level = breakable_level(Standard::Barrage)?;
            level.budget = level.budget.with_min_fragments(2);
            Ok(level)
        },
    },
    Plan {
        name: "district",
        about: "8 grenades and 160 shots hit 50 buildings, whose walls give cover.",
        timed: Timed::Steps,
        level: || breakable_level(Standard::District),
    },
    Plan {
        name: "city",
        about: "A busy frame: 256 queries break some of 10,000 props.",
        timed: Timed::Steps,
        level: || breakable_level(Standard::City),
    },
    Plan {
        name: "city, hits only",
        about: "The same queries break nothing, and all 400,000 hits are read back.",
        timed: Timed::Queries,
        level: || breakable_level(Standard::City),
    },
];

/// A level, and what is timed on it.
#[wasm_bindgen]
pub struct Workload {
    plan: &'static Plan,
    level: Level,
}

#[wasm_bindgen]
impl Workload {
    pub fn names() -> Vec<String> {
        PLANS.iter().map(|plan| plan.name.into()).collect()
    }

    #[wasm_bindgen(constructor)]
    pub fn new(name: &str) -> Outcome<Workload> {
        let plan = PLANS.iter().find(|plan| plan.name == name);
        let plan = plan.context("there is no such workload")?;
        Ok(Self { plan, level: (plan.level)()? })
    }

    pub fn about(&self) -> String {
        self.plan.about.into()
    }

    pub async fn measure(&self, processor: &Processor, signal: &AbortSignal) -> Outcome<JsValue> {
        let backend = processor.backend();
        let harness = Harness { clock: browser_clock, ..Harness::lasting(BUDGET) };
        let mut run = LevelRun::new(&self.level, processor.engine()?, self.plan.timed, harness)?;
        run.hashes_every_pass = true;
        let mut tally = Tally::default();
        while run.next_pass()? {
            while play_frame(&mut run, backend, signal).await? {
                tally.add(run.engine_mut());
            }
            // A GPU still has the last step's rubble, which the hash needs.
            until(|| run.is_ready()).await;
        }
        let row = run.measurement(self.plan.name, backend);
        record(&json!({
            "name": row.level,
            "about": self.plan.about,
            "backend": row.backend,
            "frames_a_pass": self.level.frames.len(),
            "passes": row.passes,
            "frame_ms": row.frame_ms,
            "mean_frame_ms": row.mean_frame_ms,
            "best_frame_ms": row.best_frame_ms,
            "hash": row.hash,
            "passed": row.is_repeatable && tally.ran_on(backend),
            "tally": tally,
        }))
    }
}

/// [`LevelRun::play_frame`], which by itself would leave the GPU out.
async fn play_frame(
    run: &mut LevelRun<'_>,
    backend: Backend,
    signal: &AbortSignal,
) -> Result<bool> {
    if backend == Backend::Cpu {
        signal.pause().await?;
        return Ok(run.play_frame()?);
    }
    // A pause here would let the GPU move rubble while no frame was being timed.
    signal.check()?;
    let has_frame = run.submit_frame()?;
    if has_frame {
        until(|| run.is_ready()).await;
        run.finish_frame()?;
    }
    Ok(has_frame)
}
