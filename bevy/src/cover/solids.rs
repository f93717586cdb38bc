//! A collider as a graph of one fragment.

use avian3d::parry::math::Pose;
use avian3d::parry::shape::{Shape, Triangle, TypedShape};
use bevy::prelude::*;
use shockfront::{Graph, Solid};

use crate::error::Error;

/// In metres. A triangle has no inside, so it is a plate of this thickness behind its face.
const PLATE: f32 = 0.05;
/// How many times its thickness such a plate counts for.
const PLATE_RESISTANCE: f32 = 10.0;
/// In metres: the half width and the depth of the box that stands for a half-space.
const HALF_SPACE: [f32; 2] = [2000.0, 20.0];
/// A shape with more parts than this is converted off the frame.
const MAX_QUICK: usize = 64;

pub(super) struct Solids {
    pub graph: Graph,
    pub hash: u64,
    /// What to multiply its resistance by.
    pub weight: f32,
}

pub(super) fn is_quick(shape: &dyn Shape) -> bool {
    match shape.as_typed_shape() {
        TypedShape::Compound(parts) => {
            parts.shapes().len() <= MAX_QUICK && parts.shapes().iter().all(|it| is_quick(&*it.1))
        }
        TypedShape::TriMesh(mesh) => mesh.num_triangles() <= MAX_QUICK,
        TypedShape::HeightField(_) | TypedShape::Voxels(_) => false,
        _ => true,
    }
}

/// `None` for a shape with no surface, such as a line.
pub(super) fn of(shape: &dyn Shape, is_moving: bool) -> Result<Option<Solids>, Error> {
    let (mut hulls, mut has_plates) = (Vec::new(), false);
    add(shape, Pose::IDENTITY, &mut hulls, &mut has_plates);
    if hulls.is_empty() {
        return Ok(None);
    }
    let solid = |points: Vec<Vec3>| Solid::new(0, points);
    let graph = if is_moving {
        let mass = shape.mass_properties(1.0);
        Graph::new([mass.local_com], [])?.with_volumes([mass.mass().max(1e-6)])?
    } else {
        Graph::new([Vec3::ZERO], [])?.with_anchors([0])?
    };
    let graph = graph.with_solids(hulls.into_iter().map(solid))?;
    let weight = if has_plates { PLATE_RESISTANCE } else { 1.0 };
    Ok(Some(Solids { hash: graph.content_hash(), graph, weight }))
}

fn add(shape: &dyn Shape, pose: Pose, hulls: &mut Vec<Vec<Vec3>>, has_plates: &mut bool) {
    let mut hull = |points: &[Vec3]| hulls.push(points.iter().map(|&at| pose * at).collect());
    let mut plate = |Triangle { a, b, c }| {
        let (area, size) = ((b - a).cross(c - a), a.distance(b) + a.distance(c));
        // A sliver's plate would be flat.
        if area.length() > 1e-4 * size * size {
            let back = area.normalize() * -PLATE;
            hull(&[a, b, c, a + back, b + back, c + back]);
            *has_plates = true;
        }
    };
    match shape.as_typed_shape() {
        TypedShape::Triangle(triangle) => plate(*triangle),
        TypedShape::TriMesh(mesh) => mesh.triangles().for_each(plate),
        TypedShape::HeightField(field) => field.triangles().for_each(|Triangle { a, b, c }| {
            let is_up = (b - a).cross(c - a).y > 0.0;
            plate(if is_up { Triangle { a, b, c } } else { Triangle { a, b: c, c: b } });
        }),
        TypedShape::Cuboid(cuboid) if cuboid.half_extents.min_element() > 0.0 => {
            hull(&corners(Vec3::ZERO, cuboid.half_extents));
        }
        TypedShape::ConvexPolyhedron(convex) if convex.points().len() <= Solid::MAX_POINTS => {
            hull(convex.points());
        }
        TypedShape::HalfSpace(space) => {
            let ([width, depth], turn) =
                (HALF_SPACE, Quat::from_rotation_arc(Vec3::Y, space.normal));
            let half = Vec3::new(width, depth / 2.0, width);
            hull(&corners(Vec3::NEG_Y * half, half).map(|corner| turn * corner));
        }
        TypedShape::Voxels(voxels) => {
            let filled = voxels.voxels().filter(|voxel| !voxel.state.is_empty());
            filled.for_each(|voxel| hull(&corners(voxel.center, voxels.voxel_size() / 2.0)));
        }
        TypedShape::Compound(compound) => {
            for (within, part) in compound.shapes() {
                add(&**part, pose * *within, hulls, has_plates);
            }
        }
        _ => {
            // A round shape is the hull of its furthest points towards a cube's faces, edges and corners.
            let solid = shape.as_support_map().filter(|_| shape.mass_properties(1.0).mass() > 0.0);
            let Some(solid) = solid else { return };
            let ways = (0..27).map(|at| Vec3::from([1, 3, 9].map(|by| (at / by % 3 - 1) as f32)));
            let ways = ways.filter(|&way| way != Vec3::ZERO);
            hull(&Vec::from_iter(ways.map(|way| solid.local_support_point(way))));
        }
    }
}

fn corners(middle: Vec3, half: Vec3) -> [Vec3; 8] {
    let sign = |at: usize| Vec3::from([1, 2, 4].map(|bit| if at & bit == 0 { -1.0 } else { 1.0 }));
    std::array::from_fn(|at| middle + half * sign(at))
}
