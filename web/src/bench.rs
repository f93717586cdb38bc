//! Times the standard levels as `shockfront bench` does.

use std::time::Duration;

use anyhow::Context;
use serde_json::json;
use shockfront::bench::{Harness, LevelRun, Timed, breakable_level};
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Result};
use wasm_bindgen::prelude::*;

use crate::host::{Outcome, browser_clock, pause, record, until};
use crate::processor::Processor;
use crate::tally::Tally;

/// For each workload on each processor. One timed pass is always made.
const BUDGET: Duration = Duration::from_secs(1);
const QUICK_BUDGET: Duration = Duration::from_millis(200);
const QUICK_FRAMES: usize = 4;

/// How much of a level is played.
#[derive(Clone, Copy)]
enum Part {
    Whole,
    /// This many of each frame's queries.
    Queries(usize),
    /// This many of `demolition`'s towers, with the two charges of each.
    Towers(usize),
}

#[derive(Clone, Copy)]
struct Plan(Standard, Part, Timed);

const PLANS: [Plan; 8] = [
    Plan(Standard::Skirmish, Part::Whole, Timed::Queries),
    Plan(Standard::City, Part::Whole, Timed::Queries),
    Plan(Standard::Skirmish, Part::Whole, Timed::Steps),
    Plan(Standard::City, Part::Whole, Timed::Steps),
    Plan(Standard::Barrage, Part::Queries(64), Timed::Steps),
    Plan(Standard::Barrage, Part::Whole, Timed::Steps),
    Plan(Standard::District, Part::Whole, Timed::Steps),
    Plan(Standard::Demolition, Part::Towers(8), Timed::Steps),
];

impl Plan {
    fn name(self) -> String {
        let Self(standard, part, timed) = self;
        let work = if timed == Timed::Queries { "hits" } else { "steps" };
        match part {
            Part::Whole => format!("{standard} {work}"),
            Part::Queries(count) | Part::Towers(count) => format!("{standard}/{count} {work}"),
        }
    }

    fn level(self) -> Result<Level> {
        let Self(standard, part, _) = self;
        let mut level = breakable_level(standard)?;
        let queries = match part {
            Part::Whole => usize::MAX,
            Part::Queries(count) => count,
            Part::Towers(count) => {
                level.objects.truncate(count);
                2 * count
            }
        };
        level.frames.iter_mut().for_each(|frame| frame.queries.truncate(queries));
        Ok(level)
    }
}

/// A level, and what is timed on it.
#[wasm_bindgen]
pub struct Workload {
    plan: Plan,
    level: Level,
    budget: Duration,
}

#[wasm_bindgen]
impl Workload {
    /// A quick run has only the first frames of the smallest level.
    pub fn names(is_quick: bool) -> Vec<String> {
        PLANS
            .into_iter()
            .filter(|plan| !is_quick || plan.0 == Standard::Skirmish)
            .map(Plan::name)
            .collect()
    }

    #[wasm_bindgen(constructor)]
    pub fn new(name: &str, is_quick: bool) -> Outcome<Workload> {
        let plan = PLANS.into_iter().find(|plan| plan.name() == name);
        let plan = plan.context("there is no such workload")?;
        let mut level = plan.level()?;
        if is_quick {
            level.frames.truncate(QUICK_FRAMES);
        }
        Ok(Self { plan, level, budget: if is_quick { QUICK_BUDGET } else { BUDGET } })
    }

    pub async fn measure(&self, processor: &Processor) -> Outcome<JsValue> {
        let (Plan(.., timed), backend) = (self.plan, processor.backend());
        let harness = Harness { clock: browser_clock, ..Harness::lasting(self.budget) };
        let mut run = LevelRun::new(&self.level, processor.engine()?, timed, harness)?;
        run.hashes_every_pass = true;
        let mut tally = Tally::default();
        while run.next_pass()? {
            pause(0.0).await;
            while play_frame(&mut run, backend).await? {
                tally.add(run.engine_mut());
            }
        }
        let row = run.measurement(&self.plan.name(), backend);
        record(&json!({
            "name": row.level,
            "backend": row.backend,
            "frames_a_pass": self.level.frames.len(),
            "passes": row.passes,
            "frame_ms": row.frame_ms,
            "best_frame_ms": row.best_frame_ms,
            "hash": row.hash,
            "passed": row.is_repeatable && tally.ran_on(backend),
            "tally": tally,
        }))
    }
}

/// [`LevelRun::play_frame`], which by itself would leave the GPU out.
async fn play_frame(run: &mut LevelRun<'_>, backend: Backend) -> Result<bool> {
    if backend == Backend::Cpu {
        return run.play_frame();
    }
    let has_frame = run.submit_frame()?;
    if has_frame {
        until(|| run.is_ready()).await;
        run.finish_frame()?;
    }
    Ok(has_frame)
}
