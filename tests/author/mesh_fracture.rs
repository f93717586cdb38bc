use std::sync::Mutex;

use glam::Vec3;
use proptest::prelude::*;
use shockfront::author::{Fracture, Fractured, Mesh, Pattern, Warning};

use crate::common::*;
use crate::golden::{GOLDEN_MESH_HASH, mesh_hash};
use crate::pieces::*;
use crate::shapes::torus;

fn cut(meshes: &[Mesh], pieces: usize) -> Fractured {
    Fracture::mesh(meshes).with_pieces(pieces).build().unwrap()
}

fn window() -> Mesh {
    wall_with_window([-0.8, 0.9], [0.8, 2.3], 0.25)
}

#[test]
fn a_torus_keeps_its_volume_and_its_surface_and_every_cut_is_a_bond() {
    let ring = [torus(32, 16)];
    for count in [1, 2, 40] {
        let pieces = cut(&ring, count);
        assert_sound(&pieces, enclosed(&ring[0]) as f32);
        assert_eq!((pieces.graph().islands().len(), pieces.warnings()), (1, &[][..]));
        assert_near([area(&pieces.meshes(), false)], [area(&ring, false)], 1e-4);
        // A crumb's cut faces are within its fragment.
        let bonded: f32 = areas(pieces.graph()).iter().sum();
        assert_near([area(&pieces.meshes(), true)], [2.0 * bonded], 2e-3 * bonded);
    }
}

#[test]
fn each_separate_part_of_a_cell_is_a_fragment_with_its_own_bonds() {
    let slices =
        Fracture::mesh(&[window()]).with_pattern(Pattern::Slices { normal: [0.0, 1.0, 0.0] });
    let pieces = slices.with_pieces(12).build().unwrap();
    let graph = pieces.graph();
    let is_jamb = |id: u32| graph.fragments()[id as usize][0].abs() > 1.0;
    let jambs = (0..graph.fragments().len() as u32).filter(|&id| is_jamb(id)).count();
    assert!(jambs >= 8 && graph.fragments().len() == 12 + jambs / 2);
    for (id, bond) in
        (0..).zip(graph.bonds()).filter(|(_, bond)| is_jamb(bond.a) || is_jamb(bond.b))
    {
        assert_near(
            [bond.area, bond.centroid[0].abs(), bond.normal[1].abs()],
            [0.3, 1.4, 1.0],
            1e-5,
        );
        assert_near(graph.section(id).unwrap().sides, [1.2, 0.25], 1e-5);
        let rise = graph.fragments()[bond.b as usize][1] - graph.fragments()[bond.a as usize][1];
        assert!(rise * bond.normal[1] > 0.0);
    }
}

#[test]
fn a_hollow_box_stays_hollow_and_the_bond_round_its_cavity_is_a_ring() {
    let hollow = [cuboid("", [-1.0; 3], [1.0; 3]), inside_out(&cuboid("", [-0.9; 3], [0.9; 3]))];
    for count in [1, 30] {
        assert_sound(&cut(&hollow, count), 8.0 - 1.8_f32.powi(3));
    }
    let halves = Fracture::mesh(&hollow).with_pattern(Pattern::Slices { normal: [1.0, 0.0, 0.0] });
    let halves = halves.with_pieces(2).build().unwrap();
    assert_near(areas(halves.graph()), [4.0 - 1.8 * 1.8], 1e-5);
    assert_near(halves.graph().section(0).unwrap().sides, [(4.0_f32 + 1.8 * 1.8).sqrt(); 2], 1e-4);
}

#[test]
fn open_reversed_and_doubled_meshes_give_the_solid_that_was_meant() {
    let solid = (12.0 - 1.6 * 1.4) * 0.25;
    let no_reveals = corners(&window())
        .enumerate()
        .filter(|(id, _)| id / 8 != 2)
        .map(|(_, t)| t)
        .collect::<Vec<_>>();
    assert_eq!(cut(&[without_base(&window())], 3).warnings(), [Warning::Lids]);
    for meshes in [
        vec![without_base(&window())],
        vec![inside_out(&window())],
        vec![inside_out(&without_base(&window()))],
        vec![window(), window()],
        vec![soup("", no_reveals)],
        // A pipe with no ends.
        vec![soup("", corners(&window()).filter(|&triangle| facing(triangle).z == 0.0))],
    ] {
        assert_sound(&cut(&meshes, 20), solid);
    }
}

#[test]
fn solids_follow_the_surface_so_a_window_stays_open_and_the_wall_is_tight() {
    for (thickness, count) in [(0.25, 1), (0.25, 32), (0.01, 2)] {
        let pieces = cut(&[wall_with_window([-0.8, 0.9], [0.8, 2.3], thickness)], count);
        assert_eq!(stops(pieces.graph(), grid([-0.76, 0.94], [0.76, 2.26])), [false; 144]);
        assert_eq!(stops(pieces.graph(), grid([-1.99, 0.01], [-0.81, 2.99])), [true; 144]);
    }
    let bare = Fracture::mesh(&[window()]).without_solids().build().unwrap();
    assert_eq!(
        (bare.graph().solids(), bare.graph().bonds()),
        (&[][..], cut(&[window()], 32).graph().bonds())
    );
}

#[test]
fn outer_faces_keep_their_vertices_and_slot_and_cut_faces_get_their_own() {
    let pieces = cut(&[painted(&inside_out(&window()), "Wood")], 20);
    assert_eq!(pieces.graph().fragment_material(7), Some(shockfront::Material::TIMBER));
    for (mesh, faces) in pieces.meshes().iter().zip(pieces.faces()) {
        for face in faces {
            let name = mesh.slots()[face.slot as usize].name();
            assert_eq!(name, if face.is_inner { "Wood_inner" } else { "Wood" });
            let is_sliver = facing(face.triangles().next().unwrap()).length() < 1e-4;
            for (&corner, vertex) in face.corners.iter().zip(&face.vertices) {
                assert!(is_sliver || Vec3::from(vertex.normal).dot(face.normal.into()) > 0.999);
                assert_eq!(face.texture_coordinates(corner), vertex.uv);
                if face.is_inner {
                    // In units of length.
                    let run = glam::Vec2::from(vertex.uv).distance(face.vertices[0].uv.into());
                    assert_near([run], [distance(corner, face.corners[0])], 1e-5);
                } else {
                    let numbers = |v: &shockfront::author::Vertex| {
                        [&v.uv[..], &v.second_uv, &v.color].concat()
                    };
                    assert_near(numbers(vertex), numbers(&paint(corner)), 1e-5);
                }
            }
        }
    }
}

#[test]
fn a_sheet_is_refused_or_becomes_a_shell_of_a_stated_thickness() {
    let [a, b, c, d] =
        [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 1.0, 0.0]].map(tilt);
    let sheet = soup("", [[a, b, c], [a, c, d]]);
    for meshes in [vec![sheet.clone()], vec![sheet.clone(), inside_out(&sheet)]] {
        assert_refused(Fracture::mesh(&meshes).build(), "encloses nothing: give it a thickness");
        assert_sound(&Fracture::mesh(&meshes).with_thickness(0.05).build().unwrap(), 0.1);
    }
    let beside = cut(&[sheet, cuboid("", [-9.0; 3], [-8.0; 3])], 8);
    assert_eq!(beside.warnings(), [Warning::Sheets, Warning::Apart(2)]);

    // A cup with no thickness: five sides of a cube.
    let cup = Fracture::mesh(&[without_base(&cube_mesh("", [0.0; 3]))])
        .with_thickness(0.02)
        .build()
        .unwrap();
    assert_near([volume(cup.graph())], [0.1], 1e-3);
    assert_eq!(cup.warnings(), []);
}

#[test]
fn bad_meshes_and_settings_are_refused() {
    let wall = || Fracture::mesh(&[window()]);
    assert_refused(Fracture::mesh(&[]).build(), "no triangles");
    assert_refused(
        Fracture::mesh(&[soup("", [[[0.0; 3], [1.0; 3], [2.0; 3]]])]).build(),
        "no triangles with an area",
    );
    assert_refused(wall().with_thickness(0.0).build(), "thickness");
    assert_refused(wall().with_fit(f32::NAN).build(), "fit");
    assert_refused(wall().with_roughness(-1.0).build(), "roughness");
    assert_refused(wall().with_piece_size(1e-4).build(), "1 to 250000 pieces");
    assert_refused(wall().with_cluster([0.0, 1.6, 0.0], 0.3).build(), "outside the shape");
    assert_refused(wall().with_cluster([1.5, 1.5, 0.1], 1e-30).build(), "f32");
    assert_refused(wall().build().unwrap().with_opening([0.0; 3], [1.0; 3]), "convex cells");
    assert_refused(window().with_vertices([]), "it has 0 vertices, and needs 16");
    assert_refused(window().with_slots([], [0; 32]), "slot 0 of 0");
}

#[test]
fn a_seed_gives_the_same_bits_everywhere_and_progress_only_grows() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(mesh_hash), GOLDEN_MESH_HASH);
    }
    let shares = Mutex::new(Vec::new());
    Fracture::mesh(&[window()])
        .build_with_progress(|share| shares.lock().unwrap().push(share))
        .unwrap();
    let shares = shares.into_inner().unwrap();
    assert!(shares.len() > 10 && shares.is_sorted_by(|a, b| a < b) && shares.last() == Some(&1.0));
}

#[test]
fn shells_that_share_a_face_or_only_an_edge_are_resolved_at_an_angle() {
    let turn = glam::Quat::from_rotation_x(1.1) * glam::Quat::from_rotation_z(0.7);
    let block = |low: [u8; 3], high: [u8; 3]| {
        moved(&cuboid("", low.map(f32::from), high.map(f32::from)), |p| {
            (turn * Vec3::from(p)).into()
        })
    };
    let nested =
        [block([3, 2, 3], [6, 4, 6]), block([3, 0, 1], [4, 3, 2]), block([1, 0, 1], [4, 3, 2])];
    let hinged =
        [block([3, 3, 3], [4, 4, 4]), block([2, 1, 3], [3, 2, 5]), block([2, 3, 1], [4, 5, 3])];
    for (meshes, expected) in [(nested, 27.0), (hinged, 11.0)] {
        let pieces = cut(&meshes, 8);
        assert_sound(&pieces, expected);
        let hull = |solid: &shockfront::Solid| {
            shockfront::author::Cell::hull(solid.points.clone()).unwrap().volume()
        };
        assert_near([pieces.graph().solids().iter().map(hull).sum()], [expected], 0.02);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, failure_persistence: None, ..ProptestConfig::default() })]

    /// On a grid, boxes share faces, edges and corners with each other and with the bricks.
    #[test]
    fn boxes_that_overlap_or_touch_have_the_volume_of_their_union(
        boxes in prop::collection::vec(([0..4_u8, 0..4_u8, 0..4_u8], [1..4_u8, 1..4_u8, 1..4_u8]), 2..7),
        is_tilted: bool,
        is_bricks: bool,
    ) {
        let holds = |id: u8| {
            let at = [id % 6, id / 6 % 6, id / 36];
            boxes.iter().any(|(low, size)| (0..3).all(|i| (low[i]..low[i] + size[i]).contains(&at[i])))
        };
        let mesh = |&(low, size): &([u8; 3], [u8; 3])| {
            let upright = cuboid("", low.map(f32::from), [0, 1, 2].map(|i| f32::from(low[i] + size[i])));
            if is_tilted { moved(&upright, tilt) } else { upright }
        };
        let pattern = if is_bricks { Pattern::Bricks { size: [2.0, 1.0, 1.0] } } else { Pattern::Voronoi };
        let recipe = Fracture::mesh(&Vec::from_iter(boxes.iter().map(mesh))).with_pattern(pattern);
        assert_sound(&recipe.with_pieces(8).build().unwrap(), (0..216).filter(|&id| holds(id)).count() as f32);
    }
}
