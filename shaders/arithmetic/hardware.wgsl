// The only float instructions on the result path. Tests swap this file for a hostile driver.

// Zero, but read from a uniform, so that no compiler can know it.
var<private> hidden_zero: u32;

// Forces `x` to be rounded and stored: it can be neither fused with its user nor reassociated.
fn fence(x: f32) -> Float {
    return bitcast<u32>(x) ^ hidden_zero;
}

fn hardware_add(a: Float, b: Float) -> Float {
    return fence(bitcast<f32>(a) + bitcast<f32>(b));
}

fn hardware_sub(a: Float, b: Float) -> Float {
    return fence(bitcast<f32>(a) - bitcast<f32>(b));
}

fn hardware_mul(a: Float, b: Float) -> Float {
    return fence(bitcast<f32>(a) * bitcast<f32>(b));
}

fn hardware_less(a: Float, b: Float) -> bool {
    return bitcast<f32>(a) < bitcast<f32>(b);
}

fn estimate_reciprocal(x: f32) -> f32 {
    return 1.0 / x;
}

fn estimate_inverse_root(x: f32) -> f32 {
    return inverseSqrt(x);
}
