//! Whatever `fracture` writes imports as the same graph.

use glam::{Affine3A, Quat, Vec3};
use proptest::prelude::*;
use serde_json::json;
use shockfront::author::{Cell, Face, Fracture, Fractured, Import, Mesh};
use shockfront::{Bond, Graph};

use crate::common::*;
use crate::model::Model;

#[derive(Debug, Clone)]
struct Case {
    size: [f32; 3],
    /// How many along each axis, or else Voronoi cells.
    bricks: Option<[u8; 3]>,
    pieces: usize,
    seed: u64,
    rotation: [f32; 3],
    /// In shortest sides of the box.
    offset: [f32; 3],
    scale: f32,
}

fn cases() -> impl Strategy<Value = Case> {
    let powers = |range: std::ops::Range<f32>| range.prop_map(|power| 10_f32.powf(power));
    let size = prop::array::uniform3(powers(-1.3..1.3));
    let bricks =
        prop::option::weighted(0.4, (1..4_u8, 1..12_u8, 1..3_u8).prop_map(<[u8; 3]>::from));
    let rotation = prop_oneof![Just([0.0; 3]), prop::array::uniform3(-3.0..3.0_f32)];
    let offset = prop::array::uniform3(-20.0..20.0_f32);
    (size, bricks, 2..24_usize, any::<u64>(), rotation, offset, powers(-2.0..2.0)).prop_map(
        |(size, bricks, pieces, seed, rotation, offset, scale)| Case {
            size,
            bricks,
            pieces,
            seed,
            rotation,
            offset,
            scale,
        },
    )
}

impl Case {
    fn pieces(&self) -> Fractured {
        let half = self.size.map(|side| side / 2.0);
        match self.bricks {
            Some(counts) => {
                Fractured::brick_wall(half, [0, 1, 2].map(|i| self.size[i] / f32::from(counts[i])))
            }
            None => Fracture::cuboid(half).with_pieces(self.pieces).with_seed(self.seed).build(),
        }
        .unwrap()
    }

    fn placement(&self) -> Affine3A {
        let offset = Vec3::from(self.offset) * Vec3::from(self.size).min_element() * self.scale;
        let rotation = Quat::from_scaled_axis(self.rotation.into());
        Affine3A::from_scale_rotation_translation(Vec3::splat(self.scale), rotation, offset)
    }

    /// Every bond of either graph is in the other, but for what a rim of width `blur` makes up.
    fn assert_same(&self, actual: &Graph, pieces: &Fractured, blur: f32) {
        let (expected, back) = (pieces.graph(), self.placement().inverse());
        let extent = |cell: &Cell| {
            2.0 * cell.points().iter().map(|&p| distance(p, cell.center())).fold(0.0, f32::max)
        };
        let area_in = |graph: &Graph, Bond { a, b, .. }: &Bond| -> f32 {
            graph.bonds().iter().filter(|own| (own.a, own.b) == (*a, *b)).map(|own| own.area).sum()
        };
        for bond in actual.bonds().iter().chain(expected.bonds()) {
            let [a, b] = [bond.a, bond.b].map(|id| &pieces.cells()[id as usize]);
            // Along the normal a joint has no rim, so long rods are held to their ends' size.
            let normal = expected.bonds().iter().find(|own| (own.a, own.b) == (bond.a, bond.b));
            let across = |own: &Bond| {
                (Vec3::from(self.size)
                    * (1.0 - Vec3::from(own.normal).powf(2.0)).max(Vec3::ZERO).powf(0.5))
                .length()
            };
            let length = extent(a).min(extent(b)).min(normal.map_or(f32::INFINITY, across));
            let (found, made) =
                (area_in(actual, bond) / self.scale.powi(2), area_in(expected, bond));
            assert!(
                (found - made).abs() <= 1e-3 * made + 4.0 * length * blur,
                "{found} for {made}: {bond:?}"
            );
        }
        for (&centre, cell) in actual.fragments().iter().zip(pieces.cells()) {
            let error = distance(back.transform_point3(centre.into()).into(), cell.center());
            assert!(error <= 0.02 * extent(cell) + blur);
        }
        assert_eq!((actual.fragments().len(), actual.islands().len()), (pieces.cells().len(), 1));
    }

    /// How far rounding may move a corner.
    fn rounding(&self) -> f32 {
        let reach = Vec3::from(self.placement().translation).length() / self.scale;
        8.0 * f32::EPSILON * (reach + Vec3::from(self.size).length())
    }
}

/// The cell with its inner faces moved in by `margin`, as Blender's Cell Fracture does.
fn inset(faces: &[Face], margin: f64) -> Option<Cell> {
    let plane = |face: &Face| {
        let normal = Vec3::from(face.normal).as_dvec3();
        let height = normal.dot(Vec3::from(face.corners[0]).as_dvec3());
        (normal, height - if face.is_inner { margin } else { 0.0 })
    };
    let planes = Vec::from_iter(faces.iter().map(plane));
    let count = planes.len();
    let triples = (0..count).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    let corner = |ids: [usize; 3]| {
        let [(a, p), (b, q), (c, r)] = ids.map(|id| planes[id]);
        (b.cross(c) * p + c.cross(a) * q + a.cross(b) * r) / a.dot(b.cross(c))
    };
    let is_inside =
        |point: &glam::DVec3| planes.iter().all(|(n, h)| n.dot(*point) <= h + 1e-6 * margin);
    Cell::hull(triples.map(corner).filter(is_inside).map(|point| point.as_vec3())).ok()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(48, |cases| cases.parse().unwrap()),
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_written_file_imports_as_its_graph_wherever_it_is_placed(case in cases()) {
        let pieces = case.pieces();
        let mut model = Model::from_glb(&pieces.to_glb());
        let matrix = glam::Mat4::from(case.placement()).to_cols_array();
        let root = json!({"matrix": matrix, "children": model.json["scenes"][0]["nodes"]});
        model.json["nodes"].as_array_mut().unwrap().push(root);
        let imported = model.with("/scenes/0/nodes", json!([pieces.cells().len()])).import().unwrap();
        assert_eq!(imported.warnings.len(), usize::from(pieces.cells().len() == 1));
        case.assert_same(&imported.graph, &pieces, case.rounding());
        // Only a face as narrow as the rounding can come or go.
        let is_sliver = |bond: &Bond| bond.area < Vec3::from(case.size).length() * case.rounding();
        if case.bricks.is_some() || !pieces.graph().bonds().iter().any(is_sliver) {
            assert_eq!(pairs(&imported.graph), pairs(pieces.graph()));
        }
    }

    #[test]
    fn a_margin_takes_only_the_rims_off_the_bonds(case in cases(), share in 1e-4..4e-3_f32) {
        let pieces = case.pieces();
        let counts = case.bricks.map_or(Vec3::splat(2.0), |counts| counts.map(f32::from).into());
        let margin = share * (Vec3::from(case.size) / counts).min_element();
        let placed = |faces: &Vec<Face>| {
            let mesh = Mesh::from_cell("", &inset(faces, margin.into()).unwrap());
            moved(&mesh, |point| case.placement().transform_point3(point.into()).into())
        };
        let imported = Import::new().meshes(&Vec::from_iter(pieces.faces().iter().map(placed))).unwrap();
        assert_eq!(imported.warnings, []);
        case.assert_same(&imported.graph, &pieces, 8.0 * margin + case.rounding());
        if case.bricks.is_some() {
            assert_eq!(pairs(&imported.graph), pairs(pieces.graph()));
        }
    }
}

#[test]
fn thin_courses_import_as_they_were_laid() {
    for height in [0.02, 0.001] {
        let wall = Fractured::brick_wall([2.0, 5.0 * height, 0.075], [4.0, height, 0.15]).unwrap();
        let graph = Import::new().bytes(&wall.to_glb()).unwrap().graph;
        assert_eq!((graph.bonds().len(), pairs(&graph)), (23, pairs(wall.graph())));
    }
}

#[test]
fn written_pieces_have_normals_texture_coordinates_and_an_inner_material() {
    let wall = Fractured::brick_wall([1.0, 0.25, 0.1], [1.0, 0.5, 0.2]).unwrap();
    let file = gltf::Gltf::from_slice(&wall.to_glb()).unwrap();
    let describe = |own: gltf::Primitive| {
        let vertices = own.get(&gltf::Semantic::TexCoords(0)).unwrap().count();
        (
            own.material().name().unwrap().to_owned(),
            vertices,
            own.get(&gltf::Semantic::Normals).is_some(),
        )
    };
    let primitives = Vec::from_iter(file.meshes().next().unwrap().primitives().map(describe));
    assert_eq!(primitives, [("outer".into(), 20, true), ("inner".into(), 4, true)]);

    // On the front, they are the wall's own x and -y, whichever brick a vertex is in.
    let numbers =
        Vec::from_iter(file.blob.unwrap().as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)));
    for (vertices, cell) in numbers.chunks(8 * 24).zip(wall.cells()) {
        let front = Vec::from_iter(vertices.chunks(8).filter(|vertex| vertex[5] == 1.0));
        assert_eq!(front.len(), 4);
        front.iter().for_each(|own| assert_eq!(own[6..], [own[0] + cell.center()[0], -own[1]]));
    }
}
