//! Hashes for desync checks. The state hash works only on what has changed since the last.

use xxhash_rust::xxh3::xxh3_64;

use super::save::{Stored, Writer, graph, statics, write};
use super::slot_hashes::{ArenaHashes, SlotHashes};
use super::state::State;
use crate::arena::Arena;
use crate::engine::DamageStore;
use crate::math::float_mode;
use crate::math::random::Random;
use crate::{Graph, GraphId, ObjectId, Result, World};

#[derive(Debug, Clone, Default)]
pub(super) struct Hashes {
    pub graphs: ArenaHashes,
    /// An object's handle, placement and layers, which change often and are quick to hash.
    pub objects: ArenaHashes,
    /// The rest of an object.
    pub contents: SlotHashes,
    /// An object's handle, graph, fragments and broken bonds, for packets.
    pub structure: SlotHashes,
    /// By graph slot, the content hashes that have been needed.
    of_graphs: Vec<Option<u64>>,
}

impl Hashes {
    pub(super) fn mark_new_graph(&mut self, id: GraphId) {
        self.graphs.slots.mark(id.index());
        self.of_graphs.get_mut(id.index()).into_iter().for_each(|hash| *hash = None);
    }

    /// The content hash of the graph that has this handle.
    pub(super) fn of_graph(&mut self, id: GraphId, graph: &Graph) -> u64 {
        self.of_graphs.resize((id.index() + 1).max(self.of_graphs.len()), None);
        *self.of_graphs[id.index()].get_or_insert_with(|| graph.content_hash())
    }

    #[inline]
    pub(super) fn mark_object(&mut self, id: ObjectId) {
        self.objects.slots.mark(id.index());
        self.contents.mark(id.index());
        self.structure.mark(id.index());
    }
}

impl State {
    /// Each graph and its content hash, ascending.
    pub(super) fn graph_hashes(&mut self) -> impl Iterator<Item = (GraphId, &Graph, u64)> {
        let Self { scene, hashes, .. } = self;
        let graphs = scene.graphs.iter().map(|(key, shared)| (GraphId(key), &shared.graph));
        graphs.map(|(id, graph)| (id, graph, hashes.of_graph(id, graph)))
    }

    /// A hash of every object's structure, as it would be once these were removed. Its cost follows
    /// what has changed since the last. Graphs count by their contents, and not by their handles.
    pub(super) fn structure_without(&mut self, removed: &[ObjectId]) -> u64 {
        const EMPTY_SLOT: u64 = 1;
        let Self { scene, hashes, .. } = self;
        let (mut slots, mut hasher) =
            (std::mem::take(&mut hashes.structure), Hasher(Writer(Vec::new())));
        let mut hash_of = |slot: u32| {
            let Some((key, object)) = scene.objects.at(slot) else { return EMPTY_SLOT };
            let graph =
                scene.graph(object.graph).map_or(0, |own| hashes.of_graph(object.graph, own));
            let hash = hasher.of(|out| {
                out.put((key, graph));
                write::fragment_set(out, &object.fragment_set);
            });
            hash.max(EMPTY_SLOT)
        };
        let total = slots.total(scene.objects.slot_count(), &mut hash_of);
        let total = removed
            .iter()
            .map(|id| hash_of(id.0.index) - EMPTY_SLOT)
            .fold(total, u64::wrapping_sub);
        hashes.structure = slots;
        total
    }
}

impl World {
    /// A hash of all that a save holds, the same on every backend and machine: for desync checks
    /// between worlds that take the same steps. Its cost follows what has changed since the last.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn state_hash(&mut self) -> Result<u64> {
        float_mode::require_default()?;
        let (state, engine, mut work) = self.settled()?;
        let mut hashes = std::mem::take(&mut state.hashes);
        let objects = &state.scene.objects;
        let changed =
            hashes.contents.stale(objects.slot_count()).filter_map(|slot| objects.at(slot));
        work.store.fetch(engine, changed.filter_map(|(_, object)| state.family_and_graph(object)));

        let hasher = &mut Hasher(Writer(Vec::new()));
        let totals = [
            hasher.arena(&mut hashes.graphs, &state.scene.graphs, |out, slot, shared| {
                graph::write_body(out, &shared.graph);
                graph::write_sections(out, &shared.graph);
                out.put(state.graph_materials[slot]);
            }),
            hasher.arena(&mut hashes.objects, objects, |out, _, own| {
                out.put((own.placement, own.layers))
            }),
            hasher
                .arena(&mut state.links.hashes, &state.links.arena, |out, _, &link| out.put(link)),
            hashes.contents.total(objects.slot_count(), |slot| {
                hasher.of(|out| _ = contents(out, state, &work.store, slot))
            }),
        ];
        state.hashes = hashes;
        let pending = state.live_pending();
        Ok(hasher.of(|out| {
            out.list(&totals);
            write::settings(out, state);
            write::pending(out, &pending);
            write::overdue(out, &pending);
            pending.removed.iter().for_each(|&fragment| out.put(fragment));
            statics::write_head(out, state, &pending);
        }))
    }

    /// A hash of only the objects, their fragments and their broken bonds: for desync checks with a
    /// copy that follows by packets or events, and so has no partial damage. It reads nothing from a GPU.
    pub fn structure_hash(&self) -> u64 {
        Hasher(Writer(Vec::new())).of(|out| {
            for (key, object) in self.state.scene.objects.iter() {
                out.put(key);
                write::structure(out, object);
            }
        })
    }
}

/// Hashes values as a save spells them.
struct Hasher(Writer);

impl Hasher {
    fn of(&mut self, write: impl FnOnce(&mut Writer)) -> u64 {
        self.0.0.clear();
        write(&mut self.0);
        xxh3_64(&self.0.0)
    }

    fn arena<T>(
        &mut self,
        hashes: &mut ArenaHashes,
        arena: &Arena<T>,
        put: impl Fn(&mut Writer, usize, &T),
    ) -> u64 {
        let (slots, free) = arena.parts();
        let of_slots = hashes.slots.total(slots.len(), |index| {
            self.of(|out| {
                let slot = &slots[index as usize];
                out.put((index, slot.generation));
                out.option(slot.value.as_ref(), |out, value| put(out, index as usize, value));
            })
        });
        let of_free =
            hashes.free.total(free.len(), |at| self.of(|out| out.put((at, free[at as usize]))));
        self.of(|out| out.put((of_slots, of_free)))
    }
}

fn contents(out: &mut Writer, state: &State, store: &DamageStore, slot: u32) -> Option<()> {
    out.put(slot);
    let (key, object) = state.scene.objects.at(slot)?;
    let (own, graph) = (state.records.get(object.record), state.scene.graph(object.graph).ok()?);
    write::structure(out, object);
    out.put(own.is_piece);
    write::overrides(out, own, object, graph);
    state.statics.get(ObjectId(key)).into_iter().for_each(|standing| standing.put(out));
    // A sum, since the order of places may differ between machines.
    let (sums, subgraph) = (store.sums(own.family), object.fragment_set.subgraph(&graph.layout)?);
    let mix = |(bond, sum)| Random::new(u64::from(bond) << 32 | u64::from(sum)).next_u64();
    out.put(sums.damaged(&graph.layout, subgraph).map(mix).fold(0, u64::wrapping_add));
    Some(())
}
