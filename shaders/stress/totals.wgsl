// The long sums, three at a time and in two levels, and the decision to stop.

// Each workgroup adds up its share of three sums, into its row of `to`. The first is over `count` nodes,
// of the dot products of `first` and `source`, or with no source of the squared forces in `first`. The others
// are over `listed` springs, of the energies in `plus` and of the squared forces in `picks`.
const SUM = 5u;
// These add up the `count` rows from `first` that a `SUM` has left. Each workgroup does so for itself.
const CARRY = 6u;
const STEP = 7u;
const PROGRESS = 8u;

// The latest step's work, energy and squared forces, and its length.
const STEP_ROW = 1u;

const MAX_CHANGE = 0x3b800000u;
const MAX_IMBALANCE = 0x39000000u;
const MEMORY = 32u;
const MIN_FROM_SAG = 5u;
const MAX_ITERATIONS = 1000u;

var<private> sag_iterations: u32;

// The first of each invocation's three, then the second, and then the third.
var<workgroup> partials: array<Float, 3u * SOLVE_THREADS>;

fn partials_of(thread: u32) -> Vector {
    return Vector(partials[thread], partials[thread + SOLVE_THREADS], partials[thread + 2u * SOLVE_THREADS]);
}

fn terms_of(phase: Phase, index: u32) -> Vector {
    if phase.operation != SUM {
        return row_at(phase.first + index).along;
    }
    var energy = ZERO;
    if index < phase.listed && phase.plus != NONE {
        energy = state[entry_of(phase.plus + index)].w;
    }
    var force = Vector();
    if index < phase.listed {
        force = state[entry_of(phase.picks + index)].xyz;
    }
    var on_node = ZERO;
    if index < phase.count {
        let row = row_at(phase.first + index);
        let other = row_at(select(phase.source, phase.first, phase.source == NONE) + index);
        on_node = dot6(row, Six(other.along, select(other.about, Vector(), phase.source == NONE)));
    }
    return Vector(on_node, energy, dot3(force, force));
}

// Every invocation must call this.
fn add_up(phase: Phase, thread: u32, share: u32, workgroups: u32) {
    let is_shared = phase.operation == SUM;
    var sums = Vector();
    let first = select(0u, share, is_shared) * SOLVE_THREADS + thread;
    let stride = select(1u, workgroups, is_shared) * SOLVE_THREADS;
    for (var index = first; index < max(phase.count, phase.listed); index += stride) {
        sums = add3(sums, terms_of(phase, index));
    }
    // Two halvings to a barrier.
    for (var width = SOLVE_THREADS; width != 0u; width /= 4u) {
        if thread < width {
            if width < SOLVE_THREADS {
                let others = add3(partials_of(thread + width), partials_of(thread + 3u * width));
                sums = add3(add3(sums, partials_of(thread + 2u * width)), others);
            }
            partials[thread] = sums.x;
            partials[thread + SOLVE_THREADS] = sums.y;
            partials[thread + 2u * SOLVE_THREADS] = sums.z;
        }
        workgroupBarrier();
    }
    if thread == 0u {
        use_sums(phase, share, admit3(add3(sums, partials_of(1u))));
    }
}

fn use_sums(phase: Phase, share: u32, sums: Vector) {
    if phase.operation == SUM {
        state[entry_of(phase.to + share)] = vec4(sums, 0u);
    } else if phase.operation == PROGRESS {
        record_progress(sums.z, sums.x);
    } else {
        var energy = sums.y;
        if phase.operation == CARRY {
            // Nothing of a sag is carried over.
            energy = select(state[entry_of(STEP_ROW)].y, ZERO, sag_iterations != 0u && iterations_done() == 1u);
        }
        var ratio = ZERO;
        if absolute(energy) != ZERO {
            ratio = div(sums.x, energy);
        }
        factor = ratio;
        if phase.operation == STEP && share == 0u {
            state[entry_of(STEP_ROW)] = vec4(sums, ratio);
        }
    }
}

// From the squared forces in the springs and on the nodes. A number that is not finite has tripped the guard.
fn record_progress(held: Float, unbalanced: Float) {
    let before = state[state_start];
    let count = before.y + 1u;
    let step = state[entry_of(STEP_ROW)];
    let gain = mul(step.x, step.w);
    let total_gain = admit(add(before.z, gain));
    let fading = select(ZERO, div(float_of(count), float_of(count + MEMORY)), count > 2u);
    let remembered = mul(before.w, fading);
    let recent_gain = select(remembered, gain, less(remembered, gain));

    let change = mul(step.z, mul(step.w, step.w));
    let slowness = max(count, sag_iterations);
    let latest = scale3(Vector(recent_gain, change, ZERO), float_of(slowness * slowness));
    let allowed = scale3(Vector(total_gain, held, ZERO), MAX_CHANGE);
    let is_balanced = less_equal(unbalanced, mul(held, MAX_IMBALANCE));
    let has_converged = all(ranks(latest) <= ranks(allowed)) && is_balanced && count >= min(sag_iterations, MIN_FROM_SAG);
    let outcome = select(select(RUNNING, FAILED, count >= MAX_ITERATIONS), CONVERGED, has_converged);
    state[state_start] = vec4(outcome, count, total_gain, recent_gain);
}
