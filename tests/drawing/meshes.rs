//! Which faces are inner, and what a mesh keeps of a model.

use glam::Vec3;
use shockfront::author::{Cell, Fracture, Fractured, Mesh as Piece};
use shockfront::drawing::{Mesh, Surface, Vertex};
use shockfront::{Graph, Solid};

use crate::cubes;

fn triangles(mesh: &Mesh) -> impl Iterator<Item = [Vertex; 3]> {
    mesh.indices.as_chunks::<3>().0.iter().map(|ids| ids.map(|id| mesh.vertices[id as usize]))
}

fn area_of(triangle: [Vertex; 3]) -> f32 {
    let [a, b, c] = triangle.map(|corner| Vec3::from(corner.position));
    (b - a).cross(c - a).dot(triangle[0].normal.into()) / 2.0
}

fn area_with(mesh: &Mesh, bond: u32) -> f32 {
    triangles(mesh).filter(|corners| corners[0].bond == bond).map(area_of).sum()
}

/// A box's mesh shows its six sides, and hides both sides of each bond.
#[track_caller]
fn assert_hides_the_inside(graph: &Graph, mesh: &Mesh, half: [f32; 3]) {
    let outside = 8.0 * (half[0] * half[1] + half[1] * half[2] + half[0] * half[2]);
    let outer = area_with(mesh, Vertex::NO_BOND);
    assert!((outer - outside).abs() < 1e-4 * outside, "{outer} is not {outside}");
    for (id, bond) in (0..).zip(graph.bonds()) {
        let inner = area_with(mesh, id);
        assert!((inner - 2.0 * bond.area).abs() < 1e-2 * bond.area + 1e-5, "{inner}: {bond:?}");
    }
    for corners in triangles(mesh) {
        let Vertex { fragment, bond, .. } = corners[0];
        assert!(corners.iter().all(|corner| (corner.fragment, corner.bond) == (fragment, bond)));
        let bond = graph.bonds().get(bond as usize);
        assert!(bond.is_none_or(|bond| [bond.a, bond.b].contains(&fragment)));
    }
}

fn boxes() -> [(Fractured, [f32; 3]); 3] {
    let (pane, block, wall) = ([0.6, 0.675, 0.003], [1.0, 0.7, 0.5], [1.5, 0.6, 0.2]);
    [
        (Fracture::cuboid(pane).with_pieces(30).build().unwrap(), pane),
        (Fracture::cuboid(block).with_pieces(100).build().unwrap(), block),
        (Fractured::brick_wall(wall, [0.6, 0.3, 0.2]).unwrap(), wall),
    ]
}

#[test]
fn a_pane_a_block_and_a_brick_wall_show_only_their_outsides() {
    for (cells, half) in boxes() {
        let mesh = Mesh::from_solids(cells.graph(), |_, is_inner| 7 * u32::from(is_inner)).unwrap();
        assert_hides_the_inside(cells.graph(), &mesh, half);
        let parts = Vec::from_iter(mesh.parts.iter().map(|part| (part.material, part.is_inner)));
        assert_eq!(parts, [(0, false), (7, true)]);
        assert_eq!(mesh.parts[1].indices, mesh.parts[0].indices.end..mesh.indices.len() as u32);
    }
}

#[test]
fn a_model_s_triangles_keep_their_attributes_where_bonds_divide_them() {
    for (cells, half) in boxes() {
        let pieces = Vec::from_iter(cells.cells().iter().map(|cell| Piece::from_cell("", cell)));
        let attributes = Vec::from_iter(pieces.iter().map(|piece| {
            let both = piece.points().iter().map(|&[x, y, z]| ([x + z, y], [z, y, x, 0.5]));
            both.unzip::<_, _, Vec<_>, Vec<_>>()
        }));
        let surfaces = (0..).zip(pieces.iter().zip(&attributes)).map(|(id, (piece, extra))| {
            let surface = Surface::new(id, piece.points(), piece.triangles());
            surface.with_uvs(&extra.0).with_colors(&extra.1).with_material(id % 3)
        });
        let mesh = Mesh::from_surfaces(cells.graph(), surfaces).unwrap();
        for mesh in [mesh.with_cracks().unwrap(), mesh] {
            assert_hides_the_inside(cells.graph(), &mesh, half);
            for Vertex { position: [x, y, z], uv, color, .. } in &mesh.vertices {
                assert!((uv[0] - x - z).abs() < 1e-5 && uv[1] == *y && *color == [*z, *y, *x, 0.5]);
            }
            assert_eq!(mesh.parts.len(), 3);
            for part in &mesh.parts {
                let mut ids = part.indices.clone().map(|at| mesh.indices[at as usize] as usize);
                assert!(ids.all(|id| mesh.vertices[id].fragment % 3 == part.material));
            }
        }
    }
}

#[test]
fn a_fractured_model_hides_its_cuts_and_keeps_its_slots() {
    // Many small faces, so that a cut is many triangles on each side.
    let on_ball = |at: u32| {
        let (y, (sin, cos)) = (at as f32 / 100.0 - 0.995, (2.4 * at as f32).sin_cos());
        (Vec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt()).with_y(y)
    };
    let ball = [Piece::from_cell("ball", &Cell::hull((0..200).map(on_ball)).unwrap())];
    let pieces = Fracture::mesh(&ball).with_pieces(30).build().unwrap();
    let (graph, models) = (pieces.graph(), pieces.meshes());
    let (mesh, slots) = Mesh::from_model(graph, &models).unwrap();
    assert_eq!((mesh.parts.len(), slots.len()), (2, 2));
    let mut kinds = Vec::from_iter(mesh.parts.iter().map(|part| part.is_inner));
    kinds.sort_unstable();
    assert_eq!(kinds, [false, true]);
    let whole = Graph::new([[0.0; 3]], []).unwrap();
    let outside = area_with(&Mesh::from_model(&whole, &ball).unwrap().0, Vertex::NO_BOND);
    assert!((area_with(&mesh, Vertex::NO_BOND) - outside).abs() < 1e-4 * outside);
    assert!(Mesh::from_model(graph, &ball).is_err());
}

#[test]
fn a_face_that_is_partly_bare_or_has_no_bond_shows_and_one_within_a_fragment_never_does() {
    let cube = |id, x: f32, height| Solid::cuboid(id, [x, 0.0, 0.0], [x + 1.0, height, 1.0]);
    let areas = |graph: Graph, solids: [Solid; 2]| {
        let mesh = Mesh::from_solids(&graph.with_solids(solids).unwrap(), |_, _| 0).unwrap();
        [Vertex::NO_BOND, 0].map(|bond| area_with(&mesh, bond))
    };
    assert_eq!(areas(cubes(2), [cube(0, 0.0, 1.0), cube(1, 1.0, 2.0)]), [15.0, 1.0]);
    assert_eq!(areas(cubes(3), [cube(0, 0.0, 1.0), cube(2, 1.0, 1.0)]), [12.0, 0.0]);
    assert_eq!(areas(cubes(2), [cube(0, 0.0, 1.0), cube(1, 1.01, 1.0)]), [12.0, 0.0]);
    assert_eq!(areas(cubes(2), [cube(0, 0.0, 1.0), cube(0, 1.0, 1.0)]), [10.0, 0.0]);
}

#[test]
fn outer_triangles_know_the_bond_at_their_edge_and_how_far_it_is() {
    let mesh = Mesh::from_solids(&cubes(3), |_, _| 0).unwrap().with_cracks().unwrap();
    let mut lengths = [0.0; 2];
    for corners in triangles(&mesh).filter(|corners| corners[0].crack_bond != Vertex::NO_BOND) {
        let bond = corners[0].crack_bond;
        for corner in corners {
            assert_eq!(corner.crack_distance, (corner.position[0] - bond as f32 - 0.5).abs());
        }
        lengths[bond as usize] +=
            Vec3::from(corners[0].position).distance(corners[1].position.into());
    }
    assert_eq!(lengths, [8.0; 2], "four sides of each of two cubes");
}

#[test]
fn bad_input_is_refused_by_name() {
    let (graph, points) = (cubes(2), [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let good = Surface::new(1, &points, &[[0, 1, 2], [0, 0, 0]]);
    for (surface, message) in [
        (Surface::new(2, &points, &[]), "surface 1: fragment 2: it does not exist"),
        (Surface::new(0, &points, &[[0, 1, 3]]), "surface 1: triangle 0: it names position 3 of 3"),
        (good.with_normals(&points[1..]), "surface 1: normals: there are 2, for 3 positions"),
        (good.with_uvs(&[[f32::NAN; 2]; 3]), "surface 1: uvs: NaN is not a finite number"),
    ] {
        let error = Mesh::from_surfaces(&graph, [good, surface]).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(Mesh::from_solids(&Graph::new([[0.0; 3]], []).unwrap(), |_, _| 0).is_err());
    let mut mesh = Mesh::from_surfaces(&graph, [good]).unwrap();
    mesh.vertices.clear();
    assert!(mesh.with_cracks().is_err());
}
