//! Seeded fractures and one assembly, which `tools/golden` repeats on other platforms.

use shockfront::author::{Assembly, Cell, Fracture, Mesh, Part, Pattern, Slot, scaled};
use shockfront::{Graph, Material, Placement};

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

/// What [`assembly_hash`] gives on every machine.
pub const GOLDEN_ASSEMBLY_HASH: u64 = 11_125_686_175_103_060_773;

/// What [`section_hash`] gives on every machine.
pub const GOLDEN_SECTION_HASH: u64 = 8_810_065_665_422_839_122;

/// Tilted posts that are sunk into a slab, and a beam that stands just clear of it.
fn posts_in_a_slab() -> Graph {
    let block = |half, pieces| Part::block(half, pieces, Material::CONCRETE).unwrap();
    let mut assembly = Assembly::new().with_tolerance(0.01);
    assembly.add(&block([2.0, 0.2, 2.0], 40), Placement::IDENTITY);
    assembly.add(&block([1.5, 0.1, 0.2], 9), Placement::at([0.0, 0.305, 1.0]));
    for x in [-1.0, 0.1, 1.2] {
        let placement = Placement::at([x, 1.0, -1.0]).with_rotation([0.1, x, 0.2, 1.0]);
        assembly.add(&block([0.2, 1.0, 0.3], 12), placement.with_scale(1.1));
    }
    assembly.weld().unwrap().graph
}

pub fn section_hash() -> u64 {
    let graph = scaled(&posts_in_a_slab(), [1.5, -0.7, 1.0]).unwrap();
    let sections = graph.sections().unwrap().iter().flatten();
    let numbers = sections.flat_map(|section| section.axis.into_iter().chain(section.sides));
    xxhash_rust::xxh3::xxh3_64(&numbers.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
}

pub fn assembly_hash() -> u64 {
    let graph = posts_in_a_slab();
    let bonds = graph.bonds().iter().flat_map(|b| [b.centroid, b.normal, [b.area; 3]]);
    let corners = graph.solids().iter().flat_map(|solid| &solid.points).chain(graph.fragments());
    let numbers = bonds.chain(corners.copied()).flatten();
    xxhash_rust::xxh3::xxh3_64(&numbers.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
}

/// What [`mesh_hash`] gives on every machine.
pub const GOLDEN_MESH_HASH: u64 = 7_935_179_838_294_418_668;

/// The baked asset of two rough, overlapping hulls, which have a pattern each.
pub fn mesh_hash() -> u64 {
    let rock = |x: f32, slot: &str| {
        let point = |id: u8| {
            [(id * 5 % 7, x), (id * 3 % 11, 0.0), (id * 7 % 13, 0.1)]
                .map(|(step, by)| f32::from(step) * 0.13 + by)
        };
        let mesh = Mesh::from_cell("", &Cell::hull((0..24).map(point)).unwrap());
        let slots = vec![0; mesh.triangles().len()];
        mesh.with_slots([Slot::new(slot, [1.0; 4])], slots).unwrap()
    };
    let recipe =
        Fracture::mesh(&[rock(0.0, "glass"), rock(0.5, "stone")]).with_pieces(12).with_seed(7);
    let recipe = recipe
        .with_slot("glass", Pattern::Web { point: [0.4, 0.6, 0.8] }, 0.5)
        .with_roughness(0.02);
    xxhash_rust::xxh3::xxh3_64(&recipe.build().unwrap().to_asset().to_bytes())
}
