//! Rubble's grid on the device: a hash table of tiles, their spans and their heaps.

use std::collections::HashMap;
use std::ops::Range;

use range_alloc::RangeAllocator;
use wgpu::Buffer;

use super::Transfers;
use crate::Fault;
use crate::backend::gpu::context::{Context, MIN_BUFFER};
use crate::backend::gpu::layout::bytes_of;
use crate::rubble::grid::{COLUMNS, Span, Tile, TileKey};

/// A key, a depth, the places of its spans and of its heaps, and the tick that brought it.
type Entry = [u32; 5];
type PackedSpan = [u32; 3];

/// Replaces a buffer that holds less than `bytes` with a larger one, and keeps its contents.
pub fn grow(
    context: &Context,
    transfers: &mut Transfers,
    buffer: &mut Buffer,
    bytes: u64,
) -> Result<(), Fault> {
    if bytes > context.binding_limit {
        return Err(Fault::TooLarge);
    }
    let old = buffer.clone();
    if context.reserve(buffer, "rubble", bytes) {
        transfers.copy(&old, buffer);
    }
    Ok(())
}

#[derive(Debug)]
pub struct DeviceTiles {
    pub directory: Buffer,
    pub spans: Buffer,
    pub heaps: Buffer,
    entries: Vec<Entry>,
    tiles: HashMap<TileKey, Tile>,
    /// By the address of its spans, which tiles may share: their place, and how many have them.
    uploaded: HashMap<usize, (Range<u32>, usize)>,
    free_spans: RangeAllocator<u32>,
    free_heaps: RangeAllocator<u32>,
}

impl DeviceTiles {
    pub fn new(context: &Context) -> Self {
        let [directory, spans, heaps] = [(); 3].map(|()| context.storage("rubble", MIN_BUFFER));
        let [free_spans, free_heaps] = [(); 2].map(|()| RangeAllocator::new(0..u32::MAX));
        let (entries, tiles, uploaded) = (vec![[0; 5]; 2], HashMap::new(), HashMap::new());
        Self { directory, spans, heaps, entries, tiles, uploaded, free_spans, free_heaps }
    }

    /// The directory has 2 to this power of entries.
    pub fn bits(&self) -> u32 {
        self.entries.len().ilog2()
    }

    pub fn has(&self, key: TileKey) -> bool {
        self.tiles.contains_key(&key)
    }

    /// The bytes in [`Self::heaps`] of one span's heap.
    pub fn heap_bytes(&self, key: TileKey, span: usize) -> Range<u64> {
        let at = self.entries[self.place_of(key)][3] as usize + span;
        bytes_of::<i32>(at)..bytes_of::<i32>(at + 1)
    }

    fn place_of(&self, key: TileKey) -> usize {
        key.probe(self.entries.len(), |at| TileKey(self.entries[at][0]))
    }

    /// Adds or replaces tiles, with empty heaps.
    pub fn insert<'a>(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        tiles: impl Iterator<Item = (TileKey, &'a Tile)>,
        tick: u32,
    ) -> Result<(), Fault> {
        let (mut changed, mut cleared, len) = (Vec::new(), Vec::new(), self.entries.len());
        for (key, tile) in tiles {
            self.make_room();
            let at = self.place_of(key);
            let spans = self.upload(context, transfers, tile)?;
            if let Some(old) = self.tiles.insert(key, tile.clone()) {
                self.free(&old, self.entries[at][3]);
            }
            let heaps = allocate(&mut self.free_heaps, tile.span_count())?;
            self.entries[at] = [key.0, tile.depth as u32, spans, heaps.start, tick];
            changed.push(at);
            cleared
                .push(bytes_of::<i32>(heaps.start as usize)..bytes_of::<i32>(heaps.end as usize));
        }
        let end = cleared.iter().map(|bytes| bytes.end).max().unwrap_or(0);
        grow(context, transfers, &mut self.heaps, end)?;
        for bytes in cleared.into_iter().filter(|bytes| !bytes.is_empty()) {
            transfers.clear(&self.heaps, bytes);
        }
        grow(context, transfers, &mut self.directory, size_of_val(&self.entries[..]) as u64)?;
        // A copy command costs as much as a few hundred entries.
        if self.entries.len() != len || changed.len() * 256 > len {
            transfers.write(&self.directory, 0, self.entries.as_flattened());
        } else {
            for at in changed {
                transfers.write(&self.directory, bytes_of::<Entry>(at), &self.entries[at]);
            }
        }
        Ok(())
    }

    fn make_room(&mut self) {
        if 2 * (self.tiles.len() + 1) > self.entries.len() {
            let larger = vec![[0; 5]; 2 * self.entries.len()];
            for entry in std::mem::replace(&mut self.entries, larger) {
                let at = self.place_of(TileKey(entry[0]));
                self.entries[at] = entry;
            }
        }
    }

    /// Returns the place of the tile's spans.
    fn upload(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        tile: &Tile,
    ) -> Result<u32, Fault> {
        if let Some((place, users)) = self.uploaded.get_mut(&Tile::as_ptr(tile).addr()) {
            *users += 1;
            return Ok(place.start);
        }
        let place = allocate(&mut self.free_spans, tile.span_count())?;
        grow(context, transfers, &mut self.spans, bytes_of::<PackedSpan>(place.end as usize))?;
        if tile.depth > 0 {
            let packed = Vec::from_iter((0..COLUMNS).flat_map(|at| tile.column(at)).flat_map(pack));
            transfers.write(&self.spans, bytes_of::<PackedSpan>(place.start as usize), &packed);
        }
        Ok(self.uploaded.entry(Tile::as_ptr(tile).addr()).or_insert((place, 1)).0.start)
    }

    fn free(&mut self, tile: &Tile, heaps: u32) {
        let address = Tile::as_ptr(tile).addr();
        let Some((spans, users)) = self.uploaded.get_mut(&address) else { return };
        *users -= 1;
        if tile.depth > 0 {
            self.free_heaps.free_range(heaps..heaps + tile.span_count() as u32);
            if *users == 0 {
                self.free_spans.free_range(spans.clone());
            }
        }
        if *users == 0 {
            self.uploaded.remove(&address);
        }
    }
}

fn allocate(free: &mut RangeAllocator<u32>, len: usize) -> Result<Range<u32>, Fault> {
    match len {
        0 => Ok(0..0),
        _ => free.allocate_range(len as u32).map_err(|_| Fault::TooLarge),
    }
}

fn pack(&Span { bottom, top, slope: [x, z], is_edge }: &Span) -> PackedSpan {
    [bottom as u32, top as u32, u32::from_le_bytes([x as u8, z as u8, is_edge.into(), 0])]
}
