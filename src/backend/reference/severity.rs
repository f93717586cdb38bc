use crate::math::vector::{Vec3, add, cross, distance, dot, scale, sub};
use crate::{Bond, Region};

/// A bond's severity under a region in its own space. `travelled` is a spread's distance to each
/// fragment. Overflow can make the result NaN, which is not a hit.
pub(crate) fn of(region: &Region, bond: &Bond, centres: &[Vec3], travelled: &[f32]) -> f32 {
    let c = bond.centroid;
    let (p, q) = (centres[bond.a as usize], centres[bond.b as usize]);
    match *region {
        Region::Radial { center, falloff } => falloff.at(distance(c, center)),
        Region::Capsule { a, b, falloff } => falloff.at(distance_to_segment(c, a, b)),
        Region::Directional { origin, direction, falloff } => {
            falloff.at(distance(c, origin)) * dot(bond.normal, direction).abs()
        }
        Region::SweptTriangle { corners } => f32::from(crosses(p, q, corners)),
        Region::SweptQuad { corners: [a, b, c, d] } => {
            f32::from(crosses(p, q, [a, b, c]) || crosses(p, q, [a, c, d]))
        }
        Region::Spread { falloff, .. } => {
            let through_a = travelled[bond.a as usize] + distance(p, c);
            let through_b = travelled[bond.b as usize] + distance(q, c);
            falloff.at(through_a.min(through_b))
        }
        // A shot's severity follows from solids, and not from the bond.
        Region::Shot { .. } => 0.0,
    }
}

fn distance_to_segment(c: Vec3, a: Vec3, b: Vec3) -> f32 {
    let e = sub(b, a);
    let l = dot(e, e);
    if l < 1e-20 {
        return distance(c, a);
    }
    let t = (dot(sub(c, a), e) / l).clamp(0.0, 1.0);
    distance(c, add(a, scale(e, t)))
}

fn crosses(p: Vec3, q: Vec3, [a, b, c]: [Vec3; 3]) -> bool {
    let boxes_overlap = (0..3).all(|i| {
        p[i].min(q[i]) <= a[i].max(b[i]).max(c[i]) && p[i].max(q[i]) >= a[i].min(b[i]).min(c[i])
    });
    if !boxes_overlap {
        return false;
    }
    let (d, e1, e2) = (sub(q, p), sub(b, a), sub(c, a));
    let h = cross(d, e2);
    let det = dot(e1, h);
    if det.abs() < 1e-12 {
        return false;
    }
    let k = 1.0 / det;
    let s = sub(p, a);
    let g = cross(s, e1);
    let (u, v, t) = (dot(s, h) * k, dot(d, g) * k, dot(e2, g) * k);
    (0.0..=1.0).contains(&u) && v >= 0.0 && u + v <= 1.0 && (0.0..=1.0).contains(&t)
}
