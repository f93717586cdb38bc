//! Breaks one object's bonds and finds its pieces. Objects do not affect each other here, so
//! threads share them out.

use std::cmp::Reverse;

use fearless_simd::{Level, Simd, dispatch};

use super::orders::FragmentRemoval;
use super::shard::{
    BrokenObject, ParentAfterSplit, Rules, ShardChanges, ShardPiece, ShardWork, share,
};
use crate::backend::Report;
use crate::graph::{SpareSubgraphs, Word};
use crate::islands::{Islands, Labelled, Search, SubgraphEditor, Subject};
use crate::plan::DamageTarget;
use crate::scene::FragmentSet;
use crate::state::volume_of;
use crate::{Failure, Graph, ObjectId};

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct SplitScratch {
    editor: SubgraphEditor,
    search: Search,
    ranking: Vec<usize>,
    losses: Losses,
    order: Vec<u64>,
}

/// What the removal of fragments makes of one object.
#[derive(Debug, Default)]
struct Losses {
    /// Ascending.
    fragments: Vec<u32>,
    /// The anchors that are left.
    anchors: Vec<u32>,
}

impl Losses {
    fn open(&mut self, removed: &[FragmentRemoval], anchors: &[u32]) {
        self.fragments.clear();
        self.fragments.extend(removed.iter().map(|removal| removal.fragment));
        anchors.clone_into(&mut self.anchors);
        self.anchors.retain(|anchor| self.fragments.binary_search(anchor).is_err());
    }
}

/// The bonds whose sums the step filled.
#[derive(Clone, Copy)]
pub(super) enum Damaged<'a> {
    /// By place and in any order, as the host deals damage. Some may be broken already.
    Places(&'a [Word]),
    /// With the stamp for what the report's islands leave.
    Reported(Report<'a>, u64),
}

impl Damaged<'_> {
    #[inline]
    pub(super) fn is_empty(self) -> bool {
        matches!(self, Self::Places([]))
    }
}

/// An object that may have lost bonds or fragments.
pub(super) struct SplitTask<'a> {
    /// Its position among the shard's targets.
    pub index: u32,
    pub target: &'a DamageTarget,
    pub graph: &'a Graph,
    pub anchors: &'a [u32],
    pub damaged: Damaged<'a>,
    /// Whether it may lose anything other than by damage, which a device's islands leave out.
    pub has_other_losses: bool,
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
        if let Damaged::Reported(Report { broken, islands: Some(labelled) }, stamp) = self.damaged
            && !self.has_other_losses
            && labelled.describes(self.target.subgraph_of(&self.graph.layout))
        {
            return dispatch!(level, _simd => self.adopt((broken, &labelled, stamp), scratch, work, out));
        }
        dispatch!(level, simd => self.split(simd, scratch, work, out));
    }

    /// Splits the object as a device has.
    #[inline(always)]
    fn adopt(
        self,
        changes @ (broken, labelled, _): (&[Word], &Labelled, u64),
        scratch: &mut SplitScratch,
        work: &mut ShardWork,
        out: &mut ShardChanges,
    ) {
        let SplitScratch { editor, search: Search { islands, .. }, ranking, order, .. } = scratch;
        let (layout, mut object) = (&*self.graph.layout, self.begin(out));
        let subgraph = self.target.subgraph_of(layout);
        out.bond_words.extend_from_slice(broken);
        out.bond_count += Word::count(broken);
        islands.adopt(self.anchors, labelled, order);
        let admitted = self.list_pieces(islands, self.anchors, ranking, out);
        if !islands.loose.is_empty() {
            editor.open_broken((layout, subgraph), broken);
            self.build_pieces(editor, islands, &out.pieces[object.pieces.start..], work);
            editor.abandon(subgraph, &[]);
        }
        let fragment_set = editor.apply((layout, subgraph), changes, islands, self.spares);
        object.anchored = self.anchors.iter().any(|&anchor| fragment_set.has_fragment(anchor));
        out.end_object(object);
        work.parents_after.push(ParentAfterSplit { fragment_set, admitted, record: 0 });
    }

    /// The object's entry, with shares that begin where the shard's lists end now.
    #[inline(always)]
    fn begin(&self, out: &ShardChanges) -> BrokenObject {
        let from = |start: usize| start..start;
        BrokenObject {
            id: self.target.id,
            target: self.index,
            bonds: from(out.bond_count),
            snapped: out.snapped.len() as u32..out.snapped.len() as u32,
            pieces: from(out.pieces.len()),
            debris: from(out.debris.len()),
            anchored: false,
            seed: self.rules.seed_of(self.target.id),
        }
    }

    /// Makes the masks of those of the object's pieces that have several fragments.
    #[inline(always)]
    fn build_pieces(
        &self,
        editor: &mut SubgraphEditor,
        islands: &Islands,
        pieces: &[ShardPiece],
        work: &mut ShardWork,
    ) {
        let groups = pieces.iter().filter(|piece| piece.fragment_count > 1);
        for (island, piece) in islands.loose.iter().zip(groups) {
            let build = || editor.piece(&self.graph.layout, islands.fragments(island), self.spares);
            let built = piece.is_admitted.then(build).unwrap_or(FragmentSet::Whole);
            // By the commit, the new masks have left the cache.
            let bounds = built.world_bounds(&self.graph.layout, &self.target.placement);
            work.fragment_sets.push((built, bounds));
        }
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
        let Self { target, graph, removed, spares, .. } = &self;
        let SplitScratch { editor, search, ranking, losses, .. } = scratch;
        let mut object = self.begin(out);
        let (parent, layout) = (&work.plan.parents[self.index as usize], &*graph.layout);
        let subgraph = target.subgraph_of(layout);
        let (places, damaged) = match self.damaged {
            Damaged::Places(places) => (places, &[][..]),
            Damaged::Reported(report, _) => (&[][..], report.broken),
        };
        editor.open(layout, places);
        let mut break_bond = |bond| editor.break_bond((layout, subgraph), bond);
        damaged.iter().flat_map(Word::ids).for_each(|bond| _ = break_bond(bond));
        share(&work.plan.severed, &parent.severed).iter().for_each(|&bond| _ = break_bond(bond));
        self.overloaded.iter().for_each(|&(_, bond, _)| _ = break_bond(bond));
        let mut anchors = self.anchors;
        if !removed.is_empty() {
            losses.open(removed, anchors);
            anchors = &losses.anchors;
            let edges = losses.fragments.iter().flat_map(|&id| layout.adjacency.of(id));
            edges.for_each(|edge| _ = break_bond(edge.bond));
        }
        let snapped = share(&work.plan.snapped, &parent.snapped);
        out.snapped.extend(snapped.iter().filter(|&&(bond, _)| break_bond(bond)));
        let broken = editor.settle(simd, (layout, subgraph), &mut out.bond_words);
        // The fragments that go may be all that would stay, so the graph's own islands wait a step.
        let detached = if removed.is_empty() {
            share(&work.plan.detached_islands, &parent.detached_islands)
        } else {
            &[]
        };
        if broken == 0 && removed.is_empty() && detached.is_empty() {
            return editor.abandon(subgraph, places);
        }
        let subject = Subject { graph: layout, subgraph, intact: editor.intact(), anchors };
        search.run(simd, &subject, editor.listed());
        let islands = &mut search.islands;
        if !detached.is_empty() {
            islands.detach_graph_islands(&subject, detached);
        }
        if !removed.is_empty() {
            islands.leave_out(&subject, &losses.fragments);
        }

        let admitted = self.list_pieces(islands, anchors, ranking, out);
        self.build_pieces(editor, islands, &out.pieces[object.pieces.start..], work);

        if !removed.is_empty() {
            islands.add_removed(&losses.fragments);
            let materials = &work.plan.parents[self.index as usize].materials;
            let describe = |removal: &FragmentRemoval| {
                removal.describe(target.id, &target.placement, graph, materials)
            };
            out.removed.extend(removed.iter().map(describe));
            if let Some(last) = out.removed.last_mut() {
                last.was_last = removed.len() == subgraph.fragment_count();
            }
        }

        let fragment_set = editor.close((layout, subgraph), places, islands, spares);
        out.bond_count += broken;
        object.anchored = anchors.iter().any(|&anchor| fragment_set.has_fragment(anchor));
        out.end_object(object);
        work.parents_after.push(ParentAfterSplit { fragment_set, admitted, record: 0 });
    }

    /// Appends a piece for each island, and returns how many the budget of one split admits. Where it
    /// admits no lone fragment, those stay bits.
    #[inline(always)]
    fn list_pieces(
        &self,
        islands: &Islands,
        anchors: &[u32],
        ranking: &mut Vec<usize>,
        out: &mut ShardChanges,
    ) -> u32 {
        let first = out.pieces.len();
        let (graph, budget, scale) = (self.graph, &self.rules.budget, self.target.placement.scale);
        let is_large_enough = |fragments: &[u32]| {
            budget.admits(fragments.len(), || volume_of(graph, fragments, scale))
        };
        let mut lone = &islands.lone[..];
        if budget.min_fragments > 1 {
            out.debris.extend_from_slice(std::mem::take(&mut lone));
        }
        let mut loose =
            islands.loose.iter().map(|island| (island, islands.fragments(island))).peekable();
        let mut list_below = |limit: u32, pieces: &mut Vec<ShardPiece>| {
            while let Some((island, ids)) = loose.next_if(|(_, ids)| ids[0] < limit) {
                pieces.push(ShardPiece {
                    object: None,
                    first_fragment: out.fragments.len() as u32,
                    fragment_count: island.len,
                    anchored: island.anchored,
                    is_admitted: is_large_enough(ids),
                });
                out.fragments.extend_from_slice(ids);
            }
            loose.peek().map_or(u32::MAX, |(_, ids)| ids[0])
        };
        let mut next_loose = list_below(0, &mut out.pieces);
        for word in lone {
            for id in word.ids() {
                if next_loose < id {
                    next_loose = list_below(id, &mut out.pieces);
                }
                out.pieces.push(ShardPiece::lone(id, anchors, is_large_enough(&[id])));
            }
        }
        list_below(u32::MAX, &mut out.pieces);
        admit_at_most(&mut out.pieces[first..], budget.pieces_per_split, ranking)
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
