//! The solids and the heaps that pieces meet, as tiles of upright columns.
//!
//! A column is a list of solid spans, so it has storeys, and each span carries a heap.

use std::sync::Arc;

use super::fixed::{CELL, CELL_BITS};

pub(crate) const TILE_BITS: u32 = 4;
/// A tile has this many columns each way.
pub(crate) const TILE: i32 = 1 << TILE_BITS;
pub(crate) const COLUMNS: usize = (TILE * TILE) as usize;
/// The ceiling under an open sky. Negated, it is the floor of a bottomless column.
pub(crate) const OPEN: i32 = 1 << 30;
const MAX_HEAP: i32 = 1 << 24;
/// Slopes have this many fractional bits.
pub(crate) const SLOPE_BITS: u32 = 6;

/// A tile's two coordinates. No tile within the world has the key 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TileKey(pub u32);

impl TileKey {
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn new([x, z]: [i32; 2]) -> Self {
        Self(((x + 0x8000) as u32 & 0xffff) | ((z + 0x8000) as u32) << 16)
    }

    #[inline]
    pub(crate) fn under([x, _, z]: [i32; 3]) -> Self {
        Self::new([x, z].map(tile_of))
    }

    pub(crate) fn coordinates(self) -> [i32; 2] {
        [self.0 & 0xffff, self.0 >> 16].map(|part| part as i32 - 0x8000)
    }

    /// Its place in a hash table, or the empty one where it would go. The length is a power of two above 1.
    #[inline]
    pub(crate) fn probe(self, len: usize, key_at: impl Fn(usize) -> Self) -> usize {
        let mut at = (self.0.wrapping_mul(0x9e37_79b1) >> (32 - len.ilog2())) as usize;
        while ![self, Self::NONE].contains(&key_at(at)) {
            at = (at + 1) & (len - 1);
        }
        at
    }
}

#[inline]
pub(crate) fn tile_of(coordinate: i32) -> i32 {
    coordinate >> (CELL_BITS + TILE_BITS)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Span {
    pub bottom: i32,
    /// At the middle of the column.
    pub top: i32,
    /// Of the top, along x and z.
    pub slope: [i8; 2],
    /// Whether the solid only touches the column, or is too steep to lie on.
    pub is_edge: bool,
}

impl Span {
    /// Fills a column up to its tile's depth.
    pub(crate) const NONE: Self = Self { bottom: OPEN, top: OPEN, slope: [0; 2], is_edge: false };
    const BOTTOMLESS: Self = Self { bottom: -OPEN, top: -OPEN, ..Self::NONE };
}

pub(crate) type Tile = Arc<Columns>;

/// A tile's solids. Neighbouring columns that are alike share their spans, which keeps them in the cache.
#[derive(Debug, PartialEq)]
pub(crate) struct Columns {
    /// Which list each column has.
    lists: [u8; COLUMNS],
    /// The spans in each list, which are lowest first.
    pub depth: usize,
    spans: Vec<Span>,
}

static NO_COLUMNS: Columns = Columns { lists: [0; COLUMNS], depth: 0, spans: Vec::new() };

impl Default for Columns {
    fn default() -> Self {
        Self { lists: [0; COLUMNS], depth: 0, spans: Vec::new() }
    }
}

impl Columns {
    /// No column has more spans than `depth`.
    pub(crate) fn new(
        depth: usize,
        columns: impl Iterator<Item = impl Iterator<Item = Span>>,
    ) -> Self {
        let (mut new, mut count) = (Self { depth, ..Self::default() }, 0);
        for (at, column) in columns.enumerate() {
            new.spans.extend(column.chain(std::iter::repeat(Span::NONE)).take(depth));
            let before = [1, TILE as usize, at].into_iter().filter(|back| (1..=at).contains(back));
            let list = |list: usize| &new.spans[list * depth..][..depth];
            let twin =
                before.map(|back| new.lists[at - back]).find(|&it| list(it.into()) == list(count));
            new.lists[at] = twin.unwrap_or(count as u8);
            count += usize::from(twin.is_none());
            new.spans.truncate(count * depth);
        }
        new.spans.shrink_to_fit();
        new
    }

    pub(crate) fn is_uniform(&self) -> bool {
        self.spans.len() == self.depth
    }

    /// The spans of all columns, each of which can carry a heap.
    pub(crate) fn span_count(&self) -> usize {
        self.depth * COLUMNS
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.spans[..])
    }

    #[inline(always)]
    pub(crate) fn column(&self, column: usize) -> &[Span] {
        &self.spans[usize::from(self.lists[column]) * self.depth..][..self.depth]
    }

    /// The highest span that begins at or under a point, with its heap's position; and the ceiling.
    #[inline(always)]
    pub(crate) fn under(&self, [x, y, z]: [i32; 3]) -> (Option<(Span, usize)>, i32) {
        let column =
            ((z >> CELL_BITS & (TILE - 1)) * TILE + (x >> CELL_BITS & (TILE - 1))) as usize;
        let spans = self.column(column);
        let below = spans.iter().take_while(|span| span.bottom <= y).count();
        let found = below.checked_sub(1).map(|at| (spans[at], column * self.depth + at));
        (found, spans.get(below).map_or(OPEN, |span| span.bottom))
    }
}

/// A span, its heap, and the free space above them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gap {
    pub span: Span,
    pub heap: i32,
    pub ceiling: i32,
    /// The x and z of the column's middle.
    middle: [i32; 2],
}

impl Gap {
    /// The height of the span's top, or of its plane, at a point near the column.
    #[inline(always)]
    pub(crate) fn floor(&self, [x, _, z]: [i32; 3]) -> i32 {
        let [along_x, along_z] = self.span.slope.map(i32::from);
        let rise = along_x * (x - self.middle[0]) + along_z * (z - self.middle[1]);
        self.span.top + (rise >> SLOPE_BITS)
    }

    #[inline]
    pub(crate) fn is_bottomless(&self) -> bool {
        self.span.top == -OPEN
    }
}

/// What a heap's sum, which may have wrapped, counts as.
#[inline]
pub(crate) fn heap_of(sum: i32) -> i32 {
    sum.clamp(0, MAX_HEAP)
}

#[derive(Debug, Clone, Default)]
struct Entry {
    key: TileKey,
    tile: Tile,
    /// By span. It is empty until a piece rests on the tile.
    heaps: Arc<[i32]>,
}

/// A hash table with linear probing, never over half full.
#[derive(Debug, Clone)]
pub(crate) struct Grid {
    entries: Vec<Entry>,
    len: usize,
}

impl Default for Grid {
    fn default() -> Self {
        Self { entries: vec![Entry::default(); 2], len: 0 }
    }
}

impl Grid {
    #[inline]
    fn place_of(&self, key: TileKey) -> usize {
        key.probe(self.entries.len(), |at| self.entries[at].key)
    }

    /// The tile has no heaps afterwards.
    pub(crate) fn insert(&mut self, key: TileKey, tile: Tile) {
        if 2 * (self.len + 1) > self.entries.len() {
            let larger = vec![Entry::default(); 2 * self.entries.len()];
            for entry in std::mem::replace(&mut self.entries, larger) {
                let at = self.place_of(entry.key);
                self.entries[at] = entry;
            }
        }
        let at = self.place_of(key);
        self.len += usize::from(self.entries[at].key != key);
        self.entries[at] = Entry { key, tile, heaps: Arc::default() };
    }

    #[cfg(any(test, feature = "gpu"))]
    pub(crate) fn tiles(&self) -> impl Iterator<Item = (TileKey, &Tile)> {
        let filled = self.entries.iter().filter(|entry| entry.key != TileKey::NONE);
        filled.map(|entry| (entry.key, &entry.tile))
    }

    /// Adds to the heap under a point, if `takes` accepts its span.
    pub(crate) fn heap_up(&mut self, point: [i32; 3], by: i32, takes: impl Fn(&Span) -> bool) {
        let at = self.place_of(TileKey::under(point));
        let Entry { tile, heaps, .. } = &mut self.entries[at];
        if let Some((_, index)) = tile.under(point).0.filter(|(span, _)| takes(span)) {
            if heaps.is_empty() {
                *heaps = vec![0; tile.span_count()].into();
            }
            let heap = &mut Arc::make_mut(heaps)[index];
            *heap = heap.wrapping_add(by);
        }
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor {
            grid: self,
            key: TileKey::NONE,
            tile: &NO_COLUMNS,
            heaps: &[],
            missing: TileKey::NONE,
        }
    }
}

/// Reads a grid. It keeps the last tile at hand, as the next point is mostly in it.
pub(crate) struct Cursor<'a> {
    grid: &'a Grid,
    key: TileKey,
    tile: &'a Columns,
    heaps: &'a [i32],
    missing: TileKey,
}

impl Cursor<'_> {
    /// A tile that the grid lacks reads as empty, and is noted.
    #[inline(always)]
    pub(crate) fn gap(&mut self, point: [i32; 3]) -> Gap {
        let key = TileKey::under(point);
        if key != self.key {
            self.go_to(key);
        }
        let (found, ceiling) = self.tile.under(point);
        let (span, heap) = found.map_or((Span::BOTTOMLESS, 0), |(span, index)| {
            (span, self.heaps.get(index).copied().map_or(0, heap_of))
        });
        let middle = [point[0], point[2]].map(|part| (part & -CELL) + CELL / 2);
        Gap { span, heap, ceiling, middle }
    }

    #[inline]
    fn go_to(&mut self, key: TileKey) {
        let entry = &self.grid.entries[self.grid.place_of(key)];
        (self.key, self.tile, self.heaps) = (entry.key, &entry.tile, &entry.heaps);
        if entry.key != key && self.missing == TileKey::NONE {
            self.missing = key;
        }
    }

    /// The first tile that was missing since the last call. What was read meanwhile is worthless.
    #[inline]
    pub(crate) fn take_missing(&mut self) -> Option<TileKey> {
        Some(std::mem::take(&mut self.missing)).filter(|&key| key != TileKey::NONE)
    }
}
