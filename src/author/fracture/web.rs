//! The sites of a web: on spokes and rings round a point, in the plane of a pane.

use glam::{DVec2, DVec3};

use super::shape::Shape;
use crate::math::random::Random;

/// The search gives up at this many sites for each that is wanted, as the point is far off the pane.
const MAX_SURPLUS: usize = 64;

/// `count` sites, the nearest to `point` first, unless it is too far from the shape.
pub(super) fn sites(
    shape: &Shape,
    point: DVec3,
    count: usize,
    random: &mut Random,
) -> Option<Vec<DVec3>> {
    let normal = shape.main_normal();
    let axes: [DVec3; 2] = normal.any_orthonormal_pair().into();
    let [low, high] = shape.extent(normal);
    let centre = point + normal * (low.midpoint(high) - point.dot(normal));
    let [across, up] = axes.map(|axis| shape.extent(axis).map(|end| end - centre.dot(axis)));
    let (min, max) = (DVec2::new(across[0], up[0]), DVec2::new(across[1], up[1]));
    let reach = min.abs().max(max.abs()).length();

    let spokes = ((count as f64).sqrt() * 1.7).max(3.0) as usize;
    let spoke = |id: usize| direction((id as f64 + 0.7 * random.unit()) / spokes as f64);
    let spokes: Vec<DVec2> = (0..spokes).map(spoke).collect();
    let mut rings = count.div_ceil(spokes.len());
    while rings * spokes.len() <= MAX_SURPLUS * count.max(spokes.len()) {
        let mut sites = Vec::new();
        for (ring, &spoke) in
            (0..rings).flat_map(|ring| spokes.iter().map(move |spoke| (ring, spoke)))
        {
            // Rings stand further apart the wider they are. Where all the first ring's cells meet
            // at one point, the cracks start from it.
            let share =
                (ring as f64 + 0.6 + 0.2 * random.unit() * ring.min(1) as f64) / rings as f64;
            let at = spoke * (reach * share * share.sqrt());
            if min.cmple(at).all() && at.cmple(max).all() {
                sites.push(centre + axes[0] * at.x + axes[1] * at.y);
            }
        }
        if sites.len() >= count {
            sites.truncate(count);
            return Some(sites);
        }
        rings += 1 + rings / 16;
    }
    None
}

/// The unit vector at about this share of a turn. A sine's last bit would differ between machines,
/// so a small angle is doubled over and over.
fn direction(turns: f64) -> DVec2 {
    let small = DVec2::new(1.0, turns * std::f64::consts::TAU / 1024.0);
    (0..10).fold(small, |half, _| half.rotate(half)).normalize()
}
