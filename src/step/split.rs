//! Breaks one object's bonds and finds its pieces. Objects do not affect each other here, so
//! threads share them out.

use std::cmp::Reverse;

use fearless_simd::{Level, Simd, dispatch};

use super::orders::FragmentRemoval;
use super::shard::{
    BrokenObject, ParentAfterSplit, Rules, ShardChanges, ShardPiece, ShardWork, share,
};
use crate::graph::{NewlyBroken, Resolver, SpareSubgraphs};
use crate::islands::{Islands, Search, SubgraphEditor, Subject};
use crate::plan::DamageTarget;
use crate::scene::FragmentSet;
use crate::state::{volume_of, weigh};
use crate::{Failure, Graph, ObjectId};

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct SplitScratch {
    editor: SubgraphEditor,
    search: Search,
    ranking: Vec<usize>,
    losses: Losses,
    severed: Vec<u32>,
}

/// What the removal of fragments makes of one object.
#[derive(Debug, Default)]
struct Losses {
    /// Ascending.
    fragments: Vec<u32>,
    /// The bonds of those fragments, and those that were to be severed anyway.
    severed: Vec<u32>,
    /// The anchors that are left.
    anchors: Vec<u32>,
}

impl Losses {
    fn open(
        &mut self,
        graph: &Graph,
        removed: &[FragmentRemoval],
        severed: &[u32],
        anchors: &[u32],
    ) {
        self.fragments.clear();
        self.fragments.extend(removed.iter().map(|removal| removal.fragment));
        severed.clone_into(&mut self.severed);
        let edges = self.fragments.iter().flat_map(|&id| graph.layout.adjacency.of(id));
        self.severed.extend(edges.map(|edge| edge.bond));
        anchors.clone_into(&mut self.anchors);
        self.anchors.retain(|anchor| self.fragments.binary_search(anchor).is_err());
    }
}

/// An object that may have lost bonds or fragments.
pub(super) struct SplitTask<'a> {
    /// Its position among the shard's targets.
    pub index: u32,
    pub target: &'a DamageTarget,
    pub graph: &'a Graph,
    /// The bonds that damage broke.
    pub damaged: NewlyBroken<'a>,
    /// Fragments that the object has, in any order and perhaps repeated.
    pub removed: &'a mut Vec<FragmentRemoval>,
    pub overloaded: &'a [(ObjectId, u32, Failure)],
    pub rules: &'a Rules,
    pub spares: &'a SpareSubgraphs,
}

impl SplitTask<'_> {
    pub(super) fn run(
        self,
        level: Level,
        scratch: &mut SplitScratch,
        work: &mut ShardWork,
        out: &mut ShardChanges,
    ) {
        dispatch!(level, simd => self.split(simd, scratch, work, out));
    }

    #[inline(always)]
    fn split<S: Simd>(
        self,
        simd: S,
        scratch: &mut SplitScratch,
        work: &mut ShardWork,
        out: &mut ShardChanges,
    ) {
        self.removed.sort_unstable();
        self.removed.dedup_by_key(|removal| removal.fragment);
        let Self { target, graph, removed, rules, spares, .. } = &self;
        let SplitScratch { editor, search, ranking, losses, severed: with_overloaded } = scratch;
        let (parent, layout) = (&work.plan.parents[self.index as usize], &*graph.layout);
        let (subgraph, first_bond) = (target.subgraph_of(layout), out.bonds.len());
        let mut severed = share(&work.plan.severed, &parent.severed);
        if !self.overloaded.is_empty() {
            severed.clone_into(with_overloaded);
            with_overloaded.extend(self.overloaded.iter().map(|&(_, bond, _)| bond));
            severed = with_overloaded;
        }
        let mut anchors = parent.anchors.as_deref().unwrap_or(graph.anchors());
        if !removed.is_empty() {
            losses.open(graph, removed, severed, anchors);
            (severed, anchors) = (&losses.severed, &losses.anchors);
        }
        editor.open(simd, (layout, subgraph), [self.damaged.bonds, severed], &mut out.bonds);
        let first_snapped = out.snapped.len();
        for &(bond, force) in share(&work.plan.snapped, &parent.snapped) {
            if editor.break_bond(bond) {
                out.snapped.push((bond, force));
                out.bonds.push(bond);
            }
        }
        if out.snapped.len() > first_snapped {
            out.bonds[first_bond..].sort_unstable();
        }
        let broken = &out.bonds[first_bond..];
        // The fragments that go may be all that would stay, so the graph's own islands wait a step.
        let detached = if removed.is_empty() {
            share(&work.plan.detached_islands, &parent.detached_islands)
        } else {
            &[]
        };
        if broken.is_empty() && removed.is_empty() && detached.is_empty() {
            return editor.abandon(subgraph);
        }
        let subject = Subject { graph: layout, subgraph, intact: editor.intact(), anchors };
        search.run(simd, &subject, broken);
        if !detached.is_empty() {
            search.islands.detach_graph_islands(&subject, detached);
        }

        let (islands, first_piece) = (&mut search.islands, out.pieces.len());
        if !removed.is_empty() {
            islands.leave_out(layout, &losses.fragments);
        }
        self.list_pieces(islands, &parent.materials, &mut out.pieces, &mut out.fragments);
        let pieces = &mut out.pieces[first_piece..];
        let admitted = admit_at_most(pieces, rules.budget.pieces_per_split, ranking);
        for piece in pieces.iter().filter(|piece| piece.fragment_count > 1) {
            let build = || editor.piece(layout, piece.fragments(&out.fragments), spares);
            work.fragment_sets.push(piece.is_admitted.then(build).unwrap_or(FragmentSet::Whole));
        }

        if !removed.is_empty() {
            islands.extend_free(&losses.fragments);
            let describe = |removal: &FragmentRemoval| {
                removal.describe(target.id, &target.placement, graph, &parent.materials)
            };
            out.removed.extend(removed.iter().map(describe));
            if let Some(last) = out.removed.last_mut() {
                last.was_last = removed.len() == subgraph.fragment_count();
            }
        }

        // Where damage alone broke the bonds, their places need not be looked up.
        let places =
            self.damaged.places.filter(|_| severed.is_empty() && parent.snapped.is_empty());
        let fragment_set = editor.close(
            (layout, subgraph),
            NewlyBroken { bonds: broken, places },
            islands,
            spares,
        );
        out.objects.push(BrokenObject {
            id: target.id,
            target: self.index,
            bonds: first_bond..out.bonds.len(),
            snapped: first_snapped as u32..out.snapped.len() as u32,
            pieces: first_piece..out.pieces.len(),
            anchored: anchors.iter().any(|&anchor| fragment_set.has_fragment(anchor)),
            seed: rules.seed_of(target.id),
        });
        work.parents_after.push(ParentAfterSplit { fragment_set, admitted, record: 0 });
    }

    /// Appends a piece for each loose island, admitted unless it is too small.
    #[inline(always)]
    fn list_pieces(
        &self,
        islands: &Islands,
        materials: &Resolver,
        pieces: &mut Vec<ShardPiece>,
        all_fragments: &mut Vec<u32>,
    ) {
        let (graph, budget, scale) = (self.graph, &self.rules.budget, self.target.placement.scale);
        let too_small = |volume: f64| volume < budget.min_volume.into();
        let first_fragment = all_fragments.len() as u32;
        all_fragments.extend_from_slice(islands.all_fragments());
        pieces.extend(islands.loose.iter().map(|island| {
            let fragments = islands.fragments(island);
            ShardPiece {
                object: None,
                first_fragment: first_fragment + island.first,
                fragment_count: island.len,
                anchored: island.anchored,
                is_admitted: island.len >= budget.min_fragments
                    && !(budget.min_volume > 0.0
                        && volume_of(graph, fragments, scale).is_some_and(too_small)),
                weight: weigh(graph, fragments, materials, scale),
            }
        }));
    }
}

/// Refuses the admitted pieces of one split past `room`, and returns how many are left. The largest
/// are served first, then the anchored, then those of lowest id.
#[inline]
pub(super) fn admit_at_most(pieces: &mut [ShardPiece], room: u32, ranking: &mut Vec<usize>) -> u32 {
    let admitted = pieces.iter().filter(|piece| piece.is_admitted).count() as u32;
    if admitted > room {
        ranking.clear();
        ranking.extend((0..pieces.len()).filter(|&at| pieces[at].is_admitted));
        let claim = |&at: &usize| (Reverse((pieces[at].fragment_count, pieces[at].anchored)), at);
        let (_, &mut first, rest) = ranking.select_nth_unstable_by_key(room as usize, claim);
        rest.iter().chain([&first]).for_each(|&at| pieces[at].is_admitted = false);
    }
    admitted.min(room)
}
