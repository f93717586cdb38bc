
// Fixed-point arithmetic, as in `src/rubble/fixed.rs`. Every file here has its twin there.

const CELL_BITS = 10u;
const CELL = 1024i;
const WORLD_EDGE = 535822336i;
const CELLS_PER_SECOND = 64i;
const MAX_SPEED = 32000i;
const UNIT_BITS = 12u;
const UNIT = 4096i;
const TURN_BITS = 14u;

alias Triple = vec3<i32>;

fn rounded(value: i32, bits: u32) -> i32 {
    return (value + (1i << (bits - 1u))) >> bits;
}

fn rounded3(v: Triple, bits: u32) -> Triple {
    return (v + (1i << (bits - 1u))) >> vec3(bits);
}

fn within(value: i32, most: i32) -> i32 {
    return max(min(value, most), -most);
}

fn limit(v: Triple, most: i32) -> Triple {
    return max(min(v, vec3(most)), vec3(-most));
}

// Rounded towards zero. It divides unsigned numbers, as drivers have got signed ones wrong.
fn over(value: i32, divisor: i32) -> i32 {
    let quotient = i32(u32(abs(value)) / u32(divisor));
    return select(quotient, -quotient, value < 0);
}

fn over3(v: Triple, divisor: i32) -> Triple {
    return vec3(over(v.x, divisor), over(v.y, divisor), over(v.z, divisor));
}

fn fixed_dot(u: Triple, v: Triple, bits: u32) -> i32 {
    return rounded(dot(u, v), bits);
}

fn fixed_cross(u: Triple, v: Triple, bits: u32) -> Triple {
    return rounded3(u.yzx * v.zxy - u.zxy * v.yzx, bits);
}

fn largest(v: Triple) -> i32 {
    let size = abs(v);
    return max(max(size.x, size.y), size.z);
}

// Rounded down.
fn fixed_length(v: Triple) -> i32 {
    let squared = dot(v, v);
    var root = 0i;
    for (var place = 0u; place < 15u; place++) {
        let trial = root | (16384i >> place);
        root = select(root, trial, trial * trial <= squared);
    }
    return root;
}

fn power(logarithm: i32) -> i32 {
    let bounded = u32(clamp(logarithm, 0, 22 * 256));
    return i32(((256u + (bounded & 255u)) << (bounded >> 8u)) >> 8u);
}
