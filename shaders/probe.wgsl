// Works sums whose answers the host knows, to learn whether an arithmetic is exact on this driver.

const ADD = 1u;
const SUB = 2u;
const MUL = 3u;
const DIV = 4u;
const ROOT = 5u;
const MUL_ADD = 6u;
const ADD_SUB = 7u;
const COMPARE = 8u;

// Outcomes. Neither they nor the operations are zero, which is what a new buffer holds.
const ANSWERED = 1u;
const DECLINED = 2u;

struct Question {
    operation: u32,
    a: Float,
    b: Float,
    c: Float,
}

struct Answer {
    value: Float,
    outcome: u32,
}

// All zero.
@group(0) @binding(0) var<uniform> zeros: vec4<u32>;
@group(0) @binding(1) var<storage, read> questions: array<Question>;
@group(0) @binding(2) var<storage, read_write> answers: array<Answer>;

fn work_out(operation: u32, a: Float, b: Float, c: Float) -> Float {
    switch operation {
        case ADD: { return add(a, b); }
        case SUB: { return sub(a, b); }
        case MUL: { return mul(a, b); }
        case DIV: { return div(a, b); }
        case ROOT: { return square_root(a); }
        // Operands in a new order, or the compiler would reuse the results above and fuse nothing.
        case MUL_ADD: { return add(mul(b, c), a); }
        case ADD_SUB: { return sub(add(b, c), b); }
        case COMPARE, default: { return u32(less(a, b)) + 2u * u32(less_equal(a, b)); }
    }
}

@compute @workgroup_size(64)
fn probe(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&questions) || questions[id.x].operation == 0u {
        return;
    }
    hidden_zero = zeros.x;
    reset_guard();
    let question = questions[id.x];
    let operands = admit3(Vector(question.a, question.b, question.c));
    let value = work_out(question.operation, operands.x, operands.y, operands.z);
    answers[id.x] = Answer(value, select(ANSWERED, DECLINED, guard_tripped()));
}
