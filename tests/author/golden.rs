//! One seeded fracture, which `tools/golden` repeats on other platforms.

use shockfront::author::{Cell, Fracture};

/// What [`fracture_hash`] gives for seed 7 on every machine. Games ship seeds instead of graphs, so
/// a change to this number breaks them.
pub const GOLDEN_FRACTURE_HASH: u64 = 15_379_008_120_624_446_340;

pub fn fracture_hash(seed: u64) -> u64 {
    let recipe = Fracture::cuboid([2.0, 1.5, 0.25]).with_pieces(120).with_cluster([0.0; 3], 1.0);
    let wall = recipe.with_seed(seed).build().unwrap();
    let bonds = wall.graph().bonds().iter().map(|b| [b.centroid, b.normal, [b.area; 3]]);
    let corners = wall.cells().iter().flat_map(Cell::points).chain(wall.graph().fragments());
    let numbers = bonds.flatten().chain(corners.copied()).flatten();
    xxhash_rust::xxh3::xxh3_64(&numbers.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
}
