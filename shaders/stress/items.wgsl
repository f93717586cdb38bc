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
    return row_at(phase.source + (entry & MAGNITUDE));
}

fn add_signed(sum: Six, row: Six, entry: u32) -> Six {
    return add6(sum, Six(row.along ^ Vector(entry & SIGN), row.about ^ Vector(entry & SIGN)));
}

// A turn fetches four rows before it adds any, so that it waits for memory once for them all.
fn gather(phase: Phase, list: List, own: Six) -> Six {
    var sum = own;
    for (var index = 0u; index < list.whole_length; index += ROWS_PER_TURN) {
        let entries = entries_in(phase, list, index);
        let first = listed_row(phase, entries.x);
        let second = listed_row(phase, entries.y);
        let third = listed_row(phase, entries.z);
        let fourth = listed_row(phase, entries.w);
        sum = add_signed(add_signed(sum, first, entries.x), second, entries.y);
        if index + 2u < list.whole_length {
            sum = add_signed(add_signed(sum, third, entries.z), fourth, entries.w);
        }
    }
    return sum;
}

fn multiply(phase: Phase, patched: vec2<u32>, item: u32, v: Six) -> Six {
    let is_triangle = phase.operation == TRIANGLE;
    var matrix = matrix_at(matrix_address(phase, patched, item, select(SQUARE_WORDS, TRIANGLE_WORDS, is_triangle)), is_triangle);
    var value = v;
    var form = PLAIN;
    for (var products = phase.detail; products != 0u; products >>= 2u) {
        if (products & 3u) != form {
            matrix = transposed(matrix);
            form = products & 3u;
        }
        value = product(matrix, value);
    }
    return value;
}

// Stores what the spring's second end exerts on its first, about the origin, with twice its energy.
fn exert(phase: Phase, item: u32, motion: Six) {
    let spring = spring_at(phase.numbers, item);
    let response = respond(spring, motion);
    var energy = ZERO;
    if phase.detail != NONE {
        store_row(phase.detail + item, response.at_centroid, ZERO);
        energy = dot6(Six(response.slip, motion.about), response.at_centroid);
    }
    store_row(phase.to + item, load_from(spring.centroid, response.at_centroid), energy);
}

fn dot6(u: Six, v: Six) -> Float {
    return add(dot3(u.along, v.along), dot3(u.about, v.about));
}

fn run_item(phase: Phase, item: u32) {
    let skipped = word_of_set(phase.skipped, item);
    let patched = cell_of(phase.patched, item);
    var value = Six();
    if phase.first != NONE {
        value = row_at(phase.first + item);
    }
    let list = list_of(phase, item);
    if has_bit(skipped, item) {
        return;
    }
    value = gather(phase, list, value);
    if phase.operation == SPRING {
        exert(phase, item, value);
        return;
    }
    if phase.operation == SCALE {
        value = scale6(value, factor);
    } else if phase.operation != KEEP {
        value = multiply(phase, patched, item, value);
    }
    if phase.plus != NONE {
        var pick = item;
        if phase.picks != NONE {
            let replacement = place_in(patched, item, 1u);
            pick = word_at(select(replacement, phase.picks + item, replacement == NONE));
        }
        value = add6(value, row_at(phase.plus + pick));
    }
    store_row(phase.to + item, value, ZERO);
}
