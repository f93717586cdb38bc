use std::collections::BTreeMap;

use glam::Vec3;
use shockfront::Material;
use shockfront::author::{Fracture, Fractured, Mesh, Pattern};

use crate::common::*;
use crate::pieces::*;
use crate::shapes::torus;

fn extents(pieces: &Fractured) -> Vec<Vec3> {
    let extent = |mesh: &Mesh| {
        let points = || mesh.points().iter().copied().map(Vec3::from);
        points().reduce(Vec3::max).unwrap() - points().reduce(Vec3::min).unwrap()
    };
    pieces.meshes().iter().map(extent).collect()
}

#[test]
fn every_pattern_fills_a_box_a_hull_and_a_mesh() {
    let octahedron =
        [[3., 0., 0.], [0., 2., 0.], [0., 0., 1.0_f32]].map(|p| [p, p.map(|x| -x)]).concat();
    let ring = torus(16, 8);
    let shapes = [
        (Fracture::cuboid([2.0, 1.5, 0.25]), 6.0),
        (Fracture::hull(octahedron), 8.0),
        (Fracture::mesh(std::slice::from_ref(&ring)), enclosed(&ring) as f32),
    ];
    let patterns = [
        "voronoi",
        "cluster:1,0,0,0.3",
        "web:1,0,0",
        "splinters:1,1,0",
        "bricks:0.9,0.4,1",
        "slices:1,2,3",
    ];
    for (shape, expected) in shapes {
        for pattern in patterns {
            let pieces = shape
                .clone()
                .with_pattern(pattern.parse().unwrap())
                .with_pieces(16)
                .build()
                .unwrap();
            assert_sound(&pieces, expected);
            assert_eq!(pieces.graph().islands().len(), 1, "{pattern}");
            assert!(pieces.graph().fragments().len() >= 12, "{pattern}");
        }
    }
}

#[test]
fn a_web_goes_straight_through_a_pane_and_is_finest_at_its_point() {
    let point = [0.3, 0.2, 0.0];
    let pane =
        Fracture::cuboid([1.0, 0.8, 0.003]).with_pattern(Pattern::Web { point }).with_pieces(150);
    let graph = pane.build().unwrap().graph().clone();
    assert_eq!(graph.fragments().len(), 150);
    let mut radial = 0;
    for bond in graph.bonds() {
        let along = (Vec3::from(bond.centroid) - Vec3::from(point))
            .normalize()
            .dot(bond.normal.into())
            .abs();
        assert!(bond.normal[2].abs() < 1e-3);
        radial += usize::from(along < 0.25);
    }
    assert!(3 * radial > graph.bonds().len());
    let mean = |is_near: bool| {
        let all = graph.fragments().iter().zip(graph.volumes().unwrap());
        let volumes = Vec::from_iter(
            all.filter(|(at, _)| (distance(**at, point) < 0.3) == is_near).map(|(_, v)| *v),
        );
        volumes.iter().sum::<f32>() / volumes.len() as f32
    };
    assert!(4.0 * mean(true) < mean(false));
}

#[test]
fn splinters_lie_along_the_grain_and_a_size_of_piece_sets_their_number() {
    let block = Fracture::cuboid([1.0; 3]).with_piece_size(0.25);
    assert_eq!(block.build().unwrap().cells().len(), 512);
    let splinters =
        block.with_pattern(Pattern::Splinters { grain: [0.0, 0.0, 2.0] }).build().unwrap();
    let size: Vec3 = extents(&splinters).into_iter().sum();
    assert!(splinters.cells().len() == 64 && size.z > 2.5 * size.x.max(size.y), "{size}");
}

#[test]
fn bricks_whose_joints_are_in_line_with_a_window_leave_no_slivers() {
    let wall = Fracture::mesh(&[wall_with_window([-1.0, 1.0], [1.0, 2.0], 0.25)]);
    let pieces = wall.with_pattern(Pattern::Bricks { size: [1.0, 0.5, 0.25] }).build().unwrap();
    assert_sound(&pieces, 2.5);
    assert!(
        pieces.graph().volumes().unwrap().iter().all(|volume| [0.0625, 0.125].contains(volume))
    );
    assert!(areas(pieces.graph()).iter().all(|&area| area == 0.125));
    assert_near([area(&pieces.meshes(), false)], [2.0 * 10.0 + (14.0 + 6.0) * 0.25], 1e-5);
}

#[test]
fn rough_cuts_fit_each_other_and_leave_the_outside_and_the_bonds_as_they_were() {
    let ring = torus(16, 8);
    for shape in [Fracture::cuboid([1.0, 0.7, 0.3]), Fracture::mesh(&[ring])] {
        let [flat, rough] = [1e-9, 0.04]
            .map(|height| shape.clone().with_pieces(8).with_roughness(height).build().unwrap());
        assert_sound(&rough, volume(flat.graph()));
        assert_eq!(areas(rough.graph()), areas(flat.graph()));
        assert_eq!(area(&rough.meshes(), false), area(&flat.meshes(), false));
        assert!(area(&rough.meshes(), true) > 1.005 * area(&flat.meshes(), true));
        // Each inner triangle is there twice, back to back.
        let mut sides = BTreeMap::new();
        for face in rough.faces().iter().flatten().filter(|face| face.is_inner) {
            let mut key = face.triangles().next().unwrap().map(|point| point.map(f32::to_bits));
            key.sort_unstable();
            *sides.entry(key).or_insert(Vec3::ZERO) += facing(face.triangles().next().unwrap());
        }
        let unmatched: f32 = sides.values().map(|sum| sum.length()).sum();
        assert!(unmatched < 0.05 * area(&rough.meshes(), true), "{unmatched}");
    }
}

#[test]
fn each_slot_has_its_own_pattern_and_size_and_is_bonded_to_the_rest() {
    let wall = painted(&wall_with_window([-0.8, 0.9], [0.8, 2.3], 0.25), "Bricks");
    // One pane fits the window exactly, and one is sunk 10 cm into the wall all round.
    for sunk in [0.0, 0.1] {
        let pane = cuboid("", [-0.8 - sunk, 0.9 - sunk, -0.01], [0.8 + sunk, 2.3 + sunk, 0.01]);
        let recipe = Fracture::mesh(&[wall.clone(), painted(&pane, "Glass")]).with_pieces(10);
        let pieces = recipe
            .with_slot("glass", Pattern::Web { point: [0.0, 1.6, 0.0] }, 0.25)
            .build()
            .unwrap();
        assert_sound(&pieces, (12.0 - 1.6 * 1.4) * 0.25 + 1.6 * 1.4 * 0.02);
        let graph = pieces.graph();
        let is_glass = |id: u32| graph.fragment_material(id) == Some(Material::GLASS);
        let (glass, brick): (Vec<u32>, Vec<u32>) =
            (0..graph.fragments().len() as u32).partition(|&id| is_glass(id));
        assert!(glass.len() > 30 && (10..14).contains(&brick.len()) && graph.islands().len() == 1);
        let [width, height] = [1.6, 1.4].map(|side| side + 2.0 * sunk);
        assert_near(
            [glass.iter().map(|&id| graph.volumes().unwrap()[id as usize]).sum()],
            [width * height * 0.02],
            1e-5,
        );
        let joint = graph.bonds().iter().filter(|bond| is_glass(bond.a) != is_glass(bond.b));
        let expected = 2.0 * (width + height) * 0.02 + 2.0 * (width * height - 1.6 * 1.4);
        assert_near([joint.map(|bond| bond.area).sum()], [expected], 2e-3 * expected);
    }
    assert_refused(
        Fracture::mesh(&[wall]).with_slot("Oak", Pattern::Voronoi, 0.2).build(),
        r#"the parts have ["Bricks"]"#,
    );
}

#[test]
fn bad_patterns_are_refused() {
    let cut = |text: &str| Fracture::cuboid([1.0; 3]).with_pattern(text.parse()?).build();
    for text in ["", "web", "web:1,2", "voronoi:1", "slices:a,b,c"] {
        assert_refused(cut(text), "it must be `voronoi`");
    }
    assert_refused(cut("splinters:0,0,0"), "not a direction");
    assert_refused(cut("slices:NaN,0,0"), "not a direction");
    assert_refused(cut("bricks:1,0,1"), "brick size");
    assert_refused(cut("web:900,900,900"), "outside the shape");
}
