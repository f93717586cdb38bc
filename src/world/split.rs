//! Makes objects of the islands that came loose, as far as the budget allows.

use std::cmp::Reverse;
use std::sync::Arc;

use super::event::volume_of;
use super::parting::{SplitScratch, SplitTask};
use super::state::{ObjectState, State, cube, set_slot};
use crate::damage::sums::Breaks;
use crate::engine::store::DamageStore;
use crate::islands::editor::build_part;
use crate::islands::search::claim;
use crate::math::random::Random;
use crate::scene::{Object, Subgraph};
use crate::threads::Threads;
use crate::{Graph, ObjectId, Piece, Result, Split};

/// Waking a thread takes about as long as searching from this many broken bonds.
const LEAST_BREAKS_A_THREAD: usize = 2048;
const OBJECTS_A_TASK: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Splitter {
    dividers: Vec<SplitScratch>,
    partings: Vec<SplitTask>,
    /// For each of one object's pieces, whether it becomes an object.
    admitted: Vec<bool>,
    ranking: Vec<usize>,
    /// By graph slot. Most pieces are one fragment, and all pieces of that fragment share a subgraph.
    lone_parts: Vec<LoneParts>,
}

#[derive(Debug, Default)]
struct LoneParts {
    graph_uid: u64,
    by_fragment: Vec<Option<Arc<Subgraph>>>,
}

impl Splitter {
    /// Detaches what the newly broken bonds set free. `fresh` and `remote_splits` ascend by object, and
    /// a remote_split overrules the world's own seed and budget.
    pub(super) fn split(
        &mut self,
        (state, store, pool): (&mut State, &mut DamageStore, &Threads),
        fresh: &Breaks,
        remote_splits: &[&Split],
    ) -> Result<Vec<Split>> {
        let remote_split = |object| {
            let found = remote_splits.binary_search_by_key(&object, |split| split.object);
            found.ok().map(|found| remote_splits[found])
        };
        let (mut partings, mut first) = (std::mem::take(&mut self.partings), 0);
        for runs in fresh.runs.chunk_by(|a, b| a.0 == b.0) {
            let (object, runs) = (runs[0].0, first..first + runs.len());
            first = runs.end;
            let seed =
                remote_split(object).map_or_else(|| seed_of(state, object), |split| split.seed);
            let subgraph = state.scene.object_mut(object)?.subgraph.take();
            let (pieces, parts) = (Vec::new(), Vec::new());
            partings.extend(subgraph.map(|subgraph| SplitTask {
                object,
                subgraph,
                runs,
                seed,
                pieces,
                parts,
            }));
        }

        self.dividers.resize_with(pool.size(), SplitScratch::default);
        let threads = (fresh.bonds.len() / LEAST_BREAKS_A_THREAD).max(1);
        let (dividers, tasks) =
            (self.dividers.iter_mut().take(threads), partings.chunks_mut(OBJECTS_A_TASK));
        pool.share(dividers, tasks, |divider, partings| {
            partings.iter_mut().try_for_each(|parting| divider.divide(state, fresh, parting))
        })?;

        let mut splits = Vec::with_capacity(partings.len());
        let mut allowance = state.budget.pieces_per_frame;
        for SplitTask { object, subgraph, seed, mut pieces, parts, .. } in partings.drain(..) {
            let anchored =
                state.anchors_of(object)?.iter().any(|&anchor| subgraph.has_fragment(anchor));
            state.scene.object_mut(object)?.subgraph = Some(subgraph);
            if !pieces.is_empty() {
                self.admit(state, (object, &pieces), remote_split(object), allowance)?;
                let made = self.make_objects((state, store), object, &mut pieces, parts)?;
                allowance = allowance.saturating_sub(made);
                let placement = state.scene.placement(object)?;
                splits.push(Split { object, placement, anchored, seed, pieces });
            }
        }
        self.partings = partings;
        Ok(splits)
    }

    /// Decides which pieces become objects: those with the best claims, while there is room.
    fn admit(
        &mut self,
        state: &State,
        (parent, pieces): (ObjectId, &[Piece]),
        remote_split: Option<&Split>,
        allowance: u32,
    ) -> Result<()> {
        let (graph, budget) = (state.graph_of(parent)?, &state.budget);
        let mut room = state.scene.room_for_objects();
        self.admitted.clear();
        if let Some(split) = remote_split.filter(|split| split.pieces.len() == pieces.len()) {
            self.admitted.extend(split.pieces.iter().map(|piece| piece.object.is_some()));
        } else {
            let scale = cube(state.scene.placement(parent)?.scale);
            let too_small = |volume: f64| volume * scale < budget.min_volume.into();
            self.admitted.extend(pieces.iter().map(|piece| {
                let fragments = piece.island.fragments();
                fragments.len() >= budget.min_fragments as usize
                    && !(budget.min_volume > 0.0
                        && volume_of(graph, fragments).is_some_and(too_small))
            }));
            let alive = budget.pieces_alive.saturating_sub(state.pieces_alive);
            room = room.min(budget.pieces_per_split.min(allowance).min(alive) as usize);
        }
        if pieces.len() > room {
            self.ranking.clear();
            self.ranking.extend((0..pieces.len()).filter(|&index| self.admitted[index]));
            self.ranking.sort_unstable_by_key(|&index| {
                Reverse(claim(pieces[index].island.anchored, pieces[index].island.fragments()))
            });
            for &refused in self.ranking.iter().skip(room) {
                self.admitted[refused] = false;
            }
        }
        Ok(())
    }

    /// Gives each admitted piece its object, and returns how many.
    fn make_objects(
        &mut self,
        (state, store): (&mut State, &mut DamageStore),
        parent: ObjectId,
        pieces: &mut [Piece],
        parts: Vec<Arc<Subgraph>>,
    ) -> Result<u32> {
        let body = ObjectState { is_piece: true, ..state.body(parent)?.clone() };
        let graph = state.graph_of(parent)?.clone();
        let parent = Object { subgraph: None, ..*state.scene.object(parent)? };
        let lone_parts = lone_parts_of(&mut self.lone_parts, parent.graph.index(), &graph);
        let (mut parts, mut made) = (parts.into_iter(), 0);
        for (piece, &admitted) in pieces.iter_mut().zip(&self.admitted) {
            let subgraph = match *piece.island.fragments() {
                [only] => {
                    let alone =
                        || Arc::new(build_part(&graph.baked, &[only], &mut Vec::new(), |_| 0));
                    admitted.then(|| lone_parts[only as usize].get_or_insert_with(alone).clone())
                }
                _ => parts.next().filter(|_| admitted),
            };
            if subgraph.is_some() {
                let id = state.scene.insert(Object { subgraph, ..parent })?;
                set_slot(&mut state.bodies, id.index(), body.clone());
                store.add_member(body.family);
                piece.object = Some(id);
                made += 1;
            }
        }
        state.pieces_alive += made;
        Ok(made)
    }
}

fn lone_parts_of<'a>(
    cache: &'a mut Vec<LoneParts>,
    slot: usize,
    graph: &Graph,
) -> &'a mut [Option<Arc<Subgraph>>] {
    let (graph_uid, fragments) = (graph.baked.uid, graph.fragments().len());
    let is_current =
        |parts: &LoneParts| (parts.graph_uid, parts.by_fragment.len()) == (graph_uid, fragments);
    if !cache.get(slot).is_some_and(is_current) {
        set_slot(cache, slot, LoneParts { graph_uid, by_fragment: vec![None; fragments] });
    }
    &mut cache[slot].by_fragment
}

fn seed_of(state: &State, object: ObjectId) -> u32 {
    let mix = |seed: u64, more: u64| Random::new(seed ^ more).next_u64();
    [state.seed, state.frame, object.to_bits()].into_iter().fold(0, mix) as u32
}
