//! A blast on the surfaces of an object's fragments: how near each one's box comes, and the lines
//! that find how much of it is hidden. Numbers are [bounded](super::lines) before every product.

use super::{FURTHEST, Lines, bounded, bounded_vector};
use crate::Falloff;
use crate::graph::{FragmentBox, FragmentBoxes};
use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{self, Vec3, dot, largest_magnitude, per_axis};
use crate::query::LocalQuery;

/// The most lines to one fragment.
pub(crate) const MAX_LINES: u32 = 9;
/// The halvings that find the point of a capsule's axis that is nearest to a box.
pub(crate) const HALVINGS: u32 = 24;

/// One blast, in the space of an object whose graph has solids. Every backend starts from these bits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Surfaces<'a> {
    pub boxes: &'a FragmentBoxes,
    pub start: Vec3,
    /// Zero unless it is a capsule.
    pub axis: Vec3,
    pub falloff: Falloff,
    /// Nothing further away is hit.
    pub radius: f32,
    /// The least severity that is a hit.
    pub floor: f32,
    /// Touches the solids of every fragment that is hit.
    near: Bound,
    /// No fragment that is hit has its centre further away.
    centre_radius: f32,
}

/// One fragment, as a blast sees it. Vectors run from the blast along the axes of the box.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View<'a> {
    /// In the open: the falloff at the nearest point.
    pub severity: f32,
    pub squared_distance: f32,
    pub line_count: u32,
    shape: &'a FragmentBox,
    /// The share of a capsule's axis at which it comes nearest.
    along: f32,
    nearest: Vec3,
    /// The part of the box that is within the blast's radius on each axis.
    low: Vec3,
    size: Vec3,
}

impl<'a> Surfaces<'a> {
    /// `None` if coordinates are so large that the fragments are hit at their centres instead.
    pub(crate) fn new(local: &LocalQuery, boxes: &'a FragmentBoxes) -> Option<Self> {
        let (start, end, Falloff { min_radius, max_radius }) = local.region.axis_and_falloff()?;
        let Aabb { min, max } = boxes.layout.bounds.union(boxes.solids.bounds);
        let size = [start, end, min, max].map(largest_magnitude).into_iter().fold(0.0, f32::max);
        if size > FURTHEST {
            return None;
        }
        let axis = vector::sub(end, start);
        let falloff = Falloff { min_radius: bounded(min_radius), max_radius: bounded(max_radius) };
        let radius = bounded(min_radius.max(max_radius).max(0.0));
        let padded = radius + size * 1e-5 + 1e-9;
        Some(Self {
            boxes,
            start: bounded_vector(start),
            axis: if dot(axis, axis) < 1e-20 { [0.0; 3] } else { bounded_vector(axis) },
            falloff,
            radius,
            floor: local.floor,
            near: Bound::new(Aabb::around([start, end]), padded),
            centre_radius: 1.001 * padded + 1.75 * boxes.solids.overhang,
        })
    }

    /// A query that hits the centre of every fragment that this may hit.
    pub(crate) fn candidates(&self, local: &LocalQuery) -> LocalQuery {
        let falloff = Falloff { min_radius: self.centre_radius, max_radius: self.centre_radius };
        LocalQuery::of_region(local.region.with_falloff(falloff), 0.0)
    }

    /// Rules out a candidate without fitting its box.
    #[inline]
    pub(crate) fn may_hit(&self, fragment: u32) -> bool {
        let solids = &self.boxes.solids.fragment_bounds[fragment as usize];
        *solids == Aabb::EMPTY || self.near.touches(solids)
    }

    #[inline]
    pub(crate) fn view(&self, fragment: u32) -> View<'a> {
        let shape = self.boxes.of(fragment);
        let start = bounded_vector(vector::sub(self.start, shape.centre));
        let turn = |v: Vec3| bounded_vector(per_axis(|axis| dot(shape.axes[axis], v)));
        let (turned, way, corners) =
            (turn(start), turn(self.axis), [vector::scale(shape.half, -1.0), shape.half]);
        let (mut along, is_capsule) = (0.0, self.axis != [0.0; 3]);
        for halving in 1..=if is_capsule { HALVINGS } else { 0 } {
            let further = along + 1.0 / (1 << halving) as f32;
            if dot(nearest_in(seen_from(turned, way, further, corners)), way) > 0.0 {
                along = further;
            }
        }
        let aligned = nearest_in(seen_from(start, self.axis, along, [shape.low, shape.high]));
        let [low, high] = seen_from(turned, way, along, corners);
        let nearest = nearest_in([low, high]);
        let squared_distance = dot(nearest, nearest).max(dot(aligned, aligned));

        let low = low.map(|part| part.max(-self.radius));
        let size = bounded_vector(vector::sub(high.map(|part| part.min(self.radius)), low));
        let line_count = match dot(size, size) * shape.detail {
            _ if is_capsule => 1,
            diagonal if diagonal * 9.0 >= squared_distance => MAX_LINES,
            diagonal if diagonal * 256.0 >= squared_distance => 3,
            _ => 1,
        };
        let severity = self.falloff.at(squared_distance.sqrt());
        View { severity, squared_distance, line_count, shape, along, nearest, low, size }
    }

    /// One of a view's lines, along the world's axes.
    #[inline]
    pub(crate) fn line(&self, view: &View, index: u32, lines: &Lines) -> Vec3 {
        match *lines {
            Lines::AlongAxis { world_axis, .. } => {
                bounded_vector(vector::scale(world_axis, view.along))
            }
            Lines::FromPoint { to_world, .. } => {
                let (point, axes) = (view.point(index, self.radius), view.shape.axes);
                let turned = per_axis(|part| dot(per_axis(|axis| axes[axis][part]), point));
                to_world.times(bounded_vector(turned))
            }
        }
    }
}

impl View<'_> {
    /// A point of a lattice that has one in each ninth of every axis, as the first three have in each
    /// third. It is moved onto a side that faces the blast, picked by how large that side looks.
    #[inline]
    fn point(&self, index: u32, radius: f32) -> Vec3 {
        let Self { shape, nearest, low, size, .. } = *self;
        let (third, rest) = (index % 3, index / 3);
        let middle_of = |ninth: u32| (2 * ninth + 1) as f32 * (1.0 / 18.0);
        let ninth = |axis: usize| (((3 * third + rest) << axis) + 4) % 9;
        let mut point = per_axis(|axis| low[axis] + size[axis] * middle_of(ninth(axis)));

        let mut total = 0.0;
        let running = per_axis(|axis| {
            let area = bounded(size[(axis + 1) % 3] * size[(axis + 2) % 3]);
            let openness = shape.openness[usize::from(nearest[axis] < 0.0)][axis];
            total += nearest[axis].abs() * area * openness;
            total
        });
        let pick = total * middle_of((third + rest + 1) % 3 * 3 + (rest + 1) % 3);
        if let Some(axis) = running.iter().position(|&sum| pick < sum) {
            point[axis] = nearest[axis];
        }
        let point = bounded_vector(point);
        if dot(point, point) > radius * radius { nearest } else { point }
    }
}

/// A box's corners, measured from `start + way * share`.
#[inline]
fn seen_from(start: Vec3, way: Vec3, share: f32, [low, high]: [Vec3; 2]) -> [Vec3; 2] {
    let from = vector::add(start, vector::scale(way, share));
    [bounded_vector(vector::sub(low, from)), bounded_vector(vector::sub(high, from))]
}

/// The point of a box that is nearest to zero.
#[inline]
fn nearest_in([low, high]: [Vec3; 2]) -> Vec3 {
    per_axis(|axis| low[axis].max(high[axis].min(0.0)))
}
