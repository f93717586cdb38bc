//! The solid to be fractured, and random points within it.

use glam::{DMat3, DVec3};

use crate::geometry::{
    ASKEW, Boundary, Bounds, Convex, Plane, TriangleTree, cone_volume, crossing, mass, mean,
    vector_area,
};
use crate::math::random::Random;

/// A cluster is out of reach once this many points in a row fall outside the shape.
const CLUSTER_TRIES: usize = 100_000;
/// The chords along each axis from which a mesh's points are drawn, besides one for each point.
const SPARE_CHORDS: usize = 64;

pub(super) struct Shape<'a> {
    pub bounds: Bounds,
    form: Form<'a>,
}

enum Form<'a> {
    /// Each face is one triangle.
    Convex(Convex<Plane>),
    Solid(&'a Boundary, TriangleTree),
}

/// Draws points within a shape, anywhere with equal chance.
pub(super) struct Sampler {
    /// Cones from one apex that fill a convex shape, or chords that stand for all of a solid.
    parts: Vec<Part>,
    /// The volume of the parts up to and including each.
    running_volume: Vec<f64>,
}

enum Part {
    Cone([DVec3; 3], DVec3),
    Chord(DVec3, DVec3),
}

impl<'a> Shape<'a> {
    pub fn convex(hull: Convex<Plane>) -> Self {
        Self { bounds: hull.bounds(), form: Form::Convex(hull) }
    }

    pub fn solid(solid: &'a Boundary) -> Self {
        let bounds = Bounds::of(solid.surface().flatten());
        Self { bounds, form: Form::Solid(solid, TriangleTree::new(solid.surface())) }
    }

    pub fn surface(&self) -> Box<dyn Iterator<Item = [DVec3; 3]> + '_> {
        match &self.form {
            Form::Convex(hull) => Box::new(hull.surface()),
            Form::Solid(solid, _) => Box::new(solid.surface()),
        }
    }

    /// The planes that cells are cut down to. A mesh has none, as it is cut by the cells.
    pub fn planes(&self) -> Vec<Plane> {
        match &self.form {
            Form::Convex(hull) => hull.planes().collect(),
            Form::Solid(..) => Vec::new(),
        }
    }

    pub fn volume(&self) -> f64 {
        mass(self.bounds.min, self.surface()).0
    }

    pub fn area(&self) -> f64 {
        self.surface().map(|corners| vector_area(&corners).length()).sum()
    }

    /// The least and the greatest distance along a direction.
    pub fn extent(&self, direction: DVec3) -> [f64; 2] {
        let heights = self.surface().flatten().map(|corner| corner.dot(direction));
        heights.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
    }

    /// The unit direction that most of the surface faces, one way or the other: a pane's normal.
    pub fn main_normal(&self) -> DVec3 {
        let square = |corners: [DVec3; 3]| {
            let (facing, normal) =
                (vector_area(&corners), vector_area(&corners).normalize_or_zero());
            DMat3::from_cols(facing * normal.x, facing * normal.y, facing * normal.z)
        };
        let spread: DMat3 = self.surface().map(square).sum();
        (0..100).fold(ASKEW, |normal, _| (spread * normal).normalize_or(normal))
    }

    fn contains(&self, point: DVec3) -> bool {
        match &self.form {
            Form::Convex(hull) => hull.planes().all(|plane| plane.height(point) < 0.0),
            Form::Solid(solid, tree) => {
                let mut winding = 0;
                tree.along(point, ASKEW, |id| {
                    winding +=
                        crossing(solid.corners(id), point, ASKEW).map_or(0, |(_, sign)| sign);
                });
                winding > 0
            }
        }
    }

    /// A point within both the shape and a ball, the likelier the nearer the ball's centre.
    pub fn point_near(&self, centre: DVec3, radius: f64, random: &mut Random) -> Option<DVec3> {
        (0..CLUSTER_TRIES).find_map(|_| {
            let offset = DVec3::new(random.unit(), random.unit(), random.unit()) * 2.0 - 1.0;
            let point = centre + offset.try_normalize()? * (radius * random.unit());
            (offset.length() <= 1.0 && self.contains(point)).then_some(point)
        })
    }

    /// A sampler that is good for about `count` points.
    pub fn sampler(&self, count: usize, random: &mut Random) -> Sampler {
        let parts: Vec<(Part, f64)> = match &self.form {
            Form::Convex(hull) => {
                let apex = mean(&Vec::from_iter(hull.surface().flatten()));
                hull.surface()
                    .map(|face| (Part::Cone(face, apex), cone_volume(apex, face)))
                    .collect()
            }
            Form::Solid(solid, tree) => {
                let along = |axis| chords(solid, tree, axis, count + SPARE_CHORDS, random);
                DVec3::AXES.into_iter().flat_map(along).collect()
            }
        };
        let (parts, mut running_volume): (Vec<Part>, Vec<f64>) = parts.into_iter().unzip();
        (1..parts.len()).for_each(|id| running_volume[id] += running_volume[id - 1]);
        Sampler { parts, running_volume }
    }
}

/// Lines through a solid along an axis, spread evenly over where it is entered, each with the volume
/// that it stands for. Unlike points drawn in its box, they find the thinnest shell.
fn chords(
    solid: &Boundary,
    tree: &TriangleTree,
    axis: DVec3,
    count: usize,
    random: &mut Random,
) -> Vec<(Part, f64)> {
    let shadow = |corners: &[DVec3; 3]| (-vector_area(corners).dot(axis)).max(0.0);
    let spacing = solid.surface().map(|corners| shadow(&corners)).sum::<f64>() / count as f64;
    let (mut chords, mut ahead) = (Vec::new(), spacing * random.unit());
    for corners @ [a, b, c] in solid.surface() {
        ahead -= shadow(&corners);
        while ahead < 0.0 && spacing > 0.0 {
            ahead += spacing;
            let (s, t) = (random.unit(), random.unit());
            let (s, t) = if s + t > 1.0 { (1.0 - s, 1.0 - t) } else { (s, t) };
            let (start, mut length) = (a + (b - a) * s + (c - a) * t, f64::INFINITY);
            tree.along(start, axis, |id| {
                if let Some((exit, 1)) = crossing(solid.corners(id), start, axis) {
                    length = length.min(exit);
                }
            });
            let length = if length.is_finite() { length } else { 0.0 };
            chords.push((Part::Chord(start, axis * length), length * spacing));
        }
    }
    chords
}

impl Sampler {
    /// There is none only for a shape with no area.
    pub fn point(&self, random: &mut Random) -> Option<DVec3> {
        let (total, earlier) = self.running_volume.split_last()?;
        let pick = random.unit() * total;
        Some(match self.parts[earlier.partition_point(|&volume| volume < pick)] {
            Part::Cone([a, b, c], apex) => {
                // The gaps between sorted uniform numbers are uniform barycentric weights.
                let mut cuts = [random.unit(), random.unit(), random.unit()];
                cuts.sort_by(f64::total_cmp);
                let [s, t, u] = cuts;
                a * s + b * (t - s) + c * (u - t) + apex * (1.0 - u)
            }
            Part::Chord(start, run) => start + run * random.unit(),
        })
    }
}
