// The phases that work item by item: sum some rows, transform the sum, add one more row, and store it.
// The host lists the rows of each sum in the reference's order, so no order is left to the device.

// What a phase does with each item's sum.
const KEEP = 0u;
const SCALE = 1u;
const SPRING = 2u;
const TRIANGLE = 3u;
const SQUARE = 4u;

// A product with the item's matrix.
const PLAIN = 1u;
const TRANSPOSED = 2u;

const ROWS_PER_TURN = 4u;

// The latest total's ratio to the energy.
var<workgroup> factor: Float;

// A sum may have overflowed, so the guard sees all that is stored.
fn store_row(row: u32, value: Six, spare: Float) {
    state[entry_of(row)] = vec4(admit3(value.along), spare);
    state[entry_of(row) + 1u] = vec4(admit3(value.about), 0u);
}

// Zeros for an entry of `NONE`, which change nothing but the sign of a zero.
fn listed_row(phase: Phase, entry: u32) -> Six {
    if entry == NONE {
        return Six();
    }
    let row = row_at(phase.source + (entry & MAGNITUDE));
    return Six(row.along ^ Vector(entry & SIGN), row.about ^ Vector(entry & SIGN));
}

// A turn fetches four rows before it adds any, so that it waits for memory once for them all.
fn gather(phase: Phase, item: u32) -> Six {
    var sum = Six();
    if phase.first != NONE {
        sum = row_at(phase.first + item);
    }
    let list = list_of(phase, item);
    for (var index = 0u; index < list.whole_length; index += ROWS_PER_TURN) {
        let entries = vec4(
            entry_in(phase, list, index), entry_in(phase, list, index + 1u),
            entry_in(phase, list, index + 2u), entry_in(phase, list, index + 3u),
        );
        let first = listed_row(phase, entries.x);
        let second = listed_row(phase, entries.y);
        let third = listed_row(phase, entries.z);
        let fourth = listed_row(phase, entries.w);
        sum = add6(add6(add6(add6(sum, first), second), third), fourth);
    }
    return sum;
}

// The zeros of a triangle change nothing but the sign of a zero.
fn product(start: u32, is_triangle: bool, is_transposed: bool, v: Six) -> Six {
    var sum = Six();
    var rest = v;
    for (var column = 0u; column < (6u ^ hidden_zero); column++) {
        let along = column_of(start, is_triangle, is_transposed, vec3(0u, 1u, 2u), column);
        let about = column_of(start, is_triangle, is_transposed, vec3(3u, 4u, 5u), column);
        sum = add6(sum, scale6(Six(along, about), rest.along.x));
        rest = Six(Vector(rest.along.yz, rest.about.x), rest.about.yzx);
    }
    return sum;
}

// Stores what the spring's second end exerts on its first, about the origin, with twice its energy.
fn exert(phase: Phase, item: u32, motion: Six) {
    let spring = item_start(phase.numbers, SPRING_NUMBERS, item);
    let centroid = centroid_of(spring);
    let response = respond(spring, centroid, motion);
    var energy = ZERO;
    if phase.detail != NONE {
        store_row(phase.detail + item, response.at_centroid, ZERO);
        energy = dot6(Six(response.slip, motion.about), response.at_centroid);
    }
    store_row(phase.to + item, load_from(centroid, response.at_centroid), energy);
}

fn dot6(u: Six, v: Six) -> Float {
    return add(dot3(u.along, v.along), dot3(u.about, v.about));
}

fn run_item(phase: Phase, item: u32) {
    if is_in(phase.skipped, item) {
        return;
    }
    var value = gather(phase, item);
    if phase.operation == SPRING {
        exert(phase, item, value);
        return;
    }
    if phase.operation == SCALE {
        value = scale6(value, factor);
    } else if phase.operation != KEEP {
        let is_triangle = phase.operation == TRIANGLE;
        let start = matrix_of(phase, item, select(36u, 21u, is_triangle));
        for (var products = phase.detail; products != 0u; products >>= 2u) {
            value = product(start, is_triangle, (products & 3u) == TRANSPOSED, value);
        }
    }
    if phase.plus != NONE {
        var pick = item;
        if phase.picks != NONE {
            let replacement = find(phase.patched, item, 1u);
            pick = word_at(select(replacement, phase.picks + item, replacement == NONE));
        }
        value = add6(value, row_at(phase.plus + pick));
    }
    store_row(phase.to + item, value, ZERO);
}
