//! The bonds between parts. A seam is the surface of one part that lies against or inside the other.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use super::gaps::{FaceId, Gaps};
use super::layout::{Layout, PARALLEL};
use crate::author::bond::{self, MeasuredBond, Pair};
use crate::author::workers;
use crate::geometry::{Contact, ContactFinder, Patch, Plane, smaller_surface};

/// The cosine of the widest angle, 60 degrees, at which two faces reach each other across a gap.
const FACING: f64 = 0.5;

/// The bonds between two parts, from the earlier to the later, ascending by fragment.
pub(super) struct Seam {
    pub parts: [usize; 2],
    pub bonds: Vec<MeasuredBond>,
    /// The faces to move out so that the parts touch, and how far.
    pub gaps: Vec<(FaceId, f64)>,
}

/// By pair of fragments: their contact, and the way from the first to the second.
type Contacts = BTreeMap<Pair, (Contact, DVec3)>;

/// Every seam, ascending by parts.
pub(super) fn find(layout: &Layout) -> Vec<Seam> {
    let parts = (0..layout.ranges.len()).into_par_iter().inspect(workers::check);
    parts.flat_map_iter(|part| with_later_parts(layout, part)).collect()
}

fn with_later_parts(layout: &Layout, part: usize) -> impl Iterator<Item = Seam> {
    let (mut surfaces, finder) =
        (BTreeMap::<usize, ([Contacts; 2], [Gaps; 2])>::new(), &mut ContactFinder::default());
    for a in layout.ranges[part].clone() {
        for b in layout.foreign(a).filter(|&b| b > a) {
            let (first, second) = (&layout.solids[a], &layout.solids[b]);
            let fragments = (first.fragment as usize, second.fragment as usize);
            let add = |contacts: &mut Contacts, patch: Patch| {
                let none = (Contact::default(), second.centre - first.centre);
                contacts.entry(fragments).or_insert(none).0.add(&patch);
            };
            let ([ours, theirs], [our_gaps, their_gaps]) =
                surfaces.entry(layout.part_of[b]).or_default();
            visit_patches(layout, [a, b], finder, our_gaps, |patch| add(ours, patch));
            visit_patches(layout, [b, a], finder, their_gaps, |patch| {
                add(theirs, Patch { plane: patch.plane.flipped(), ..patch });
            });
        }
    }
    surfaces.into_iter().filter_map(move |(other, (surfaces, gaps))| {
        let is_face =
            |(_, (contact, _)): &(_, (Contact, _))| contact.is_wider_than(layout.rounding);
        let surfaces = surfaces.map(|contacts| contacts.into_iter().filter(is_face).collect());
        let contacts = smaller_surface(surfaces, |(_, (contact, _))| contact.area).into_iter();
        let bonds: Vec<MeasuredBond> =
            contacts.map(|(pair, (contact, way))| bond::of_contact(pair, &contact, way)).collect();
        (!bonds.is_empty()).then(|| Seam {
            parts: [part, other],
            bonds,
            gaps: Gaps::closed(gaps, layout),
        })
    })
}

/// Visits each patch of a solid's outer faces that lies against or inside the other solid. The
/// patch's plane is on the other's surface if that is within the tolerance. Those that stand short of it
/// are added to `gaps`.
fn visit_patches(
    layout: &Layout,
    [solid, other]: [usize; 2],
    finder: &mut ContactFinder,
    gaps: &mut Gaps,
    mut visit: impl FnMut(Patch),
) {
    let outer_faces = |id: usize| {
        let faces = layout.solids[id].hull.faces.iter().enumerate();
        faces.filter(move |&(at, _)| layout.is_outer[id][at])
    };
    for (at, face) in outer_faces(solid) {
        let normal = face.plane.normal;
        for triangle in layout.solids[solid].hull.triangles(face) {
            let patch = finder.patch(face.plane, &triangle, limits(layout, other, normal));
            let Some(patch) = patch else { continue };
            let middle = patch.centre();
            if layout.is_hidden(solid, middle, normal) {
                continue;
            }
            let opposed = || {
                let planes = outer_faces(other).map(|(_, far)| far.plane);
                planes.filter(|far| far.normal.dot(normal) < -PARALLEL)
            };
            let widest = |far: Plane| {
                let heights = patch.corners.iter().map(|&corner| far.height(corner));
                heights.fold(0.0, f64::max) / -far.normal.dot(normal)
            };
            let widest = opposed().map(widest).fold(0.0, f64::max);
            if widest > layout.rounding {
                gaps.add((solid, at), &patch, widest);
            }
            let gap = opposed().map(|far| far.height(middle)).reduce(f64::max);
            let gap = gap.filter(|&gap| gap >= -layout.tolerance).unwrap_or(0.0);
            visit(Patch { plane: Plane { normal, point: middle }.raised(gap), ..patch });
        }
    }
}

/// The planes of a solid, each moved to where another's patch with this normal stops counting.
fn limits(layout: &Layout, id: usize, normal: DVec3) -> impl Iterator<Item = Plane> {
    let solid = &layout.solids[id];
    let faces = solid.hull.faces.iter().zip(&solid.depths).zip(&layout.is_outer[id]);
    faces.map(move |((face, depth), &is_outer)| {
        face.plane.raised(match face.plane.normal.dot(normal) {
            alignment if is_outer && alignment < -FACING => layout.tolerance,
            // Two faces that are flush are the surface of the whole, and no seam.
            alignment if is_outer && alignment > PARALLEL => -layout.tolerance.min(depth / 2.0),
            // A patch in the joint between two solids goes to the one that it faces.
            alignment if alignment.abs() > PARALLEL => -layout.rounding * alignment,
            _ => 0.0,
        })
    })
}
