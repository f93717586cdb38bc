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

const SHEAR = 0x3ed55555u;
const ONE_LESS_SHEAR = 0x3f155556u;

// Rows are those of item 0, and tables are in the model. Any but `to` may be `NONE`.
struct Phase {
    operation: u32,
    count: u32,
    to: u32,
    // A sum starts from the item's own row in `first`.
    first: u32,
    // It then takes the rows that `list` counts from `source`, and subtracts those with a sign bit.
    // Without `starts`, each item has two.
    source: u32,
    list: u32,
    starts: u32,
    // The springs or the matrices.
    numbers: u32,
    // The row of a factor; or where springs put their forces; or products, two bits each.
    detail: u32,
    // The last row is the item's own, or the one that `picks` gives.
    plus: u32,
    picks: u32,
}

fn add6(u: Six, v: Six) -> Six {
    return Six(add3(u.along, v.along), add3(u.about, v.about));
}

fn scale6(v: Six, k: Float) -> Six {
    return Six(scale3(v.along, k), scale3(v.about, k));
}

// A sum may have overflowed, so the guard sees all that is stored.
fn store_row(row: u32, value: Six, spare: Float) {
    state[entry_of(row)] = vec4(admit3(value.along), spare);
    state[entry_of(row) + 1u] = vec4(admit3(value.about), 0u);
}

fn gather(phase: Phase, item: u32) -> Six {
    var sum = Six();
    if phase.first != NONE {
        sum = row_at(phase.first + item);
    }
    var range = select(vec2(2u * item, 2u * item + 2u), vec2(0u), phase.list == NONE);
    if phase.starts != NONE {
        range = vec2(model_word(phase.starts + item), model_word(phase.starts + item + 1u));
    }
    for (var at = range.x; at < range.y; at++) {
        let listed = model_word(phase.list + at);
        let row = row_at(phase.source + (listed & MAGNITUDE));
        let sign_bits = Vector(listed & SIGN);
        sum = add6(sum, Six(row.along ^ sign_bits, row.about ^ sign_bits));
    }
    return sum;
}

// Three entries of one column of the matrix, or of its transpose.
fn column_of(start: u32, is_triangle: bool, is_transposed: bool, three: vec3<u32>, other: u32) -> Vector {
    let rows = select(three, vec3(other), is_transposed);
    let columns = select(vec3(other), three, is_transposed);
    let indices = select(6u * rows, rows * (rows + 1u) / 2u, is_triangle) + columns;
    return select(admit3(numbers_of(start, indices)), Vector(), (columns > rows) & vec3(is_triangle));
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

// `v * across + normal * (dot(normal, v) * extra)`.
fn resist(v: Vector, normal: Vector, across: Float, extra: Float) -> Vector {
    return add3(scale3(v, across), scale3(normal, mul(dot3(normal, v), extra)));
}

// Stores what the spring's second end exerts on its first, about the origin, with twice its energy.
fn respond(phase: Phase, item: u32, motion: Six) {
    let start = item_start(phase.numbers, SPRING_NUMBERS, item);
    let centroid = admit3(numbers_of(start, vec3(0u, 1u, 2u)));
    let normal = admit3(numbers_of(start, vec3(3u, 4u, 5u)));
    // Along the normal, in bending, and what twist adds to that.
    let stiffness = admit3(numbers_of(start, vec3(6u, 7u, 8u)));
    let short_axis = admit3(numbers_of(start, vec3(9u, 10u, 11u)));
    let slip = add3(motion.along, cross3(motion.about, centroid));
    let force = resist(slip, normal, mul(stiffness.x, SHEAR), mul(stiffness.x, ONE_LESS_SHEAR));
    let about_short = scale3(short_axis, dot3(short_axis, motion.about));
    let moment = add3(resist(motion.about, normal, stiffness.y, stiffness.z), about_short);
    var energy = ZERO;
    if phase.detail != NONE {
        store_row(phase.detail + item, Six(force, moment), ZERO);
        energy = add(dot3(slip, force), dot3(motion.about, moment));
    }
    store_row(phase.to + item, Six(force, add3(moment, cross3(centroid, force))), energy);
}

fn run_item(phase: Phase, item: u32) {
    var value = gather(phase, item);
    if phase.operation == SPRING {
        respond(phase, item, value);
        return;
    }
    if phase.operation == SCALE {
        value = scale6(value, state[entry_of(phase.detail)].y);
    } else if phase.operation != KEEP {
        let is_triangle = phase.operation == TRIANGLE;
        let start = item_start(phase.numbers, select(36u, 21u, is_triangle), item);
        for (var products = phase.detail; products != 0u; products >>= 2u) {
            value = product(start, is_triangle, (products & 3u) == TRANSPOSED, value);
        }
    }
    if phase.plus != NONE {
        var pick = item;
        if phase.picks != NONE {
            pick = model_word(phase.picks + item);
        }
        value = add6(value, row_at(phase.plus + pick));
    }
    store_row(phase.to + item, value, ZERO);
}
