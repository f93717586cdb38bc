// The phases that one workgroup does together: long sums, and the decision to stop.

// The sum of the products of `first` and `source`, number by number, at eight numbers a row.
const DOT = 5u;
// The sum of the springs' energies in `first`.
const ENERGIES = 6u;
// The sum of the squared forces in `first`.
const SQUARES = 7u;
const PROGRESS = 8u;

// Rows that hold a total and, after a `DOT`, its ratio to the energy.
const ENERGY_ROW = 1u;
const WORK_ROW = 3u;
const HELD_ROW = 4u;
const CHANGE_ROW = 5u;
const UNBALANCED_ROW = 6u;

const MAX_CHANGE = 0x3b800000u;
const MAX_IMBALANCE = 0x39000000u;
const MEMORY = 32u;
const MAX_ITERATIONS = 1000u;

var<workgroup> partials: array<Float, SOLVE_THREADS>;

fn total_in(row: u32) -> Float {
    return state[entry_of(row)].x;
}

fn number_in(rows: u32, index: u32) -> Float {
    let lane = index % 8u;
    let three = state[entry_of(rows + index / 8u) + u32(lane >= 3u)].xyz;
    return select(component(three, lane % 3u), ZERO, lane >= 6u);
}

fn term_of(phase: Phase, index: u32) -> Float {
    if phase.operation == DOT {
        return mul(number_in(phase.first, index), number_in(phase.source, index));
    }
    let row = state[entry_of(phase.first + index)];
    if phase.operation == ENERGIES {
        return row.w;
    }
    return dot3(row.xyz, row.xyz);
}

// Every invocation must call this. Each has two of the 256 partial sums, which take turns.
fn add_up(phase: Phase, thread: u32) {
    var sums = vec2(ZERO);
    for (var index = thread; index < phase.count; index += SOLVE_THREADS) {
        sums = vec2(sums.y, add(sums.x, term_of(phase, index)));
    }
    for (var width = SOLVE_THREADS; width != 0u; width /= 2u) {
        if thread < width {
            if width < SOLVE_THREADS {
                sums = vec2(partials[thread], partials[thread + width]);
            }
            partials[thread] = add(sums.x, sums.y);
        }
        workgroupBarrier();
    }
    if thread == 0u {
        let total = admit(partials[0]);
        var ratio = ZERO;
        if phase.operation == DOT && absolute(total_in(ENERGY_ROW)) != ZERO {
            ratio = div(total, total_in(ENERGY_ROW));
        }
        state[entry_of(phase.to)] = vec4(total, ratio, 0u, 0u);
    }
}

// Only one invocation calls this. A number that is not finite has tripped the guard.
fn record_progress() {
    let before = state[state_start];
    let count = before.y + 1u;
    let step = state[entry_of(WORK_ROW)].y;
    let gain = mul(total_in(WORK_ROW), step);
    let total_gain = admit(add(before.z, gain));
    let fading = select(ZERO, div(float_of(count), float_of(count + MEMORY)), count > 2u);
    let remembered = mul(before.w, fading);
    let recent_gain = select(remembered, gain, less(remembered, gain));

    let change = mul(total_in(CHANGE_ROW), mul(step, step));
    let latest = scale3(Vector(recent_gain, change, ZERO), float_of(count * count));
    let allowed = scale3(Vector(total_gain, total_in(HELD_ROW), ZERO), MAX_CHANGE);
    let is_balanced = less_equal(total_in(UNBALANCED_ROW), mul(total_in(HELD_ROW), MAX_IMBALANCE));
    let has_converged = all(ranks(latest) <= ranks(allowed)) && is_balanced;
    let outcome = select(select(RUNNING, FAILED, count >= MAX_ITERATIONS), CONVERGED, has_converged);
    state[state_start] = vec4(outcome, count, total_gain, recent_gain);
}
