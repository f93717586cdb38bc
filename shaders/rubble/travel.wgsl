
// A piece's centre on its way through the grid, and the plane that it finds under itself.
// An axis is a unit vector here, since FXC cannot write to a component chosen at run time.

const LIP = 64i;
const MAX_WAY_OUT = 4i;
const RISE_SPEED = 2048i;
const NUDGE = 128i;
const PIERCING_SPEED = 512i;
const AIR_DRAG = 20i;
const MAX_SLOPE = 512i;
const SLIDING_SLOPE = 256i;
const SLIDING_FRICTION = 32i;
// In place of the height of the ground.
const WALL = OPEN;
const UP = vec3(0i, 1i, 0i);

struct Ground {
    normal: Triple,
    distance: i32,
    friction: i32,
    restitution: i32,
    drag: i32,
    highest: i32,
    ceiling: i32,
    is_heap: bool,
    is_steep: bool,
}

// The greatest speed at which the piece has hit anything in this tick.
var<private> impact: i32;

fn travelled(velocity: i32) -> i32 {
    return rounded(velocity * tick.time, 12u);
}

fn is_inside(point: Triple, gap: Gap) -> bool {
    return point.y < floor_at(gap, point) - LIP;
}

// Towards +x, -x, +z and -z.
fn side_direction(side: u32) -> Triple {
    return select(vec3(1i, 0i, 0i), vec3(0i, 0i, 1i), side >= 2u) * (1 - 2 * i32(side & 1u));
}

fn rebound(axis: Triple) {
    let speed = dot(piece.velocity, axis);
    impact = max(impact, abs(speed));
    let slowed = piece.velocity - limit(piece.velocity, rounded(abs(speed) * tick.friction, 9u));
    piece.velocity = slowed * (1 - axis) - axis * rounded(speed * tick.restitution, 8u);
}

fn fly(start: Gap) -> Gap {
    var gap = start;
    var point = piece.position;
    let path = rounded3(piece.velocity * tick.time, 12u);
    let depth = select(piece.radius, max(piece.thickness, 1), piece.reach > 0);
    piece.velocity += rounded3(piece.velocity * -min(over(AIR_DRAG * largest(path), depth), 16384), 16u);
    let cells = u32(max(abs(path.x), abs(path.z)) >> CELL_BITS);
    let halvings = select(0u, firstLeadingBit(cells) + 1u, cells != 0u);
    var stride = path >> vec3(halvings);
    // Along x in even turns, and along z and then y in odd ones.
    for (var turn = 0u; turn < (2u << halvings); turn++) {
        let axis = side_direction((turn & 1u) * 2u);
        var next = point + stride * axis;
        var is_blocked = false;
        if any((next >> vec3(CELL_BITS)) != (point >> vec3(CELL_BITS))) {
            var edge = clamp(next, point & vec3(-CELL), point | vec3(CELL - 1));
            edge.y = min(max(point.y, floor_at(gap, edge)), gap.ceiling - 1);
            next.y = edge.y;
            let beyond = gap_at(next);
            is_blocked = is_inside(edge, beyond);
            if !is_blocked {
                gap = beyond;
            }
        }
        if is_blocked {
            rebound(axis);
            stride *= 1 - axis;
        } else {
            point = vec3(next.x, min(max(next.y, floor_at(gap, next)), gap.ceiling - 1), next.z);
        }
        if (turn & 1u) != 0u {
            point.y = max(max(point.y + stride.y, floor_at(gap, point)), gap.bottom);
            if point.y >= gap.ceiling && piece.velocity.y > 0 {
                rebound(UP);
            }
            point.y = min(point.y, gap.ceiling - 1);
        }
    }
    piece.position = limit(point, WORLD_EDGE);
    return gap;
}

// False if there is no way out.
fn escape(gap: Gap) -> bool {
    let point = piece.position;
    let is_new = (piece.flags & WAS_FREE) == 0u;
    let along = piece.velocity * (1 - UP);
    if is_new && largest(along) > PIERCING_SPEED {
        piece.position = limit(point + limit(rounded3(along * tick.time, 12u), CELL), WORLD_EDGE);
        piece.velocity = along - (along >> vec3(4u));
        return true;
    }
    var nearest = floor_at(gap, point) - point.y;
    var way = UP;
    let down = point.y - gap.bottom;
    if is_new && down < nearest && down <= MAX_WAY_OUT * CELL {
        if gap_at(vec3(point.x, gap.bottom - 1, point.z)).top != -OPEN {
            nearest = down;
            way = -UP;
        }
    }
    for (var trial = 4u; trial < 4u * u32(MAX_WAY_OUT + 1); trial++) {
        let direction = side_direction(trial & 3u);
        let cells = i32(trial >> 2u);
        let within_cell = dot(point, abs(direction)) & (CELL - 1);
        let reach = cells * CELL - select(within_cell, CELL - within_cell, (trial & 1u) != 0u);
        let next = point + direction * cells * CELL;
        if reach < nearest && !is_inside(next, gap_at(next)) {
            nearest = reach;
            way = direction;
        }
    }
    piece.velocity = vec3(0i);
    if nearest > 2 * MAX_WAY_OUT * CELL {
        return false;
    }
    piece.position = limit(point + way * (min(nearest, travelled(RISE_SPEED)) + 1), WORLD_EDGE);
    piece.velocity = way * NUDGE;
    return true;
}

// The height of the ground so many cells to one side, over the plane of the floor.
fn height_beside(gap: Gap, direction: Triple, cells: i32) -> i32 {
    let probe = piece.position + direction * cells * CELL;
    let beside = gap_at(probe);
    let rise = within(floor_at(beside, probe) - floor_at(gap, probe), 1 << 24u);
    let height = max(rise + beside.heap, select(0, -4 * cells * CELL, gap.is_edge));
    return select(height, WALL, rise > LIP && is_inside(probe, beside));
}

fn steepest(drop: vec2<i32>) -> i32 {
    let size = abs(drop);
    return max(size.x, size.y) + ((min(size.x, size.y) * 3) >> 3u);
}

fn find_ground(gap: Gap) -> Ground {
    let near = max(piece.reach, 1);
    let far = 2 * piece.reach + 1;
    // Ahead and behind along x, and then along z. Even turns look near, and odd ones far.
    var sides = vec4(0i);
    var drops = vec4(0i);
    var height = 0i;
    for (var turn = 0u; turn < 8u; turn++) {
        let direction = side_direction(turn >> 1u);
        let is_far = (turn & 1u) != 0u;
        let is_wanted = !is_far || (height != WALL && (gap.heap > 0 || gap.is_edge));
        height = WALL;
        if is_wanted {
            height = height_beside(gap, direction, select(near, far, is_far));
        }
        if is_far {
            drops = vec4(drops.yzw, select(clamp(gap.heap - height, 0, 4 * far * CELL), 0, height == WALL));
            continue;
        }
        sides = vec4(sides.yzw, select(height, gap.heap, height == WALL));
        let towards = dot(piece.velocity, direction);
        if height == WALL && piece.reach > 0 && towards > 0 {
            piece.velocity -= direction * (towards + rounded(towards * tick.restitution, 8u));
        }
    }
    var ground: Ground;
    let stable = tick.repose * far * (CELL >> 8u);
    ground.is_steep = steepest(max(drops.xz, drops.yw)) > stable - min(piece.thickness >> 1u, stable >> 1u);
    let speed = piece.velocity.xz;
    let zero = vec2(0i);
    let keeps_on = (drops.yw == zero) | (speed > zero) | ((speed == zero) & (drops.xz >= drops.yw));
    let downhill = select(-drops.yw, drops.xz, (drops.xz > zero) & keeps_on);
    let tilt = select((sides.xz - sides.yw) >> vec2(3u), -downhill * SLIDING_SLOPE, ground.is_steep);
    let run = select(near, steepest(downhill), ground.is_steep);
    let most = select(tick.repose, SLIDING_SLOPE, ground.is_steep);
    let of_heap = vec2(within(over(tilt.x, run), most), within(over(tilt.y, run), most));
    let slope = clamp(of_heap + (gap.slope << vec2(8u - SLOPE_BITS)), vec2(-MAX_SLOPE), vec2(MAX_SLOPE));
    let outwards = vec3(-slope.x * 16, UNIT, -slope.y * 16);
    ground.normal = rounded3(outwards * over(UNIT << 12u, fixed_length(outwards)), 12u);

    let between = max(sides.x + sides.y, sides.z + sides.w) >> 1u;
    height = select(gap.heap, max(gap.heap, between), piece.reach > 0);
    ground.is_heap = height > (piece.radius >> 2u);
    height -= min(gap.heap >> 1u, piece.radius >> 2u) + ((height - gap.heap) >> 1u);
    ground.friction = tick.friction;
    if ground.is_steep {
        ground.friction = SLIDING_FRICTION;
        ground.drag = tick.time >> 7u;
    } else if ground.is_heap {
        ground.friction = 2 * tick.repose;
        ground.drag = tick.time >> 4u;
    }
    let floor_height = floor_at(gap, piece.position);
    let above = within(piece.position.y - floor_height - height, 1 << 19u);
    ground.distance = rounded(above * (ground.normal.y >> 1u), 11u);
    ground.restitution = tick.restitution >> select(0u, 2u, ground.is_heap);
    let rising = piece.position.y + max(travelled(-piece.velocity.y), 0) + travelled(RISE_SPEED) + 1;
    ground.highest = max(floor_height + piece.radius, rising);
    ground.ceiling = gap.ceiling;
    return ground;
}
