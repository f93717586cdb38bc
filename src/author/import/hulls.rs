//! Convex solids that stand in for a piece: one, or several if it is concave.

use glam::DVec3;

use super::piece::Piece;
use crate::Solid;
use crate::author::solids::solid_of;
use crate::geometry::{Bounds, Clipper, Convex, Plane, THINNEST, fan, mass, mean, vector_area};

const MAX_HULLS: usize = 8;
const MAX_POINTS: usize = 64;
/// A piece is cut until its hulls have at most this many times its volume.
const CLOSE_FIT: f64 = 1.1;
/// Hulls with this many times a piece's volume earn a warning.
const LOOSE_FIT: f64 = 2.0;

pub(super) struct Hulls {
    pub solids: Vec<Solid>,
    pub is_loose: bool,
}

/// What lies of a piece behind some planes.
struct Section {
    cuts: Vec<Plane>,
    surface: Vec<[DVec3; 3]>,
    hull: Convex<Plane>,
    volume: f64,
}

pub(super) fn of(fragment: u32, piece: &Piece, gap: f64) -> Hulls {
    let surface = piece.corners().collect();
    let thickness = if piece.is_solid { 0.0 } else { gap };
    let mut sections = Vec::from_iter(Section::new(piece, Vec::new(), surface, thickness));
    // The solid of a thin piece is thickened, and may be so by more than the gap.
    let volume = f64::from(piece.volume(gap)).max(piece.area * THINNEST * size(piece));
    let total = |sections: &[Section]| sections.iter().map(|section| section.volume).sum::<f64>();
    // Only a closed surface has an inside to divide.
    while piece.is_solid && sections.len() < MAX_HULLS && total(&sections) > CLOSE_FIT * volume {
        let hollows = sections.iter().map(Section::hollow).enumerate();
        let Some((index, (_, face))) = hollows.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
            break;
        };
        // A cut along the hollow suits a corner or a frame, and one across the middle suits a curve.
        let whole = &sections[index];
        let halves = match [face, whole.middle()].map(|plane| whole.cut(piece, plane)) {
            [Some(along), Some(across)] if total(&across) < 0.95 * total(&along) => across,
            [Some(halves), _] | [None, Some(halves)] => halves,
            [None, None] => break,
        };
        sections.splice(index..=index, halves);
    }
    let is_loose =
        total(&sections) > LOOSE_FIT * volume.max(piece.area * 2.0 * THINNEST * size(piece));
    let solids = sections
        .into_iter()
        .filter_map(|section| solid_of(fragment, section.hull.rounded_points()));
    Hulls { solids: solids.collect(), is_loose }
}

fn size(piece: &Piece) -> f64 {
    piece.bounds.diagonal()
}

impl Section {
    fn new(
        piece: &Piece,
        cuts: Vec<Plane>,
        surface: Vec<[DVec3; 3]>,
        thickness: f64,
    ) -> Option<Self> {
        let mut points = surface.as_flattened().to_vec();
        // Where three cuts meet, a section has a corner that is not on the piece's surface.
        if cuts.len() >= 3 {
            let region = Convex::below(piece.bounds.grown(size(piece)), cuts.iter().copied());
            // Tested just within the region, as a corner may touch material that is beyond a cut.
            let middle = mean(&points);
            let within = |corner: DVec3| corner.lerp(middle, 1e-3);
            let is_inside = |corner: &&DVec3| piece.contains(within(**corner));
            points.extend(region.points.iter().filter(is_inside));
        }
        let hull = Convex::coarse_hull(&points, thickness, MAX_POINTS)?;
        let (volume, _) = mass(points[0], hull.surface());
        Some(Self { cuts, surface, hull, volume })
    }

    /// Roughly the volume between the surface and its hull, and the plane of the deepest triangle.
    fn hollow(&self) -> (f64, Plane) {
        let (mut volume, mut deepest) = (0.0, (0.0, self.middle()));
        for corners in &self.surface {
            let depth = self.hull.depth_of(mean(corners));
            volume += depth * vector_area(corners).length();
            if depth > deepest.0 {
                deepest = (depth, Plane::of(corners));
            }
        }
        (volume, deepest.1)
    }

    /// The plane that halves the longest side of its box.
    fn middle(&self) -> Plane {
        Bounds::of(self.surface.iter().flatten().copied()).halving_plane()
    }

    fn cut(&self, piece: &Piece, plane: Plane) -> Option<[Self; 2]> {
        let slack = piece.bounds.slack(1e-5);
        let behind = |plane: Plane| {
            let (mut surface, mut clipper) = (Vec::new(), Clipper::default());
            for corners in &self.surface {
                if corners.iter().any(|&corner| plane.height(corner) < -slack) {
                    surface.extend(fan(clipper.clip(corners, [plane])));
                } else if corners.iter().all(|&corner| plane.height(corner) <= slack)
                    && vector_area(corners).dot(plane.normal) > 0.0
                {
                    // A triangle in the plane goes with the material behind it.
                    surface.push(*corners);
                }
            }
            Self::new(piece, [&self.cuts[..], &[plane]].concat(), surface, 0.0)
        };
        Some([behind(plane)?, behind(plane.flipped())?])
    }
}
