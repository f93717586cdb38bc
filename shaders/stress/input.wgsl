// The structures that a batch solves. Each has some workgroups, and each of those a share of its work.
//
// A solve's time is mostly waiting for memory. A GPU waits for a load only where its value is first used,
// so the solver's branches do nothing with what they load, and their loads overlap.

const SOLVE_THREADS = 128u;
// Those of a spring or of a face. `src/stress` says what their numbers are.
const NUMBER_ENTRIES = 3u;

// What depends on neither damage nor loads. Word 0 is the page's number.
@group(2) @binding(0) var<storage, read> models: array<vec4<u32>>;
// Each solve's rows, of two entries each, and then its patch. The page's number comes first.
@group(3) @binding(0) var<storage, read_write> state: array<vec4<u32>>;

struct Solve {
    task: u32,
    model_page: u32,
    model: u32,
    state_page: u32,
    state: u32,
    workgroups: u32,
    // The iterations done before the batch, and the most in all.
    first_iteration: u32,
    iterations: u32,
    stress_unit: Float,
    // The entries of its rows, which its patch follows.
    row_entries: u32,
    // Where a new solve's patch is in `words`, and its entries once unpacked. There are none if the solve has begun.
    upload: u32,
    upload_entries: u32,
    // Addresses.
    set_up_stages: u32,
    set_up_stage_count: u32,
    stages: u32,
    stage_count: u32,
    longest_stage: u32,
    // How many phases of an iteration find its direction. A first iteration that has a sag skips them.
    turn_phases: u32,
    // Those of the sag that it starts from, or else 0.
    sag_iterations: u32,
    springs: u32,
    faces: u32,
    spring_count: u32,
    // Rows, by spring.
    forces: u32,
    ratings: u32,
}

// A motion, as shift and turn, or a load, as force and moment.
struct Six {
    along: Vector,
    about: Vector,
}

// A solve's first row has (status, iterations, total gain, recent gain), and then an entry that is
// not zero once the guard has tripped.
const RUNNING = 0u;
const CONVERGED = 1u;
const FAILED = 2u;
const OUT_OF_RANGE = 3u;

// In entries.
var<private> model_start: u32;
var<private> state_start: u32;
var<private> patch_start: u32;

// An address counts words from the start of the model, or with one of these bits from that of the
// solve's rows or of its patch.
const IN_ROWS = 0x20000000u;
const IN_PATCH = 0x40000000u;

// `batch.shares` has a `Round`, and then (solve, share) for each workgroup.
struct Round {
    stage_count: u32,
    // Every solve runs its longest stage as this one, since a dispatch takes as long as its slowest workgroup.
    longest_stage: u32,
    dispatches_per_stage: u32,
}

fn round_of_batch() -> Round {
    return Round(words[batch.shares], words[batch.shares + 1u], words[batch.shares + 2u]);
}

fn share_of(workgroup: u32) -> u32 {
    return words[batch.shares + 2u * workgroup + 4u];
}

fn open_solve(workgroup: u32) -> Solve {
    let at = words[batch.shares + 2u * workgroup + 3u];
    let solve = Solve(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u],
        words[at + 4u], words[at + 5u], words[at + 6u], words[at + 7u],
        words[at + 8u], words[at + 9u], words[at + 10u], words[at + 11u],
        words[at + 12u], words[at + 13u], words[at + 14u], words[at + 15u],
        words[at + 16u], words[at + 17u], words[at + 18u], words[at + 19u],
        words[at + 20u], words[at + 21u], words[at + 22u], words[at + 23u],
    );
    model_start = solve.model;
    state_start = solve.state;
    patch_start = solve.state + solve.row_entries;
    return solve;
}

// In `work`, each workgroup counts its dispatches of iterations and of set-up, and a solve's first has
// its worst utilisation.
fn clock_slot(workgroup: u32) -> u32 {
    return STATUS_WORDS + 3u * workgroup;
}

fn set_up_clock_slot(workgroup: u32) -> u32 {
    return clock_slot(workgroup) + 1u;
}

fn worst_slot(workgroup: u32) -> u32 {
    return clock_slot(workgroup - share_of(workgroup)) + 2u;
}

fn is_on_these_pages(solve: Solve) -> bool {
    return all(vec2(solve.model_page, solve.state_page) == vec2(models[0].x, state[0].x));
}

fn status() -> u32 {
    return select(state[state_start].x, OUT_OF_RANGE, state[state_start + 1u].x != 0u);
}

fn iterations_done() -> u32 {
    return state[state_start].y;
}

fn has_more_to_do(solve: Solve) -> bool {
    return (status() == RUNNING) & (iterations_done() < solve.iterations);
}

fn entry_of(row: u32) -> u32 {
    return state_start + 2u * row;
}

fn row_at(row: u32) -> Six {
    return Six(state[entry_of(row)].xyz, state[entry_of(row) + 1u].xyz);
}

fn entry_of_address(address: u32) -> u32 {
    return select(state_start, patch_start, address >= IN_PATCH) + address % IN_ROWS / 4u;
}

fn word_at(address: u32) -> u32 {
    if address < IN_ROWS {
        return models[model_start + address / 4u][address % 4u];
    }
    return state[entry_of_address(address)][address % 4u];
}

fn words_at(addresses: vec3<u32>) -> vec3<u32> {
    return vec3(word_at(addresses.x), word_at(addresses.y), word_at(addresses.z));
}

fn vector_at(address: u32) -> Vector {
    return words_at(address + vec3(0u, 1u, 2u));
}

struct Numbers {
    first: Vector,
    second: Vector,
    third: Vector,
    fourth: Vector,
}

fn numbers_of(table: u32, item: u32) -> Numbers {
    let at = model_start + table / 4u + NUMBER_ENTRIES * item;
    let a = models[at];
    let b = models[at + 1u];
    let c = models[at + 2u];
    return Numbers(a.xyz, Vector(a.w, b.xy), Vector(b.zw, c.x), c.yzw);
}
