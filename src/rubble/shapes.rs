//! The few corners of each fragment that a piece lies on.

use std::collections::HashMap;
use std::sync::Arc;

use crate::math::bounds::Aabb;
use crate::math::vector::{Vec3, distance, dot, sub};
use crate::math::wide::cube_root;
use crate::{Graph, GraphId, Solid};

pub(crate) const CORNERS: usize = 16;
/// A corner's coordinates are shares of the radius, with this many fractional bits.
pub(crate) const CORNER_BITS: u32 = 9;

/// Each corner is three signed fields of 10 bits. Those that are not needed are at the centre.
pub(crate) type Shape = [i32; CORNERS];

/// A shape's fragment, and its size in its graph's space. That is zero if the graph does not say.
#[derive(Debug, Clone, Copy)]
pub(super) struct Measure {
    pub graph: GraphId,
    pub fragment: u32,
    pub radius: f32,
    pub volume: f32,
    pub has_finer: bool,
}

/// It only grows, and all the pieces of one fragment share a shape.
#[derive(Debug, Clone, Default)]
pub(super) struct Shapes {
    pub corners: Vec<Shape>,
    pub measures: Vec<Measure>,
    numbers: HashMap<(GraphId, u32), u32>,
}

impl Shapes {
    fn find(&self, graph: GraphId, fragment: u32) -> Option<u32> {
        self.numbers.get(&(graph, fragment)).copied()
    }

    /// A fragment's shape, which is added if it is new.
    pub(super) fn of(shapes: &mut Arc<Self>, id: GraphId, graph: &Graph, fragment: u32) -> u32 {
        shapes.find(id, fragment).unwrap_or_else(|| Arc::make_mut(shapes).add(id, graph, fragment))
    }

    fn add(&mut self, id: GraphId, graph: &Graph, fragment: u32) -> u32 {
        let volume = graph.volumes().map(|volumes| volumes[fragment as usize]);
        let mut points = offsets(graph, fragment);
        let [x, y, z] = Aabb::around(points.iter().copied()).half_extents();
        let (mut radius, volume) = match points.is_empty() {
            true => (0.0, volume.unwrap_or(0.0)),
            false => (reach(&points), volume.unwrap_or(4.0 * x * y * z)),
        };
        let mut unit = radius;
        if points.is_empty() {
            points = Solid::cuboid(fragment, [-0.5; 3], [0.5; 3]).points;
            unit = reach(&points);
            radius = unit * cube_root(volume) as f32;
        }
        let mut corners = [0; CORNERS];
        for (corner, point) in corners.iter_mut().zip(spread(outermost(points))) {
            let [x, y, z] = point.map(|part| ((part / unit * 511.0).round() as i32) & 1023);
            *corner = x | y << 10 | z << 20;
        }
        let number = self.corners.len() as u32;
        self.corners.push(corners);
        let has_finer = !graph.finer_fragments(fragment).is_empty();
        self.measures.push(Measure { graph: id, fragment, radius, volume, has_finer });
        self.numbers.insert((id, fragment), number);
        number
    }
}

/// The points of a fragment's solids, from its centre.
fn offsets(graph: &Graph, fragment: u32) -> Vec<Vec3> {
    let Some(hulls) = graph.solids.as_ref().map(|solids| solids.hulls()) else { return Vec::new() };
    let solid = |&place: &u32| &graph.solids()[hulls.at(place).solid as usize].points;
    let points = hulls.of_fragment(fragment).iter().flat_map(solid);
    points.map(|&point| sub(point, graph.fragments()[fragment as usize])).collect()
}

fn reach(points: &[Vec3]) -> f32 {
    points.iter().map(|&point| distance(point, [0.0; 3])).fold(f32::MIN_POSITIVE, f32::max)
}

/// Leaves out points that are furthest in no direction of a lattice, if there are too many.
fn outermost(points: Vec<Vec3>) -> Vec<Vec3> {
    if points.len() <= 4 * CORNERS {
        return points;
    }
    let lattice = (0..125).map(|at| [at % 5, at / 5 % 5, at / 25].map(|part| part as f32 - 2.0));
    let furthest = lattice.filter(|&direction| direction != [0.0; 3]).filter_map(|direction| {
        points.iter().copied().max_by(|&a, &b| dot(a, direction).total_cmp(&dot(b, direction)))
    });
    furthest.collect()
}

/// The points in turn, each the furthest from the centre and from those before it, without repeats.
fn spread(points: Vec<Vec3>) -> impl Iterator<Item = Vec3> {
    let mut left = Vec::from_iter(points.into_iter().map(|point| (dot(point, point), point)));
    let mut last = [0.0; 3];
    std::iter::from_fn(move || {
        let mut furthest = (0.0, last);
        for (squared, point) in &mut left {
            let offset = sub(*point, last);
            *squared = squared.min(dot(offset, offset));
            furthest = if *squared > furthest.0 { (*squared, *point) } else { furthest };
        }
        last = furthest.1;
        (furthest.0 > 0.0).then_some(last)
    })
}
