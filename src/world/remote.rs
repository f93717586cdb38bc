//! A remote copy, which follows its owner's events.
//!
//! The copy works out the splits from the owner's breaks, and commits them only if they are the
//! owner's own, down to the handles.

use std::collections::BTreeSet;

use super::changes::{BrokenObject, FlatPiece};
use super::planning::Requests;
use super::split::SplitRules;
use super::state::State;
use super::work::StepWork;
use crate::engine::Dealing;
use crate::islands::detached_islands;
use crate::threads::Work;
use crate::{Budget, Cause, Error, Event, Failure, Joint, ObjectId, Removal, Result, Split, World};

impl World {
    /// Breaks what another world's step broke, and makes the same pieces: for a remote copy.
    /// It counts as a step, and returns this world's own events. The owner's splits overrule this
    /// world's anchors, seed and budget; given no split at all, it makes its own.
    ///
    /// Pass one step's events at a time. Both worlds must have added and removed the same objects in
    /// the same order, so that their handles agree. Damage that broke nothing is not in the events.
    ///
    /// # Errors
    /// An event names an object, a fragment or a bond that this world lacks, the pieces or their handles would
    /// not be the owner's, or a step is in flight. The world is then unchanged.
    pub fn apply(&mut self, events: &[Event]) -> Result<&[Event]> {
        self.require_no_step()?;
        let Self { state, engine, work, changes, .. } = self;
        let remote = RemoteStep::read(state, events)?;
        let mut work = work.get();
        let budget = if remote.splits.is_empty() { state.budget } else { Budget::default() };
        work.rules = SplitRules { budget, seed: state.seed, frame: state.frame };
        let requests = Requests {
            severed: &[(&remote.severed, Cause::Unknown)],
            removed: &remote.removed,
            snapped: &remote.snapped,
            shed: &remote.shed,
            ..Requests::default()
        };
        work.clear_side_work();
        work.collapse.overloaded.clone_from(&remote.overloaded);
        let planned = work.plan(state, engine, requests);
        planned.and_then(|_| work.follow(state, &remote)).inspect_err(|_| work.discard())?;
        work.commit(state, engine);
        std::mem::swap(changes, &mut work.changes);
        drop(work);
        self.forget_results();
        Ok(self.list_events())
    }
}

#[derive(Default)]
struct RemoteStep<'a> {
    severed: Vec<(ObjectId, u32)>,
    snapped: Vec<(Joint, f32)>,
    removed: Vec<(ObjectId, u32, Removal)>,
    /// Ascending.
    overloaded: Vec<(ObjectId, u32, Failure)>,
    shed: Vec<(ObjectId, u32)>,
    /// The objects that lose their last fragment.
    emptied: BTreeSet<ObjectId>,
    /// Ascending by object.
    splits: Vec<&'a Split>,
}

impl<'a> RemoteStep<'a> {
    fn read(state: &State, events: &'a [Event]) -> Result<Self> {
        let at = |index: usize| move |error: Error| error.within(format!("event {index}"));
        for (index, event) in events.iter().enumerate() {
            bond_of(event)
                .map_or(Ok(()), |(id, bond)| state.require_bond(id, bond))
                .map_err(at(index))?;
        }
        let mut step = Self::default();
        for (index, event) in events.iter().enumerate() {
            step.add(state, event).map_err(at(index))?;
        }
        step.splits.sort_by_key(|split| split.object);
        step.overloaded.sort_unstable();
        step.overloaded.dedup_by_key(|own| (own.0, own.1));
        // Their own events give them a better cause.
        let overloaded = &step.overloaded;
        step.severed
            .retain(|bond| overloaded.binary_search_by_key(bond, |own| (own.0, own.1)).is_err());
        Ok(step)
    }

    fn add(&mut self, state: &State, event: &'a Event) -> Result<()> {
        if let Some((object, bond)) = bond_of(event)
            && !state.scene.object(object)?.fragment_set.has_bond(bond)
        {
            return Err(out_of_step(object, &format!("bond {bond} is not in it")));
        }
        match *event {
            Event::BondBroken { object, bond } => self.severed.push((object, bond)),
            Event::BondOverloaded { object, bond, failure } => {
                self.overloaded
                    .extend(state.is_intact(object, bond).then_some((object, bond, failure)));
            }
            // The same step drops this link here too, and so frees its handle in the same order.
            Event::JointBroken { joint: Joint::Link(_), force: 0.0 } => {}
            Event::JointBroken { joint, force } => self.snapped.push((joint, force)),
            Event::FragmentRemoved(ref own) => {
                state.require_fragment(own.object, own.fragment)?;
                self.removed.push((own.object, own.fragment, own.cause));
                self.emptied.extend(own.was_last.then_some(own.object));
            }
            Event::ObjectSplit(ref split) => {
                let (object, graph) =
                    (state.scene.object(split.object)?, &state.graph_of(split.object)?.layout);
                let pieces = split.pieces.iter().map(|piece| piece.island.fragments());
                let shed = detached_islands(graph, object.fragment_set.fragment_ids(graph), pieces);
                self.shed.extend(shed.into_iter().map(|fragment| (split.object, fragment)));
                self.splits.push(split);
            }
        }
        Ok(())
    }
}

impl StepWork {
    /// Runs a planned step, and makes its splits the owner's, or fails if they cannot be.
    fn follow(&mut self, state: &State, remote: &RemoteStep) -> Result<()> {
        let RemoteStep { splits, emptied, .. } = remote;
        self.hold_what_stays(state, splits)?;
        self.step.dealing = Dealing::Host;
        self.run();
        self.require_same_emptied(emptied)?;
        if splits.is_empty() {
            return Ok(());
        }
        let mut theirs = splits.iter();
        let mut handles =
            state.scene.objects.next_keys().map(ObjectId).take(state.scene.room_for_objects());
        for (work, out) in self.shards.iter_mut().zip(&mut self.changes.shards) {
            let objects = work.remains.iter_mut().zip(&mut out.objects);
            for (remains, object) in objects.filter(|(_, object)| !object.pieces.is_empty()) {
                let pieces = &mut out.pieces[object.pieces.clone()];
                let next = theirs.next().copied();
                let split = next.filter(|split| is_same(split, object, pieces, &out.fragments));
                let first = next.map_or(object.id, |split| split.object.min(object.id));
                let split = split.ok_or_else(|| out_of_step(first, OTHER_PIECES))?;
                (object.anchored, object.seed, remains.admitted) = (split.anchored, split.seed, 0);
                for (own, piece) in pieces.iter_mut().zip(&split.pieces) {
                    own.anchored = piece.island.anchored;
                    own.is_admitted = piece.object.is_some();
                    remains.admitted += u32::from(own.is_admitted);
                    if own.is_admitted && handles.next() != piece.object {
                        return Err(out_of_step(
                            object.id,
                            "a piece would not get the owner's handle",
                        ));
                    }
                }
            }
        }
        theirs.next().map_or(Ok(()), |split| Err(out_of_step(split.object, OTHER_PIECES)))
    }

    fn require_same_emptied(&self, theirs: &BTreeSet<ObjectId>) -> Result<()> {
        let lone = self.shards.iter().flat_map(|work| &work.removed_lone);
        let removed = self.changes.shards.iter().flat_map(|out| &out.removed).chain(lone);
        let own: BTreeSet<_> = removed.filter(|own| own.was_last).map(|own| own.object).collect();
        let odd = own.symmetric_difference(theirs).next();
        odd.map_or(Ok(()), |&id| {
            Err(out_of_step(id, "it has other fragments than the owner's had"))
        })
    }

    /// Anchors, for this step alone, the fragments that the owner's objects kept.
    fn hold_what_stays(&mut self, state: &State, splits: &[&Split]) -> Result<()> {
        for (shard, work) in self.step.job.shards.iter().zip(&mut self.shards) {
            for (target, parent) in shard.targets.iter().zip(&mut work.plan.parents) {
                let Ok(at) = splits.binary_search_by_key(&target.id, |split| split.object) else {
                    continue;
                };
                let islands = splits[at].pieces.iter().map(|piece| piece.island.fragments());
                let mut gone: Vec<u32> = islands.flatten().copied().collect();
                gone.sort_unstable();
                let own = state
                    .scene
                    .object(target.id)?
                    .fragment_set
                    .fragment_ids(&shard.graph_of(target).layout);
                parent.anchors = Some(own.filter(|id| gone.binary_search(id).is_err()).collect());
            }
        }
        Ok(())
    }
}

fn bond_of(event: &Event) -> Option<(ObjectId, u32)> {
    match *event {
        Event::BondBroken { object, bond }
        | Event::BondOverloaded { object, bond, .. }
        | Event::JointBroken { joint: Joint::Bond(object, bond), .. } => Some((object, bond)),
        _ => None,
    }
}

const OTHER_PIECES: &str = "it does not come apart as the owner's did";

fn is_same(split: &Split, object: &BrokenObject, pieces: &[FlatPiece], fragments: &[u32]) -> bool {
    let theirs = split.pieces.iter().map(|piece| piece.island.fragments());
    split.object == object.id && theirs.eq(pieces.iter().map(|piece| piece.fragments(fragments)))
}

fn out_of_step(object: ObjectId, cause: &str) -> Error {
    let advice = "a step is missing, repeated or out of order, or the worlds differ in what they added or removed";
    Error::invalid(object, format!("{cause}: {advice}"))
}
