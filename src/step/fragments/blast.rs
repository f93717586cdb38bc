//! One blast's impulse on the fragments of one object, in the graph's space and units.
//!
//! The impulse falls on the open sides that face the blast, by their frontal area. The fragments behind
//! those then take their share of it, so that a broken object flies apart as a whole.

use super::reached::ReachedObject;
use super::sides::{Side, Sides};
use crate::cover::Surfaces;
use crate::math::vector::per_axis;
use crate::math::wide::{Wide, advance, cross, dot, length, sub, widen};
use crate::query::LocalQuery;
use crate::{Query, Reach};

/// The most patches along one edge of a side.
const MAX_PATCHES: f64 = 8.0;
/// A blast inside an object, within this share of its size from a side, is in front of that side.
const SKIN: f64 = 0.02;

/// For an impulse of 1 on a unit of area.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct BlastShare {
    pub fragment: u32,
    pub linear: Wide,
    /// About the fragment's centre.
    pub angular: Wide,
    /// The direction from the blast, or zero.
    away: Wide,
    /// Its volume times its severity, and the part of that which is behind no side that faces the blast.
    weight: f64,
    buried: f64,
}

struct Blast {
    start: Wide,
    axis: Wide,
    radius: f64,
    /// The diagonal of what it hits, up to its radius. Nearer than this, a blast presses on a side more
    /// squarely than a line from one point would, or a grenade that touches a crate would hardly move it.
    size: f64,
    /// How far behind a side it may be, and still push it. Zero unless it is inside the object.
    skin: f64,
}

/// Sums over an object's sides, each patch weighted by its severity.
#[derive(Default)]
struct Totals {
    frontal_area: f64,
    /// Of all its open sides. It is summed only for a blast inside the object.
    surface_area: f64,
}

/// Replaces `shares` with those of the fragments that the blast hit.
pub(super) fn share_blast(
    object: &ReachedObject,
    query: &Query,
    reach: Reach,
    shares: &mut Vec<BlastShare>,
) -> Option<()> {
    shares.clear();
    let local = LocalQuery::new(&query.for_fragments(), &object.placement)?;
    let (start, end, falloff) = local.region.axis_and_falloff()?;
    let surfaces = object.graph.boxes.as_deref().and_then(|boxes| Surfaces::new(&local, boxes));
    let radius = f64::from(falloff.min_radius.max(falloff.max_radius).max(0.0));
    let (start, axis) = (widen(start), sub(widen(end), widen(start)));
    let mut blast = Blast { start, axis, radius, size: 0.0, skin: 0.0 };

    let (mut hit, mut is_inside) = (Vec::with_capacity(reach.len()), false);
    let mut extent = [[f64::MAX; 3], [f64::MIN; 3]];
    for (fragment, severity) in reach {
        let sides = Sides::of(object, fragment);
        let view = surfaces.filter(|_| sides.is_solid).map(|surfaces| surfaces.view(fragment));
        is_inside |= match view {
            Some(view) => view.squared_distance == 0.0,
            None => sides.holds(blast.source_of(sides.centre)),
        };
        extent = sides.corners().into_iter().fold(extent, |[low, high], corner| {
            [
                per_axis(|axis| low[axis].min(corner[axis])),
                per_axis(|axis| high[axis].max(corner[axis])),
            ]
        });
        hit.push((fragment, severity, view.map(|view| severity / view.severity), sides));
    }
    blast.size = length(sub(extent[1], extent[0])).min(radius);
    blast.skin = if is_inside { SKIN * blast.size } else { 0.0 };
    let mut totals = Totals::default();
    for (fragment, severity, uncovered, sides) in hit {
        let centre = widen(object.graph.fragments()[fragment as usize]);
        let (away, weight) = (sub(centre, blast.source_of(centre)), f64::from(severity));
        let mut share = BlastShare { fragment, away: unit(away), ..BlastShare::default() };
        // A fragment with no solid has no true size, and so one severity all over.
        let severity_at = |distance: f64| {
            f64::from(uncovered.map_or(severity, |left| left * falloff.at(distance as f32)))
        };
        let mut in_front = 0.0;
        for side in sides.open() {
            let is_solid = uncovered.is_some();
            let faces = blast.press(&side, is_solid, &severity_at, &mut totals, |point, push| {
                share.linear = advance(share.linear, push, 1.0);
                share.angular = advance(share.angular, cross(sub(point, centre), push), 1.0);
            });
            in_front += if faces { side.area * side.depth } else { 0.0 };
        }
        (share.weight, share.buried) =
            (weight * sides.volume, weight * (sides.volume - in_front).max(0.0));
        shares.push(share);
    }
    pass_inwards(shares, &totals);
    Some(())
}

impl Blast {
    /// The nearest point of its axis, which is a single point unless it is a capsule.
    fn source_of(&self, point: Wide) -> Wide {
        let squared = dot(self.axis, self.axis).max(f64::MIN_POSITIVE);
        let share = dot(sub(point, self.start), self.axis) / squared;
        advance(self.start, self.axis, share.clamp(0.0, 1.0))
    }

    /// Shows `pushed` each patch of the side with its impulse, and says whether the side faces it.
    fn press(
        &self,
        side: &Side,
        is_solid: bool,
        severity_at: &impl Fn(f64) -> f64,
        totals: &mut Totals,
        mut pushed: impl FnMut(Wide, Wide),
    ) -> bool {
        let range = |direction: Wide| {
            let first = dot(sub(self.start, side.centre), direction);
            let last = first + dot(self.axis, direction);
            (first.min(last), first.max(last))
        };
        let ((lowest, highest), skin) = (range(side.normal), self.skin.min(side.depth / 2.0));
        if highest <= 0.0 && self.skin == 0.0 {
            return false;
        }
        // Only the part of the side that the blast can reach is divided into patches.
        let gap = lowest.max(-highest).max(0.0);
        let reach = (self.radius * self.radius - gap * gap).max(0.0).sqrt();
        let longest = (self.radius / 4.0).min(gap.max(self.size) / 2.0);
        let [(first_u, step_u, across), (first_v, step_v, down)] = side.edges.map(|(way, half)| {
            let (low, high) = if is_solid { range(way) } else { (-f64::MAX, f64::MAX) };
            let (low, high) = ((low - reach).max(-half), (high + reach).min(half));
            let count = ((high - low) / longest).ceil().clamp(0.0, MAX_PATCHES);
            (low, (high - low) / count, count as u32)
        });
        let [(u, half_u), (v, half_v)] = side.edges;
        let area = side.area * (step_u / (2.0 * half_u)) * (step_v / (2.0 * half_v));
        for (column, row) in (0..across).flat_map(|column| (0..down).map(move |row| (column, row)))
        {
            let point = advance(side.centre, u, first_u + step_u * (f64::from(column) + 0.5));
            let point = advance(point, v, first_v + step_v * (f64::from(row) + 0.5));
            let line = sub(point, self.source_of(point));
            let distance = length(line);
            let weighted = area * severity_at(distance);
            totals.surface_area += if self.skin > 0.0 { weighted } else { 0.0 };
            if dot(line, side.normal) < skin {
                let way = unit(advance(line, side.normal, -(self.size - distance).max(0.0)));
                let frontal = weighted * (-dot(way, side.normal)).max(0.0);
                totals.frontal_area += frontal;
                pushed(point, advance([0.0; 3], way, frontal));
            }
        }
        highest > -skin
    }
}

/// Gives the buried fragments their part of the impulse, by volume, and leaves its sum as it was.
fn pass_inwards(shares: &mut [BlastShare], totals: &Totals) {
    let (mut weight, mut buried, mut linear, mut away) = (0.0, 0.0, [0.0; 3], [0.0; 3]);
    for share in shares.iter() {
        (weight, buried) = (weight + share.weight, buried + share.buried);
        (linear, away) =
            (advance(linear, share.linear, 1.0), advance(away, share.away, share.buried));
    }
    if weight == 0.0 {
        return;
    }
    let mean_away = advance([0.0; 3], away, 1.0 / buried.max(f64::MIN_POSITIVE));
    // No side faces a blast deep inside. It acts on the mean frontal area, a quarter of the surface.
    let from_within = (totals.surface_area / 4.0 - 2.0 * totals.frontal_area).max(0.0);
    let kept = 1.0 - buried / weight;
    for share in shares {
        let fanned = advance(linear, sub(share.away, mean_away), totals.frontal_area);
        let passed = advance([0.0; 3], fanned, share.buried / weight);
        let passed = advance(passed, share.away, from_within * share.weight / weight);
        share.linear = advance(passed, share.linear, kept);
        share.angular = advance([0.0; 3], share.angular, kept);
    }
}

fn unit(v: Wide) -> Wide {
    advance([0.0; 3], v, 1.0 / length(v).max(f64::MIN_POSITIVE))
}
