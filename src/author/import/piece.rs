//! A mesh weighed, turned right side out and indexed for searching.

use glam::DVec3;

use super::search::{Region, Triangle, Triangles};
use crate::author::surface::Closure;
use crate::geometry::{ASKEW, Bounds, Plane, mass, mean, vector_area};

/// Steps of Martin Roberts's R2 sequence, which fills a square more evenly than random points do.
const R2: [f64; 2] = [0.754_877_666_246_693, 0.569_840_290_998_053];
/// The pairs of triangles that two pieces may bring together, besides those for each triangle.
const SPARE_PAIRS: usize = 1_000_000;
const PAIRS_PER_TRIANGLE: usize = 50;
/// Dismissing this many triangles costs about as much as one pair.
const TESTS_PER_PAIR: usize = 16;

/// Two pieces have too many slivers that cross each other.
pub(super) struct Tangled;

pub(super) struct Piece {
    /// The triangles that have an area. They face outwards if the piece is solid, and either way if not.
    pub triangles: Triangles,
    pub bounds: Bounds,
    pub area: f64,
    /// The centre of mass of a solid, or else of the surface.
    pub centre: DVec3,
    pub is_solid: bool,
    /// Its volume, with a flat lid over any hole. A sheet has none.
    pub enclosed: f64,
}

impl Piece {
    pub fn new(surface: &[[DVec3; 3]]) -> Self {
        let closure = Closure::of(surface.iter().copied());
        let Closure { area, middle, bounds, opening, .. } = closure;
        let (volume, centre_of_mass) = mass(middle, surface.iter().copied());
        let is_solid = closure.is_balanced() && closure.has_volume();
        let turned = |&[a, b, c]: &[DVec3; 3]| {
            Triangle::new(if is_solid && volume < 0.0 { [c, b, a] } else { [a, b, c] })
        };
        let enclosed =
            if closure.is_balanced() { volume } else { volume_under_lid(surface, middle, opening) };
        Self {
            triangles: Triangles::new(surface.iter().filter_map(turned).collect()),
            centre: if is_solid { centre_of_mass } else { middle },
            enclosed: enclosed.abs(),
            bounds,
            area,
            is_solid,
        }
    }

    /// Its volume, which is never zero: a sheet counts as `gap` thick.
    pub fn volume(&self, gap: f64) -> f32 {
        let least = if self.is_solid { 0.0 } else { self.area * gap };
        (self.enclosed.max(least) as f32).max(f32::MIN_POSITIVE)
    }

    pub fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.all.iter().map(|triangle| triangle.corners)
    }

    /// Whether a ray from `point` leaves the piece more often than it enters.
    pub fn contains(&self, point: DVec3) -> bool {
        if !self.is_solid || !self.bounds.contains(point) {
            return false;
        }
        let ray = ASKEW * (2.0 * ((self.bounds.max - point) / ASKEW).min_element());
        let near = self.triangles.within(&Region::segment(point, point + ray, self.slack()));
        let crossed =
            near.iter().filter(|face| face.crossing(point, ASKEW).is_some_and(|t| t > 0.0));
        crossed.map(|triangle| triangle.normal.dot(ASKEW).signum()).sum::<f64>() > 0.0
    }

    /// Whether its surface comes within `distance` of `point`.
    pub fn is_near(&self, point: DVec3, distance: f64) -> bool {
        self.bounds.grown(distance).contains(point)
            && (self.triangles.within(&Region::point(point, distance)).iter())
                .any(|triangle| triangle.is_near(point, distance))
    }

    /// A distance far above the error of f64, and far below that of f32.
    pub fn slack(&self) -> f64 {
        1e-3 * self.bounds.rounding()
    }

    /// Points spread evenly over the surface, each with its normal.
    pub fn samples(&self, count: usize) -> Vec<Plane> {
        let (mut samples, mut passed) = (Vec::new(), 0.0);
        for &Triangle { corners: [a, b, c], normal } in &self.triangles.all {
            passed += vector_area(&[a, b, c]).length() / self.area * count as f64;
            while samples.len() as f64 + 0.5 < passed {
                let [s, t] = R2.map(|step| (0.5 + step * samples.len() as f64).fract());
                let (s, t) = if s + t > 1.0 { (1.0 - s, 1.0 - t) } else { (s, t) };
                samples.push(Plane { normal, point: a + (b - a) * s + (c - a) * t });
            }
        }
        samples
    }

    /// Visits, in order, each triangle within `gap` of the other's box, with the other's triangles in
    /// its `region`.
    pub fn near(
        &self,
        other: &Self,
        gap: f64,
        region: impl Fn(&Triangle) -> Region,
        mut visit: impl FnMut(&Triangle, &[&Triangle]),
    ) -> Result<(), Tangled> {
        let triangles = self.triangles.all.len() + other.triangles.all.len();
        let mut allowance = SPARE_PAIRS + PAIRS_PER_TRIANGLE * triangles;
        for triangle in self.triangles.within(&Region::bounds(other.bounds, gap)) {
            let mut tested = 0;
            let theirs = other.triangles.search(&region(triangle), &mut tested);
            allowance =
                allowance.checked_sub(theirs.len() + tested / TESTS_PER_PAIR).ok_or(Tangled)?;
            visit(triangle, &theirs);
        }
        Ok(())
    }
}

/// The signed volume of an open surface once a flat lid closes it. This is the divergence theorem
/// for a field parallel to the lid, so the lid itself adds nothing and need not be found.
fn volume_under_lid(surface: &[[DVec3; 3]], middle: DVec3, lid_normal: DVec3) -> f64 {
    let flux = |corners: &[DVec3; 3]| {
        (mean(corners) - middle).reject_from(lid_normal).dot(vector_area(corners))
    };
    surface.iter().map(flux).sum::<f64>() / 2.0
}
