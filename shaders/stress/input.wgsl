// The structures that a batch solves. Each has some workgroups, and each of those a share of its work.

const SOLVE_THREADS = 128u;
// `src/stress` says what the numbers of a spring and of a face are.
const SPRING_NUMBERS = 12u;
const FACE_NUMBERS = 10u;

// What depends only on the structure. Word 0 is the page's number.
@group(2) @binding(0) var<storage, read> models: array<u32>;
// Each solve's rows, of two entries each. The page's number comes first.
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
    // Places in the model.
    stages: u32,
    stage_count: u32,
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

var<private> model_start: u32;
var<private> state_start: u32;

// `batch.shares` has the dispatches in a round, and then (solve, share) for each workgroup.
fn round_length() -> u32 {
    return words[batch.shares];
}

fn share_of(workgroup: u32) -> u32 {
    return words[batch.shares + 2u * workgroup + 2u];
}

fn open_solve(workgroup: u32) -> Solve {
    let at = words[batch.shares + 2u * workgroup + 1u];
    let solve = Solve(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u],
        words[at + 4u], words[at + 5u], words[at + 6u], words[at + 7u],
        words[at + 8u], words[at + 9u], words[at + 10u], words[at + 11u],
        words[at + 12u], words[at + 13u], words[at + 14u], words[at + 15u],
    );
    model_start = solve.model;
    state_start = solve.state;
    return solve;
}

// In `work`, each workgroup counts its dispatches, and a solve's first has its worst utilisation.
fn clock_slot(workgroup: u32) -> u32 {
    return STATUS_WORDS + 2u * workgroup;
}

fn worst_slot(workgroup: u32) -> u32 {
    return clock_slot(workgroup - share_of(workgroup)) + 1u;
}

fn is_on_these_pages(solve: Solve) -> bool {
    return solve.model_page == models[0] && solve.state_page == state[0].x;
}

fn status() -> u32 {
    return select(state[state_start].x, OUT_OF_RANGE, state[state_start + 1u].x != 0u);
}

fn iterations_done() -> u32 {
    return state[state_start].y;
}

fn has_more_to_do(solve: Solve) -> bool {
    return status() == RUNNING && iterations_done() < solve.iterations;
}

fn entry_of(row: u32) -> u32 {
    return state_start + 2u * row;
}

fn row_at(row: u32) -> Six {
    return Six(state[entry_of(row)].xyz, state[entry_of(row) + 1u].xyz);
}

fn model_word(at: u32) -> u32 {
    return models[model_start + at];
}

// A table of `size` numbers an item holds each number for eight items side by side.
fn item_start(table: u32, size: u32, item: u32) -> u32 {
    return table + item / 8u * 8u * size + item % 8u;
}

fn number_of(start: u32, index: u32) -> Float {
    return model_word(start + 8u * index);
}

fn numbers_of(start: u32, indices: vec3<u32>) -> Vector {
    return Vector(number_of(start, indices.x), number_of(start, indices.y), number_of(start, indices.z));
}
