// Rates the springs of the solves that have converged, and lists what the host needs to know.
// It runs once for a solve, and strengths have any magnitude, so it always uses integers.

const SIX = 0x40c00000u;
const THREE = 0x40400000u;
// 1.8, in the shear that twist gives a rectangle.
const TWIST_SHAPE = 0x3fe66666u;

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

struct Face {
    long_axis: Vector,
    // The long and the short side, and the area.
    size: Vector,
    strengths: Vector,
    friction: Float,
}

fn face_at(table: u32, item: u32) -> Face {
    let numbers = numbers_of(table, item);
    return Face(numbers.first, numbers.second, numbers.third, numbers.fourth.x);
}

// A bond's stress along its normal, from bending, and in shear.
fn stresses_of(solve: Solve, spring: u32, face: Face) -> Vector {
    let normal = numbers_of(solve.springs, spring).second;
    // The parts along and across an axis: of the force and of the moment for the normal, and then
    // of what is left of the moment for the long axis.
    var along = Vector();
    var across = Vector();
    var rest = Vector();
    for (var part = 0u; part < components(); part++) {
        let axis = select(normal, face.long_axis, part == 2u);
        let whole = select(state[entry_of(solve.forces + spring) + part % 2u].xyz, rest, part == 2u);
        along = Vector(along.yz, dot3(axis, whole));
        rest = sub3(whole, scale3(axis, along.z));
        across = Vector(across.yz, square_root(dot3(rest, rest)));
    }
    let sides = face.size.xyy;
    let shares = div3(Vector(across.z, along.z, sides.y), sides.xyx);
    let bending = mul(square_root(add(mul(shares.y, shares.y), mul(shares.x, shares.x))), SIX);
    let twisting = div(mul(absolute(along.y), add(mul(shares.z, TWIST_SHAPE), THREE)), sides.y);
    return div3(Vector(along.x, bending, add(across.x, twisting)), face.size.zzz);
}

// A loop, so that the division is compiled once.
fn div3(u: Vector, v: Vector) -> Vector {
    var quotients = Vector();
    for (var at = 0u; at < components(); at++) {
        quotients = Vector(quotients.yz, div(component(u, at), component(v, at)));
    }
    return quotients;
}

// The utilisation, and the first way of failing that gives it.
fn rating_of(solve: Solve, spring: u32) -> vec2<u32> {
    let face = face_at(solve.faces, spring);
    let stresses = stresses_of(solve, spring, face);
    let pressure = select(ZERO, stresses.x ^ SIGN, less(stresses.x, ZERO));
    let world_pressure = mul(pressure, solve.stress_unit);
    var strengths = face.strengths;
    strengths.z = add(strengths.z, mul(face.friction, world_pressure));
    let edges = Vector(sub(stresses.y, stresses.x), add(stresses.y, stresses.x), stresses.z);
    var ratios = div3(scale3(edges, solve.stress_unit), strengths);
    let thrust = div3(Vector(stresses.y, world_pressure, ONE), Vector(mul(pressure, THREE), strengths.x, ONE));
    let cracked = add(thrust.x, thrust.y);
    ratios.y = select(ratios.y, cracked, less(cracked, ratios.y));
    var rating = vec2(ZERO, 0u);
    for (var kind = 0u; kind < components(); kind++) {
        let ratio = component(ratios, kind);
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
