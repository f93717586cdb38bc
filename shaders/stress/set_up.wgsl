// Readies a new solve: its rows, its patch, its loads, and the matrices that its damage has changed.
//
// Each stage is one level. `sum_stiffnesses` leaves the columns of each stale item's sum in six rows, and
// `factor_sums` replaces them with its matrix. Stiffnesses have any magnitude, so both use integers,
// though a fenced `sum_stiffnesses` goes first and does the columns that it can.

// An item in the sparse table `to` sums the springs or the couplings in its list, about its centre in
// `picks`, or in `plus` if it is past `listed`. `detail` is its role.
const SUM_SPRINGS = 9u;
const SUM_COUPLINGS = 10u;
// Each node has the load or the motion in `patched`, or else its weight in `numbers` under the gravity at `detail`.
const WEIGH = 11u;

const SMOOTHER = 1u;
const SOFTENING_ROOT = 0x3f59999au;
const DAMPING_ROOT = 0x3f733333u;
const RIDGE = 0x36000000u;
const NEGLIGIBLE = 0x29800000u;
const MIN_LOAD = 0x33800000u;

// A matrix by row, of which only the lower triangle is not zero.
var<private> entries: array<Float, 36>;
var<private> reciprocals: array<Float, 6>;

// An upload is a sparse table of the entries that are not zero, since most of a patch's sets are empty.
fn uploaded_entry(upload: u32, index: u32) -> vec4<u32> {
    let table = upload + index / 32u * 2u;
    let place = place_in(vec2(words[table], words[table + 1u]), index, 4u);
    if place == NONE {
        return vec4(0u);
    }
    let at = upload + place;
    return vec4(words[at], words[at + 1u], words[at + 2u], words[at + 3u]);
}

@compute @workgroup_size(SOLVE_THREADS)
fn begin_solves(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let solve = open_solve(workgroup.x);
    if !is_on_these_pages(solve) || solve.upload_entries == 0u {
        return;
    }
    let first = share_of(workgroup.x) * SOLVE_THREADS + thread;
    for (var at = first; at < solve.row_entries + solve.upload_entries; at += solve.workgroups * SOLVE_THREADS) {
        state[state_start + at] = vec4(0u);
        if at >= solve.row_entries {
            state[state_start + at] = uploaded_entry(solve.upload, at - solve.row_entries);
        }
    }
}

var<workgroup> stage_index: u32;

// Every invocation must call this. It has no phase if the solve has nothing to do. The last dispatch of a stage `ends` it.
fn take_stage(solve: Solve, workgroup: u32, thread: u32, ends: bool) -> Stage {
    if thread == 0u {
        stage_index = NONE;
        if is_on_these_pages(solve) && solve.upload_entries != 0u {
            stage_index = atomicAdd(&work[set_up_clock_slot(workgroup)], u32(ends));
        }
    }
    let index = workgroupUniformLoad(&stage_index);
    if index >= solve.set_up_stage_count {
        return Stage();
    }
    return stage_at(solve.set_up_stages, index);
}

fn phase_of(stage: Stage, index: u32) -> Phase {
    return phase_from(
        phase_entry(stage, index, 0u), phase_entry(stage, index, 1u), phase_entry(stage, index, 2u), phase_entry(stage, index, 3u),
    );
}

fn centre_of(phase: Phase, item: u32) -> Vector {
    return vector_at(select(phase.plus + 3u * (item - phase.listed), phase.picks + 3u * item, item < phase.listed));
}

fn number_in(value: Six, index: u32) -> Float {
    return component(select(value.along, value.about, index >= 3u), index % 3u);
}

// `respond` to the unit motion of one column, without its products by one and by zero. Those change
// nothing but the sign of a zero, and would double the time that FXC takes.
fn spring_column(spring: Spring, centroid: Vector, column: u32) -> Six {
    let normal = spring.normal;
    let stiffness = spring.stiffness;
    let short_axis = spring.short_axis;
    let is_shift = vec3(0u, 1u, 2u) == vec3(column);
    let is_turn = vec3(3u, 4u, 5u) == vec3(column);
    let swept = select(Vector(), centroid.zxy, is_turn.yzx) | select(Vector(), centroid.yzx ^ Vector(SIGN), is_turn.zxy);
    let slip = select(swept, Vector(ONE), is_shift);
    let force = resist(slip, normal, mul(stiffness.x, SHEAR), mul(stiffness.x, ONE_LESS_SHEAR));
    let twist = scale3(normal, mul(number_in(Six(Vector(), normal), column), stiffness.z));
    let about_short = scale3(short_axis, number_in(Six(Vector(), short_axis), column));
    return Six(force, add3(add3(select(Vector(), stiffness.yyy, is_turn), twist), about_short));
}

// Three entries of one column of a triangle.
fn column_of(triangle: u32, rows: vec3<u32>, column: u32) -> Vector {
    return admit3(select(words_at(triangle + rows * (rows + 1u) / 2u + column), Vector(), vec3(column) > rows));
}

// One column of the sum of an item's stiffnesses.
fn column_sum(phase: Phase, item: u32, column: u32) -> Six {
    let centre = admit3(centre_of(phase, item));
    let list = list_of(phase, item);
    // A spring is one term, and a coupling has one for each of its columns.
    let terms = select(6u, 1u, phase.operation == SUM_SPRINGS);
    var sum = Six();
    for (var index = 0u; index < list.whole_length * terms; index++) {
        let entry = entries_in(phase, list, index / terms).x;
        if entry == NONE {
            continue;
        }
        // A coupling's columns are loads at the origin.
        var point = centre ^ Vector(SIGN);
        var term: Six;
        if phase.operation == SUM_SPRINGS {
            let spring = spring_at(phase.numbers, entry & MAGNITUDE);
            point = add3(spring.centroid, point);
            term = spring_column(spring, point, column);
        } else {
            let start = matrix_address(phase, cell_of(phase.patched, entry & MAGNITUDE), entry & MAGNITUDE, TRIANGLE_WORDS);
            term.along = column_of(start, vec3(0u, 1u, 2u), index % 6u);
            term.about = column_of(start, vec3(3u, 4u, 5u), index % 6u);
        }
        term = load_from(point, term);
        if phase.operation == SUM_COUPLINGS {
            term = scale6(term, number_in(term, column));
        }
        sum = add6(sum, term);
    }
    return Six(admit3(sum.along), admit3(sum.about));
}

fn row_of_address(address: u32) -> u32 {
    return (address - IN_ROWS) / 8u;
}

fn set_row(row: u32, value: Six) {
    state[entry_of(row)] = vec4(value.along, 0u);
    state[entry_of(row) + 1u] = vec4(value.about, 0u);
}

// A row's spare word says that it has its sum.
fn store_column_sum(phase: Phase, item: u32, column: u32, entry: u32) {
    if state[entry].w != 0u {
        return;
    }
    reset_guard();
    let sum = column_sum(phase, item, column);
    state[entry] = vec4(sum.along, u32(!guard_tripped()));
    state[entry + 1u] = vec4(sum.about, 0u);
}

@compute @workgroup_size(SOLVE_THREADS)
fn sum_stiffnesses(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    let solve = open_solve(workgroup.x);
    let stage = take_stage(solve, workgroup.x, thread, false);
    let first = share_of(workgroup.x) * SOLVE_THREADS + thread;
    for (var index = 0u; index < stage.phase_count; index++) {
        let phase = phase_of(stage, index);
        let columns = select(6u * phase.count, 0u, phase.operation == WEIGH);
        for (var at = first; at < columns; at += solve.workgroups * SOLVE_THREADS) {
            let rows = find(phase.to, at / 6u, OWN_MATRIX_WORDS);
            if rows != NONE {
                store_column_sum(phase, at / 6u, at % 6u, entry_of(row_of_address(rows) + at % 6u));
            }
        }
    }
}

fn or_zero_within(x: Float, limit: Float) -> Float {
    return select(ZERO, x, less(limit, absolute(x)));
}

fn weigh(phase: Phase, node: u32) {
    if has_bit(word_of_set(phase.skipped, node), node) {
        return;
    }
    let given = find(phase.patched, node, 6u);
    var load: Six;
    if given == NONE {
        let force = scale3(vector_at(phase.detail), word_at(phase.numbers + 4u * node + 3u));
        load = Six(force, cross3(vector_at(phase.numbers + 4u * node), force));
    } else {
        load = Six(vector_at(given), vector_at(given + 3u));
    }
    let least = Vector(MIN_LOAD);
    set_row(phase.to + node, Six(
        select(Vector(), load.along, (load.along & Vector(MAGNITUDE)) > least),
        select(Vector(), load.about, (load.about & Vector(MAGNITUDE)) > least),
    ));
}

// Six, but hidden, so that no compiler unrolls the loops.
fn size() -> u32 {
    return 6u ^ hidden_zero;
}

// `left`, less the products of `count` pairs of entries. The first of a pair moves along a row.
fn less_products(left: Float, first: u32, second: u32, second_stride: u32, count: u32) -> Float {
    var rest = left;
    for (var step = 0u; step < count; step++) {
        rest = sub(rest, mul(entries[first + step], entries[second + step * second_stride]));
    }
    return rest;
}

fn cholesky() {
    let ridge = mul(add(add(entries[21], entries[28]), entries[35]), RIDGE);
    for (var column = 0u; column < size(); column++) {
        for (var row = column; row < size(); row++) {
            let left = less_products(entries[6u * row + column], 6u * row, 6u * column, 1u, column);
            if row == column {
                let pivot = add(select(ZERO, left, less(ZERO, left)), select(ridge, ZERO, row < 3u));
                let root = square_root(select(pivot, HIDDEN_BIT, less(pivot, HIDDEN_BIT)));
                reciprocals[column] = div(ONE, root);
                entries[7u * row] = root;
            } else {
                entries[6u * row + column] = mul(left, reciprocals[column]);
            }
        }
    }
}

fn invert() {
    for (var row = 0u; row < size(); row++) {
        for (var column = 0u; column < row; column++) {
            let left = less_products(ZERO, 6u * row + column, 7u * column, 6u, row - column);
            entries[6u * row + column] = mul(left, reciprocals[row]);
        }
        entries[7u * row] = reciprocals[row];
    }
}

fn entries_at(places: vec3<u32>) -> Vector {
    return Vector(entries[places.x], entries[places.y], entries[places.z]);
}

// This changes only the block that joins shifts to turns.
fn move_to_origin(centre: Vector, is_inverse: bool) {
    let axes = vec3(0u, 1u, 2u);
    for (var line = 0u; 2u * line < size(); line++) {
        let arm = select(6u * axes + line, 6u * line + 21u + axes, is_inverse);
        let places = select(6u * axes + 18u + line, 6u * line + 18u + axes, is_inverse);
        let moved = add3(entries_at(places), cross3(centre, entries_at(arm)));
        entries[places.x] = moved.x;
        entries[places.y] = moved.y;
        entries[places.z] = moved.z;
    }
}

fn factor_sum(phase: Phase, item: u32, rows: u32) {
    for (var at = 0u; at < 6u * size(); at++) {
        entries[at] = select(ZERO, number_in(row_at(rows + at % 6u), at / 6u), at % 6u <= at / 6u);
    }
    cholesky();
    let is_inverse = phase.detail == SMOOTHER;
    if is_inverse {
        invert();
    }
    move_to_origin(centre_of(phase, item), is_inverse);
    var largest = ZERO;
    for (var at = 0u; at < 6u * size(); at++) {
        largest = max(largest, absolute(entries[at]));
    }
    let limit = mul(largest, NEGLIGIBLE);
    // The triangle is stored row after row, four numbers to an entry.
    var four = vec4(0u);
    var count = 0u;
    for (var at = 0u; at < 6u * size() + 3u; at++) {
        if at % 6u <= at / 6u {
            let number = or_zero_within(select(ZERO, entries[min(at, 35u)], at < 36u), limit);
            four = vec4(four.yzw, mul(number, select(SOFTENING_ROOT, DAMPING_ROOT, is_inverse)));
            count++;
            if count % 4u == 0u {
                state[entry_of(rows) + count / 4u - 1u] = four;
            }
        }
    }
}

@compute @workgroup_size(SOLVE_THREADS)
fn factor_sums(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    let solve = open_solve(workgroup.x);
    let stage = take_stage(solve, workgroup.x, thread, true);
    let first = share_of(workgroup.x) * SOLVE_THREADS + thread;
    for (var index = 0u; index < stage.phase_count; index++) {
        let phase = phase_of(stage, index);
        for (var item = first; item < phase.count; item += solve.workgroups * SOLVE_THREADS) {
            if phase.operation == WEIGH {
                weigh(phase, item);
                continue;
            }
            let rows = find(phase.to, item, OWN_MATRIX_WORDS);
            if rows != NONE {
                factor_sum(phase, item, row_of_address(rows));
            }
        }
    }
}
