// Adds the depth of the hulls that a search has found. They are dealt out to four rows of 32
// invocations. In a round each invocation sets up one of its row's planes, with the one division that
// it takes, and then takes its line through all 32.

const ROWS = 4u;
const COVER_THREADS = ROWS * BLOCK;
// The depth that spends a line, as an integer and as a float.
const SPENT = 0x1000000u;
const SPENT_FLOAT = 0x4b800000u;
// 2^100: the inverse of where a line enters a solid that it starts in.
const NEVER_ENTERS = 0x71800000u;

// A row's planes are numbered through all of its hulls.
struct FoundHull {
    // The number just past the hull's last plane.
    end: u32,
    // In `tables`: where the row's plane 0 would be.
    planes: u32,
    fragment: u32,
    units_per_length: Float,
}

// A line meets the plane at the share of its length that is the inverse of its product with `slope`.
struct Face {
    slope: Vector,
    // The hull's position in `found`, and these two bits.
    flags: u32,
}

const FACING = 0x100u;
const ENDS_HULL = 0x200u;
const LOW_BYTE = 0xffu;

var<workgroup> found: array<FoundHull, COVER_THREADS>;
var<workgroup> found_count: atomic<u32>;
// Each row's hulls in the low byte, and its planes above it.
var<workgroup> row_counts: array<atomic<u32>, ROWS>;
var<workgroup> row_planes: array<u32, ROWS>;
var<workgroup> faces: array<Face, COVER_THREADS>;

// The lines, in the space of the occluder at hand.
var<workgroup> local_lines: array<Vector, BLOCK>;
var<workgroup> lengths: array<Float, BLOCK>;
var<workgroup> bonds: array<u32, BLOCK>;
var<workgroup> depths: array<atomic<u32>, BLOCK>;

// Each invocation calls this at most once before `close_rows`.
fn add_hull(hull: Node, fragment: u32, units_per_length: Float) {
    let row = atomicAdd(&found_count, 1u) % ROWS;
    let before = atomicAdd(&row_counts[row], (hull.count << 8u) | 1u);
    let start = before >> 8u;
    found[row * BLOCK + (before & LOW_BYTE)] =
        FoundHull(start + hull.count, hull.first - start * PLANE_WORDS, fragment, units_per_length);
}

// Only one invocation calls this. Returns the rounds that the hulls take.
fn close_rows() -> u32 {
    var most = 0u;
    for (var row = 0u; row < ROWS; row++) {
        let planes = atomicExchange(&row_counts[row], 0u) >> 8u;
        row_planes[row] = planes;
        most = max(most, planes);
    }
    atomicStore(&found_count, 0u);
    return (most + BLOCK - 1u) / BLOCK;
}

fn face_of(occluder: Occluder, hull: u32, plane: u32) -> Face {
    let at = found[hull].planes + plane * PLANE_WORDS;
    let normal = vector_in_tables(at);
    let widening = select(ZERO, occluder.widening, tables[at + 4u] != 0u);
    var height = sub(add(dot3(normal, occluder.origin), tables[at + 3u]), widening);
    height = select(height, occluder.on_plane | SIGN, absolute(height) <= occluder.on_plane);
    let flags = select(0u, FACING, height < SIGN) | select(0u, ENDS_HULL, plane + 1u == found[hull].end);
    return Face(scale3(normal, div(ONE | SIGN, height)), hull | flags);
}

// `x` rounded down, and at most `SPENT`. `x` is not negative.
fn whole_units(x: Float) -> u32 {
    let significand = (x & FRACTION) | HIDDEN_BIT;
    return select(significand >> min(150u - biased_exponent(x), 31u), SPENT, absolute(x) >= SPENT_FLOAT);
}

// A round adds at most `SPENT` for each of 32 hulls or so, and only to live lines: nothing overflows.
fn add_depth(lane: u32, entry: Float, exit: Float, units_per_length: Float) {
    let share = sub(div(ONE, exit), div(ONE, entry));
    let units = whole_units(mul(share, mul(lengths[lane], units_per_length)));
    if atomicAdd(&depths[lane], units) + units >= SPENT {
        atomicAnd(&live, ~(1u << lane));
    }
}

// Every invocation must call this. The hulls of the fragment `except` add nothing to its line.
fn cross_hulls(thread: u32, rounds: u32, occluder: Occluder, except: u32) {
    let lane = thread % BLOCK;
    let row = thread - lane;
    let total = row_planes[thread / BLOCK];
    let line = local_lines[lane];
    var hull = row;
    // Only values from 1 up matter, and among those floats sort as signed integers do.
    var entry = i32(NEVER_ENTERS);
    var exit = i32(ONE);
    for (var first = 0u; first < rounds * BLOCK; first += BLOCK) {
        if first + lane < total && atomicLoad(&live) != 0u {
            while found[hull].end <= first + lane {
                hull++;
            }
            faces[thread] = face_of(occluder, hull, first + lane);
        }
        workgroupBarrier();
        let count = select(0u, min(total - min(first, total), BLOCK), is_live(lane));
        for (var at = row; at < row + count; at++) {
            let face = faces[at];
            let inverse = bitcast<i32>(dot3(face.slope, line));
            let is_facing = (face.flags & FACING) != 0u;
            entry = select(entry, min(entry, inverse), is_facing);
            exit = select(max(exit, inverse), exit, is_facing);
            if (face.flags & ENDS_HULL) != 0u {
                let ended = found[face.flags & LOW_BYTE];
                if entry > exit && ended.fragment != except {
                    add_depth(lane, u32(entry), u32(exit), ended.units_per_length);
                }
                entry = i32(NEVER_ENTERS);
                exit = i32(ONE);
            }
        }
        workgroupBarrier();
    }
}
