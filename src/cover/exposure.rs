//! The lines that find how much of a blast reaches a hitbox. They are laid out in double precision,
//! as offsets from the blast.

use smallvec::SmallVec;

use super::bounded_vector;
use crate::math::vector::Vec3;
use crate::math::wide::{Wide, advance, cross, dot, length, sub, widen};
use crate::{Hitbox, Query};

/// A lattice of this many points, no two in one row or column, covers a hitbox's outline.
const POINTS: u32 = 31;
/// The columns from one row's point to the next's. About `POINTS` over the golden ratio squared.
const STRIDE: u32 = 12;

/// One hitbox, as a blast sees it.
pub(crate) struct HitboxView {
    /// In the open: the falloff at the nearest point.
    pub severity: f32,
    /// At least one, and no more than a block has lanes.
    pub lines: SmallVec<[Vec3; 32]>,
}

impl HitboxView {
    /// `None` if the hitbox is out of reach.
    pub(crate) fn new(query: &Query, hitbox: &Hitbox) -> Option<Self> {
        let (start, end, falloff) = query.region.axis_and_falloff()?;
        let [beam, a, b] = [end, hitbox.a, hitbox.b].map(|point| sub(widen(point), widen(start)));
        let (spine, radius) = (sub(b, a), f64::from(hitbox.radius));
        let (along, centre) = closest_approach(beam, a, spine);
        let gap = length(advance(centre, beam, -along));
        let severity = falloff.at((gap - radius).max(0.0) as f32);
        if !query.is_hit(severity) {
            return None;
        }
        let points = if beam != [0.0; 3] {
            [advance([0.0; 3], beam, along)].into_iter().collect()
        } else if gap <= radius || (radius == 0.0 && spine == [0.0; 3]) {
            [nearest_of_ball(centre, radius)].into_iter().collect()
        } else {
            facing_points(a, spine, radius, centre)
        };
        let reach = f64::from(falloff.min_radius.max(falloff.max_radius));
        let lines = points.into_iter().map(|point| {
            let is_beyond = beam == [0.0; 3] && length(point) > reach;
            let point = if is_beyond { nearest_of_ball(centre, radius) } else { point };
            bounded_vector(point.map(|part| part as f32))
        });
        Some(Self { severity, lines: lines.collect() })
    }
}

/// Points on the side of a capsule that faces zero, spread evenly over its outline. `centre` is the
/// nearest point of its spine, and is not zero.
fn facing_points(a: Wide, spine: Wide, radius: f64, centre: Wide) -> SmallVec<[Wide; 32]> {
    let unit = |v: Wide| advance([0.0; 3], v, 1.0 / length(v));
    let back = advance([0.0; 3], unit(centre), -1.0);
    let height = length(cross(spine, back));
    // Seen end on, a capsule is a ball, and any direction will do for its height.
    let any = if back[1].abs() < 0.9 { [0.0, 1.0, 0.0] } else { [1.0, 0.0, 0.0] };
    let is_ball = height <= 1e-6 * length(spine);
    let across = unit(cross(if is_ball { any } else { spine }, back));
    let up = cross(back, across);
    let point = |row: u32| {
        let share = |step: u32| (f64::from(step) + 0.5) / f64::from(POINTS);
        let column = (row * STRIDE + POINTS / 2 * (POINTS + 1 - STRIDE)) % POINTS;
        let x = (2.0 * share(column) - 1.0) * radius;
        let y = share(row) * (height + 2.0 * radius) - radius;
        let on_spine = y.clamp(0.0, height);
        let squared_depth = radius * radius - x * x - (y - on_spine) * (y - on_spine);
        let base = if is_ball { centre } else { advance(a, spine, on_spine / height) };
        let in_outline = advance(advance(base, across, x), up, y - on_spine);
        (squared_depth >= 0.0).then(|| advance(in_outline, back, squared_depth.sqrt()))
    };
    (0..POINTS).filter_map(point).collect()
}

/// The point of a ball that is nearest to zero.
fn nearest_of_ball(centre: Wide, radius: f64) -> Wide {
    let distance = length(centre);
    advance([0.0; 3], centre, if distance > radius { 1.0 - radius / distance } else { 0.0 })
}

/// Where a segment from zero and one from `a` come closest: a share of the first, and a point of the
/// second.
fn closest_approach(beam: Wide, a: Wide, spine: Wide) -> (f64, Wide) {
    let share = |along: f64, squared: f64| match squared > 0.0 {
        true => (along / squared).clamp(0.0, 1.0),
        false => 0.0,
    };
    let normal = cross(beam, spine);
    let of_lines = share(dot(cross(a, spine), normal), dot(normal, normal));
    let from_a = sub(advance([0.0; 3], beam, of_lines), a);
    let centre = advance(a, spine, share(dot(from_a, spine), dot(spine, spine)));
    (share(dot(centre, beam), dot(beam, beam)), centre)
}
