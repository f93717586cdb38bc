//! Clips polygons by planes, by Sutherland and Hodgman's method.

#[cfg(feature = "author")]
use glam::DVec3;

#[cfg(feature = "author")]
use super::Plane;

/// A corner of a clipped polygon.
pub(crate) enum Clipped<T> {
    Kept(T),
    /// Where an edge goes from a kept corner to a dropped one, or back. Each end has its height.
    Crossing((T, f64), (T, f64)),
}

/// Visits, in order, the corners of the part of a polygon whose `height` is not above zero.
#[inline]
pub(crate) fn clip_polygon<T: Copy>(
    corners: &[T],
    height: impl Fn(T) -> f64,
    mut visit: impl FnMut(Clipped<T>),
) {
    let Some(&first) = corners.first() else { return };
    let mut from = (first, height(first));
    for next in 1..=corners.len() {
        let corner = corners.get(next).copied().unwrap_or(first);
        let to = (corner, height(corner));
        if from.1 <= 0.0 {
            visit(Clipped::Kept(from.0));
        }
        if (from.1 <= 0.0) != (to.1 <= 0.0) {
            visit(Clipped::Crossing(from, to));
        }
        from = to;
    }
}

/// Clips convex polygons in space, reusing its memory.
#[cfg(feature = "author")]
#[derive(Default)]
pub(crate) struct Clipper {
    corners: Vec<DVec3>,
    spare: Vec<DVec3>,
}

#[cfg(feature = "author")]
impl Clipper {
    /// The part of `polygon` that is below all of the planes.
    pub fn clip(&mut self, polygon: &[DVec3], planes: impl IntoIterator<Item = Plane>) -> &[DVec3] {
        let Self { corners, spare } = self;
        corners.clear();
        corners.extend_from_slice(polygon);
        // Stops at the first plane that leaves nothing.
        planes.into_iter().any(|plane| {
            spare.clear();
            let height = |point| plane.height(point);
            clip_polygon(corners, height, |corner| match corner {
                Clipped::Kept(point) => spare.push(point),
                Clipped::Crossing((from, start), (to, end)) => {
                    spare.push(from + (to - from) * (start / (start - end)));
                }
            });
            std::mem::swap(corners, spare);
            corners.is_empty()
        });
        corners
    }
}
