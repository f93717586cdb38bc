//! How much of a fragment's surface is open, as six areas on the sides of its box.
//!
//! No hull is needed. Over a closed surface, each face's area times its normal sums to zero, and that
//! times its position sums to the volume. What the bonds leave of both sums is on the open faces.

use super::reached::ReachedObject;
use crate::math::vector::per_axis;
use crate::math::wide::{Wide, advance, cube_root, dot, sub, widen};

/// A smaller share of a side is left over from rounding or from a bond too small to list.
const MIN_OPEN: f64 = 1e-3;

/// One fragment's box, in the graph's space. Without a solid it is a cube of its volume.
pub(super) struct Sides {
    pub is_solid: bool,
    pub centre: Wide,
    pub volume: f64,
    half: Wide,
    axes: [Wide; 3],
    /// For the low and the high side on each axis.
    areas: [Wide; 2],
}

/// A side of a box, of which `area` is open.
pub(super) struct Side {
    pub centre: Wide,
    pub normal: Wide,
    /// The direction of each edge, and half its length.
    pub edges: [(Wide, f64); 2],
    pub area: f64,
    /// The distance to the opposite side.
    pub depth: f64,
}

impl Sides {
    pub(super) fn of(object: &ReachedObject, fragment: u32) -> Self {
        let graph = &object.graph;
        let given = graph.volumes().map(|all| all[fragment as usize]);
        let shape = graph.boxes.as_deref().map(|boxes| boxes.of(fragment));
        let shape = shape.filter(|shape| shape.half.iter().all(|&part| part > 0.0));
        let (centre, axes, half) = match shape {
            Some(shape) => (shape.centre, shape.axes.map(widen), widen(shape.half)),
            None => (
                graph.fragments()[fragment as usize],
                per_axis(|row| per_axis(|column| f64::from(u8::from(row == column)))),
                [given.map_or(1.0, cube_root) / 2.0; 3],
            ),
        };
        let (centre, of_box) = (widen(centre), 8.0 * half[0] * half[1] * half[2]);
        let volume = given.map_or(of_box, |given| of_box.min(given.into()));

        // On each axis: the high side's area less the low side's, and their sum times `half`.
        let (mut difference, mut moment) = ([0.0; 3], [volume; 3]);
        let faces = graph.layout.faces_of(fragment);
        for face in faces.filter(|face| object.fragment_set.has_bond(face.bond)) {
            for (at, axis) in axes.into_iter().enumerate() {
                difference[at] -= dot(face.area, axis);
                moment[at] -= dot(face.area, axis) * dot(sub(face.centroid, centre), axis);
            }
        }
        let area = |axis: usize, sign: f64| {
            let whole = 4.0 * half[(axis + 1) % 3] * half[(axis + 2) % 3];
            let open = (moment[axis] / half[axis] + sign * difference[axis]) / 2.0;
            // A cube only stands in for the fragment, whose own side may be the larger.
            if open > MIN_OPEN * whole { open.min(2.0 * whole) } else { 0.0 }
        };
        let areas = [-1.0, 1.0].map(|sign| per_axis(|axis| area(axis, sign)));
        Self { is_solid: shape.is_some(), centre, half, volume, axes, areas }
    }

    /// The low and high corners of a box round it, along the graph's axes.
    pub(super) fn corners(&self) -> [Wide; 2] {
        let reach = per_axis(|part| dot(self.axes.map(|axis| axis[part].abs()), self.half));
        [-1.0, 1.0].map(|sign| advance(self.centre, reach, sign))
    }

    pub(super) fn holds(&self, point: Wide) -> bool {
        (0..3).all(|axis| dot(sub(point, self.centre), self.axes[axis]).abs() <= self.half[axis])
    }

    /// The sides that have any open area.
    pub(super) fn open(&self) -> impl Iterator<Item = Side> {
        let all = (0..3).flat_map(|axis| [(axis, 0, -1.0), (axis, 1, 1.0)]);
        all.filter(|&(axis, end, _)| self.areas[end][axis] > 0.0).map(|(axis, end, sign)| {
            let normal = self.axes[axis].map(|part| part * sign);
            Side {
                centre: advance(self.centre, normal, self.half[axis]),
                normal,
                edges: [(axis + 1) % 3, (axis + 2) % 3].map(|at| (self.axes[at], self.half[at])),
                area: self.areas[end][axis],
                depth: 2.0 * self.half[axis],
            }
        })
    }
}
