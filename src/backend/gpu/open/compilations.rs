//! Compiles the stages of cover, stress and rubble on other threads, while an engine goes on without them.

use std::collections::BTreeMap;
use std::fmt;

use super::background::Background;
use super::gpu::Gpu;
use crate::backend::LateStage;
use crate::backend::gpu::context::Owner;
use crate::backend::gpu::guard::now_or_never;

/// Dropping it waits for the threads, as a process that exits during a driver call may crash.
#[derive(Default)]
pub(crate) struct Compilations(BTreeMap<LateStage, Option<Background<()>>>);

impl Compilations {
    /// Says whether the stage has been compiled, and if not has a thread start on it.
    pub fn prepare(&mut self, gpu: &Gpu, stage: LateStage) -> bool {
        let start = || (!gpu.lazy.is_ready(stage)).then(|| compile(gpu.clone(), stage));
        let thread = self.0.entry(stage).or_insert_with(start);
        // If no thread could be started, the work that needs the stage compiles it.
        thread.take_if(|thread| now_or_never(&mut thread.outcome).is_some());
        thread.is_none()
    }
}

fn compile(gpu: Gpu, stage: LateStage) -> Background<()> {
    Background::start(move || async move {
        match (gpu.compiled.context.owner, stage) {
            // A game may count on nothing being submitted from another thread, so on its device the
            // self-test is left to the first frame.
            (Owner::Game, _) => gpu.lazy.compile_untested(&gpu.compiled, stage).await,
            (Owner::Library, LateStage::Cover) => gpu.lazy.prepare_cover(&gpu.compiled).await,
            (Owner::Library, LateStage::Stress) => gpu.lazy.prepare_stress(&gpu.compiled).await,
            (Owner::Library, LateStage::Rubble) => gpu.lazy.prepare_rubble(&gpu.compiled).await,
        }
        Ok(())
    })
}

impl Drop for Compilations {
    fn drop(&mut self) {
        self.0.values_mut().flatten().for_each(Background::join);
    }
}

impl fmt::Debug for Compilations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
