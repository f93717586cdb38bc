//! Finds the triangles in a convex region.

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

use super::frame;
use crate::geometry::{Bounds, BoundsTree, Plane, edges, nearest_on, vector_area, walls};

/// Up to this many triangles are quicker to test one by one.
const FEW: usize = 64;

pub(super) struct Triangle {
    pub corners: [DVec3; 3],
    pub normal: DVec3,
}

impl Triangle {
    /// `None` if the corners span no area.
    pub fn new(corners: [DVec3; 3]) -> Option<Self> {
        Some(Self { corners, normal: vector_area(&corners).try_normalize()? })
    }

    pub fn plane(&self) -> Plane {
        Plane { normal: self.normal, point: self.corners[0] }
    }

    /// The planes through its edges, facing away from it.
    pub fn walls(&self) -> impl Iterator<Item = Plane> {
        let walls = walls(&self.corners, self.normal);
        walls.map(|wall| Plane { normal: wall.normal.normalize_or_zero(), ..wall })
    }

    /// Whether `point` is straight above or below it.
    pub fn is_under(&self, point: DVec3) -> bool {
        edges(&self.corners)
            .all(|(from, to)| (to - from).cross(point - from).dot(self.normal) >= 0.0)
    }

    pub fn is_near(&self, point: DVec3, distance: f64) -> bool {
        if self.is_under(point) {
            return self.plane().height(point).abs() <= distance;
        }
        edges(&self.corners).any(|edge| nearest_on(edge, point).distance(point) <= distance)
    }

    /// How many times `step` it is from `start` to the triangle, if that line meets it.
    pub fn crossing(&self, start: DVec3, step: DVec3) -> Option<f64> {
        let steps = -self.plane().height(start) / self.normal.dot(step);
        (steps.is_finite() && self.is_under(start + step * steps)).then_some(steps)
    }
}

/// What is within `margin` both of the box round some points and of the space below some planes.
pub(super) struct Region {
    points: SmallVec<[DVec3; 8]>,
    planes: SmallVec<[Plane; 5]>,
    margin: f64,
}

impl Region {
    pub fn point(point: DVec3, margin: f64) -> Self {
        Self { points: [point].into_iter().collect(), planes: SmallVec::new(), margin }
    }

    pub fn bounds(bounds: Bounds, margin: f64) -> Self {
        Self { points: bounds.corners().into(), planes: SmallVec::new(), margin }
    }

    pub fn segment(start: DVec3, end: DVec3, margin: f64) -> Self {
        let (u, v) = (end - start).normalize_or(DVec3::X).any_orthonormal_pair();
        let planes = [u, -u, v, -v].into_iter().map(|normal| Plane { normal, point: start });
        Self { points: [start, end].into_iter().collect(), planes: planes.collect(), margin }
    }

    /// A triangle, swept by `height` to both sides.
    pub fn prism(triangle: &Triangle, height: f64, margin: f64) -> Self {
        let Triangle { corners, normal } = *triangle;
        let sides = [normal, -normal].into_iter();
        let points = sides.clone().flat_map(|side| corners.map(|point| point + side * height));
        let ends = sides.map(|normal| Plane { normal, point: corners[0] }.raised(height));
        Self { points: points.collect(), planes: ends.chain(triangle.walls()).collect(), margin }
    }

    /// As [`prism`](Self::prism), without what only touches its walls, as all of a fan does at its hub.
    pub fn over(triangle: &Triangle, height: f64, margin: f64) -> Self {
        let mut region = Self::prism(triangle, height, margin);
        region.planes[2..].iter_mut().for_each(|wall| wall.point -= wall.normal * (2.0 * margin));
        region
    }

    fn bounds_in(&self, frame: impl Fn(DVec3) -> DVec3) -> Bounds {
        Bounds::of(self.points.iter().copied().map(frame)).grown(self.margin)
    }

    fn may_hold(&self, triangle: &Triangle) -> bool {
        let reaches =
            |plane: &Plane| triangle.corners.iter().any(|&p| plane.height(p) <= self.margin);
        self.planes.iter().all(reaches)
    }
}

pub(super) struct Triangles {
    pub all: Vec<Triangle>,
    tree: Option<Box<(DMat3, BoundsTree)>>,
}

impl Triangles {
    pub fn new(all: Vec<Triangle>) -> Self {
        let tree = (all.len() > FEW).then(|| {
            let frame = frame::fitting(&all, |triangle| std::iter::once(triangle.corners));
            let boxes =
                all.iter().map(|triangle| Bounds::of(triangle.corners.map(|point| frame * point)));
            Box::new((frame, BoundsTree::new(boxes)))
        });
        Self { all, tree }
    }

    /// The triangles that may reach into `region`, in order.
    pub fn within(&self, region: &Region) -> SmallVec<[&Triangle; 16]> {
        self.search(region, &mut 0)
    }

    /// As [`within`](Self::within), and counts the triangles that the tree offers in `tested`.
    pub fn search(&self, region: &Region, tested: &mut usize) -> SmallVec<[&Triangle; 16]> {
        let Some((frame, tree)) = self.tree.as_deref() else {
            let bounds = region.bounds_in(|point| point);
            let is_within = |triangle: &&Triangle| {
                bounds.meets(Bounds::of(triangle.corners)) && region.may_hold(triangle)
            };
            return self.all.iter().filter(is_within).collect();
        };
        let turned = |plane: &Plane| Plane {
            normal: *frame * plane.normal,
            point: *frame * plane.raised(region.margin).point,
        };
        let planes: SmallVec<[Plane; 5]> = region.planes.iter().map(turned).collect();
        let found = tree.find_below(region.bounds_in(|point| *frame * point), &planes);
        *tested += found.len();
        found
            .into_iter()
            .map(|id| &self.all[id])
            .filter(|triangle| region.may_hold(triangle))
            .collect()
    }
}
