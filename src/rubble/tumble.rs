//! A rigid piece turning, and meeting a plane. The formulas serve one piece or several side by side.
//!
//! Arms are shares of the piece's radius and spin is a speed at that radius, so size drops out.

use super::fixed::{CELLS_PER_SECOND, largest};
use super::fixed::{Integer, MAX_SPEED, TURN_BITS, UNIT, UNIT_BITS, add, cross, dot, limit, scale};
use super::shapes::{CORNER_BITS, CORNERS};
use super::tick::Rules;

/// A piece's radius squared, over its moment of inertia for unit mass, is taken as 2 to this power.
const AGILITY_BITS: u32 = 2;
/// A piece this near a plane bears on it.
const SKIN: i32 = 16;
/// A slower impact does not bounce.
const BOUNCE_SPEED: i32 = 8 * CELLS_PER_SECOND;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Body<T> {
    pub velocity: [T; 3],
    pub spin: [T; 3],
    pub rotation: [T; 4],
    pub radius: T,
}

/// Its shares have 8 fractional bits.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Plane<T> {
    pub normal: [T; 3],
    /// From the plane to the piece's centre.
    pub distance: T,
    pub friction: T,
    pub restitution: T,
    /// The share of its motion that a touching piece loses to the loose pieces round it.
    pub drag: T,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Contact<T> {
    /// From the plane to the piece's lowest corner.
    pub clearance: T,
    /// The speed at which it met the plane, if it did.
    pub impact: T,
}

/// Turns a piece by its spin, and lets gravity speed it up.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn turn<T: Integer>(body: &mut Body<T>, rules: &Rules) {
    let Body { radius, rotation: [x, y, z, w], .. } = *body;
    // At most a radian in a tick about each axis, which three rounds below can normalise.
    body.spin = limit(body.spin, (radius + radius + radius).at_most(radius.of(MAX_SPEED)));
    let half = scale(body.spin, radius.of(rules.time << 13).over(radius), 12);
    let axis = add(add([x, y, z], scale(half, w, TURN_BITS)), cross(half, [x, y, z], TURN_BITS));
    let w = w - dot(half, [x, y, z], TURN_BITS);
    let norm = dot(axis, axis, TURN_BITS) + w.times(w, TURN_BITS);
    let mut factor = w.of(1 << TURN_BITS);
    for _ in 0..3 {
        let error = norm.times(factor.times(factor, TURN_BITS), TURN_BITS);
        factor = factor.times(w.of(3 << TURN_BITS) - error, TURN_BITS + 1);
    }
    let [x, y, z] = scale(axis, factor, TURN_BITS);
    body.rotation = [x, y, z, w.times(factor, TURN_BITS)];
    body.velocity[1] = (body.velocity[1] - w.of(rules.fall)).within(w.of(MAX_SPEED));
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn rotate<T: Integer>(axis: [T; 3], w: T, v: [T; 3]) -> [T; 3] {
    let twice = cross(axis, v, TURN_BITS - 1);
    add(add(v, scale(twice, w, TURN_BITS)), cross(axis, twice, TURN_BITS))
}

/// One of a corner's three signed fields.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn unpack<T: Integer>(corner: T) -> [T; 3] {
    [corner << 22 >> 22, corner << 12 >> 22, corner << 2 >> 22]
}

/// The height of the lowest corner over the centre, and the arm of the contact. That is the mean of
/// the corners near the lowest, so a piece on a face is held up under its centre.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn lowest<T: Integer>(
    body: &Body<T>,
    corners: &[T; CORNERS],
    normal: [T; 3],
    rules: &Rules,
) -> (T, [T; 3]) {
    let Body { radius, rotation: [x, y, z, w], .. } = *body;
    let (up, zero) = (rotate([x, y, z], -w, normal), w.of(0));
    let (mut heights, mut low) = ([zero; CORNERS], zero);
    for (height, &corner) in heights.iter_mut().zip(corners) {
        *height = dot(unpack(corner), up, CORNER_BITS);
        low = low.at_most(*height);
    }
    let band = w.of(rules.margin << UNIT_BITS).over(radius).at_least(w.of(32)).at_most(w.of(2048));
    let (mut sum, mut total) = ([zero; 3], zero);
    for (&height, &corner) in heights.iter().zip(corners) {
        let (weight, [x, y, z]) = ((low + band - height).at_least(zero), unpack(corner));
        (sum, total) = (add(sum, [x * weight, y * weight, z * weight]), total + weight);
    }
    let total = total.at_least(w.of(1));
    const FINER: u32 = UNIT_BITS - CORNER_BITS;
    let [a, b, c] = sum;
    let mean = [(a << FINER).over(total), (b << FINER).over(total), (c << FINER).over(total)];
    (low, rotate([x, y, z], w, mean))
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn velocity_at<T: Integer>(body: &Body<T>, arm: [T; 3]) -> [T; 3] {
    limit(add(body.velocity, cross(body.spin, arm, UNIT_BITS)), body.radius.of(MAX_SPEED))
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn strike<T: Integer>(body: &mut Body<T>, arm: [T; 3], impulse: [T; 3]) {
    let most = body.radius.of(MAX_SPEED);
    body.velocity = limit(add(body.velocity, impulse), most);
    body.spin = limit(add(body.spin, cross(arm, impulse, UNIT_BITS - AGILITY_BITS)), most);
}

/// How much harder an impulse moves the contact than the centre, given its lever.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn give<T: Integer>(lever: [T; 3]) -> T {
    dot(lever, lever, UNIT_BITS - AGILITY_BITS) + lever[0].of(UNIT)
}

/// Stops a piece's lowest point at the plane, with a bounce and with friction.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn collide<T: Integer>(
    body: &mut Body<T>,
    corners: &[T; CORNERS],
    plane: &Plane<T>,
    rules: &Rules,
) -> Contact<T> {
    let (normal, zero) = (plane.normal, body.radius.of(0));
    let (low, arm) = lowest(body, corners, normal, rules);
    let clearance = plane.distance + low.times(body.radius, UNIT_BITS);
    let touches = zero.of(SKIN + 1) - clearance;

    let approach = (-dot(velocity_at(body, arm), normal, UNIT_BITS)).at_least(zero);
    let impact = touches.if_positive(approach);
    let bounce = (impact - zero.of(BOUNCE_SPEED)).if_positive(impact.times(plane.restitution, 8));
    let pressure = ((impact + bounce) << UNIT_BITS).over(give(cross(arm, normal, UNIT_BITS)));
    strike(body, arm, scale(normal, pressure, UNIT_BITS));

    let after = velocity_at(body, arm);
    let slip = add(after, scale(normal, -dot(after, normal, UNIT_BITS), UNIT_BITS));
    // Within a tenth of the slip's length, with no root.
    let [x, y, z] = slip;
    let (most, sum) = (largest(slip), x.at_least(-x) + y.at_least(-y) + z.at_least(-z));
    let speed = most + (sum - most).times(zero.of(3), 3) + zero.of(1);
    let grip = (speed << UNIT_BITS).over(give(arm)).at_most(pressure.times(plane.friction, 8));
    strike(body, arm, scale(slip, -(grip << UNIT_BITS).over(speed), UNIT_BITS));

    // Rolling costs a piece some of its spin on any ground.
    let rolling = (plane.drag + zero.of(rules.time >> 6)).at_most(zero.of(256));
    body.spin = add(body.spin, scale(body.spin, -touches.if_positive(rolling), 8));
    body.velocity = add(body.velocity, scale(body.velocity, -touches.if_positive(plane.drag), 8));
    Contact { clearance, impact }
}
