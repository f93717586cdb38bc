// Rates the springs of the solves that have converged, and lists what the host needs to know.
// It runs once for a solve, and strengths have any magnitude, so it always uses integers.

const SIX = 0x40c00000u;
const TWIST_SHEAR = 0x4099999au;

// An overloaded spring. A solve reports on itself with a `spring` of `NONE`.
struct StressResult {
    task: u32,
    spring: u32,
    // The spring's utilisation, or the worst of the solve.
    utilisation: Float,
    // Which stress gave it, or the solve's status with its iterations shifted left by 2.
    detail: u32,
}

@group(0) @binding(4) var<storage, read_write> results: array<StressResult>;

// The utilisation, and the first stress that gives it.
fn rating_of(solve: Solve, spring: u32) -> vec2<u32> {
    let start = item_start(solve.springs, 8u, spring);
    let normal = numbers_of(start, vec3(3u, 4u, 5u));
    let area = number_of(start, 7u);
    // The parts along and across the normal: of the force, and then of the moment.
    var along = vec2(ZERO);
    var across = vec2(ZERO);
    for (var part = 0u; part < (2u ^ hidden_zero); part++) {
        let whole = state[entry_of(solve.forces + spring) + part].xyz;
        along = vec2(along.y, dot3(normal, whole));
        let rest = sub3(whole, scale3(normal, along.y));
        across = vec2(across.y, square_root(dot3(rest, rest)));
    }
    let side = square_root(area);
    let bending = div(mul(across.y, SIX), side);
    let twisting = div(mul(absolute(along.y), TWIST_SHEAR), side);
    let loads = add3(Vector(bending, bending, across.x), Vector(along.x ^ SIGN, along.x, twisting));
    var rating = vec2(ZERO, 0u);
    for (var kind = 0u; kind < components(); kind++) {
        let weakness = number_of(item_start(solve.weakness, 3u, spring), kind);
        let ratio = mul(mul(div(component(loads, kind), area), solve.stress_unit), weakness);
        rating = select(rating, vec2(ratio, kind), less(rating.x, ratio));
    }
    return rating;
}

@compute @workgroup_size(SOLVE_THREADS)
fn rate(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    let solve = open_solve(workgroup.x);
    if !is_on_these_pages(solve) || status() != CONVERGED {
        return;
    }
    var worst = ZERO;
    let first = share_of(workgroup.x) * SOLVE_THREADS + thread;
    for (var spring = first; spring < solve.spring_count; spring += solve.workgroups * SOLVE_THREADS) {
        let rating = rating_of(solve, spring);
        state[entry_of(solve.ratings + spring)] = vec4(rating, 0u, 0u);
        worst = max(worst, rating.x);
    }
    if worst > atomicLoad(&work[worst_slot(workgroup.x)]) {
        atomicMax(&work[worst_slot(workgroup.x)], worst);
    }
}

// What does not fit is still counted, and the host asks again with more room.
fn report(result: StressResult) {
    let at = atomicAdd(&work[STATUS_COUNT], 1u);
    if at < arrayLength(&results) {
        results[at] = result;
    }
}

@compute @workgroup_size(SOLVE_THREADS)
fn list_overloads(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let solve = open_solve(workgroup.x);
    if !is_on_these_pages(solve) {
        return;
    }
    let worst = atomicLoad(&work[worst_slot(workgroup.x)]);
    let first = share_of(workgroup.x) * SOLVE_THREADS + thread;
    if first == 0u {
        report(StressResult(solve.task, NONE, worst, status() | (iterations_done() << 2u)));
        atomicMax(&work[STATUS_ROUNDS], iterations_done() - solve.first_iteration);
        atomicMax(&work[STATUS_UNFINISHED], u32(has_more_to_do(solve)));
    }
    if worst <= ONE {
        return;
    }
    let half_worst = select(worst - HIDDEN_BIT, worst, worst == INFINITE);
    for (var spring = first; spring < solve.spring_count; spring += solve.workgroups * SOLVE_THREADS) {
        let rating = state[entry_of(solve.ratings + spring)];
        if rating.x > ONE && rating.x >= half_worst {
            report(StressResult(solve.task, spring, rating.x, rating.y));
        }
    }
}
