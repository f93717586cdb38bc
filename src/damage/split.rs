//! Makes objects of the islands that came loose, as far as the budget allows.

use std::cmp::Reverse;
use std::sync::Arc;

use super::carve::Carver;
use super::event::volume_of;
use super::islands::{Search, Subject};
use super::ledger::Ledger;
use super::state::{Body, State, cube, set_slot};
use crate::random::Random;
use crate::scene::{Object, Part};
use crate::vector::per_axis;
use crate::{Error, Graph, Island, ObjectId, Piece, Result, Split};

/// 1 / √3, rounded down: three components this large make a length of 1.
const BURST_COMPONENT: f32 = 0.577;

#[derive(Debug, Default)]
pub(super) struct Splitter {
    search: Search,
    carver: Carver,
    /// For each loose island, whether it becomes an object.
    admitted: Vec<bool>,
    ranking: Vec<usize>,
    /// By graph slot. Most pieces are one fragment, and all pieces of that fragment share a part.
    lone_parts: Vec<LoneParts>,
}

#[derive(Debug, Default)]
struct LoneParts {
    graph_uid: u64,
    by_fragment: Vec<Option<Arc<Part>>>,
}

impl Splitter {
    /// Detaches what these newly broken bonds of one object set free. `allowance` is the pieces
    /// that the frame may still make, and a `precedent` overrules the seed and the budget.
    pub(super) fn split(
        &mut self,
        (state, ledger): (&mut State, &mut Ledger),
        id: ObjectId,
        broken: impl Iterator<Item = u32>,
        precedent: Option<&Split>,
        allowance: &mut u32,
    ) -> Result<Option<Split>> {
        let graph = state.graph_of(id)?.clone();
        let parent = state.scene.object(id)?;
        let Some(part) = parent.part.as_deref() else { return Ok(None) };
        self.carver.open(&graph.baked, part);
        let (intact, anchors) = (&self.carver.intact[..], state.anchors_of(id)?);
        self.search.run(Subject { graph: &graph.baked, part, intact, anchors }, broken);

        let parent = Object { part: None, ..*parent };
        let seed = precedent.map_or_else(|| seed_of(state, id), |split| split.seed);
        self.admit(state, (&graph, parent.placement.scale), precedent, *allowance);
        let pieces = self.make_pieces((state, ledger), (id, &parent, &graph), seed)?;
        let made = pieces.iter().filter(|piece| piece.object.is_some()).count() as u32;
        *allowance = allowance.saturating_sub(made);
        state.pieces_alive += made;

        let part = state.part_mut(id).ok_or(Error::StaleObject(id))?;
        for piece in &pieces {
            self.carver.remove(&graph.baked, part, piece.island.fragments());
        }
        self.carver.close(part);
        let anchored = state.anchors_of(id)?.iter().any(|&anchor| state.has_fragment(id, anchor));
        let split = Split { object: id, placement: parent.placement, anchored, seed, pieces };
        Ok(Some(split).filter(|split| !split.pieces.is_empty()))
    }

    /// Decides which loose islands become objects: those with the best claims, while there is room.
    fn admit(
        &mut self,
        state: &State,
        (graph, scale): (&Graph, f32),
        precedent: Option<&Split>,
        allowance: u32,
    ) {
        let (search, budget) = (&self.search, &state.budget);
        let mut room = state.scene.room_for_objects();
        self.admitted.clear();
        if let Some(split) = precedent.filter(|split| split.pieces.len() == search.loose.len()) {
            self.admitted.extend(split.pieces.iter().map(|piece| piece.object.is_some()));
        } else {
            self.admitted.extend(search.loose.iter().map(|island| {
                let fragments = &search.fragments[island.fragments.clone()];
                let too_light = |volume: f64| volume * cube(scale) < budget.min_volume.into();
                fragments.len() >= budget.min_fragments as usize
                    && !(budget.min_volume > 0.0
                        && volume_of(graph, fragments).is_some_and(too_light))
            }));
            let alive = budget.pieces_alive.saturating_sub(state.pieces_alive);
            room = room.min(budget.pieces_per_split.min(allowance).min(alive) as usize);
        }
        if search.loose.len() > room {
            self.ranking.clear();
            self.ranking.extend((0..search.loose.len()).filter(|&index| self.admitted[index]));
            self.ranking.sort_unstable_by_key(|&index| Reverse(search.claim(&search.loose[index])));
            for &refused in self.ranking.iter().skip(room) {
                self.admitted[refused] = false;
            }
        }
    }

    fn make_pieces(
        &mut self,
        (state, ledger): (&mut State, &mut Ledger),
        (id, parent, graph): (ObjectId, &Object, &Graph),
        seed: u32,
    ) -> Result<Vec<Piece>> {
        let body = Body { is_piece: true, ..state.body(id)?.clone() };
        let density = state.density_of(id)?;
        let lone_parts = lone_parts_of(&mut self.lone_parts, parent.graph.index(), graph);
        let mut pieces = Vec::with_capacity(self.search.loose.len());
        for (island, &admitted) in self.search.loose.iter().zip(&self.admitted) {
            let fragments = &self.search.fragments[island.fragments.clone()];
            let mut object = None;
            if admitted {
                let mut carve = || Arc::new(self.carver.part_of(&graph.baked, fragments));
                let part = match fragments {
                    &[only] => lone_parts[only as usize].get_or_insert_with(carve).clone(),
                    _ => carve(),
                };
                let piece = state.scene.insert(Object { part: Some(part), ..*parent })?;
                set_slot(&mut state.bodies, piece.index(), body.clone());
                ledger.join(body.family);
                object = Some(piece);
            }
            let mut random = Random::new(u64::from(seed) << 32 | u64::from(fragments[0]));
            let most = if island.anchored { 0.0 } else { BURST_COMPONENT };
            pieces.push(Piece {
                object,
                island: Island::new(graph, fragments, island.anchored, density),
                burst_velocity: per_axis(|_| random.between(-most, most)),
            });
        }
        Ok(pieces)
    }
}

fn lone_parts_of<'a>(
    cache: &'a mut Vec<LoneParts>,
    slot: usize,
    graph: &Graph,
) -> &'a mut [Option<Arc<Part>>] {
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
