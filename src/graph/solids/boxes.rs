//! The box that stands for a fragment's solids when a blast meets it.

use std::sync::{Arc, OnceLock};

use super::Solids;
use crate::graph::GraphLayout;
use crate::math::bounds::Aabb;
use crate::math::stamp::next_stamp;
use crate::math::vector::{Vec3, per_axis};
use crate::math::wide::{Wide, advance, cross, dot, length, sub, widen};

/// Smaller numbers are zero, so that no product with one is subnormal.
const MIN_MAGNITUDE: f64 = 1.0 / (1_u64 << 40) as f64;
/// A turned box must have at most this share of the volume of the one along the graph's axes. Those
/// axes usually follow the object's surface, which a slightly smaller box would stick out of.
const MAX_TURNED_VOLUME: f64 = 0.6;
/// A side that bonds cover still gets lines when no open side faces the blast.
const MIN_OPENNESS: f64 = 1.0 / (1 << 20) as f64;
/// Less than this is within the error of estimating a fragment's outline.
const COVERED: f64 = 0.2;
/// A fragment's size counts in full from this share of its graph's, and never for less than the next.
const FULL_DETAIL: f64 = 0.25;
const MIN_DETAIL: f64 = 1.0 / 6.0;
const GRAPH_AXES: [Wide; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// Round one fragment's solids, or of no size at its centre if it has none. Every backend starts
/// from these bits.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct FragmentBox {
    pub centre: Vec3,
    pub axes: [Vec3; 3],
    pub half: Vec3,
    /// The box along the graph's axes, measured from `centre`. The solids are within both, and the
    /// broadphase knows only this one.
    pub low: Vec3,
    pub high: Vec3,
    /// For the low and the high side on each axis: about how much of it no bond covers, up to 1.
    pub openness: [Vec3; 2],
    /// The square of what its size counts for when its lines are counted. A small part of a graph needs
    /// fewer, as its neighbours' lines find the edges of cover too.
    pub detail: f32,
}

/// A graph's boxes. Each is fitted when a blast first comes near its fragment.
#[derive(Debug)]
pub(crate) struct FragmentBoxes {
    /// Unique in this process: the key of the copies on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    pub layout: Arc<GraphLayout>,
    pub solids: Arc<Solids>,
    known: OnceLock<Known>,
}

#[derive(Debug)]
struct Known {
    /// Positions among the solids, ascending by fragment.
    by_fragment: Vec<u32>,
    boxes: Vec<OnceLock<FragmentBox>>,
}

impl FragmentBoxes {
    pub(super) fn new(layout: &Arc<GraphLayout>, solids: &Arc<Solids>) -> Self {
        let (layout, solids) = (Arc::clone(layout), Arc::clone(solids));
        Self { stamp: next_stamp(), layout, solids, known: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn of(&self, fragment: u32) -> &FragmentBox {
        let given = &self.solids.given;
        let fragment_of = |at: &u32| given[*at as usize].fragment;
        let Known { by_fragment, boxes } = self.known.get_or_init(|| {
            let mut by_fragment = Vec::from_iter(0..given.len() as u32);
            by_fragment.sort_by_key(fragment_of);
            Known { by_fragment, boxes: vec![OnceLock::new(); self.layout.fragments.len()] }
        });
        boxes[fragment as usize].get_or_init(|| {
            let from = &by_fragment[by_fragment.partition_point(|at| fragment_of(at) < fragment)..];
            let solids = from.iter().take_while(|at| fragment_of(at) == fragment);
            let mut points = Vec::from_iter(solids.flat_map(|&at| &given[at as usize].points));
            if points.is_empty() {
                points.push(&self.layout.fragments[fragment as usize]);
            }
            self.fit(fragment, &points)
        })
    }

    fn fit(&self, fragment: u32, points: &[&Vec3]) -> FragmentBox {
        let bounds = Aabb::around(points.iter().map(|point| **point));
        let points = Vec::from_iter(points.iter().map(|point| widen(**point)));
        let aligned = Fit::along(GRAPH_AXES, &points);
        let turned = frames(&points).map(|axes| Fit::along(axes, &points));
        let Fit { axes, centre, half } = turned
            .min_by(|a, b| a.volume().total_cmp(&b.volume()))
            .filter(|turned| turned.volume() < MAX_TURNED_VOLUME * aligned.volume())
            .unwrap_or(aligned);

        let mut covered = [[0.0; 3]; 2];
        for face in self.layout.faces_of(fragment) {
            for (axis, area) in axes.map(|axis| dot(face.area, axis)).into_iter().enumerate() {
                covered[usize::from(area > 0.0)][axis] += area.abs();
            }
        }
        let openness = |side: Wide| {
            per_axis(|axis| {
                // A convex fragment's outline fills about half of its box's side, or more.
                let least = 2.0 * half[(axis + 1) % 3] * half[(axis + 2) % 3];
                let outline = covered[0][axis].max(covered[1][axis]).max(least);
                let open = 1.0 - side[axis] / outline.max(f64::MIN_POSITIVE);
                if open < COVERED { MIN_OPENNESS } else { open }
            })
        };
        let of_graph =
            length(half) / length(widen(self.solids.bounds.half_extents())).max(MIN_MAGNITUDE);
        let detail = (of_graph / FULL_DETAIL).clamp(MIN_DETAIL, 1.0);
        let (centre, detail) = (narrow(centre), (detail * detail) as f32);
        let [low, high] = [bounds.min, bounds.max].map(|at| narrow(sub(widen(at), widen(centre))));
        let openness = covered.map(|side| narrow(openness(side)));
        FragmentBox {
            centre,
            axes: axes.map(narrow),
            half: narrow(half),
            low,
            high,
            openness,
            detail,
        }
    }
}

struct Fit {
    axes: [Wide; 3],
    centre: Wide,
    half: Wide,
}

impl Fit {
    fn along(axes: [Wide; 3], points: &[Wide]) -> Self {
        let (mut centre, mut half) = ([0.0; 3], [0.0; 3]);
        for (axis, half) in axes.into_iter().zip(&mut half) {
            let along = points.iter().map(|&point| dot(axis, point));
            let (low, high) =
                along.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
            (centre, *half) = (advance(centre, axis, (low + high) / 2.0), (high - low) / 2.0);
        }
        Self { axes, centre, half }
    }

    fn volume(&self) -> f64 {
        self.half[0] * self.half[1] * self.half[2]
    }
}

/// Axes to try: an edge and the normal of each triangle of two tetrahedra that span the points. Those
/// of a turned cuboid are among them.
fn frames(points: &[Wide]) -> impl Iterator<Item = [Wide; 3]> + use<> {
    let furthest = |measure: &dyn Fn(Wide) -> f64| {
        let measured = points.iter().map(|&point| (measure(point), point));
        measured.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
    };
    let squared = |v: Wide| dot(v, v);
    let a = furthest(&|point| squared(sub(point, points[0])));
    let b = furthest(&|point| squared(sub(point, a)));
    let c = furthest(&|point| squared(cross(sub(point, a), sub(b, a))));
    let normal = cross(sub(b, a), sub(c, a));
    let apexes = [1.0, -1.0].map(|side| furthest(&|point| side * dot(normal, point)));
    let sides = apexes.into_iter().flat_map(move |top| [[a, b, top], [b, c, top], [c, a, top]]);
    let corners = sides.chain([[a, b, c]]).flat_map(|[p, q, r]| [[p, q, r], [q, r, p], [r, p, q]]);
    corners.filter_map(|[p, q, r]| {
        let unit = |v: Wide| (length(v) > 0.0).then(|| advance([0.0; 3], v, 1.0 / length(v)));
        let edge = unit(sub(q, p))?;
        // A sliver's normal is all rounding, so it is made square to the edge again.
        let across = unit(cross(cross(edge, sub(r, p)), edge))?;
        Some([edge, across, cross(edge, across)])
    })
}

fn narrow(v: Wide) -> Vec3 {
    v.map(|part| if part.abs() < MIN_MAGNITUDE { 0.0 } else { part as f32 })
}
