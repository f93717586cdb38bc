//! The loose parts of a mesh.
//!
//! Exporters part vertices wherever normals differ, so parts are found by position. Pieces that touch
//! then share edges, and are told apart by which faces have solid between them.

use glam::DVec3;

use super::{Closure, Edge, Surface, by_edge};
use crate::geometry::{Bounds, BoundsTree, Sets, quarter_turns, vector_area};

/// Cracks narrower than this share of the mesh's diagonal come from quantised positions.
const CRACK: f64 = 1.5e-4;
/// Faces that part by less than this at an edge, in quarter turns, lie on each other.
const SAME_ANGLE: f64 = 0.02;

pub(in crate::author) struct Parts {
    /// Each part's triangles, ascending. Parts are ordered by their first triangle.
    pub triangles: Vec<Vec<usize>>,
    /// Parts touch, and the winding that tells them apart is inconsistent.
    #[cfg_attr(not(feature = "gltf"), allow(dead_code))]
    pub is_guess: bool,
}

/// Also closes the surface's cracks.
pub(in crate::author) fn parts(surface: &mut Surface) -> Parts {
    let whole = Closure::of(surface.all_corners());
    close_cracks(surface, CRACK * whole.bounds.diagonal());
    let is_inside_out = whole.volume() < 0.0;
    let mut sets = Sets::new(surface.triangles.len());
    let (mut parts_touch, mut is_miswound) = (false, false);
    for uses in by_edge(&surface.edges()) {
        match uses {
            [_] => {}
            [a, b] => {
                sets.join(a.triangle, b.triangle);
                is_miswound |= a.is_forward == b.is_forward;
            }
            _ => {
                let are_paired = join_round_edge(surface, uses, is_inside_out, &mut sets);
                // An odd one out is a fin or a rim, which no winding would pair.
                if uses.len() % 2 == 0 {
                    parts_touch = true;
                    is_miswound |= !are_paired;
                }
            }
        }
    }
    let closure = |part: &Vec<usize>| Closure::of(part.iter().map(|&id| surface.corners(id)));
    join_scraps(surface, &mut sets, closure);
    let parts = sets.lists();
    let closures: Vec<Closure> = parts.iter().map(closure).collect();
    join_cavities(&parts, &closures, is_inside_out, &mut sets);
    Parts { triangles: sets.lists(), is_guess: parts_touch && is_miswound }
}

/// Makes one point of those on rims that are within `width` of each other.
fn close_cracks(surface: &mut Surface, width: f64) {
    let edges = surface.edges();
    let odd = by_edge(&edges).filter(|uses| uses.len() % 2 == 1);
    let mut rim: Vec<u32> = odd.flat_map(|uses| uses[0].ends).collect();
    rim.sort_unstable();
    rim.dedup();
    let place = |&id: &u32| Bounds::of([surface.points[id as usize]]);
    let tree = BoundsTree::new(rim.iter().map(place));
    let (mut moved, mut found) = (vec![None; surface.points.len()], Vec::new());
    for id in &rim {
        if moved[*id as usize].is_none() {
            tree.find(place(id).grown(width), &mut found);
            found.iter().for_each(|&near| _ = moved[rim[near] as usize].get_or_insert(*id));
        }
    }
    for id in surface.triangles.as_flattened_mut() {
        *id = moved[*id as usize].unwrap_or(*id);
    }
}

/// Joins each face that has solid ahead of it, going round the edge, to the next that has it behind.
/// Returns whether that gave every face exactly one partner.
fn join_round_edge(surface: &Surface, uses: &[Edge], is_inside_out: bool, sets: &mut Sets) -> bool {
    let [start, end] = uses[0].ends.map(|id| surface.points[id as usize]);
    let along = (end - start).normalize_or(DVec3::X);
    let across = along.any_orthonormal_vector();
    let angle = |edge: &Edge| {
        let facing = vector_area(&surface.corners(edge.triangle));
        let away = if edge.is_forward { facing.cross(along) } else { along.cross(facing) };
        quarter_turns(away.dot(across), away.dot(along.cross(across)))
    };
    let (opening, closing): (Vec<&Edge>, Vec<&Edge>) =
        uses.iter().partition(|edge| edge.is_forward == is_inside_out);
    let mut closing: Vec<(f64, usize)> = closing.iter().map(|e| (angle(e), e.triangle)).collect();
    closing.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut partners = vec![0; closing.len()];
    for edge in &opening {
        let past = (angle(edge) + SAME_ANGLE) % 4.0;
        if let Some(next) =
            closing.partition_point(|&(angle, _)| angle < past).checked_rem(closing.len())
        {
            sets.join(edge.triangle, closing[next].1);
            partners[next] += 1;
        }
    }
    opening.len() == closing.len() && partners.iter().all(|&count| count == 1)
}

/// Joins open parts that share a point, and gives each triangle with no area to a neighbour.
fn join_scraps(surface: &Surface, sets: &mut Sets, closure: impl Fn(&Vec<usize>) -> Closure) {
    let mut user = vec![None; surface.points.len()];
    let parts = sets.lists();
    let closures: Vec<Closure> = parts.iter().map(closure).collect();
    let points = |part: usize| parts[part].iter().flat_map(|&id| surface.triangles[id]);
    let is_empty = |part: usize| {
        let Closure { area, bounds, .. } = closures[part];
        area <= bounds.rounding() * bounds.diagonal()
    };
    for part in (0..parts.len()).filter(|&id| !is_empty(id) && !closures[id].is_solid()) {
        for point in points(part) {
            sets.join(parts[part][0], *user[point as usize].get_or_insert(parts[part][0]));
        }
    }
    let real = || (0..parts.len()).filter(|&id| !is_empty(id));
    for part in real() {
        points(part).for_each(|point| user[point as usize] = Some(parts[part][0]));
    }
    let first = real().next().map_or(0, |part| parts[part][0]);
    for part in (0..parts.len()).filter(|&id| is_empty(id)) {
        sets.join(parts[part][0], points(part).find_map(|id| user[id as usize]).unwrap_or(first));
    }
}

/// Joins each surface that faces inwards to the smallest part whose box holds it.
fn join_cavities(parts: &[Vec<usize>], closures: &[Closure], is_inside_out: bool, sets: &mut Sets) {
    let is_cavity = |part: &Closure| part.is_solid() && (part.volume() < 0.0) != is_inside_out;
    let tree = BoundsTree::new(closures.iter().map(|part| part.bounds));
    let mut found = Vec::new();
    for (id, cavity) in closures.iter().enumerate().filter(|(_, part)| is_cavity(part)) {
        tree.find(Bounds::of([cavity.middle]), &mut found);
        let room = cavity.bounds.grown(2.0 * cavity.bounds.rounding());
        let holds =
            |&&other: &&usize| !is_cavity(&closures[other]) && closures[other].bounds.holds(room);
        let smallest = found.iter().filter(holds).min_by_key(|&&id| closures[id].area.to_bits());
        if let Some(&other) = smallest {
            sets.join(parts[id][0], parts[other][0]);
        }
    }
}
