//! Hashes for desync checks. The state hash works only on what has changed since the last.

use xxhash_rust::xxh3::xxh3_64;

use super::World;
use super::save::graph::{self, hash_of};
use super::save::{Writer, fragment_sets, statics, write};
use crate::arena::Arena;
use crate::engine::DamageStore;
use crate::math::float_mode;
use crate::math::random::Random;
use crate::state::{ArenaHashes, State};
use crate::{ObjectId, Result, Scene};

/// What a slot with no object adds to a hash of the objects' structure.
const EMPTY_SLOT: u64 = 1;

impl World {
    /// A hash of all that a save holds, the same on every backend and machine: for desync checks
    /// between worlds that take the same steps. Its cost follows what has changed since the last.
    ///
    /// # Errors
    /// This thread's floating-point mode is not the default.
    pub fn state_hash(&mut self) -> Result<u64> {
        float_mode::require_default()?;
        let (state, engine, mut step) = self.settled()?;
        let mut hashes = std::mem::take(&mut state.hashes);
        let mut link_hashes = std::mem::take(&mut state.links.hashes);
        let objects = &state.scene().objects;
        let changed =
            hashes.contents.stale(objects.slot_count()).filter_map(|slot| objects.at(slot));
        step.store.fetch(engine, changed.filter_map(|(_, object)| state.family_and_graph(object)));

        let hasher = &mut Hasher::default();
        let totals = [
            hasher.arena(&mut hashes.graphs, &state.scene().graphs, |out, shared| {
                graph::write_body(out, &shared.graph);
                graph::write_sections(out, &shared.graph);
                out.put(shared.material);
                shared.finer.iter().for_each(|&finer| out.put(finer));
            }),
            hasher.arena(&mut hashes.objects, objects, |out, object| {
                out.put((object.placement, object.layers))
            }),
            hasher.arena(&mut link_hashes, &state.links.arena, |out, &link| out.put(link)),
            hashes.contents.total(objects.slot_count(), |slot| {
                hasher.of(|out| _ = contents(out, state, &step.store, slot))
            }),
        ];
        (state.hashes, state.links.hashes) = (hashes, link_hashes);
        let pending = state.live_pending();
        Ok(hasher.of(|out| {
            out.list(&totals);
            write::settings(out, state);
            write::pending(out, &pending);
            write::over_toughness(out, &pending);
            pending.removed.iter().for_each(|&fragment| out.put(fragment));
            pending.crushed.iter().for_each(|&fragment| out.put((true, fragment)));
            statics::write_head(out, state, &pending);
        }))
    }

    /// A hash of only the objects, their fragments, their broken bonds and the links: for desync checks
    /// with a copy that follows by packets, and so has no partial damage. Graphs count by their
    /// contents, and not by their handles. It reads nothing from a GPU.
    pub fn structure_hash(&self) -> u64 {
        let (scene, mut hasher) = (self.scene(), Hasher::default());
        let of_objects = scene.objects().map(|id| hasher.structure(scene, id.0.index));
        let of_objects = of_objects.fold(0, u64::wrapping_add);
        hasher.of(|out| {
            out.put(of_objects);
            self.state.links.iter().for_each(|link| out.put(link));
        })
    }
}

/// A packet's hash of every object's structure, as it would be once these were removed. Its cost
/// follows what has changed since the last.
pub(super) fn structure_without(state: &mut State, removed: &[ObjectId]) -> u64 {
    let ((scene, hashes), mut hasher) = (state.scene_and_hashes(), Hasher::default());
    let total =
        hashes.structure.total(scene.objects.slot_count(), |slot| hasher.structure(scene, slot));
    let gone = removed.iter().map(|id| hasher.structure(scene, id.0.index) - EMPTY_SLOT);
    gone.fold(total, u64::wrapping_sub)
}

/// Hashes values as a save spells them.
#[derive(Default)]
struct Hasher(Writer);

impl Hasher {
    fn of(&mut self, write: impl FnOnce(&mut Writer)) -> u64 {
        self.0.0.clear();
        write(&mut self.0);
        xxh3_64(&self.0.0)
    }

    /// The handle, graph, fragments and broken bonds of the object in a slot.
    fn structure(&mut self, scene: &Scene, slot: u32) -> u64 {
        let Some((key, object)) = scene.objects.at(slot) else { return EMPTY_SLOT };
        let hash = self.of(|out| {
            out.put((key, scene.graphs.get(object.graph.0).map_or(0, hash_of)));
            fragment_sets::write(out, &object.fragment_set);
        });
        hash.max(EMPTY_SLOT)
    }

    fn arena<T>(
        &mut self,
        hashes: &mut ArenaHashes,
        arena: &Arena<T>,
        put: impl Fn(&mut Writer, &T),
    ) -> u64 {
        let (slots, free) = arena.parts();
        let of_slots = hashes.slots.total(slots.len(), |index| {
            self.of(|out| {
                let slot = &slots[index as usize];
                out.put((index, slot.generation));
                out.option(slot.value.as_ref(), &put);
            })
        });
        let of_free =
            hashes.free.total(free.len(), |at| self.of(|out| out.put((at, free[at as usize]))));
        self.of(|out| out.put((of_slots, of_free)))
    }
}

fn contents(out: &mut Writer, state: &State, store: &DamageStore, slot: u32) -> Option<()> {
    out.put(slot);
    let (key, object) = state.scene().objects.at(slot)?;
    let (record, graph) =
        (state.scene().records.get(object.record), state.scene().graph(object.graph).ok()?);
    write::structure(out, object);
    out.put(record.is_piece);
    write::overrides(out, record, object, graph, state.statics.get(ObjectId(key)));
    write::object_settings(out, ObjectId(key), record);
    if let Some(stress) = state.statics.get(ObjectId(key)) {
        statics::write_state(out, stress);
    }
    // A sum, since the order of places may differ between machines.
    let (sums, subgraph) =
        (store.sums(record.family), object.fragment_set.subgraph(&graph.layout)?);
    let mix = |(bond, sum)| Random::new(u64::from(bond) << 32 | u64::from(sum)).next_u64();
    out.put(sums.damaged(&graph.layout, subgraph).map(mix).fold(0, u64::wrapping_add));
    Some(())
}
