// A blast on the surface of a fragment's box: how near it comes, and the lines that find how much of
// it is hidden. docs/contributing/arithmetic.md gives the formulas. Numbers are bounded before every
// product.

const HALVINGS = 24u;
// Where the parts of a fragment's box are. It starts with its centre.
const AXES_AT = 3u;
const HALF_AT = 12u;
const ALIGNED_AT = 15u;
const OPENNESS_AT = 21u;
const DETAIL_AT = 27u;
const FRAGMENT_BOX_WORDS = 28u;

const NINE = 0x41100000u;
const ONE_EIGHTEENTH = 0x3d638e39u;
const TWO_TO_THE_EIGHTH = 0x43800000u;

// One fragment, as the blast sees it. Vectors run from the blast along the axes of the box.
struct View {
    nearest: Vector,
    // In the open.
    severity: Float,
    // The part of the box that is within the blast's radius on each axis.
    low: Vector,
    line_count: u32,
    size: Vector,
    // The share of a capsule's axis at which it comes nearest.
    along: Float,
}

fn lesser(u: Vector, v: Vector) -> Vector {
    return select(v, u, ranks(u) < ranks(v));
}

fn greater(u: Vector, v: Vector) -> Vector {
    return select(u, v, ranks(u) < ranks(v));
}

// Into the axes of the box at `shape` with strides of (3, 1), and out of them with (1, 3).
fn turn(shape: u32, strides: vec2<u32>, v: Vector) -> Vector {
    var product = Vector();
    for (var row = 0u; row < (3u ^ hidden_zero); row++) {
        let at = shape + AXES_AT + row * strides.x;
        let axis = Vector(tables[at], tables[at + strides.y], tables[at + 2u * strides.y]);
        product = Vector(product.yz, dot3(axis, v));
    }
    return bounded_vector(product);
}

// A box, measured from `start + way * share`.
fn seen_from(start: Vector, way: Vector, share: Float, corners: Box) -> Box {
    var seen = Box();
    for (var i = 0u; i < (3u ^ hidden_zero); i++) {
        let at = add(component(start, i), mul(component(way, i), share));
        seen.low = Vector(seen.low.yz, bounded(sub(component(corners.low, i), at)));
        seen.high = Vector(seen.high.yz, bounded(sub(component(corners.high, i), at)));
    }
    return seen;
}

fn falloff_at(surfaces: Surfaces, gap: Float) -> Float {
    if less_equal(gap, surfaces.min_radius) {
        return ONE;
    }
    if less_equal(surfaces.max_radius, gap) {
        return ZERO;
    }
    return sub(ONE, div(sub(gap, surfaces.min_radius), sub(surfaces.max_radius, surfaces.min_radius)));
}

fn view_of(surfaces: Surfaces, shape: u32) -> View {
    let start = bounded_vector(sub3(surfaces.start, vector_in_tables(shape)));
    var turned = start;
    var way = surfaces.axis;
    for (var i = 0u; i < (2u ^ hidden_zero); i++) {
        let next = turn(shape, vec2(3u, 1u), turned);
        turned = way;
        way = next;
    }
    let half = vector_in_tables(shape + HALF_AT);
    let is_capsule = any(surfaces.axis != Vector());
    var view = View();
    var seen = Box();
    var squared = ZERO;
    // The halvings, then the box along the graph's axes and then the fragment's own share one copy of
    // the arithmetic.
    var shares = 0u;
    for (var part = select(HALVINGS, 0u, is_capsule); part < HALVINGS + 2u; part++) {
        let is_halving = part < HALVINGS;
        let is_aligned = part == HALVINGS;
        let further = shares | select(0u, (1u << (HALVINGS - 1u)) >> part, is_halving);
        view.along = select(float_of(max(further, 1u)) - (HALVINGS << 23u), ZERO, further == 0u);
        var corners = Box(half ^ Vector(SIGN), half);
        if is_aligned {
            corners = Box(vector_in_tables(shape + ALIGNED_AT), vector_in_tables(shape + ALIGNED_AT + 3u));
        }
        seen = seen_from(select(turned, start, is_aligned), select(way, surfaces.axis, is_aligned), view.along, corners);
        view.nearest = greater(seen.low, lesser(seen.high, Vector()));
        let product = dot3(view.nearest, select(view.nearest, way, is_halving));
        shares = select(shares, further, rank(product) > 0);
        squared = select(max(squared, product), ZERO, is_halving);
    }
    view.low = greater(seen.low, Vector(surfaces.radius | SIGN));
    view.size = bounded_vector(sub3(lesser(seen.high, Vector(surfaces.radius)), view.low));
    let diagonal = mul(dot3(view.size, view.size), tables[shape + DETAIL_AT]);
    view.line_count = select(1u, 3u, mul(diagonal, TWO_TO_THE_EIGHTH) >= squared);
    view.line_count = select(view.line_count, MAX_LINES, mul(diagonal, NINE) >= squared);
    view.line_count = select(view.line_count, 1u, is_capsule);
    view.severity = falloff_at(surfaces, square_root(squared));
    return view;
}

fn middle_of(ninth: u32) -> Float {
    return mul(float_of(2u * ninth + 1u), ONE_EIGHTEENTH);
}

// The end of one of a view's lines, from the blast and along the graph's axes.
fn offset_to_surface(view: View, shape: u32, radius_squared: Float, index: u32) -> Vector {
    let third = index % 3u;
    let rest = index / 3u;
    var point = Vector();
    var running = Vector();
    for (var axis = 0u; axis < (3u ^ hidden_zero); axis++) {
        let ninth = (((3u * third + rest) << axis) + 4u) % 9u;
        let part = add(component(view.low, axis), mul(component(view.size, axis), middle_of(ninth)));
        let gap = component(view.nearest, axis);
        let area = bounded(mul(component(view.size.yzx, axis), component(view.size.zxy, axis)));
        let openness = tables[shape + OPENNESS_AT + select(0u, 3u, rank(gap) < 0) + axis];
        point = Vector(point.yz, bounded(part));
        running = Vector(running.yz, add(running.z, mul(mul(absolute(gap), area), openness)));
    }
    let pick = mul(running.z, middle_of((third + rest + 1u) % 3u * 3u + (rest + 1u) % 3u));
    let is_picked = (Vector(pick) < running) & (Vector(pick) >= Vector(ZERO, running.xy));
    point = select(point, view.nearest, is_picked);
    point = select(point, view.nearest, dot3(point, point) > radius_squared);
    return turn(shape, vec2(1u, 3u), point);
}

// Gives each marked fragment its severity in the open, and leaves its lines for `cover`.
@compute @workgroup_size(BLOCK)
fn surfaces(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    hidden_zero = batch.zero;
    let block = batch.block_count - 1u - group.x;
    let pair_index = atomicLoad(&work[batch.block_pairs + block]);
    let slot = marked_bond(block, pair_index, lane).y;
    if slot == NONE {
        return;
    }
    let pair = pairs[pair_index];
    let lines = lines_at(pair.detail);
    if lines.surfaces == NONE {
        return;
    }
    let blast = surfaces_at(lines.surfaces);
    let shape = words[blast.boxes + block - pair.first_block] + lane * FRAGMENT_BOX_WORDS;
    let view = view_of(blast, shape);
    set_severity(slot, view.severity, blast.min_severity);
    if view.severity < blast.min_severity || lines.occluder_count == 0u {
        return;
    }
    let first = surface_lines_of(block, lane);
    severities[first] = view.line_count;
    for (var index = 0u; index < view.line_count; index++) {
        var offset = Vector(view.along, ZERO, ZERO);
        if pair.kind != CAPSULE {
            offset = offset_to_surface(view, shape, blast.radius_squared, index);
        }
        severities[first + 1u + 3u * index] = offset.x;
        severities[first + 2u + 3u * index] = offset.y;
        severities[first + 3u + 3u * index] = offset.z;
    }
}
