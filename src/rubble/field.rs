//! The pieces and the grid on the host, and a tick's phases in order.

use std::collections::BTreeSet;

use super::chunks::{CHUNK, Chunk, Chunks};
use super::fixed::CELL;
use super::grid::{Grid, Tile, TileKey, tile_of};
use super::piece::{CLAIMING, FADED, GONE, LOST, MOVING, RESTING, SINKING, WAKING};
use super::tick::{BUCKETS, PackedLanding, Report, Tick};
use super::{PackedRubble, Shape, heap, motion};
use crate::math::stamp::next_stamp;
use crate::math::vector::per_axis;

/// Tiles, as bits of a square that repeats. It may say that it has a tile which it has not.
#[derive(Debug, Clone)]
pub(crate) struct TileSet([u64; 64]);

impl TileSet {
    const EMPTY: Self = Self([0; 64]);
    const ALL: Self = Self([u64::MAX; 64]);

    fn insert(&mut self, key: TileKey) {
        let [x, z] = key.coordinates();
        self.0[(z & 63) as usize] |= 1 << (x & 63);
    }

    /// Whether it has a tile under any piece whose centre is in the box.
    #[inline]
    pub(crate) fn is_near(&self, low: [i32; 3], high: [i32; 3]) -> bool {
        const REACH: i32 = 4 * CELL;
        let [xs, zs] =
            [0, 2].map(|axis| tile_of(low[axis] - REACH)..tile_of(high[axis] + REACH) + 1);
        let row = u64::MAX.unbounded_shr(64 - xs.len().min(64) as u32).rotate_left(xs.start as u32);
        zs.take(64).any(|z| self.0[(z & 63) as usize] & row != 0)
    }
}

/// What lets a backend pass over a chunk.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Summary {
    /// If not, all its pieces are at rest.
    pub is_awake: bool,
    /// Round the centres of those that are.
    pub low: [i32; 3],
    pub high: [i32; 3],
}

impl Summary {
    pub(crate) const UNKNOWN: Self =
        Self { is_awake: true, low: [-1 << 29; 3], high: [1 << 29; 3] };

    /// Round these pieces, as if none were awake.
    #[inline]
    pub(crate) fn of(pieces: &[PackedRubble]) -> Self {
        let mut summary = Self { is_awake: false, low: [1 << 29; 3], high: [-1 << 29; 3] };
        for piece in pieces.iter().filter(|piece| piece.is_there()) {
            summary.low = per_axis(|axis| summary.low[axis].min(piece.position[axis]));
            summary.high = per_axis(|axis| summary.high[axis].max(piece.position[axis]));
        }
        summary
    }
}

/// What the pieces leave for the rest of a tick, in any order.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub active: u32,
    /// The slots that came to a missing tile. They are as they were.
    pub deferred: Vec<u32>,
    /// Those that claim, wake, sink or are lost.
    pub unsettled: Vec<u32>,
    pub landings: Vec<u32>,
}

impl Outcome {
    /// Notes a piece that has had its turn.
    #[inline(always)]
    pub(crate) fn note(&mut self, slot: u32, piece: &PackedRubble, impact: i32, tick: &Tick) {
        self.active += u32::from(piece.is_active());
        if piece.phase >= LOST {
            self.unsettled.push(slot);
        }
        if impact >= tick.rules.landing_speed {
            self.landings.push(PackedLanding::bid(slot, impact));
        }
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.active += other.active;
        self.deferred.append(&mut other.deferred);
        self.unsettled.append(&mut other.unsettled);
        self.landings.append(&mut other.landings);
    }
}

/// All that pieces read while they move.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub tick: &'a Tick,
    pub shapes: &'a [Shape],
    pub grid: &'a Grid,
    /// The ground has sunk on no other tiles since the last tick's moves.
    pub sunk: &'a TileSet,
}

/// A backend's way to give each piece the turn that [`motion::advance`] defines.
pub(crate) trait Mover {
    fn advance(
        &self,
        chunks: &mut [Chunk<PackedRubble>],
        summaries: &mut [Summary],
        surroundings: Surroundings,
    ) -> Outcome;
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub pieces: Chunks<PackedRubble>,
    summaries: Vec<Summary>,
    grid: Grid,
    /// If not, the grid has solids only.
    has_heaps: bool,
    sunk: TileSet,
}

impl Field {
    /// The tiles must include all that are under resting pieces.
    pub(crate) fn new<'a>(
        pieces: Chunks<PackedRubble>,
        tiles: impl IntoIterator<Item = (&'a TileKey, &'a Tile)>,
    ) -> Self {
        let (summaries, mut grid) = (vec![Summary::UNKNOWN; pieces.0.len()], Grid::default());
        tiles.into_iter().for_each(|(&key, tile)| grid.insert(key, tile.clone()));
        Self { pieces, summaries, grid, has_heaps: false, sunk: TileSet::ALL }
    }

    #[cfg(any(test, feature = "gpu"))]
    pub(crate) fn tiles(&self) -> impl Iterator<Item = (TileKey, &Tile)> {
        self.grid.tiles()
    }

    pub(crate) fn grid(&mut self) -> &Grid {
        if !std::mem::replace(&mut self.has_heaps, true) {
            self.lay_heaps(&TileSet::ALL, |_| true);
        }
        &self.grid
    }

    /// Runs a tick. It adds the tiles that it has to `load` to the tick's.
    pub(crate) fn run(
        &mut self,
        tick: &mut Tick,
        shapes: &[Shape],
        mover: &dyn Mover,
        mut load: impl FnMut(TileKey) -> Tile,
    ) -> Report {
        self.grid();
        self.set_tiles(tick);
        self.edit(tick);
        let sunk = &std::mem::replace(&mut self.sunk, TileSet::EMPTY);
        let surroundings = Surroundings { tick, shapes, grid: &self.grid, sunk };
        let mut outcome = mover.advance(&mut self.pieces.0, &mut self.summaries, surroundings);
        for slot in std::mem::take(&mut outcome.deferred) {
            let piece = self.pieces.get_mut(slot);
            loop {
                match motion::advance(piece, tick, shapes, &self.grid) {
                    Ok(impact) => break outcome.note(slot, piece, impact, tick),
                    Err(key) => {
                        let tile = load(key);
                        self.grid.insert(key, tile.clone());
                        tick.tiles.push((key, tile));
                    }
                }
            }
            self.summaries[slot as usize / CHUNK] = Summary::UNKNOWN;
        }
        let lost = self.settle(&outcome.unsettled);
        let landing = |bid| {
            let landing = PackedLanding { bid, ..PackedLanding::default() };
            PackedLanding { piece: *self.pieces.get(landing.slot()), ..landing }
        };
        let landings = highest_of_each_bucket(outcome.landings).map(landing).collect();
        Report { active: outcome.active, landings, lost }
    }

    fn set_tiles(&mut self, tick: &Tick) {
        tick.tiles.iter().for_each(|(key, tile)| self.grid.insert(*key, tile.clone()));
        if tick.replaces_tiles {
            let keys = BTreeSet::from_iter(tick.tiles.iter().map(|&(key, _)| key));
            let mut near = TileSet::EMPTY;
            for &key in &keys {
                near.insert(key);
                self.sunk.insert(key);
            }
            self.lay_heaps(&near, |key| keys.contains(&key));
        }
    }

    /// `near` has at least the tiles that are wanted.
    fn lay_heaps(&mut self, near: &TileSet, is_wanted: impl Fn(TileKey) -> bool) {
        let chunks = self.pieces.0.iter().zip(&self.summaries);
        let chunks = chunks.filter(|(_, summary)| near.is_near(summary.low, summary.high));
        for piece in chunks.flat_map(|(chunk, _)| chunk.items()) {
            if piece.phase == RESTING && heap::tiles_under(piece).into_iter().any(&is_wanted) {
                heap::deposit(piece, &mut self.grid, 1, &is_wanted);
            }
        }
    }

    fn edit(&mut self, tick: &Tick) {
        self.pieces.grow(tick.slots);
        self.summaries.resize(self.pieces.0.len(), Summary::UNKNOWN);
        for &slot in &tick.fades {
            let piece = self.pieces.get_mut(slot);
            (piece.fade, piece.phase) = (1, if piece.phase == LOST { GONE } else { piece.phase });
            self.summaries[slot as usize / CHUNK].is_awake = true;
        }
        let stamp = next_stamp();
        for birth in &tick.births {
            let (chunk, at) = (birth.slot as usize / CHUNK, birth.slot as usize % CHUNK);
            let old =
                std::mem::replace(&mut self.pieces.0[chunk].items_mut(stamp)[at], birth.piece);
            if old.phase == RESTING {
                self.lift(&old);
            }
            self.summaries[chunk].is_awake = true;
        }
    }

    fn lift(&mut self, piece: &PackedRubble) {
        heap::deposit(piece, &mut self.grid, -1, |_| true);
        heap::tiles_under(piece).into_iter().for_each(|key| self.sunk.insert(key));
    }

    /// Lays down the first piece with each claim, and lifts those that wake. Returns the lost to report.
    fn settle(&mut self, slots: &[u32]) -> Vec<u32> {
        let (mut claims, mut lost) = (Vec::new(), Vec::new());
        for &slot in slots {
            let piece = *self.pieces.get(slot);
            match piece.phase {
                CLAIMING => claims.push((heap::claim(&piece), slot)),
                WAKING => {
                    self.lift(&piece);
                    let phase = if piece.fade == FADED { GONE } else { MOVING };
                    *self.pieces.get_mut(slot) =
                        PackedRubble { phase, touch: 0, level: 0, ..piece };
                }
                SINKING => {
                    self.lift(&piece);
                    let piece = self.pieces.get_mut(slot);
                    piece.position[1] -= i32::from(piece.velocity[1]);
                    heap::lay_down(piece, &mut self.grid);
                }
                _ => lost.push(slot),
            }
        }
        claims.sort_unstable();
        for rivals in claims.chunk_by(|a, b| a.0 == b.0) {
            heap::lay_down(self.pieces.get_mut(rivals[0].1), &mut self.grid);
            for &(_, slot) in &rivals[1..] {
                let piece = self.pieces.get_mut(slot);
                (piece.phase, piece.level) = (MOVING, 0);
            }
        }
        let lost = Vec::from_iter(highest_of_each_bucket(lost));
        lost.iter().for_each(|&slot| self.pieces.get_mut(slot).phase = GONE);
        lost
    }
}

/// Of numbers that end in a slot.
fn highest_of_each_bucket(bids: Vec<u32>) -> impl Iterator<Item = u32> {
    let mut highest = [None; BUCKETS];
    for bid in bids {
        highest[bid as usize % BUCKETS] = highest[bid as usize % BUCKETS].max(Some(bid));
    }
    highest.into_iter().flatten()
}
