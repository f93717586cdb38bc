use shockfront::Bond;
use shockfront::author::{Cell, Face, Fracture, Fractured};

use crate::common::*;

fn bonds(cells: impl IntoIterator<Item = Cell>) -> Vec<Bond> {
    Fractured::from_cells(cells).unwrap().graph().bonds().to_vec()
}

#[test]
fn cubes_that_share_a_face_get_one_bond() {
    for x in [0.0, -1.0, -7.5, 10_000.0] {
        let centroid = [x + 1.0, -2.5, -2.5];
        let expected = Bond { a: 0, b: 1, centroid, normal: [1.0, 0.0, 0.0], area: 1.0 };
        assert_eq!(bonds([cube([x, -3.0, -3.0]), cube([x + 1.0, -3.0, -3.0])]), [expected]);
    }
}

#[test]
fn the_normal_runs_from_a_to_b() {
    assert_eq!(bonds([cube([0.0, 1.0, 0.0]), cube([0.0; 3])])[0].normal, [0.0, -1.0, 0.0]);
}

#[test]
fn an_edge_a_corner_or_a_gap_makes_no_bond() {
    for corner in [[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [1.002, 0.0, 0.0]] {
        assert_eq!(bonds([cube([0.0; 3]), cube(corner)]), []);
    }
}

#[test]
fn rounding_neither_adds_nor_loses_bonds_in_a_tilted_block() {
    for offset in [0.0, 100.0] {
        let tilted = |corner| {
            Cell::hull(cube(corner).points().iter().map(|&p| tilt(p).map(|x| x + offset))).unwrap()
        };
        let areas: Vec<f32> =
            bonds(block_corners(0.0).map(tilted)).iter().map(|b| b.area).collect();
        assert_near(areas, [1.0; 12], 1e-4);
    }
}

#[test]
fn faces_that_partly_overlap_bond_over_the_overlap() {
    let bond = bonds([cube([0.0; 3]), cube([1.0, 0.5, 0.75])])[0];
    assert_eq!((bond.area, bond.centroid), (0.125, [1.0, 0.75, 0.875]));
}

#[test]
fn a_pyramid_is_weighed_however_its_faces_are_wound() {
    let points = [[-1., 0., -1.], [1., 0., -1.], [1., 0., 1.], [-1., 0., 1.], [0.0_f32, 3.0, 0.0]];
    let faces = [&[0, 1, 2, 3][..], &[0, 1, 4], &[2, 1, 4], &[2, 3, 4], &[0, 3, 4]];
    let pyramid = Fractured::from_cells([Cell::new(points, faces).unwrap()]).unwrap();
    assert_near(pyramid.graph().volumes().unwrap(), [4.0], 1e-6);
    assert_near(pyramid.graph().fragments()[0], [0.0, 0.75, 0.0], 1e-6);
}

#[test]
fn a_hull_ignores_inner_repeated_and_coplanar_points() {
    let lattice = (0..250).map(|id| [id % 5, id / 5 % 5, id / 25 % 5].map(|x| x as f32 - 2.0));
    let hull = Cell::hull(lattice).unwrap();
    assert_eq!(hull.volume(), 64.0);
    assert_near(hull.center(), [0.0; 3], 1e-9);
}

#[test]
fn no_cells_make_an_empty_graph() {
    assert!(Fractured::from_cells([]).unwrap().graph().fragments().is_empty());
}

#[test]
fn bad_cells_are_refused() {
    let cube = cube([0.0; 3]);
    let (points, faces) = (cube.points().to_vec(), cube.faces().to_vec());
    let with_point = |point| [&[point], &points[1..]].concat();
    assert_refused(Cell::new(with_point([f32::NAN; 3]), faces.clone()), "point 0");
    assert_refused(Cell::new(with_point([0.4; 3]), faces.clone()), "not convex");
    assert_refused(Cell::new(points.clone(), faces[1..].to_vec()), "not closed");
    assert_refused(Cell::new(points.clone(), [[0, 1, 8]]), "face 0: it names point 8");
    assert_refused(Cell::new(points.clone(), [[0, 1]]), "2 corners");
    assert_refused(Cell::new(points.clone(), faces[..0].to_vec()), "volume of 0");
    assert_refused(Cell::cuboid([0.0; 3], [1.0, 0.0, 1.0]), "volume of 0");
    assert_refused(Cell::hull(points.iter().map(|p| [p[0], p[1], 0.0])), "one plane");
    assert_refused(Cell::hull(points[..0].to_vec()), "one plane");
}

#[test]
fn a_face_is_inner_when_other_cells_cover_most_of_it() {
    let inner_normals = |overhang: f32| {
        let stack = Fractured::from_cells([cube([0.0; 3]), cube([overhang, 1.0, 0.0])]).unwrap();
        let inner = stack.faces().into_iter().flatten().filter(|face| face.is_inner);
        inner.map(|face| face.normal).collect::<Vec<_>>()
    };
    assert_eq!(inner_normals(0.25), [[0.0, 1.0, 0.0], [0.0, -1.0, 0.0]]);
    assert!(inner_normals(0.75).is_empty());
}

#[test]
fn the_outer_faces_of_a_fractured_box_are_its_surface() {
    let block = Fracture::cuboid([1.0, 2.0, 0.5]).with_pieces(60).build().unwrap();
    let outer = block.faces().into_iter().flatten().filter(|face| !face.is_inner);
    let area = |face: Face| -> f32 {
        let triangles = face.triangles().map(|corners| corners.map(glam::Vec3::from));
        triangles.map(|[a, b, c]| (b - a).cross(c - a).dot(face.normal.into()) / 2.0).sum()
    };
    assert_near([outer.map(area).sum(), 0.0, 0.0], [28.0, 0.0, 0.0], 1e-3);
}

#[test]
fn cells_that_reach_down_to_a_height_are_anchored() {
    let column = || Fractured::from_cells([2.0, 0.0, 1.0].map(|y| cube([0.0, y, 0.0]))).unwrap();
    for (height, anchors) in [(-0.1, &[][..]), (0.0, &[1]), (1.5, &[1, 2])] {
        assert_eq!(column().with_anchors_below(height).unwrap().graph().anchors(), anchors);
    }
    assert_refused(column().with_anchors_below(f32::NAN), "height");
}
