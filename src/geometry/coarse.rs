//! Hulls with few corners, of points that may be very many or lie in one plane.

use glam::DVec3;

use super::{Bounds, Convex, Plane, narrow};

/// The hull of flat points is at least this thick, as a share of its diagonal.
const THINNEST: f64 = 1e-3;

fn farthest(points: &[DVec3], distance: impl Fn(DVec3) -> f64) -> Option<DVec3> {
    let measured = points.iter().map(|&point| (distance(point), point));
    measured.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point)
}

/// Two points that are far apart, and the farthest from the line between them.
pub(crate) fn widest_triangle(points: &[DVec3]) -> Option<[DVec3; 3]> {
    let first = farthest(points, |p| p.distance_squared(points[0]))?;
    let second = farthest(points, |p| p.distance_squared(first))?;
    let third = farthest(points, |p| (p - first).cross(second - first).length_squared())?;
    Some([first, second, third])
}

impl Convex<Plane> {
    /// The hull of up to `max_points` of the points, rounded to f32, those that stand out most
    /// first. Points that lie flat within `thickness` get a plate that is so much thicker.
    pub fn coarse_hull(points: &[DVec3], thickness: f64, max_points: usize) -> Option<Self> {
        let bounds = Bounds::of(points.iter().copied());
        let [first, second, third] = widest_triangle(points)?;
        let plane = Plane::of(&[first, second, third]);
        let fourth = farthest(points, |p| plane.height(p).abs())?;
        // Points closer than this to a face are taken to be on it.
        let slack = bounds.slack(1e-5);
        if plane.height(fourth).abs() > slack.max(thickness / 2.0) {
            return Self::grown([first, second, third, fourth], points.to_vec(), slack, max_points);
        }
        let thickness = thickness.max(THINNEST * bounds.diagonal()).max(4.0 * slack);
        let half = plane.normal * (thickness / 2.0);
        let both_sides = points.iter().flat_map(|&point| [point + half, point - half]).collect();
        let seed = [first + half, first - half, second + half, third + half];
        Self::grown(seed, both_sides, slack, max_points)
    }

    /// Much as [`coarse_hull`](Self::coarse_hull) with no thickness, but in one pass, and so with other
    /// corners. A point that is within `slack` of a face is taken to be on it.
    pub fn quick_hull(points: &[DVec3], slack: f64, max_points: usize) -> Option<Self> {
        let rounded: Vec<[f32; 3]> = points.iter().copied().map(narrow).collect();
        match super::hull::fewer_triangles(&rounded, slack, max_points) {
            Ok(triangles) => Some(Self::of_triangles(&rounded, triangles)),
            Err(_) => Self::coarse_hull(points, 0.0, max_points),
        }
    }

    /// Adds the point farthest outside each face, round after round.
    fn grown(seed: [DVec3; 4], mut outside: Vec<DVec3>, slack: f64, limit: usize) -> Option<Self> {
        let mut points = Vec::from(seed.map(narrow));
        loop {
            let hull = Self::hull(&points).ok()?;
            let mut peaks = vec![(slack, None); hull.faces.len()];
            outside.retain(|&point| {
                let mut is_outside = false;
                for (face, peak) in hull.faces.iter().zip(&mut peaks) {
                    let height = face.plane.height(point);
                    is_outside |= height > slack;
                    if height > peak.0 {
                        *peak = (height, Some(narrow(point)));
                    }
                }
                is_outside
            });
            peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
            let before = points.len();
            for peak in peaks.into_iter().filter_map(|(_, point)| point) {
                if points.len() < limit && !points.contains(&peak) {
                    points.push(peak);
                }
            }
            if points.len() == before {
                return Some(hull);
            }
        }
    }

    /// Its points in f32.
    pub fn rounded_points(&self) -> Vec<[f32; 3]> {
        self.points.iter().copied().map(narrow).collect()
    }
}
