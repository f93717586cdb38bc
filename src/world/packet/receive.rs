//! The copy's side. A checksum does not prove who wrote a packet, so all that it names is checked,
//! and the step is run in full before it changes the world.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::bits::OTHER_WORLD;
use super::format::{CRACK_LEVELS, Header, PacketReader, digests, seed_tag};
use super::settings;
use crate::arena::{Arena, Key};
use crate::graph::Subgraph;
use crate::limits::require_within;
use crate::math::bits::ones;
use crate::math::float_mode;
use crate::rubble::Blast;
use crate::state::{Setting, State};
use crate::step::{OwnerChange, OwnerStep, Stage};
use crate::world::hash::structure_without;
use crate::{Changes, Edit, Error, ObjectId, PacketError, Result, World};

/// The digest is tried with at least this many pieces, so that a low limit on objects is named as such.
const MIN_PIECES_TRIED: usize = 1 << 20;

/// A packet whose step has been run, and has yet to be committed.
#[derive(Default)]
struct Received {
    /// The edits that have been made.
    made: Vec<Edit>,
    /// The objects that are yet to be removed, in order.
    leaving: Vec<ObjectId>,
    owner: OwnerStep,
    blasts: Vec<Blast>,
}

impl World {
    /// Follows another world's step from its [packet](Self::packet): adds, removes and sets what it did,
    /// breaks the same bonds, and makes the same pieces with the same handles, whatever this world's
    /// anchors and budget. It counts as a step, and drops the damage and the forces that were pending.
    ///
    /// # Errors
    /// [`Error::Packet`] says why a packet is refused. It may also name a
    /// [missing graph](Error::MissingGraph) or go past the limits, or a step may be in flight. The
    /// world is then unchanged.
    pub fn apply_packet(&mut self, packet: &[u8]) -> Result<&Changes> {
        self.require_no_step()?;
        float_mode::require_default()?;
        require_within("packet_bytes", packet.len(), self.scene().limits().packet_bytes)?;
        let mut reader = PacketReader::open(packet)?;
        require_next(&self.state, reader.header).map_err(Error::Packet)?;
        let edits = reader
            .edits(self.scene().objects.slot_count() + self.state.links.arena.slot_count())?;
        let settings = reader.settings()?;

        // Removals at the end, which is all that most packets have, can wait until the step is known
        // to be good. Any other edit cannot, and is undone by going back to a snapshot.
        let is_early = |edit: &Edit| !matches!(edit, Edit::ObjectRemoved(_));
        let (early, late) =
            edits.split_at(edits.iter().rposition(is_early).map_or(0, |last| last + 1));
        let may_need_undoing = !(early.is_empty() && settings.is_empty());
        let before = may_need_undoing.then(|| self.snapshot_without_rubble()).transpose()?;
        let handles = may_need_undoing.then(|| self.copy_graphs.handles.clone());
        let mut received = Received::default();
        let edited = self.make_edits(early, late, &settings, &mut received);
        if let Err(error) = edited.and_then(|()| self.run_owners_step(reader, &mut received)) {
            let mut step = self.step.get();
            if let Some((before, handles)) = before.zip(handles) {
                step.store.restore(&mut self.engine, &before.store);
                (self.state, self.copy_graphs.handles, self.damaged_by_graph) =
                    (before.state, handles, None);
            }
            step.shrink();
            return Err(error);
        }
        drop(before);
        self.commit_packet(received)
    }

    /// Makes the `early` edits and the settings, and lists the `late` removals.
    fn make_edits(
        &mut self,
        early: &[Edit],
        late: &[Edit],
        settings: &[u8],
        received: &mut Received,
    ) -> Result<()> {
        for &edit in early {
            received.made.extend(self.make_edit(edit)?);
        }
        let mut seen = BTreeSet::new();
        for edit in late {
            let Edit::ObjectRemoved(id) = *edit else { continue };
            require(was_given(&self.scene().objects, id.0))?;
            received.leaving.extend((self.scene().contains(id) && seen.insert(id)).then_some(id));
        }
        for setting in settings::read(settings) {
            let (mut setting, hash) = setting?;
            if let Setting::GraphMaterial(graph, _) = &mut setting {
                let found =
                    self.copy_graphs.find(self.scene(), (*graph, hash), |graph| graph.users > 0);
                *graph = found.ok_or(OTHER_WORLD)?;
            }
            self.set(setting).map_err(|_| OTHER_WORLD)?;
        }
        Ok(())
    }

    /// Returns the edit as this world made it, or `None` if it had it already: a late joiner's save
    /// may be from any moment between two steps.
    fn make_edit(&mut self, mut edit: Edit) -> Result<Option<Edit>> {
        let (objects, links) = (&self.state.scene().objects, &self.state.links.arena);
        match edit {
            Edit::ObjectAdded { object, .. } if was_given(objects, object.0) => return Ok(None),
            Edit::ObjectAdded { object, ref mut graph, graph_hash, placement, is_first } => {
                *graph =
                    self.copy_graphs.for_object(&mut self.state, (*graph, graph_hash), is_first)?;
                require(self.add_object(*graph, placement)? == object)?;
            }
            Edit::ObjectRemoved(id) if objects.get(id.0).is_none() => {
                return require(was_given(objects, id.0)).map(|()| None);
            }
            Edit::ObjectRemoved(id) => self.remove_object(id)?,
            Edit::LinkAdded(id, _) if was_given(links, id.0) => return Ok(None),
            Edit::LinkAdded(id, link) => require(self.add_link(link) == Ok(id))?,
            Edit::LinkRemoved(id) if links.get(id.0).is_none() => {
                return require(was_given(links, id.0)).map(|()| None);
            }
            Edit::LinkRemoved(id) => _ = self.remove_link(id)?,
        }
        Ok(Some(edit))
    }

    /// Reads the rest of the packet, and runs its step with the owner's anchors and refusals.
    fn run_owners_step(&mut self, mut reader: PacketReader, received: &mut Received) -> Result<()> {
        let (Self { state, engine, step, .. }, Received { leaving, owner, blasts, .. }) =
            (self, received);
        let (structure, scene) = (structure_without(state, leaving), state.scene());
        let reused = |id: &ObjectId| Key { generation: id.0.generation.wrapping_add(1), ..id.0 };
        let handles =
            || leaving.iter().rev().map(reused).chain(scene.objects.next_keys()).map(ObjectId);
        let (digests, digest) =
            (|| digests(state.seed, structure, handles()), reader.header.digest);
        // Only the step tells how many pieces there are, but a digest that fits no count is wrong.
        let most = (scene.room_for_objects() + leaving.len()).max(MIN_PIECES_TRIED);
        require(digests().take(most + 1).any(|of_count| of_count == digest))?;

        let is_leaving = BTreeSet::from_iter(leaving.iter().copied());
        for slot in reader.slots(scene.object_count())? {
            let id = ObjectId(scene.objects.at(slot).ok_or(OTHER_WORLD)?.0);
            let mut change = reader.change(state.graph_of(id)?)?;
            require(!is_leaving.contains(&id))?;
            name_by_id(state, id, &mut change)?;
            owner.objects.push((id, change));
        }
        owner.links = reader.links(state.links.arena.len())?;
        *blasts = reader.blasts()?;
        require(owner.links.iter().all(|&(link, _)| state.links.get(link).is_some()))?;

        let step = &mut *step.get();
        step.advance(Stage::Follow { state, engine, owner })?;
        step.advance(Stage::Run)?;
        let pieces = step.changes.refuse_as(owner, &mut step.shards).ok_or(OTHER_WORLD)?;
        require(digests().nth(pieces) == Some(digest))?;
        require_within(
            "objects",
            scene.object_count() - leaving.len() + pieces,
            scene.limits().objects,
        )
    }

    /// All that could fail here has been checked.
    fn commit_packet(
        &mut self,
        Received { mut made, leaving, owner, blasts }: Received,
    ) -> Result<&Changes> {
        for id in leaving {
            made.extend(self.make_edit(Edit::ObjectRemoved(id))?);
        }
        let mut cracks = Vec::new();
        for (id, change) in owner.objects.iter().filter(|(_, change)| !change.cracks.is_empty()) {
            cracks.push((*id, self.crack(*id, &change.cracks)?));
        }
        self.follow_rubble_settings();
        let recording = self.close_step(blasts);
        self.commit_step()?;
        let changes = self.collect(recording);
        if changes.header.is_none() {
            changes.edits = made;
        }
        changes.receive_cracks(&cracks);
        Ok(changes)
    }

    /// Gives each (bond, level) the damage in the middle of that level, unless it cannot break here.
    /// Returns what that added to each.
    fn crack(&mut self, id: ObjectId, cracks: &[(u32, u8)]) -> Result<Vec<(u32, f32)>> {
        let (strength, mut damage, mut dealt) =
            (self.state.strength_of(id)?, Vec::new(), Vec::new());
        for &(bond, level) in cracks {
            let Some(scale) = strength.scale(&self.state.graph_of(id)?.layout, bond) else {
                continue;
            };
            let after =
                scale.damage(scale.capacity) * ((f64::from(level) + 0.5) / f64::from(CRACK_LEVELS));
            let before = self.exact_damage(id, bond)?.unwrap_or(0.0);
            damage.push((bond, after));
            dealt.push((bond, (after - before).max(0.0) as f32));
        }
        self.state.set_damage(&mut self.step.get().store, id, &damage).map(|()| dealt)
    }
}

fn require_next(state: &State, header: Header) -> Result<(), PacketError> {
    let (expected, found) = (state.frame, header.frame);
    match found.cmp(&expected) {
        _ if header.seed != seed_tag(state.seed) => Err(PacketError::OtherWorld),
        Ordering::Less => Err(PacketError::Repeated { expected, found }),
        Ordering::Greater => Err(PacketError::Missing { expected, found }),
        Ordering::Equal => Ok(()),
    }
}

/// Whether the handle has been given out, even if it is stale now.
fn was_given<T>(arena: &Arena<T>, key: Key) -> bool {
    let slot = arena.parts().0.get(key.index as usize);
    arena.get(key).is_some() || slot.is_some_and(|slot| slot.generation > key.generation)
}

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(OTHER_WORLD) }
}

/// Checks that the object has all that a change names, and replaces ranks with ids.
fn name_by_id(state: &State, id: ObjectId, change: &mut OwnerChange) -> Result<()> {
    let OwnerChange {
        broken,
        snapped,
        overloaded,
        removed,
        anchors,
        cracks,
        detached_islands,
        finer,
        ..
    } = change;
    let (object, graph) = state.scene().object_and_graph(id)?;
    let mut replacing = removed.iter().flat_map(|removal| removal.replacements(graph));
    require(finer.iter().flatten().all(|&kept| replacing.any(|id| id == kept)))?;
    let removed = removed.iter().map(|removal| &removal.fragment);
    let mut fragments = removed.chain(&*anchors).chain(&*detached_islands);
    require(fragments.all(|&fragment| state.require_fragment(id, fragment).is_ok()))?;
    let is_intact = |bond| state.require_bond(id, bond).is_ok() && state.is_intact(id, bond);
    require(cracks.iter().all(|&(bond, _)| is_intact(bond)))?;

    let subgraph = object.fragment_set.subgraph(&graph.layout);
    to_ids(subgraph, broken.iter_mut())?;
    to_ids(subgraph, snapped.iter_mut().map(|(rank, _)| rank))?;
    to_ids(subgraph, overloaded.iter_mut().map(|(rank, _)| rank))
}

/// Replaces ascending ranks with the ids of the intact bonds that have them.
fn to_ids<'a>(subgraph: Option<&Subgraph>, ranks: impl Iterator<Item = &'a mut u32>) -> Result<()> {
    let (mut words, mut before) = (subgraph.into_iter().flat_map(Subgraph::bonds).peekable(), 0);
    for rank in ranks {
        while let Some(word) = words.next_if(|word| before + word.intact.count_ones() <= *rank) {
            before += word.intact.count_ones();
        }
        let word = words.peek().ok_or(OTHER_WORLD)?;
        *rank = word.index * 32
            + ones(word.intact).nth((*rank - before) as usize).ok_or(OTHER_WORLD)?;
    }
    Ok(())
}
