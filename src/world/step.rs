//! One frame: damage, then breaks, then splits.

use std::sync::Arc;

use super::split::Splitter;
use super::state::State;
use crate::damage::sums::BondDamage;
use crate::damage::sums::Breaks;
use crate::error::require_non_negative;
use crate::scene::Subgraph;
use crate::{Event, Hit, Joint, ObjectId, Query, Result, Split, World};

/// Memory that steps reuse. None of it is state.
#[derive(Debug, Default)]
pub(super) struct Workspace {
    pub events: Vec<Event>,
    breaks: Breaks,
    /// The same breaks with no repeats, and with those of joints: what islands are searched from.
    fresh: Breaks,
    splitter: Splitter,
}

/// What a step has yet to settle once its damage is done.
pub(super) struct PendingBreaks<'a> {
    pub severed: &'a [(ObjectId, u32)],
    pub snapped: Vec<(Joint, f32)>,
    /// Splits that another world made of the same breaks, ascending by object.
    pub remote_splits: &'a [&'a Split],
}

impl World {
    /// Deals each query's damage, carries out what was asked for since the last step, and returns
    /// what broke. The order of the queries makes no difference.
    ///
    /// # Errors
    /// As for [`Engine::evaluate`](crate::Engine::evaluate). The world is then unchanged.
    pub fn step(&mut self, queries: &[Query]) -> Result<&[Event]> {
        let Self { state, store, engine, workspace } = self;
        workspace.breaks.clear();
        // A bond that has gone to a piece since is not this object's to damage.
        let due = state.pending.damage.iter().filter(|due| state.is_intact(due.object, due.bond));
        let frame = (&state.scene, queries, &due.copied().collect::<Vec<_>>()[..]);
        store.apply(engine, frame, |id| state.victim(id), &mut workspace.breaks)?;
        state.pending.damage.clear();
        let severed = std::mem::take(&mut state.pending.severed);
        let snapped = std::mem::take(&mut state.pending.snapped);
        self.resolve(PendingBreaks { severed: &severed, snapped, remote_splits: &[] })
    }

    /// A [step](Self::step) in which `policy` says what damage each hit deals, in place of the
    /// query's damage times the severity. Thresholds and toughness apply as usual.
    ///
    /// # Errors
    /// As for [`Self::step`].
    pub fn step_with(
        &mut self,
        queries: &[Query],
        mut policy: impl FnMut(Hit) -> f32,
    ) -> Result<&[Event]> {
        let hits = self.engine.evaluate(&self.state.scene, queries)?;
        let dealt = hits.iter().filter_map(|hit| {
            let damage = Some(policy(hit)).filter(|&damage| damage > 0.0)?.min(f32::MAX);
            Some(BondDamage { object: hit.object, bond: hit.bond, damage })
        });
        self.state.pending.damage.extend(dealt);
        self.step(&[])
    }

    /// Deals one bond this much damage in the next step, as a hit would.
    ///
    /// # Errors
    /// The handle is stale, the graph has no such bond, or the damage is negative or not finite.
    pub fn damage_bond(&mut self, object: ObjectId, bond: u32, damage: f32) -> Result<()> {
        self.state.require_bond(object, bond)?;
        require_non_negative("damage", damage)?;
        self.state.pending.damage.push(BondDamage { object, bond, damage });
        Ok(())
    }

    /// Breaks one bond in the next step, however tough it is.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn sever(&mut self, object: ObjectId, bond: u32) -> Result<()> {
        self.state.require_bond(object, bond)?;
        self.state.pending.severed.push((object, bond));
        Ok(())
    }

    /// Breaks what another world's step broke, and makes the same pieces: for a remote copy.
    /// It counts as a step, and returns this world's own events.
    ///
    /// Pass one step's events at a time. Both worlds must have added and removed the same objects in
    /// the same order, so that their handles agree. Damage that broke nothing is not in the events.
    ///
    /// # Errors
    /// An event names an object or a bond that this world lacks. The world is then unchanged.
    pub fn apply(&mut self, events: &[Event]) -> Result<&[Event]> {
        let (mut severed, mut snapped, mut remote_splits) = (Vec::new(), Vec::new(), Vec::new());
        for (index, event) in events.iter().enumerate() {
            let check = |object, bond| {
                self.state
                    .require_bond(object, bond)
                    .map_err(|e| e.within(format!("event {index}")))
            };
            match *event {
                Event::BondBroken { object, bond } => {
                    check(object, bond)?;
                    severed.push((object, bond));
                }
                // The same split drops this link here too, and so frees its handle in the same order.
                Event::JointBroken { joint: Joint::Link(_), force: 0.0 } => {}
                Event::JointBroken { joint, force } => {
                    if let Joint::Bond(object, bond) = joint {
                        check(object, bond)?;
                    }
                    snapped.push((joint, force));
                }
                Event::ObjectSplit(ref split) => remote_splits.push(&**split),
            }
        }
        remote_splits.sort_by_key(|split| split.object);
        self.workspace.breaks.clear();
        self.resolve(PendingBreaks { severed: &severed, snapped, remote_splits: &remote_splits })
    }

    fn resolve(&mut self, verdict: PendingBreaks) -> Result<&[Event]> {
        let Self { state, store, engine, workspace } = self;
        workspace.events.clear();
        workspace.fresh.clear();
        for &(object, bond) in verdict.severed {
            workspace.breaks.extend(object, &[bond]);
        }
        workspace.break_bonds(state);
        workspace.snap_joints(state, verdict.snapped);

        let Workspace { events, fresh, splitter, .. } = workspace;
        fresh.runs.sort_unstable_by_key(|(object, _)| *object);
        let splits =
            splitter.split((state, store, &engine.cpu.pool), fresh, verdict.remote_splits)?;
        if !splits.is_empty() {
            state.follow_splits(&splits, events);
        }
        events.extend(splits.into_iter().map(|split| Event::ObjectSplit(Box::new(split))));
        state.frame = state.frame.wrapping_add(1);
        Ok(events)
    }
}

impl State {
    /// What the object holds of its graph, to change. `None` if it has been removed.
    pub(super) fn part_mut(&mut self, id: ObjectId) -> Option<&mut Subgraph> {
        if self.scene.object(id).ok()?.subgraph.is_none() {
            let whole = Subgraph::whole(&self.graph_of(id).ok()?.baked);
            self.scene.object_mut(id).ok()?.subgraph = Some(Arc::new(whole));
        }
        self.scene.object_mut(id).ok()?.subgraph.as_mut().map(Arc::make_mut)
    }
}

impl Workspace {
    fn break_bonds(&mut self, state: &mut State) {
        self.breaks.runs.sort_unstable_by_key(|(object, _)| *object);
        for runs in self.breaks.runs.chunk_by(|a, b| a.0 == b.0) {
            let object = runs[0].0;
            let Some(subgraph) = state.part_mut(object) else { continue };
            let first = self.fresh.bonds.len();
            for (_, range) in runs {
                let reported = self.breaks.bonds[range.clone()].iter().copied();
                self.fresh.bonds.extend(reported.filter(|&bond| subgraph.break_bond(bond)));
            }
            // A stable sort merges the runs, which mostly ascend already.
            let broken = &mut self.fresh.bonds[first..];
            broken.sort();
            self.events.extend(broken.iter().map(|&bond| Event::BondBroken { object, bond }));
            self.fresh.close_run(object, first);
        }
    }

    fn snap_joints(&mut self, state: &mut State, mut snapped: Vec<(Joint, f32)>) {
        // The highest force comes first, and the repeats then find the joint gone.
        snapped.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        for (joint, force) in snapped {
            let held = match joint {
                Joint::Link(id) => state.links.remove(id.0).is_some(),
                Joint::Bond(object, bond) => {
                    let held =
                        state.part_mut(object).is_some_and(|subgraph| subgraph.break_bond(bond));
                    self.fresh.extend(object, held.then_some(bond).as_slice());
                    held
                }
            };
            if held {
                self.events.push(Event::JointBroken { joint, force });
            }
        }
    }
}
