
// Finds the span under a point, through a hash table of tiles.

const OPEN = 1073741824i;
const MAX_HEAP = 16777216i;
const SLOPE_BITS = 6u;
const NO_HEAP = 0xffffffffu;

struct Gap {
    bottom: i32,
    top: i32,
    slope: vec2<i32>,
    is_edge: bool,
    heap: i32,
    ceiling: i32,
    middle: vec2<i32>,
    // Its place in `heaps`.
    place: u32,
}

// The last tile that was looked for. Its key is 0 if it is missing.
var<private> tile: RubbleTile;
// The first missing tile that this invocation has read, or 0.
var<private> missing: u32;

fn key_under(point: Triple) -> u32 {
    let coordinates = bitcast<vec2<u32>>((point.xz >> vec2(CELL_BITS + 4u)) + 0x8000);
    return (coordinates.x & 0xffffu) | (coordinates.y << 16u);
}

fn home(key: u32, bits: u32) -> u32 {
    return (key * 0x9e3779b1u) >> (32u - bits);
}

// The table is never full, so the search ends.
fn go_to(key: u32) {
    if tile.key != key {
        var at = home(key, tick.directory_bits);
        while directory[at].key != key && directory[at].key != 0u {
            at = (at + 1u) & ((1u << tick.directory_bits) - 1u);
        }
        tile = directory[at];
    }
}

fn gap_at(point: Triple) -> Gap {
    let key = key_under(point);
    go_to(key);
    if tile.key != key && missing == 0u {
        missing = key;
    }
    let column = bitcast<vec2<u32>>(point.xz >> vec2(CELL_BITS)) & vec2(15u);
    let first = (column.y * 16u + column.x) * tile.depth;
    var below = 0u;
    var above = tile.depth;
    var ceiling = OPEN;
    while below < above {
        let at = (below + above) >> 1u;
        let bottom = spans[tile.spans + first + at].bottom;
        if bottom <= point.y {
            below = at + 1u;
        } else {
            above = at;
            ceiling = bottom;
        }
    }
    let middle = (point.xz & vec2(-CELL)) + CELL / 2;
    var gap = Gap(-OPEN, -OPEN, vec2(0i), false, 0, ceiling, middle, NO_HEAP);
    if below > 0u {
        let span = spans[tile.spans + first + below - 1u];
        gap.bottom = span.bottom;
        gap.top = span.top;
        gap.slope = bitcast<vec2<i32>>(vec2(span.slope_edge) << vec2(24u, 16u)) >> vec2(24u);
        gap.is_edge = (span.slope_edge >> 16u) != 0u;
        gap.place = tile.heaps + first + below - 1u;
        gap.heap = clamp(atomicLoad(&heaps[gap.place]), 0, MAX_HEAP);
    }
    return gap;
}

fn floor_at(gap: Gap, point: Triple) -> i32 {
    return gap.top + (dot(gap.slope, point.xz - gap.middle) >> SLOPE_BITS);
}
