//! One step, from its queries to its changes. [`Step::run_phases`] is the whole sequence.

mod broken;
mod changes;
mod checks;
mod commit;
mod damage;
mod events;
mod finer;
mod fragments;
mod lazy;
mod orders;
mod plan;
mod room;
mod rubble;
mod shard;
mod split;
mod stress;

pub use changes::{Break, Cause, Changes, Crack, PieceRecord, PieceRef, SplitRef};
pub(crate) use changes::{PacketHeader, ParentCrack};
pub(crate) use checks::require_few_bonds;
use commit::Commit;
use damage::DamagePass;
pub use events::{
    BrokenLink, ChangedObject, Event, Island, Piece, Push, Removal, RemovedFragment, ShotPoint,
    Split,
};
use fragments::{Impulses, Reached};
pub(crate) use orders::{Batch, FragmentRemoval, OwnerChange, OwnerStep};
use plan::{Planning, ShardFiller};
use shard::{Rules, Shards};
use stress::Collapse;

use crate::backend::Blocking;
use crate::engine::{self, DamageStore};
use crate::state::State;
use crate::threads::Runnable;
use crate::{Engine, Result};

/// The stages of a step, in order, each with all that it may touch. A step in flight lets the game
/// go on between them.
pub(crate) enum Stage<'a> {
    /// Every error comes from here, before anything is damaged.
    Plan {
        state: &'a State,
        engine: &'a mut Engine,
        batch: Batch<'a>,
        blocking: Blocking,
    },
    /// A remote copy's way to plan: its owner has said what breaks, and no device is needed.
    Follow {
        state: &'a State,
        engine: &'a mut Engine,
        owner: &'a OwnerStep,
    },
    /// Repeat it for as long as the step [is on a device](Step::is_on_device).
    Await {
        engine: &'a mut Engine,
        blocking: Blocking,
    },
    /// It reads nothing of the world, so any thread can do it.
    Run,
    Commit {
        state: &'a mut State,
        engine: &'a mut Engine,
    },
}

/// All that a step needs from its planning to its commit, in buffers that the next step reuses.
#[derive(Default)]
pub(crate) struct Step {
    /// The world's damage. It is here so that nothing can reach it while a step is changing it.
    pub store: DamageStore,
    /// What the backends are given, and what they answer.
    pub work: engine::Step,
    pub shards: Shards,
    pub changes: Changes,
    rules: Rules,
    filler: ShardFiller,
    reached: Reached,
    impulses: Impulses,
    collapse: Collapse,
    damage: DamagePass,
}

impl Step {
    /// Takes the step through one stage. An error ends it, and has changed nothing.
    pub(crate) fn advance(&mut self, stage: Stage) -> Result<()> {
        if matches!(stage, Stage::Plan { .. } | Stage::Follow { .. }) {
            // A game's callback on a shared device may have panicked out of the last step.
            self.discard();
        }
        self.run_phases(stage).inspect_err(|_| self.discard())
    }

    /// The step.
    fn run_phases(&mut self, stage: Stage) -> Result<()> {
        let Self {
            store,
            work,
            shards,
            changes,
            rules,
            filler,
            reached,
            impulses,
            collapse,
            damage,
        } = self;
        match stage {
            Stage::Plan { state, engine, batch, blocking } => {
                rules.capture(state, engine, batch.queries);
                collapse.schedule(state, &mut work.stress);
                engine.begin_job(work, state.scene(), batch.traced())?;
                let mut planning =
                    Planning { state, engine, work, shards, filler, reached, collapse };
                let blocks = planning.plan(batch.requests(state))?;
                checks::require_within_limits(&mut planning, batch.traced(), blocks)?;
                let to_verify = checks::plan_from_reference(&mut planning, batch)?;
                work.blocking = blocking;
                engine.start_step(work, store, to_verify);
            }
            Stage::Follow { state, engine, owner } => {
                rules.capture_for_copy(state, engine, owner);
                collapse.follow(owner);
                let mut planning =
                    Planning { state, engine, work, shards, filler, reached, collapse };
                let blocks = planning.plan(owner.requests())?;
                checks::require_within_limits(&mut planning, &[], blocks)?;
                work.dealing = engine::Dealing::Host;
            }
            Stage::Await { engine, blocking } => _ = engine.poll_step(work, store, blocking),
            Stage::Run => {
                work.fragments.run(&work.job);
                reached.crush(work.fragment_hits());
                impulses.find(work.fragment_hits(), reached);
                work.stress.run();
                collapse.choose_breaks(&work.stress, rules.frame);
                changes.recycle(rules, &shards.spares);
                damage.deal_and_split(
                    damage::Inputs { work, store, rules, reached, collapse },
                    shards,
                    changes,
                );
            }
            Stage::Commit { state, engine } => {
                damage.release_sums(store);
                let mut commit = Commit { state, engine, store, work, shards, changes, rules };
                commit.close_requests(collapse.looked_at());
                commit.list_shots_and_tags();
                commit.list_removed_fragments(reached);
                commit.split_objects();
                commit.replace_crushed(reached);
                commit.break_links(filler.snapped_links());
                commit.remove_emptied_objects();
                commit.list_changed_objects();
                fragments::list_pushes(state, impulses, reached, changes);
                collapse.commit(state, changes);
                if rules.push_time.is_finite() {
                    stress::load_with_pushes(state, impulses, reached, changes);
                }
                state.end_step();
                self.discard();
            }
        }
        Ok(())
    }

    /// Lets go of all that was planned, and keeps the buffers.
    pub(crate) fn discard(&mut self) {
        self.damage.release_sums(&self.store);
        self.shards.clear();
        self.work.job.clear();
        self.work.fragments.clear();
        self.work.stress.clear();
        self.collapse.clear();
        self.reached.clear();
    }

    /// Gives back the memory of every buffer. The damage stays.
    pub(crate) fn shrink(&mut self) {
        self.store.drop_spares();
        *self = Self { store: std::mem::take(&mut self.store), ..Self::default() };
    }

    /// Whether a device owes it anything.
    pub(crate) fn is_on_device(&self) -> bool {
        self.work.is_on_device()
    }

    /// Makes [`Self::sums_before`] hold while the step runs and until its commit.
    pub(crate) fn keep_sums(&mut self) {
        self.damage.keep_sums(&self.work, &self.store);
    }

    /// The host's sums of a family, without the damage of a step in flight.
    pub(crate) fn sums_before(&self, family: crate::handles::FamilyId) -> crate::damage::Sums {
        self.damage.kept_sums(family).unwrap_or_else(|| self.store.sums(family))
    }
}

impl Runnable for Step {
    fn run(&mut self) {
        // Only planning can fail.
        _ = self.advance(Stage::Run);
    }
}
