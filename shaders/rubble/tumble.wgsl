
// A rigid piece turning, and meeting a plane.

const CORNERS = 16u;
const CORNER_BITS = 9u;
const AGILITY_BITS = 2u;
const SKIN = 16i;
const BOUNCE_SPEED = 512i;

fn turn_piece() {
    piece.spin = limit(piece.spin, min(3 * piece.radius, MAX_SPEED));
    let turn = rounded3(piece.spin * over(tick.time << 13u, piece.radius), 12u);
    let old = piece.rotation;
    let axis = old.xyz + rounded3(turn * old.w, TURN_BITS) + fixed_cross(turn, old.xyz, TURN_BITS);
    let w = old.w - fixed_dot(turn, old.xyz, TURN_BITS);
    let norm = fixed_dot(axis, axis, TURN_BITS) + rounded(w * w, TURN_BITS);
    var factor = 1i << TURN_BITS;
    for (var round = 0u; round < 3u; round++) {
        let error = rounded(norm * rounded(factor * factor, TURN_BITS), TURN_BITS);
        factor = rounded(factor * ((3i << TURN_BITS) - error), TURN_BITS + 1u);
    }
    piece.rotation = vec4(rounded3(axis * factor, TURN_BITS), rounded(w * factor, TURN_BITS));
    piece.velocity.y = within(piece.velocity.y - tick.fall, MAX_SPEED);
}

fn rotate(axis: Triple, w: i32, v: Triple) -> Triple {
    let twice = fixed_cross(axis, v, TURN_BITS - 1u);
    return v + rounded3(twice * w, TURN_BITS) + fixed_cross(axis, twice, TURN_BITS);
}

fn corner(index: u32) -> Triple {
    let fields = vec3(bitcast<u32>(shapes[piece.shape * CORNERS + index])) << vec3(22u, 12u, 2u);
    return bitcast<vec3<i32>>(fields) >> vec3(22u);
}

// The arm of the contact, and then the height of the lowest corner over the centre.
fn lowest(normal: Triple) -> vec4<i32> {
    let up = rotate(piece.rotation.xyz, -piece.rotation.w, normal);
    var low = 0i;
    for (var index = 0u; index < CORNERS; index++) {
        low = min(low, fixed_dot(corner(index), up, CORNER_BITS));
    }
    let band = clamp(over(tick.margin << UNIT_BITS, piece.radius), 32, 2048);
    var sum = vec4(0i);
    for (var index = 0u; index < CORNERS; index++) {
        let point = corner(index);
        sum += vec4(point, 1) * max(low + band - fixed_dot(point, up, CORNER_BITS), 0);
    }
    let mean = over3(sum.xyz * 8, max(sum.w, 1));
    return vec4(rotate(piece.rotation.xyz, piece.rotation.w, mean), low);
}

fn velocity_at(arm: Triple) -> Triple {
    return limit(piece.velocity + fixed_cross(piece.spin, arm, UNIT_BITS), MAX_SPEED);
}

fn strike(arm: Triple, impulse: Triple) {
    piece.velocity = limit(piece.velocity + impulse, MAX_SPEED);
    piece.spin = limit(piece.spin + fixed_cross(arm, impulse, UNIT_BITS - AGILITY_BITS), MAX_SPEED);
}

fn give(lever: Triple) -> i32 {
    return fixed_dot(lever, lever, UNIT_BITS - AGILITY_BITS) + UNIT;
}

// Returns the height of the lowest corner over the plane.
fn collide(ground: Ground) -> i32 {
    let normal = ground.normal;
    let contact = lowest(normal);
    let arm = contact.xyz;
    let clearance = ground.distance + rounded(contact.w * piece.radius, UNIT_BITS);
    if clearance > SKIN {
        return clearance;
    }
    let approach = max(-fixed_dot(velocity_at(arm), normal, UNIT_BITS), 0);
    impact = max(impact, approach);
    let bounce = select(0, rounded(approach * ground.restitution, 8u), approach > BOUNCE_SPEED);
    let pressure = over((approach + bounce) << UNIT_BITS, give(fixed_cross(arm, normal, UNIT_BITS)));
    strike(arm, rounded3(normal * pressure, UNIT_BITS));

    let after = velocity_at(arm);
    let slip = after + rounded3(normal * -fixed_dot(after, normal, UNIT_BITS), UNIT_BITS);
    let most = largest(slip);
    let speed = most + rounded((dot(abs(slip), vec3(1i)) - most) * 3, 3u) + 1;
    let grip = min(over(speed << UNIT_BITS, give(arm)), rounded(pressure * ground.friction, 8u));
    strike(arm, rounded3(slip * -over(grip << UNIT_BITS, speed), UNIT_BITS));

    piece.spin += rounded3(piece.spin * -min(ground.drag + (tick.time >> 6u), 256), 8u);
    piece.velocity += rounded3(piece.velocity * -ground.drag, 8u);
    return clearance;
}
