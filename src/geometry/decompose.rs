//! Convex solids that follow the surface of a solid of any shape.

use glam::DVec3;

use super::{
    Boundary, Bounds, Convex, Plane, Polyhedron, distance_to, edges, mass, mean, vector_area,
};

/// The most corners in one of the solids.
pub(crate) const MAX_HULL_POINTS: usize = 64;
/// The most solids for one shape.
const MAX_HULLS: usize = 256;
/// A triangle that is no wider than this many units of rounding may point anywhere.
const SLIVER: f64 = 24.0;
/// A bore stays open if it is wider than this share of the tolerance.
const NARROWEST: f64 = 0.2;

pub(crate) struct Decomposition {
    pub hulls: Vec<Convex<Plane>>,
    /// Whether a hull still fills a hollow, as the hulls ran out or no cut divided it.
    pub is_loose: bool,
}

/// A part of the solid, with its hull.
struct Section {
    solid: Boundary,
    hull: Convex<Plane>,
    hull_volume: f64,
}

/// Where a hull stands too far from the surface.
#[derive(Clone, Copy)]
struct Hollow {
    /// Roughly its volume.
    size: f64,
    /// The plane of the face that has most of it.
    face: Plane,
}

/// Cuts up the `solids` until no hull stands much over `tolerance` from the surface, nor spans a hole.
pub(crate) fn decompose(
    solids: impl IntoIterator<Item = Boundary>,
    tolerance: f64,
) -> Decomposition {
    let rated = |section: Section| (section.hollow(tolerance), section);
    let mut sections: Vec<_> = solids.into_iter().filter_map(Section::new).map(rated).collect();
    let mut is_loose = false;
    loop {
        let hollows =
            sections.iter().enumerate().filter_map(|(id, (hollow, _))| Some((id, (*hollow)?)));
        let Some((id, hollow)) = hollows.max_by(|a, b| a.1.size.total_cmp(&b.1.size)) else {
            break;
        };
        if sections.len() >= MAX_HULLS {
            is_loose = true;
            break;
        }
        // A cut along the hollow suits a corner or a frame, and one across the middle suits a curve.
        let whole = &sections[id].1;
        let total = |parts: &[Section]| parts.iter().map(|part| part.hull_volume).sum::<f64>();
        let along = whole.cut(hollow.face);
        let is_exact =
            along.as_ref().is_some_and(|parts| total(parts) < 1.01 * whole.solid.mass().0);
        let across = (!is_exact).then(|| whole.cut(whole.solid.bounds().halving_plane())).flatten();
        match (along, across) {
            (Some(along), Some(parts)) if total(&parts) < 0.95 * total(&along) => {
                sections.splice(id..=id, parts.into_iter().map(rated));
            }
            (Some(parts), _) | (None, Some(parts)) => {
                sections.splice(id..=id, parts.into_iter().map(rated));
            }
            (None, None) => sections[id].0 = None,
        }
    }
    is_loose |= sections.iter().any(|(_, Section { solid, hull_volume, .. })| {
        hull_volume - solid.mass().0 > tolerance * solid.area()
    });
    Decomposition {
        hulls: sections.into_iter().map(|(_, section)| section.hull).collect(),
        is_loose,
    }
}

fn is_wider_than([a, b, c]: [DVec3; 3], width: f64) -> bool {
    let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    (b - a).cross(c - a).length_squared() > width * width * longest
}

impl Section {
    fn new(solid: Boundary) -> Option<Self> {
        // A cut along a face may leave hairs of slivers, which hold nothing and must not stretch the hull.
        let bounds = solid.bounds();
        let mut is_held = vec![false; solid.points.len()];
        for (corners, ids) in solid.surface().zip(&solid.triangles) {
            if is_wider_than(corners, SLIVER * bounds.rounding()) {
                ids.iter().for_each(|&id| is_held[id as usize] = true);
            }
        }
        let held = solid
            .points
            .iter()
            .zip(is_held)
            .filter_map(|(&point, is_held)| is_held.then_some(point));
        let hull =
            |points: &[DVec3]| Convex::quick_hull(points, bounds.slack(1e-5), MAX_HULL_POINTS);
        let hull = hull(&Vec::from_iter(held)).or_else(|| hull(&solid.points))?;
        Some(Self { hull_volume: mass(solid.points[0], hull.surface()).0, hull, solid })
    }

    /// The normal and the offset of the hull's faces: those in the open, and those that a cut made.
    fn sides(&self) -> [Vec<(DVec3, f64)>; 2] {
        let slack = self.solid.bounds().slack(3e-4);
        let lies_in = |plane: &Plane, [a, b, c]: [DVec3; 3]| {
            plane.height(a).abs() <= slack
                && plane.height(b).abs() <= slack
                && plane.height(c).abs() <= slack
        };
        let faces = |is_cut: bool| {
            let all = self.solid.surface().zip(&self.solid.tags);
            let of_kind = all.filter(move |&(_, &tag)| (tag >= Boundary::CUT) == is_cut);
            of_kind.map(|(corners, _)| corners)
        };
        let mut cuts = Vec::<Plane>::new();
        for corners in faces(true) {
            if !cuts.iter().any(|plane| lies_in(plane, corners))
                && is_wider_than(corners, 2.0 * slack)
            {
                cuts.push(Plane::of(&corners));
            }
        }
        cuts.retain(|plane| {
            !faces(false)
                .any(|corners| lies_in(plane, corners) && is_wider_than(corners, 2.0 * slack))
        });
        let (mut sides, rounding) = ([Vec::new(), Vec::new()], self.solid.bounds().rounding());
        for (Plane { normal, point }, corners) in self.hull.planes().zip(self.hull.surface()) {
            // A sliver's plane is noise, and one through the solid would hide every hollow.
            if !is_wider_than(corners, SLIVER * rounding) {
                continue;
            }
            let is_cut = cuts.iter().any(|plane| lies_in(plane, corners));
            sides[usize::from(is_cut)].push((normal, normal.dot(point)));
        }
        sides
    }

    fn hollow(&self, tolerance: f64) -> Option<Hollow> {
        let ([open, cut], size_of_solid) = (self.sides(), self.solid.bounds().diagonal());
        // Below this, a point is taken to be on the hull, and the other planes are passed over.
        let shallow = 1e-3 * tolerance;
        let depth_behind = |planes: &[(DVec3, f64)], point: DVec3| {
            let mut least = f64::INFINITY;
            for &(normal, offset) in planes {
                least = least.min(offset - normal.dot(point));
                if least < shallow {
                    break;
                }
            }
            least
        };
        // A groove in a cut face is part of a bore, so it counts as being as deep as the bore is.
        let depth = |point: DVec3| match depth_behind(&cut, point) {
            groove if groove < NARROWEST * tolerance => groove.min(depth_behind(&open, point)),
            _ => depth_behind(&open, point).min(size_of_solid),
        };
        let depths: Vec<f64> = self.solid.points.iter().copied().map(depth).collect();
        let (mut size, mut largest) = (0.0, None::<(f64, Plane)>);
        let thinnest = SLIVER * self.solid.bounds().rounding();
        for (id, corners) in self.solid.surface().enumerate() {
            let (area, span) = (vector_area(&corners).length(), Bounds::of(corners).diagonal());
            // A cut face is on the hull, and a sliver's plane is noise.
            if self.solid.tags[id] >= Boundary::CUT || !is_wider_than(corners, thinnest) {
                continue;
            }
            let mut deepest = self.solid.triangles[id]
                .iter()
                .fold(0.0, |most, &at| depths[at as usize].max(most));
            if span > tolerance {
                let middles = edges(&corners).map(|(from, to)| from.midpoint(to));
                let middles = middles.filter(|_| span > 4.0 * tolerance).chain([mean(&corners)]);
                deepest = middles.map(depth).fold(deepest, f64::max);
            }
            // No point of a thin plate is deep, but the hull may still span a hole in it.
            let face = Plane::of(&corners);
            let probe = face.point + face.normal * (1.5 * tolerance);
            let is_near = |other: [DVec3; 3]| {
                Bounds::of(other).grown(tolerance).contains(probe)
                    && distance_to(other, probe) <= tolerance
            };
            let is_far = || !self.solid.surface().any(is_near);
            if deepest > tolerance || (depth(probe) >= shallow && is_far()) {
                let share = area * deepest.max(tolerance);
                size += share;
                largest = largest.filter(|&(most, _)| most >= share).or(Some((share, face)));
            }
        }
        largest.map(|(_, face)| Hollow { size, face })
    }

    /// The parts on both sides of a plane, unless all are on one.
    fn cut(&self, plane: Plane) -> Option<Vec<Self>> {
        // Wide enough that all of a flat face is in the plane of any of its triangles.
        let (bounds, thickness) = (self.solid.bounds(), self.solid.mass().0 / self.solid.area());
        let slack = (1e-4 * bounds.diagonal()).min(0.02 * thickness).max(bounds.rounding());
        let whole = Polyhedron::new(&self.solid, slack);
        let [below, above] =
            [plane, plane.flipped()].map(|side| whole.below([(side, Boundary::CUT)]).solids());
        (!below.is_empty() && !above.is_empty())
            .then(|| below.into_iter().chain(above).filter_map(Self::new).collect())
    }
}
