//! The solid that closed shells make together, however they overlap, touch or cross themselves.
//!
//! Each shell is swollen by a few times rounding, so that those which touch overlap, and its corners
//! are shaken, so that no case is special. What is kept of each triangle is decided there, and then
//! the corners go back to where they were.

mod crossings;
mod sides;

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};

use self::crossings::{Crossings, Meeting};
use self::sides::Sides;
use super::{Boundary, Plane, Polygon, TriangleTree, fan, loops, outline, rounded, vector_area};
use crate::math::random::Random;
use crate::{Error, Result};

/// How far shells swell at the least, and how far corners are shaken, in units of rounding.
const SWELL: f64 = 2.0;
const SHAKE: f64 = 0.05;
/// A new corner moves at most this many units of rounding to get back onto its planes.
const MAX_SNAP: f64 = 400.0;
/// Rounding can still mislead a ray, which leaves a hole. Larger ones than this share of the area
/// call for another shake.
const MAX_HOLE: f64 = 1e-9;
const SHAKES: u64 = 6;

/// What the shell that a triangle belongs to does to the solid.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Added,
    TakenAway,
    Ignored,
}

/// The surface of what the added shells wind round and those taken away do not. Its triangles have
/// the tags of those that they are part of. Triangles that share a point are of one role.
///
/// # Errors
/// Too many triangles cross, or rounding leaves their crossings undecided.
pub(crate) fn union(shells: &Boundary, role: impl Fn(u32) -> Role) -> Result<Boundary> {
    if shells.triangles.is_empty() {
        return Ok(Boundary::default());
    }
    let rounding = shells.bounds().rounding();
    for seed in 0..SHAKES {
        let moved = Boundary { points: moved(shells, rounding, seed), ..shells.clone() };
        let tree = TriangleTree::new(moved.surface());
        let crossings = Crossings::new(&moved, &tree)?;
        let mut solid = Sides::new(&moved, &tree, &crossings, &role).boundary();
        solid.points.clone_from(&shells.points);
        if crossings.segments.is_empty() {
            return Ok(solid);
        }
        let new_points = crossings.meetings.iter().zip(&crossings.points[shells.points.len()..]);
        solid
            .points
            .extend(new_points.map(|(&meeting, &near)| restored(shells, meeting, near, rounding)));
        weld(&mut solid);
        if patch_holes(&mut solid) <= MAX_HOLE * shells.area() {
            return Ok(solid);
        }
    }
    Err(Error::invalid(
        "model",
        "its faces cross in ways too fine to resolve: remove doubled faces",
    ))
}

/// For each point, the step that moves each face round it outwards by as nearly one unit as can be.
pub(crate) fn outward_steps(surface: &Boundary, thinnest: f64) -> Vec<DVec3> {
    let mut sums = vec![(DMat3::ZERO, DVec3::ZERO, 0.0); surface.points.len()];
    for (corners @ [a, b, c], ids) in surface.surface().zip(&surface.triangles) {
        let facing = vector_area(&corners);
        // A sliver's normal is mostly noise.
        if facing.length_squared()
            > thinnest * thinnest * a.distance_squared(b).max(a.distance_squared(c))
        {
            let normal = facing.normalize_or_zero();
            let square = DMat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
            for &id in ids {
                let (squares, normals, count) = sums[id as usize];
                sums[id as usize] = (squares + square, normals + normal, count + 1.0);
            }
        }
    }
    // Least squares, damped so that a spike's tip does not fly off.
    let step = |(squares, normals, count): (DMat3, DVec3, f64)| {
        let damped = squares + DMat3::from_diagonal(DVec3::splat(1e-3 * count.max(1.0)));
        (damped.inverse() * normals * 1.001).clamp_length_max(3.0)
    };
    sums.into_iter().map(step).collect()
}

fn moved(shells: &Boundary, rounding: f64, seed: u64) -> Vec<DVec3> {
    let mut sets = super::Sets::new(shells.points.len());
    for &[a, b, c] in &shells.triangles {
        sets.join(a as usize, b as usize);
        sets.join(a as usize, c as usize);
    }
    let (mut random, steps) = (Random::new(seed), outward_steps(shells, rounding));
    let mut swells = Vec::with_capacity(steps.len());
    let point = |(id, step): (usize, DVec3)| {
        // Each shell swells by its own amount, so that of two flush faces one is clearly outside.
        swells.push(SWELL * (1.0 + 2.0 * random.unit()));
        let shake = DVec3::new(random.unit(), random.unit(), random.unit()) - 0.5;
        shells.points[id] + (step * swells[sets.root(id)] + shake * SHAKE) * rounding
    };
    steps.into_iter().enumerate().map(point).collect()
}

/// Where a meeting is among the shells as they were given, in f32. Between faces that are nearly
/// parallel that could be anywhere, and it stays `near` where it was found.
fn restored(shells: &Boundary, meeting: Meeting, near: DVec3, rounding: f64) -> DVec3 {
    let plane = |triangle: u32| Plane::of(&shells.corners(triangle as usize));
    let (exact, otherwise) = match meeting {
        Meeting::EdgeAndTriangle(edge, triangle, share) => {
            let [from, to] = edge.map(|id| shells.points[id as usize]);
            let [start, end] = [from, to].map(|point| plane(triangle).height(point));
            let exact = (start / (start - end)).clamp(0.0, 1.0);
            (from + (to - from) * exact, from + (to - from) * share)
        }
        Meeting::Triangles(triangles) => {
            let [a, b, c] = triangles.map(plane);
            let step = b.normal.cross(c.normal) * a.height(near)
                + c.normal.cross(a.normal) * b.height(near)
                + a.normal.cross(b.normal) * c.height(near);
            let onto = |point: DVec3, plane: Plane| point - plane.normal * plane.height(point);
            (
                near - step / a.normal.dot(b.normal.cross(c.normal)),
                [a, b, c].into_iter().fold(near, onto),
            )
        }
    };
    rounded(if exact.distance(near) <= MAX_SNAP * rounding { exact } else { otherwise })
}

/// Makes one of equal points, which closes up the steps that swelling made between flush faces.
fn weld(solid: &mut Boundary) {
    let (mut ids, mut points) = (BTreeMap::new(), Vec::new());
    for id in solid.triangles.as_flattened_mut() {
        let point = solid.points[*id as usize];
        *id = *ids.entry((point + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
            points.push(point);
            points.len() as u32 - 1
        });
    }
    solid.points = points;
    solid.remove_repeats();
}

/// Returns the area of the patches.
fn patch_holes(solid: &mut Boundary) -> f64 {
    let mut area = 0.0;
    for hole in loops(outline(solid.triangles.iter().copied())) {
        let beside = solid.triangles.iter().position(|triangle| triangle.contains(&hole[0]));
        for [a, b, c] in fan(&hole) {
            let corners: Polygon = [a, b, c].iter().map(|&id| solid.points[id as usize]).collect();
            area += vector_area(&corners).length();
            solid.add([a, c, b], solid.tags[beside.unwrap_or(0)]);
        }
    }
    area
}
