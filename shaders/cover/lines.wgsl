// A block's lines, and the space that they sweep.

// A bit for each line that is wanted and not yet spent.
var<workgroup> live: atomic<u32>;
// The box round the live lines' ends, as sort keys. The low corner's are inverted.
var<workgroup> end_keys: array<atomic<u32>, 6>;

fn is_live(lane: u32) -> bool {
    return (atomicLoad(&live) & (1u << lane)) != 0u;
}

// The matrix is in `words`. Loops here end at a hidden three, so that no compiler unrolls them.
fn times(matrix: u32, v: Vector) -> Vector {
    var product = Vector();
    for (var row = 0u; row < (3u ^ hidden_zero); row++) {
        product = Vector(product.yz, dot3(vector_in_words(matrix + 3u * row), v));
    }
    return bounded_vector(product);
}

// What `lines.to_world` takes to the line from the query to a point.
fn offset_to(pair: Pair, lines: Lines, point: Vector) -> Vector {
    var offset = point;
    var start = pair.point;
    var axis = pair.axis;
    var along = SIGN;
    for (var i = 0u; i < (3u ^ hidden_zero); i++) {
        let part = soft_add(offset.x, start.x ^ SIGN);
        if pair.kind == CAPSULE {
            along = soft_add(along, soft_mul(part, axis.x));
        }
        offset = Vector(offset.yz, part);
        start = start.yzx;
        axis = axis.yzx;
    }
    if pair.kind == CAPSULE {
        let t = soft_div(along, lines.axis_squared);
        offset = Vector(select(min(t, ONE), ZERO, t >= SIGN), ZERO, ZERO);
    }
    return bounded_vector(offset);
}

fn sort_keys(v: Vector) -> vec3<u32> {
    return select(v ^ Vector(SIGN), ~v, v >= Vector(SIGN));
}

fn from_sort_keys(keys: vec3<u32>) -> Vector {
    return select(~keys, keys ^ Vector(SIGN), keys >= Vector(SIGN));
}

fn clear_ends() {
    for (var i = 0u; i < 6u; i++) {
        atomicStore(&end_keys[i], 0u);
    }
}

fn include_end(line: Vector) {
    let keys = sort_keys(line);
    atomicMax(&end_keys[0], ~keys.x);
    atomicMax(&end_keys[1], ~keys.y);
    atomicMax(&end_keys[2], ~keys.z);
    atomicMax(&end_keys[3], keys.x);
    atomicMax(&end_keys[4], keys.y);
    atomicMax(&end_keys[5], keys.z);
}

// 1e-20, which stands in for a component of zero. No other is below 2^-40.
const NEARLY_ZERO = 0x1e3ce508u;

// The box round the live lines' ends, with no component of zero.
fn box_of_ends() -> Box {
    let low_keys = vec3(atomicLoad(&end_keys[0]), atomicLoad(&end_keys[1]), atomicLoad(&end_keys[2]));
    let high_keys = vec3(atomicLoad(&end_keys[3]), atomicLoad(&end_keys[4]), atomicLoad(&end_keys[5]));
    let low = from_sort_keys(~low_keys);
    let high = from_sort_keys(high_keys);
    return Box(
        select(low, Vector(NEARLY_ZERO | SIGN), low == Vector()),
        select(high, Vector(NEARLY_ZERO), high == Vector()),
    );
}

// Whether a line with its end in `ends` may meet a box. Its low corner is measured from `above`, and
// its high one from `below`. At a share t of their length the lines are within t times `ends`, so each
// side bounds t. This uses plain floats, as it only rules out what is far from every line.
//
// Error bound: a side's t takes a subtraction and a division. With each wrong by 4 ULP, that is the
// exact t of a side moved by 2^-20 of its distance from the origin, and the host adds four times as
// much to its margin. Nothing overflows, and flushing a t to zero only keeps more.
fn may_cross(ends: Box, above: Vector, below: Vector, other: Box) -> bool {
    let low = bitcast<vec3<f32>>(other.low) - bitcast<vec3<f32>>(above);
    let high = bitcast<vec3<f32>>(other.high) - bitcast<vec3<f32>>(below);
    let at_low = low / bitcast<vec3<f32>>(ends.high);
    let at_high = high / bitcast<vec3<f32>>(ends.low);
    let rises = ends.high < Vector(SIGN);
    let falls = ends.low >= Vector(SIGN);
    let first = max(select(vec3(0.0), at_low, rises), select(vec3(0.0), at_high, falls));
    let last = min(select(at_low, vec3(1.0), rises), select(at_high, vec3(1.0), falls));
    let enter = max(max(first.x, first.y), max(first.z, 0.0));
    return enter <= min(min(last.x, last.y), min(last.z, 1.0)) && all(low <= high);
}
