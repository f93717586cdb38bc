// Every float on the result path travels as its bits, so that a driver sees nothing to rearrange.

alias Float = u32;
alias Vector = vec3<u32>;

const SIGN = 0x80000000u;
const MAGNITUDE = 0x7fffffffu;
const FRACTION = 0x007fffffu;
const HIDDEN_BIT = 0x00800000u;
const ZERO = 0u;
const ONE = 0x3f800000u;
const INFINITE = 0x7f800000u;
const NOT_A_NUMBER = 0x7fc00000u;

fn biased_exponent(x: Float) -> u32 {
    return (x >> 23u) & 255u;
}

fn absolute(x: Float) -> Float {
    return x & MAGNITUDE;
}

// An integer that sorts as the float does, with both zeros equal.
fn rank(x: Float) -> i32 {
    let magnitude = bitcast<i32>(absolute(x));
    return select(magnitude, -magnitude, x >= SIGN);
}

fn ranks(v: Vector) -> vec3<i32> {
    return vec3(rank(v.x), rank(v.y), rank(v.z));
}

// Bit 0 remembers whether anything was shifted out, which decides ties.
fn shift_right_sticky(x: u32, distance: u32) -> u32 {
    let shift = min(distance, 31u);
    let kept = x >> shift;
    return kept | u32((kept << shift) != x);
}

// The product with its leading one at bit 30 and a sticky bit, and what it adds to the exponent.
fn multiply_significands(x: u32, y: u32) -> vec2<u32> {
    // A byte of `x` at a time. `high` ends up with the top 32 of the 48 bits.
    let low = (x & 255u) * y;
    let middle = ((x >> 8u) & 255u) * y + (low >> 8u);
    let high = (x >> 16u) * y + (middle >> 8u);
    let carry = high >> 31u;
    return vec2((high >> carry) | (high & carry) | u32(((low | middle) & 255u) != 0u), carry);
}

// Converts a count from 1 to 2^24 - 1.
fn float_of(count: u32) -> Float {
    let top = firstLeadingBit(count);
    return ((top + 126u) << 23u) + (count << (23u - top));
}

// One component, picked without indexing, which would move the vector out of registers.
fn component(v: Vector, index: u32) -> Float {
    return select(select(v.z, v.y, index == 1u), v.x, index == 0u);
}
