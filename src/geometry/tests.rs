use glam::DVec3;

use super::*;

fn cuboid(min: [f64; 3], max: [f64; 3]) -> Convex<Plane> {
    Convex::cuboid(Bounds { min: min.into(), max: max.into() })
}

/// The hull of a solid's points, with each face in triangles.
fn merged(solid: &Convex<Plane>) -> Convex<Plane> {
    Convex::<Plane>::hull(&solid.rounded_points()).unwrap().merged(1e-6)
}

#[test]
fn a_hull_keeps_its_corners_in_order_and_merges_into_flat_faces() {
    let corners = cuboid([0.0; 3], [1.0, 2.0, 3.0]).rounded_points();
    let hull = Convex::<Plane>::hull(&[&[[0.5; 3]], &corners[..]].concat()).unwrap();
    assert_eq!((hull.rounded_points(), hull.faces.len()), (corners, 12));

    let solid = hull.merged(1e-6);
    let area = |face| solid.triangles(face).map(|t| vector_area(&t).length()).sum();
    assert_eq!(solid.faces.iter().map(area).collect::<Vec<f64>>(), [6.0, 6.0, 3.0, 3.0, 2.0, 2.0]);
}

#[test]
fn a_cut_leaves_a_closed_solid_whether_faces_are_polygons_or_triangles() {
    let cube = cuboid([0.0; 3], [1.0; 3]);
    for mut solid in [merged(&cube), cube] {
        solid.keep_below(Plane { normal: DVec3::ONE.normalize(), point: DVec3::splat(0.5) });
        assert!((mass(DVec3::splat(7.0), solid.surface()).0 - 0.5).abs() < 1e-12);
        assert!(solid.faces.iter().all(|face| solid.lies_in(face, &face.plane, 1e-12)));

        solid.keep_below(Plane { normal: DVec3::X, point: DVec3::NEG_X });
        assert!(solid.points.is_empty() && solid.faces.is_empty());
    }
}

#[test]
fn the_patches_of_a_contact_cover_the_polygon_that_two_faces_share() {
    let (lower, upper) = (cuboid([0.0; 3], [2.0, 1.0, 2.0]), cuboid([1.0; 3], [4.0; 3]));
    for (lower, upper) in [(merged(&lower), merged(&upper)), (lower, upper)] {
        let (mut contact, mut outline) = (Contact::default(), Bounds::EMPTY);
        ContactFinder::default().shared_faces(&lower, &upper, |[ours, theirs], patch| {
            assert_eq!(lower.faces[ours].plane.normal, DVec3::Y);
            assert_eq!(upper.faces[theirs].plane.normal, DVec3::NEG_Y);
            outline = patch.corners.iter().copied().fold(outline, Bounds::with);
            contact.add(patch);
        });
        assert!(outline.min.abs_diff_eq(DVec3::ONE, 1e-12));
        assert!(outline.max.abs_diff_eq(DVec3::new(2.0, 1.0, 2.0), 1e-12));
        assert!(contact.centroid().abs_diff_eq(DVec3::new(1.5, 1.0, 1.5), 1e-12));
        assert!((contact.area - 1.0).abs() < 1e-12);
    }
}
