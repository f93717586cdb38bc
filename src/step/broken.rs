//! One object of a committed step, with its bits expanded as they are read.

use std::iter::Peekable;

use super::shard::{BrokenObject, Parent, ShardChanges, ShardPiece, share};
use crate::graph::Word;
use crate::plan::{DamageTarget, Shard};
use crate::state::{Weight, weigh};
use crate::{Graph, ObjectId};

/// An object that lost a bond or a fragment, with all that its committed step kept of it.
#[derive(Clone, Copy)]
pub(super) struct Broken<'a> {
    pub shard: &'a Shard,
    pub out: &'a ShardChanges,
    pub object: &'a BrokenObject,
}

/// A step's crushed fragments that finer ones replaced. Each is kept as a split of the finer graph, in
/// which nothing stays, so that its pieces are read as any others are.
#[derive(Clone, Default)]
pub(super) struct FinerSplits {
    pub shard: Shard,
    pub out: ShardChanges,
    /// For each of the objects in `out`, which ascend and may repeat, the fragment that was crushed.
    pub crushed: Vec<u32>,
}

impl FinerSplits {
    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.shard.clear();
        self.out.clear();
        self.crushed.clear();
    }

    /// From the first of this object's on, each with its crushed fragment.
    pub(super) fn from(&self, id: ObjectId) -> impl Iterator<Item = (Broken<'_>, u32)> {
        let Self { shard, out, crushed } = self;
        let first = out.objects.partition_point(|object| object.id < id);
        let splits = out.objects[first..].iter().map(|object| Broken { shard, out, object });
        splits.zip(crushed[first..].iter().copied())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Broken<'_>, u32)> {
        self.out.objects.first().into_iter().flat_map(|first| self.from(first.id))
    }
}

impl<'a> Broken<'a> {
    #[inline]
    pub(super) fn target(self) -> &'a DamageTarget {
        &self.shard.targets[self.object.target as usize]
    }

    pub(super) fn parent(self) -> &'a Parent {
        &self.out.plan.parents[self.object.target as usize]
    }

    pub(super) fn graph(self) -> &'a Graph {
        self.shard.graph_of(self.target())
    }

    /// Ascending.
    #[inline]
    pub(super) fn bonds(self) -> &'a [u32] {
        let ids = self.out.bond_words.iter().flat_map(Word::ids);
        let all = self.out.bonds.get(|list| {
            list.reserve(self.out.bond_count);
            ids.for_each(|bond| list.push(bond));
        });
        &all[self.object.bonds.clone()]
    }

    /// The (bond, force) of those of its bonds that snapped, ascending.
    pub(super) fn snapped(self) -> &'a [(u32, f32)] {
        share(&self.out.snapped, &self.object.snapped)
    }

    pub(super) fn has_snapped(self, bond: u32) -> bool {
        self.snapped().binary_search_by_key(&bond, |&(bond, _)| bond).is_ok()
    }

    #[inline]
    pub(super) fn anchors(self) -> &'a [u32] {
        self.shard.anchors_of(self.target())
    }

    /// Each piece and its fragments, by lowest fragment.
    #[inline]
    pub(super) fn pieces(self) -> impl ExactSizeIterator<Item = (ShardPiece, &'a [u32])> + Clone {
        let listed = &self.out.pieces[self.object.pieces.clone()];
        let debris = &self.out.debris[self.object.debris.clone()];
        Pieces {
            broken: self,
            len: listed.len() + Word::count(debris),
            listed,
            debris: debris.iter().flat_map(Word::ids).peekable(),
            anchors: self.anchors(),
        }
    }

    /// Only the pieces that became objects. It does not look at the debris.
    #[inline]
    pub(super) fn objects(self) -> impl Iterator<Item = (ShardPiece, &'a [u32])> {
        let listed = self.out.pieces[self.object.pieces.clone()].iter();
        listed.filter(|piece| piece.object.is_some()).map(move |&piece| self.with_fragments(piece))
    }

    /// That of some of the object's fragments, as it was when the step began.
    #[inline]
    pub(super) fn weigh(self, fragments: &[u32]) -> Weight {
        weigh(self.graph(), fragments, &self.parent().materials, self.target().placement.scale)
    }

    #[inline]
    fn with_fragments(self, piece: ShardPiece) -> (ShardPiece, &'a [u32]) {
        let all = match piece.fragment_count {
            1 => &self.graph().layout.fragment_ids,
            _ => &self.out.fragments,
        };
        (piece, &all[piece.first_fragment as usize..][..piece.fragment_count as usize])
    }

    /// What took each fragment that left. It does not expand the debris.
    pub(super) fn takers(self) -> Takers<'a> {
        let mut listed = Vec::new();
        for &piece in &self.out.pieces[self.object.pieces.clone()] {
            let (_, fragments) = self.with_fragments(piece);
            listed.extend(fragments.iter().map(|&fragment| (fragment, piece.object)));
        }
        listed.sort_unstable();
        Takers { listed, debris: &self.out.debris[self.object.debris.clone()] }
    }
}

/// The fragments that left one object.
#[derive(Default)]
pub(super) struct Takers<'a> {
    /// Ascending.
    listed: Vec<(u32, Option<ObjectId>)>,
    debris: &'a [Word],
}

impl Takers<'_> {
    /// The object that has one of `parent`'s fragments now, or `None` if it is debris.
    pub(super) fn holder(&self, parent: ObjectId, fragment: u32) -> Option<ObjectId> {
        if let Ok(at) = self.listed.binary_search_by_key(&fragment, |taker| taker.0) {
            return self.listed[at].1;
        }
        (!Word::has(self.debris, fragment)).then_some(parent)
    }
}

/// Merges an object's listed pieces with its bits of debris.
#[derive(Clone)]
struct Pieces<'a, D: Iterator<Item = u32>> {
    broken: Broken<'a>,
    len: usize,
    listed: &'a [ShardPiece],
    debris: Peekable<D>,
    anchors: &'a [u32],
}

impl<'a, D: Iterator<Item = u32>> Iterator for Pieces<'a, D> {
    type Item = (ShardPiece, &'a [u32]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.len = self.len.checked_sub(1)?;
        let listed = self.listed.first().map(|&piece| self.broken.with_fragments(piece));
        let is_earlier = |id: &u32| listed.is_none_or(|(_, fragments)| *id < fragments[0]);
        match self.debris.next_if(is_earlier) {
            Some(id) => Some(self.broken.with_fragments(ShardPiece::lone(id, self.anchors, false))),
            None => self.listed.split_off_first().and(listed),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl<D: Iterator<Item = u32>> ExactSizeIterator for Pieces<'_, D> {}
