//! Shares out the room that the budget has for a step's pieces, so that small ones never crowd out a large one.

use std::cmp::Reverse;

use super::changes::Changes;
use super::shard::{ShardPiece, ShardWork};
use super::split::admit_at_most;
use crate::state::State;
use crate::{Budget, ObjectId};

/// A piece with this many fragments is large. It may take the place of one with under half as many.
const LARGE: u32 = 8;

pub(super) struct Room {
    left: u32,
    /// How much of that is kept for large pieces that are yet to come.
    reserved: u32,
    admitted: u32,
    /// The older pieces whose places large ones take.
    displaced: Vec<ObjectId>,
}

fn is_large(piece: &ShardPiece) -> bool {
    piece.is_admitted && piece.fragment_count >= LARGE
}

impl Room {
    /// What is left once a step has `made` some pieces, and while some are `going`. Also returns the most
    /// that the step could make if others gave way.
    fn after(state: &State, budget: &Budget, made: u32, going: u32) -> (Self, u32) {
        let in_frame = budget.pieces_per_frame.saturating_sub(made);
        let most = in_frame.min(state.scene().room_for_objects() as u32);
        let left = most.min(budget.pieces_alive.saturating_sub(state.pieces_alive() - going));
        (Self { left, reserved: 0, admitted: 0, displaced: Vec::new() }, most)
    }

    /// What the islands have left. A piece that the step empties leaves its place to the finer ones.
    pub(super) fn for_finer(state: &State, budget: &Budget, changes: &Changes) -> Self {
        let going =
            changes.removed.iter().filter(|gone| gone.was_last && state.is_piece(gone.object));
        Self::after(state, budget, changes.new_objects().count() as u32, going.count() as u32).0
    }

    /// If there is too little, this refuses the large pieces that must go without.
    pub(super) fn for_islands(
        state: &State,
        budget: &Budget,
        shards: &mut [ShardWork],
        changes: &mut Changes,
    ) -> Self {
        let (mut room, most) = Self::after(state, budget, 0, 0);
        let left = room.left;
        let parents = shards.iter().flat_map(|work| &work.parents_after);
        if left == u32::MAX || parents.map(|parent| parent.admitted).sum::<u32>() <= left {
            return room;
        }
        let mut large = Vec::new();
        for (shard, out) in changes.shards.iter().enumerate().take(shards.len()) {
            for (parent, object) in out.objects.iter().enumerate() {
                let pieces = object.pieces.clone().filter(|&at| is_large(&out.pieces[at]));
                large.extend(
                    pieces.map(|at| (Reverse(out.pieces[at].fragment_count), shard, parent, at)),
                );
            }
        }
        large.sort_unstable();
        let may_displace = large.len() > left as usize && left < most;
        let mut smallest = if may_displace { loose_pieces(state, changes) } else { Vec::new() };
        for (Reverse(size), shard, parent, at) in large {
            if room.reserved == room.left {
                let gives_way =
                    |other: &mut (u32, ObjectId)| room.left < most && 2 * other.0 < size;
                let Some((_, other)) = smallest.pop_if(gives_way) else {
                    changes.shards[shard].pieces[at].is_admitted = false;
                    shards[shard].parents_after[parent].admitted -= 1;
                    continue;
                };
                room.displaced.push(other);
                room.left += 1;
            }
            room.reserved += 1;
        }
        room
    }

    /// Refuses those of one object's `wanted` pieces that there is no room for, and returns how many are left.
    #[inline]
    pub(super) fn admit(
        &mut self,
        pieces: &mut [ShardPiece],
        wanted: u32,
        ranking: &mut Vec<usize>,
    ) -> u32 {
        if self.reserved > 0 {
            self.reserved -= pieces.iter().filter(|piece| is_large(piece)).count() as u32;
        }
        let share = self.left - self.reserved;
        let admitted = if wanted > share { admit_at_most(pieces, share, ranking) } else { wanted };
        (self.left, self.admitted) = (self.left - admitted, self.admitted + admitted);
        admitted
    }

    /// Has the next step remove the displaced pieces, which reports them and tells the copies. Returns how
    /// many pieces become objects.
    pub(super) fn close(self, state: &mut State) -> usize {
        for id in self.displaced {
            let Ok((object, graph)) = state.scene().object_and_graph(id) else { continue };
            let fragments = Vec::from_iter(object.fragment_set.fragment_ids(&graph.layout));
            state.pending.removed.extend(fragments.into_iter().map(|fragment| (id, fragment)));
        }
        self.admitted as usize
    }
}

/// Each one that is staying and its number of fragments, with the smallest last.
fn loose_pieces(state: &State, changes: &Changes) -> Vec<(u32, ObjectId)> {
    let scene = state.scene();
    let is_going = |id| {
        let from = changes.removed.partition_point(|gone| gone.object < id);
        changes.removed[from..]
            .iter()
            .take_while(|gone| gone.object == id)
            .any(|gone| gone.was_last)
    };
    let loose =
        scene.objects().filter(|&id| state.is_piece(id) && !scene.is_anchored(id) && !is_going(id));
    let sized = loose.filter_map(|id| {
        let (object, graph) = scene.object_and_graph(id).ok()?;
        let count =
            object.fragment_set.subgraph(&graph.layout).map_or(1, |all| all.fragment_count());
        Some((count as u32, id))
    });
    let mut pieces = Vec::from_iter(sized);
    pieces.sort_unstable_by_key(|&piece| Reverse(piece));
    pieces
}
