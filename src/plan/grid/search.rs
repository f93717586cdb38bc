//! Decides whether a step's blasts crowd the scene, and if so lists the objects under them.

use super::{BlastCounts, BlastGrid, SIDE};
use crate::math::tree::BoxTree;
use crate::plan::SlotEntry;
use crate::{Query, Scene};

/// With fewer blasts or fewer pairs, the grid's tables cost more than the tree's search.
const MIN_BLASTS: usize = 64;
const MIN_PAIRS: usize = 4096;
/// Every object is looked at, so each must meet this many blasts on average.
const MIN_DEPTH: usize = 2;
/// The most pairs by cells for each that the tree would find. A stack of objects has too many.
const MAX_EXCESS: usize = 2;
const SAMPLES: usize = 32;

/// Lays the grid, and appends an entry for each object under it, ascending. Returns how many pairs they
/// have, which is at least what the tree would find. The grid is left empty if the tree would do better.
pub(in crate::plan) fn list_objects(
    (grid, counts): (&mut BlastGrid, &mut BlastCounts),
    scene: &Scene,
    batch: &[Query],
    entries: &mut Vec<SlotEntry>,
) -> usize {
    if batch.len() < MIN_BLASTS {
        return 0;
    }
    grid.lay(batch);
    let tree = scene.unrefreshed_tree();
    if !is_crowded(grid, &tree) {
        grid.clear();
        return 0;
    }
    grid.index();
    counts.count(grid);
    let mut pairs = 0_usize;
    for (slot, bounds, layers) in tree.objects(0..tree.slot_count()) {
        let place = grid.cells_of(&bounds, layers).map(|cells| counts.place(cells));
        if let Some(place) = place.filter(|place| place.blasts > 0) {
            entries.push(SlotEntry::in_grid(slot, place.cells));
            pairs = pairs.saturating_add(place.blasts as usize);
        }
    }
    pairs
}

/// By a sample of the objects. It only chooses the faster way, and changes no result.
fn is_crowded(grid: &BlastGrid, tree: &BoxTree) -> bool {
    let covered: usize = grid.cells.iter().map(|cells| cells.count()).sum();
    if grid.cells.len() < MIN_BLASTS || covered < MIN_DEPTH * SIDE * SIDE {
        return false;
    }
    let (end, mut sampled, mut by_cells, mut touching) = (tree.slot_count(), 0, 0, 0);
    let stride = end.div_ceil(SAMPLES as u32).max(1);
    for first in (0..end).step_by(stride as usize) {
        let Some((_, bounds, layers)) = tree.objects(first..end.min(first + stride)).next() else {
            continue;
        };
        sampled += 1;
        let Some(cells) = grid.cells_of(&bounds, layers) else { continue };
        for (_, blast) in grid.cells.iter().zip(&grid.bounds).filter(|(of, _)| of.overlap(cells)) {
            by_cells += 1;
            touching += usize::from(blast.touches(&bounds));
        }
    }
    touching >= (MIN_DEPTH * sampled).max(1)
        && by_cells <= MAX_EXCESS * touching
        && touching.saturating_mul(tree.len()) >= MIN_PAIRS * sampled
}
