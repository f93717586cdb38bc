//! A step's changes as a remote copy needs them, and the copy's own held to its owner's.

use std::collections::{BTreeMap, BTreeSet};

use super::kept::Changes;
use crate::ObjectId;
use crate::graph::Subgraph;
use crate::islands::detached_islands;
use crate::step::broken::Broken;
use crate::step::orders::{FragmentRemoval, OwnerChange, OwnerStep};
use crate::step::shard::Shards;

impl Changes {
    /// What a copy must be told of each object. `name_bonds` is shown each change that has bonds, and
    /// its object as it was before the step.
    pub(crate) fn for_copy(
        &self,
        name_bonds: impl Fn(&mut OwnerChange, &Subgraph),
    ) -> BTreeMap<ObjectId, OwnerChange> {
        let mut objects = BTreeMap::new();
        for broken in self.broken() {
            let mut change = self.describe(broken);
            name_bonds(&mut change, broken.target().subgraph_of(&broken.graph().layout));
            objects.insert(broken.object.id, change);
        }
        for gone in &self.removed {
            let removal =
                FragmentRemoval { fragment: gone.fragment, cause: gone.cause, tag: gone.tag };
            objects.entry(gone.object).or_default().removed.push(removal);
        }
        for (split, _) in self.finer.iter() {
            let kept = objects.entry(split.object.id).or_default().finer.get_or_insert_default();
            kept.extend(split.objects().map(|(_, fragments)| fragments[0]));
        }
        objects
    }

    /// Makes debris of the pieces that the owner refused, in a step that has run. Returns how many
    /// become objects, or `None` if the owner names a piece that there is not. A copy's budget
    /// refuses nothing, so every piece is listed.
    pub(crate) fn refuse_as(&mut self, owner: &OwnerStep, shards: &mut Shards) -> Option<usize> {
        let finer = owner.objects.iter().filter_map(|(_, change)| change.finer.as_ref());
        let mut admitted = finer.map(Vec::len).sum();
        for (work, out) in shards.list.iter_mut().zip(&mut self.shards) {
            for (parent, object) in work.parents_after.iter_mut().zip(&out.objects) {
                let at = owner.objects.binary_search_by_key(&object.id, |(id, _)| *id).ok()?;
                for &refused in &owner.objects[at].1.refused {
                    out.pieces[object.pieces.clone()].get_mut(refused as usize)?.is_admitted =
                        false;
                    parent.admitted -= 1;
                }
                admitted += parent.admitted as usize;
            }
        }
        Some(admitted)
    }

    fn describe(&self, broken: Broken) -> OwnerChange {
        let (id, graph) = (broken.object.id, &broken.graph().layout);
        let subgraph = broken.target().subgraph_of(graph);
        let mut change =
            OwnerChange { snapped: broken.snapped().to_vec(), ..OwnerChange::default() };
        for &bond in broken.bonds().iter().filter(|&&bond| !broken.has_snapped(bond)) {
            let remains = |end| self.removal_of(id, end).is_none();
            match self.failure_of(id, bond) {
                Some(failure) => change.overloaded.push((bond, failure)),
                None if graph.ends[bond as usize].into_iter().all(remains) => {
                    change.broken.push(bond)
                }
                None => {}
            }
        }
        let refused = (0..).zip(broken.pieces()).filter(|(_, (piece, _))| piece.object.is_none());
        change.refused = refused.map(|(at, _)| at).collect();
        let of_pieces = broken.pieces().map(|(_, fragments)| fragments);
        change.detached_islands = detached_islands(graph, subgraph.fragment_ids(), of_pieces);
        change.anchors = self.needed_anchors(broken, subgraph);
        change
    }

    /// One anchor in each anchored piece, and in each anchored part that stays in its place.
    fn needed_anchors(&self, broken: Broken, subgraph: &Subgraph) -> Vec<u32> {
        let anchored = broken.pieces().filter(|(piece, _)| piece.anchored).map(|(_, ids)| ids);
        let mut needed: Vec<_> = anchored.clone().map(|fragments| fragments[0]).collect();
        if broken.object.anchored && broken.object.has_split() {
            let (graph, gone) = (broken.graph(), anchored.flatten().collect::<BTreeSet<_>>());
            let island_of = |fragment: u32| graph.layout.island_of(fragment);
            let mut divided: BTreeSet<_> =
                broken.pieces().map(|(_, ids)| island_of(ids[0])).collect();
            let stays = |&id: &u32| {
                subgraph.has_fragment(id)
                    && self.removal_of(broken.object.id, id).is_none()
                    && !gone.contains(&id)
            };
            let kept = broken.anchors().iter().copied().filter(stays).enumerate();
            // The first also says that the object is anchored, whichever island it is in.
            let kept = kept.filter(|&(at, id)| divided.remove(&island_of(id)) || at == 0);
            needed.extend(kept.map(|(_, id)| id));
            needed.sort_unstable();
        }
        needed
    }
}
