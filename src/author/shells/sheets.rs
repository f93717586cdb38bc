//! Gives a thickness to surfaces that enclose nothing.

use std::collections::{BTreeMap, BTreeSet};

use crate::geometry::{Boundary, Sets, edges, outline, outward_steps, vector_area};

/// Faces whose normals have a dot product below this are folded, and each gets a plate of its own.
const FOLDED: f64 = -0.7;

/// The sheet's triangle that a triangle of the plate was moved from, and whether it is its back.
/// The plate's rim has none.
type Side = Option<(usize, bool)>;

/// Closed plates that reach half the thickness to each side of the sheet.
pub(super) fn thickened(sheet: &Boundary, thickness: f64) -> (Boundary, Vec<Side>) {
    let (mut plates, mut sides) = (Boundary::default(), Vec::new());
    for patch in smooth_patches(sheet) {
        let (mut middle, mut new_ids) = (Boundary::default(), BTreeMap::new());
        for &id in &patch {
            let triangle = sheet.triangles[id].map(|point| {
                *new_ids.entry(point).or_insert_with(|| {
                    middle.points.push(sheet.points[point as usize]);
                    middle.points.len() as u32 - 1
                })
            });
            middle.add(triangle, 0);
        }
        let rounding = middle.bounds().rounding();
        if middle.area() <= rounding * middle.bounds().diagonal() {
            continue;
        }
        let (steps, back) = (outward_steps(&middle, rounding), middle.points.len() as u32);
        let mut plate = Boundary::default();
        for reach in [thickness / 2.0, -thickness / 2.0] {
            let moved =
                middle.points.iter().zip(&steps).map(|(&point, &step)| point + step * reach);
            plate.points.extend(moved.map(crate::geometry::rounded));
        }
        for (&[a, b, c], &id) in middle.triangles.iter().zip(&patch) {
            plate.add([a, b, c], 0);
            plate.add([c, b, a].map(|point| back + point), 0);
            sides.extend([Some((id, false)), Some((id, true))]);
        }
        for [from, to] in outline(middle.triangles.iter().copied()) {
            plate.add([to, from, back + from], 0);
            plate.add([to, back + from, back + to], 0);
            sides.extend([None; 2]);
        }
        plates.append(&plate);
    }
    (plates, sides)
}

/// The sheet's triangles, divided at folds and where more than two meet. Of a triangle and its
/// back, only the first counts.
fn smooth_patches(sheet: &Boundary) -> Vec<Vec<usize>> {
    let (mut seen, mut uses) = (BTreeSet::new(), BTreeMap::<_, Vec<(usize, bool)>>::new());
    let mut is_first = vec![false; sheet.triangles.len()];
    for (id, triangle) in sheet.triangles.iter().enumerate() {
        let mut corners = *triangle;
        corners.sort_unstable();
        is_first[id] = seen.insert(corners);
        for (from, to) in edges(triangle).filter(|_| is_first[id]) {
            uses.entry((from.min(to), from.max(to))).or_default().push((id, from < to));
        }
    }
    let normal = |id: usize| vector_area(&sheet.corners(id)).normalize_or_zero();
    let mut sets = Sets::new(sheet.triangles.len());
    for uses in uses.values() {
        if let &[(a, one_way), (b, other_way)] = &uses[..]
            && one_way != other_way
            && normal(a).dot(normal(b)) > FOLDED
        {
            sets.join(a, b);
        }
    }
    sets.lists().into_iter().filter(|patch| is_first[patch[0]]).collect()
}
