//! Puts finer fragments in the place of those that a step crushed.

use std::ops::Range;
use std::sync::Arc;

use super::broken::FinerSplits;
use super::commit::Commit;
use super::events::Removal;
use super::fragments::{Reached, ReachedObject};
use super::room::Room;
use super::shard::{BrokenObject, Parent, ShardPiece};
use super::split::admit_at_most;
use crate::damage::Strength;
use crate::graph::Overrides;
use crate::plan::DamageTarget;
use crate::scene::{FragmentSet, Object};
use crate::state::volume_of;
use crate::{Graph, GraphId, ObjectId};

/// A crushed fragment's finer fragments.
struct Replacement<'a> {
    parent: &'a ReachedObject,
    crushed: u32,
    graph_id: GraphId,
    graph: &'a Graph,
    fragments: Range<u32>,
    overrides: Option<Arc<Overrides>>,
}

impl Commit<'_> {
    /// It comes after the islands have had their share of the budget, and before emptied objects go.
    pub(super) fn replace_crushed(&mut self, reached: &Reached) {
        let mut room = None;
        for at in 0..self.changes.removed.len() {
            let Some(replacement) = self.replacement(at, reached) else { continue };
            let room = room.get_or_insert_with(|| {
                Room::for_finer(self.state, &self.rules.budget, self.changes)
            });
            let pieces = self.list(&replacement);
            self.admit(&replacement, pieces, room);
        }
    }

    /// For one of the removed fragments, if it has any.
    fn replacement<'a>(&self, at: usize, reached: &'a Reached) -> Option<Replacement<'a>> {
        let gone = Some(&self.changes.removed[at]).filter(|gone| gone.cause == Removal::Crushed)?;
        let (scene, parent) = (self.state.scene(), reached.get(gone.object)?);
        let fragments = Some(parent.graph.finer_fragments(gone.fragment));
        let fragments = fragments.filter(|fragments| !fragments.is_empty())?;
        let object = scene.object(gone.object).ok()?;
        // The crushed fragment's material becomes that of the objects, under any that the finer ones set.
        let (set, material) =
            (scene.overrides(object), parent.graph.fragment_material(gone.fragment));
        let overrides = (set.is_some() || material.is_some()).then(|| {
            let set = set.cloned().unwrap_or_default();
            let material = material.unwrap_or_default().or(set.material);
            Arc::new(Overrides { material, bond_materials: None, anchors: None, ..set })
        });
        let (graph_id, graph) = (scene.finer_of(object.graph)?, parent.graph.finer()?);
        Some(Replacement { parent, crushed: gone.fragment, graph_id, graph, fragments, overrides })
    }

    /// Adds its split to the changes, and returns where its pieces are. None has a handle yet.
    fn list(&mut self, replacement: &Replacement) -> Range<usize> {
        let &Replacement { parent, crushed, graph_id, graph, ref overrides, .. } = replacement;
        let &ReachedObject { id, placement, layers, .. } = parent;
        let (Self { state, changes, rules, .. }, scale) = (self, placement.scale);
        let FinerSplits { shard, out, crushed: all_crushed } = &mut changes.finer;
        let is_wanted = |fragment| match rules.is_copy {
            true => rules.owners_finer.binary_search(&(id, fragment)).is_ok(),
            false => rules.budget.admits(1, || volume_of(graph, &[fragment], scale)),
        };
        let first = out.pieces.len();
        let fragments = replacement.fragments.clone();
        out.pieces.extend(fragments.map(|id| ShardPiece::lone(id, &[], is_wanted(id))));
        out.objects.push(BrokenObject {
            id,
            target: shard.targets.len() as u32,
            bonds: 0..0,
            snapped: 0..0,
            pieces: first..out.pieces.len(),
            debris: 0..0,
            anchored: false,
            // Ids of the finer graph must not repeat the bursts of the parent's islands.
            seed: !rules.seed_of(id),
        });
        let materials = state.scene().resolver_in(graph_id, overrides.as_deref(), scale);
        shard.targets.push(DamageTarget {
            id,
            placement,
            graph: shard.graphs.len() as u32,
            subgraph: None,
            anchors: None,
            family: Default::default(),
            strength: Strength::of(graph, &materials),
            queries: 0..0,
            in_grid: Default::default(),
            direct: 0..0,
        });
        shard.graphs.push(graph.clone());
        out.plan.parents.push(Parent {
            graph: graph_id,
            layers,
            materials,
            severed: 0..0,
            snapped: 0..0,
            removed: 0..0,
            detached_islands: 0..0,
            over_toughness: 0,
        });
        all_crushed.push(crushed);
        first..out.pieces.len()
    }

    /// Makes objects of as many of the pieces as there is room for.
    fn admit(&mut self, replacement: &Replacement, pieces: Range<usize>, room: &mut Room) {
        let &Replacement { parent, graph_id: graph, ref overrides, .. } = replacement;
        let pieces = &mut self.changes.finer.out.pieces[pieces];
        let ranking = &mut self.shards.ranking;
        let wanted = admit_at_most(pieces, self.rules.budget.pieces_per_split, ranking);
        let count = room.admit(pieces, wanted, ranking);
        let record = (count > 0).then(|| self.state.add_family(graph, overrides.clone(), count));
        let Some(Ok(record)) = record else { return };
        let &ReachedObject { placement, layers, .. } = parent;
        self.state.add_pieces(count as usize, |mut vacancies| {
            for piece in pieces.iter_mut().filter(|piece| piece.is_admitted) {
                let fragment_set = FragmentSet::Fragment(piece.first_fragment);
                let new = Object { graph, placement, layers, record, fragment_set };
                piece.object = vacancies.insert(new).map(ObjectId);
            }
        });
    }
}
