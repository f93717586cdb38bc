//! The copy's side. A checksum does not prove who wrote a packet, so all that it names is checked,
//! and the step is run in full before it changes the world.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::format::{CRACK_LEVELS, ObjectChange, Packet, digest, seed_tag};
use crate::arena::{Arena, Key};
use crate::damage::FamilyId;
use crate::engine::Dealing;
use crate::graph::Subgraph;
use crate::limits::require_within;
use crate::math::bits::ones;
use crate::math::float_mode;
use crate::threads::Work;
use crate::world::planning::Requests;
use crate::world::split::SplitRules;
use crate::world::state::State;
use crate::world::work::StepWork;
use crate::{
    Budget, Cause, Edit, Engine, Error, Event, Failure, Graph, GraphId, Joint, ObjectId,
    PacketError, Placement, Removal, Result, World,
};

const OTHER_WORLD: Error = Error::Packet(PacketError::OtherWorld);

impl World {
    /// Follows another world's step from its [packet](Self::packet): adds and removes what it did,
    /// breaks the same bonds, and makes the same pieces with the same handles, whatever this world's
    /// anchors and budget. It counts as a step, and returns this world's own events.
    ///
    /// # Errors
    /// [`Error::Packet`] says why a packet is refused. It may also name a
    /// [missing graph](Error::MissingGraph) or go past the limits, or a step may be in flight. The
    /// world is then unchanged.
    pub fn apply_packet(&mut self, packet: &[u8]) -> Result<&[Event]> {
        self.require_no_step()?;
        float_mode::require_default()?;
        let Self { state, engine, work, changes, .. } = self;
        require_within("packet_bytes", packet.len(), state.scene.limits().packet_bytes)?;
        let packet = Packet::read(packet).map_err(Error::Packet)?;
        require_next(state, &packet).map_err(Error::Packet)?;

        // Removals at the end, which is all that most packets have, can wait until the step is known
        // to be good. Any other edit cannot, and is undone by going back to a copy of the state.
        let is_early = |edit: &Edit| !matches!(edit, Edit::ObjectRemoved(_));
        let early = packet.edits.iter().rposition(is_early).map_or(0, |last| last + 1);
        let before = (early > 0).then(|| state.clone());
        let mut work = work.get();
        let mut receiver = Receiver::new(state, engine, &mut work);
        if let Err(error) = receiver.try_step(&packet, early) {
            work.discard();
            before.into_iter().for_each(|before| *state = before);
            return Err(error);
        }
        receiver.commit(&packet);
        std::mem::swap(changes, &mut work.changes);
        drop(work);
        self.forget_results();
        Ok(self.list_events())
    }
}

fn require_next(state: &State, packet: &Packet) -> Result<(), PacketError> {
    let (expected, found) = (state.frame, packet.frame);
    match found.cmp(&expected) {
        _ if packet.seed != seed_tag(state.seed) => Err(PacketError::OtherWorld),
        Ordering::Less => Err(PacketError::Repeated { expected, found }),
        Ordering::Greater => Err(PacketError::Missing { expected, found }),
        Ordering::Equal => Ok(()),
    }
}

/// Whether the handle has been given out, even if it is stale now. Edits that the copy has made
/// already are passed over, as a late joiner's save may be from any moment between two steps.
fn was_given<T>(arena: &Arena<T>, key: Key) -> bool {
    let slot = arena.parts().0.get(key.index as usize);
    arena.get(key).is_some() || slot.is_some_and(|slot| slot.generation > key.generation)
}

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(OTHER_WORLD) }
}

struct Receiver<'a> {
    state: &'a mut State,
    engine: &'a mut Engine,
    work: &'a mut StepWork,
    /// The edits that have been made, and the families that they left with no member.
    made: Vec<Edit>,
    ended: Vec<FamilyId>,
    /// The objects that are yet to be removed, in order.
    leaving: Vec<ObjectId>,
}

/// What a packet asks of a step.
#[derive(Default)]
struct Orders {
    severed: Vec<(ObjectId, u32)>,
    snapped: Vec<(Joint, f32)>,
    removed: Vec<(ObjectId, u32, Removal)>,
    /// Ascending.
    overloaded: Vec<(ObjectId, u32, Failure)>,
    shed: Vec<(ObjectId, u32)>,
}

/// The damage that a packet dealt one object's bonds.
struct Cracked {
    object: ObjectId,
    placement: Placement,
    graph: Graph,
    dealt: Vec<(u32, f32)>,
}

impl<'a> Receiver<'a> {
    fn new(state: &'a mut State, engine: &'a mut Engine, work: &'a mut StepWork) -> Self {
        Self { state, engine, work, made: Vec::new(), ended: Vec::new(), leaving: Vec::new() }
    }

    /// Makes the `early` edits, and runs the step. It leaves the damage alone.
    fn try_step(&mut self, packet: &Packet, early: usize) -> Result<()> {
        packet.edits[..early].iter().try_for_each(|&edit| self.make(edit))?;
        let mut leaving = BTreeSet::new();
        for edit in &packet.edits[early..] {
            let Edit::ObjectRemoved(id) = *edit else { continue };
            require(was_given(&self.state.scene.objects, id.0))?;
            self.leaving
                .extend((self.state.scene.contains(id) && leaving.insert(id)).then_some(id));
        }
        let mut orders = Orders::default();
        for (slot, change) in &packet.objects {
            let id = ObjectId(self.state.scene.objects.at(*slot).ok_or(OTHER_WORLD)?.0);
            require(!leaving.contains(&id))?;
            orders.add(self.state, id, change)?;
        }
        for &(link, force) in &packet.links {
            require(self.state.links.get(link).is_some())?;
            orders.snapped.push((Joint::Link(link), force));
        }
        let pieces = self.run(packet, &orders)?;

        let Self { state, leaving, .. } = self;
        let structure = state.structure_without(leaving);
        let reused = |id: &ObjectId| Key { generation: id.0.generation.wrapping_add(1), ..id.0 };
        let handles = leaving.iter().rev().map(reused).chain(state.scene.objects.next_keys());
        require(
            digest(state.seed, structure, handles.take(pieces).map(ObjectId)) == packet.digest,
        )?;
        let objects = state.scene.object_count() - leaving.len() + pieces;
        require_within("objects", objects, state.scene.limits().objects)
    }

    fn make(&mut self, mut edit: Edit) -> Result<()> {
        let state = &mut *self.state;
        match edit {
            Edit::ObjectAdded { object, .. } if was_given(&state.scene.objects, object.0) => {
                return Ok(());
            }
            Edit::ObjectAdded { object, ref mut graph, graph_hash, placement } => {
                *graph = find_graph(state, *graph, graph_hash)?;
                require(state.add_object(*graph, placement)? == object)?;
            }
            Edit::ObjectRemoved(id) if !state.scene.contains(id) => {
                return require(was_given(&state.scene.objects, id.0));
            }
            Edit::ObjectRemoved(id) => {
                self.ended.extend(state.remove_object(id, &self.work.spares)?);
                state.log(edit);
            }
            Edit::LinkAdded(id, _) if was_given(&state.links.arena, id.0) => return Ok(()),
            Edit::LinkAdded(id, link) => require(state.add_link(link) == Ok(id))?,
            Edit::LinkRemoved(id) if state.links.get(id).is_none() => {
                return require(was_given(&state.links.arena, id.0));
            }
            Edit::LinkRemoved(id) => _ = state.remove_link(id)?,
        }
        self.made.push(edit);
        Ok(())
    }

    /// Runs the step with the owner's anchors and refusals. Returns how many pieces become objects.
    fn run(&mut self, packet: &Packet, orders: &Orders) -> Result<usize> {
        let Self { state, engine, work, .. } = self;
        work.rules = SplitRules { budget: Budget::default(), seed: state.seed, frame: state.frame };
        let requests = Requests {
            severed: &[(&orders.severed, Cause::Unknown)],
            snapped: &orders.snapped,
            removed: &orders.removed,
            shed: &orders.shed,
            ..Requests::default()
        };
        work.clear_side_work();
        work.collapse.overloaded.clone_from(&orders.overloaded);
        work.plan(state, engine, requests)?;
        let change_of = |id: ObjectId| {
            let at = packet.objects.binary_search_by_key(&id.0.index, |own| own.0);
            at.map(|at| &packet.objects[at].1).map_err(|_| OTHER_WORLD)
        };
        for (shard, own) in work.step.job.shards.iter().zip(&mut work.shards) {
            for (target, parent) in shard.targets.iter().zip(&mut own.plan.parents) {
                parent.anchors = Some(change_of(target.id)?.anchors[..].into());
            }
        }
        work.step.dealing = Dealing::Host;
        work.run();
        let mut admitted = 0;
        for (own, out) in work.shards.iter_mut().zip(&mut work.changes.shards) {
            for (remains, object) in own.remains.iter_mut().zip(&out.objects) {
                let pieces = &mut out.pieces[object.pieces.clone()];
                for &at in &change_of(object.id)?.refused {
                    pieces.get_mut(at as usize).ok_or(OTHER_WORLD)?.is_admitted = false;
                    remains.admitted -= 1;
                }
                admitted += remains.admitted as usize;
            }
        }
        Ok(admitted)
    }

    fn commit(mut self, packet: &Packet) {
        for id in std::mem::take(&mut self.leaving) {
            // It was there when the step was tried.
            _ = self.make(Edit::ObjectRemoved(id));
        }
        self.ended.iter().for_each(|&family| self.work.store.remove(self.engine, family));
        let cracked = packet.objects.iter().filter(|(_, change)| !change.cracks.is_empty());
        let cracked: Vec<_> =
            cracked.filter_map(|(slot, change)| self.crack(*slot, &change.cracks)).collect();
        self.work.commit(self.state, self.engine);

        let (changes, mut cracks) = (&mut self.work.changes, Vec::new());
        for Cracked { object, placement, graph, dealt } in cracked {
            changes.list_cracks((object, &placement), &graph, dealt.into_iter(), &mut cracks);
        }
        changes.received_cracks = cracks;
        if changes.header.is_none() {
            changes.edits = self.made;
        }
    }

    /// Gives each (bond, level) the damage in the middle of that level, unless it cannot break here.
    fn crack(&mut self, slot: u32, cracks: &[(u32, u8)]) -> Option<Cracked> {
        let Self { state, engine, work, .. } = self;
        let (key, own) = state.scene.objects.at(slot)?;
        let (object, placement) = (ObjectId(key), own.placement);
        let (family, layout) = state.family_and_graph(own)?;
        let (graph, strength) =
            (state.graph_of(object).ok()?.clone(), state.strength_of(object).ok()?);
        let mut dealt = Vec::new();
        for &(bond, level) in cracks {
            let Some(scale) = strength.scale(&layout, bond) else { continue };
            let share = (f64::from(level) + 0.5) / f64::from(CRACK_LEVELS);
            let damage = scale.damage(scale.capacity) * share;
            let before = state.damage(engine, &mut work.store, object, bond).ok()?;
            work.store.edit(family, &layout, |sums| {
                state.convert((sums, &layout), (object, bond), damage, Some(scale));
            });
            dealt.push((bond, (damage - before).max(0.0) as f32));
        }
        state.hashes.contents.mark(object.index());
        Some(Cracked { object, placement, graph, dealt })
    }
}

/// A graph with this hash: the one with the owner's handle, if that has it.
fn find_graph(state: &mut State, theirs: GraphId, hash: u64) -> Result<GraphId> {
    if state.scene.graph(theirs).is_ok_and(|graph| state.hashes.of_graph(theirs, graph) == hash) {
        return Ok(theirs);
    }
    state.graph_hashes().find(|own| own.2 == hash).map(|own| own.0).ok_or(Error::MissingGraph(hash))
}

impl Orders {
    fn add(&mut self, state: &State, id: ObjectId, change: &ObjectChange) -> Result<()> {
        let ObjectChange { broken, snapped, removed, anchors, cracks, overloaded, shed, .. } =
            change;
        let mut fragments =
            removed.iter().map(|own| own.0).chain(anchors.iter().chain(shed).copied());
        require(fragments.all(|fragment| state.require_fragment(id, fragment).is_ok()))?;
        let is_intact = |bond| state.require_bond(id, bond).is_ok() && state.is_intact(id, bond);
        require(cracks.iter().all(|own| is_intact(own.0)))?;
        self.removed.extend(removed.iter().map(|&(fragment, why)| (id, fragment, why)));

        let subgraph = state.scene.object(id)?.fragment_set.subgraph(&state.graph_of(id)?.layout);
        for bond in bonds_at(subgraph, broken.iter().copied()) {
            self.severed.push((id, bond?));
        }
        for (bond, own) in bonds_at(subgraph, snapped.iter().map(|own| own.0)).zip(snapped) {
            self.snapped.push((Joint::Bond(id, bond?), own.1));
        }
        for (bond, own) in bonds_at(subgraph, overloaded.iter().map(|own| own.0)).zip(overloaded) {
            self.overloaded.push((id, bond?, own.1));
        }
        self.shed.extend(shed.iter().map(|&fragment| (id, fragment)));
        Ok(())
    }
}

/// The intact bonds that have these ascending ranks.
fn bonds_at(
    subgraph: Option<&Subgraph>,
    ranks: impl Iterator<Item = u32>,
) -> impl Iterator<Item = Result<u32>> {
    let (mut words, mut before) = (subgraph.into_iter().flat_map(Subgraph::bonds).peekable(), 0);
    ranks.map(move |rank| {
        while let Some(word) = words.next_if(|word| before + word.intact.count_ones() <= rank) {
            before += word.intact.count_ones();
        }
        let word = words.peek().ok_or(OTHER_WORLD)?;
        Ok(word.index * 32 + ones(word.intact).nth((rank - before) as usize).ok_or(OTHER_WORLD)?)
    })
}
