// Makes the batch's pairs, one invocation each: it moves the query into the object's space, in the
// operation order of `LocalQuery::new`, and bounds it there.
//
// The host sends each query once, an object only when it has moved or changed, and for each pair
// at most its query's number.

const QUERY_WORDS = 13u;
const IN_WORLD = 0xfffffffeu;

const TWO = 0x40000000u;
const LARGEST_FINITE = INFINITE - 1u;
// 1e-20: a capsule whose squared length is less than this counts as a point.
const MIN_SQUARED_LENGTH = 0x1e3ce508u;
// 1e18: past this a radius may have been clamped, or its square may overflow, so nothing is culled.
const MAX_CULLED_RADIUS = 0x5d5e0b6bu;
// What a reach is widened by, for the rounding of a severity and of `may_reach`: a factor of 1.0001,
// 2.1e-6 of a capsule's largest coordinate, and 1.1e-18.
const REACH_FACTOR = 0x3f800347u;
const COORDINATE_FACTOR = 0x360cedbau;
const REACH_MARGIN = 0x21a254d3u;

struct Query {
    // A centre, an origin, a capsule's first end, or the low corner of a blade's box.
    point: Vector,
    min_radius: Float,
    // A direction, a capsule's other end, or the high corner.
    other: Vector,
    max_radius: Float,
    // No hit is further away.
    reach: Float,
    min_severity: Float,
    damage: Float,
    kind: u32,
    // `IN_WORLD`, or else the pair's: to work that out, the host moves it into its one object's space.
    detail: u32,
}

@group(0) @binding(4) var<storage, read_write> new_pairs: array<Pair>;

fn three_words(at: u32) -> Vector {
    return Vector(words[at], words[at + 1u], words[at + 2u]);
}

fn three_of_tables(at: u32) -> Vector {
    return Vector(tables[at], tables[at + 1u], tables[at + 2u]);
}

// `batch.pair_queries` has 16 bits for each pair that the host lists.
fn query_number(run: Run, pair: u32) -> u32 {
    if is_matched(run) {
        return atomicLoad(&work[batch.matches + pair]);
    }
    let listed = run.queries + (pair - run.first_pair);
    return (words[batch.pair_queries + listed / 2u] >> (16u * (listed % 2u))) & 0xffffu;
}

fn query_at(number: u32) -> Query {
    let at = batch.queries + number * QUERY_WORDS;
    return Query(
        three_words(at), words[at + 3u], three_words(at + 4u), words[at + 7u], words[at + 8u],
        words[at + 9u], words[at + 10u], words[at + 11u], words[at + 12u],
    );
}

fn run_of_pair(pair: u32) -> u32 {
    var first = 0u;
    var count = batch.run_count;
    while count > 1u {
        let skip = count / 2u;
        first += select(0u, skip, words[batch.runs + (first + skip) * RUN_WORDS] <= pair);
        count -= skip;
    }
    return first;
}

fn largest_of(v: Vector) -> Float {
    return max(absolute(v.x), max(absolute(v.y), absolute(v.z)));
}

fn unrotated(object: u32, v: Vector) -> Vector {
    let axis = three_of_tables(object + OBJECT_ROTATION) ^ Vector(SIGN);
    let across = cross3(axis, v);
    let twice = scale3(across, TWO);
    return add3(add3(v, scale3(twice, tables[object + OBJECT_ROTATION + 3u])), cross3(axis, twice));
}

fn unscaled(object: u32, v: Vector) -> Vector {
    var quotients = Vector();
    for (var at = 0u; at < components(); at++) {
        quotients = Vector(quotients.yz, div(component(v, at), tables[object + OBJECT_SCALE]));
    }
    return quotients;
}

// Infinite if the vector has no direction.
fn unit(v: Vector) -> Vector {
    let factor = div(ONE, square_root(dot3(v, v)));
    return select(Vector(INFINITE), scale3(v, factor), factor != ZERO && factor < INFINITE);
}

fn in_space_of(object: u32, world: Query) -> Query {
    // The point, the other and the radii take turns, so that the arithmetic is compiled once.
    var next = world.point;
    var later = world.other;
    var last = Vector(world.min_radius, world.max_radius, world.reach);
    for (var part = 0u; part < components(); part++) {
        var moved = next;
        let is_direction = part == 1u && world.kind == DIRECTIONAL;
        let is_point = part == 0u || (part == 1u && world.kind == CAPSULE);
        if is_point {
            moved = sub3(moved, three_of_tables(object));
        }
        if is_point || is_direction {
            moved = unrotated(object, moved);
        }
        if is_direction {
            moved = unit(moved);
        } else {
            moved = unscaled(object, moved);
        }
        next = later;
        later = last;
        last = moved;
    }

    var local = world;
    if max(largest_of(next), largest_of(later)) >= INFINITE {
        // A point has overflowed or there is no direction, and no severity is enough for a hit.
        next = Vector();
        later = Vector();
        last = Vector();
        local.min_severity = NONE;
    }
    let radii = min(last & Vector(MAGNITUDE), Vector(LARGEST_FINITE)) | (last & Vector(SIGN));
    local.point = next;
    local.other = later;
    local.min_radius = radii.x;
    local.max_radius = radii.y;
    local.reach = radii.z;
    local.detail = NONE;
    return local;
}

// The bits that `may_reach` compares with. `size` is the largest coordinate of a segment, or zero.
fn reach_squared_of(query: Query, size: Float) -> Float {
    let factors = Vector(REACH_FACTOR, COORDINATE_FACTOR, REACH_MARGIN);
    let padded = dot3(Vector(absolute(query.reach), size, ONE), factors);
    let is_culled = largest_of(Vector(query.min_radius, query.max_radius, padded)) < MAX_CULLED_RADIUS;
    return select(NONE, mul(padded, padded), is_culled);
}

// A float below the rounded square is at most the true square, so its root is within the radius.
fn full_squared_of(min_radius: Float) -> Float {
    return select(mul(min_radius, min_radius), ZERO, min_radius >= SIGN);
}

fn is_too_short(axis: Vector) -> bool {
    return less(dot3(axis, axis), MIN_SQUARED_LENGTH);
}

// Only the fields that come from a query in the object's space.
fn pair_of(query: Query) -> Pair {
    var pair = Pair();
    pair.kind = query.kind;
    pair.point = query.point;
    pair.axis = query.other;
    pair.low = query.point;
    pair.high = query.point;
    var size = ZERO;
    if query.kind == CAPSULE || query.kind == BLADE {
        let is_rising = ranks(query.point) < ranks(query.other);
        pair.low = select(query.other, query.point, is_rising);
        pair.high = select(query.point, query.other, is_rising);
    }
    if query.kind == CAPSULE {
        size = max(largest_of(query.point), largest_of(query.other));
        pair.axis = sub3(query.other, query.point);
        pair.kind = select(CAPSULE, RADIAL, is_too_short(pair.axis));
    }
    pair.min_radius = query.min_radius;
    pair.max_radius = query.max_radius;
    pair.reach_squared = reach_squared_of(query, size);
    pair.full_squared = full_squared_of(query.min_radius);
    pair.min_severity = query.min_severity;
    pair.detail = query.detail;
    pair.damage = query.damage;
    return pair;
}

@compute @workgroup_size(TILE)
fn make_pairs(@builtin(global_invocation_id) id: vec3<u32>) {
    hidden_zero = batch.zero;
    // If only a uniform ends the loops, lavapipe 22 compiles the shader again for every dispatch.
    hidden_zero &= id.x;
    if id.x >= batch.pair_count {
        return;
    }
    let index = run_of_pair(id.x);
    let run = run_at(index);
    let end = run_at(index + 1u);
    let object = run.object_and_order >> 2u;
    var query = query_at(query_number(run, id.x));
    if query.detail == IN_WORLD {
        query = in_space_of(object, query);
    }
    var pair = pair_of(query);
    let blocks = (end.first_block - run.first_block) / (end.first_pair - run.first_pair);
    pair.first_block = run.first_block + (id.x - run.first_pair) * blocks;
    pair.order = run.object_and_order & 3u;
    pair.members = run.members;
    pair.object = object;
    pair.page = tables[object + OBJECT_PAGE];
    pair.graph = tables[object + OBJECT_GRAPH];
    new_pairs[id.x] = pair;
}
