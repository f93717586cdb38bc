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
