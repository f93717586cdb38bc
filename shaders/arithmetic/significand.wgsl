// Correctly rounded division and square root of 24-bit significands. Floats only supply a guess,
// which the exact integer remainder then corrects. Remainders are small, so the low 32 bits of each
// 48-bit product are enough.

const TWO_TO_23 = 8388608.0;

fn quotient_remainder(dividend: u32, divisor: u32, quotient: u32) -> i32 {
    return bitcast<i32>((dividend << 23u) - quotient * divisor);
}

// Within one of `dividend * 2^23 / divisor`, even from a reciprocal that is off by 24 ULP.
fn guess_quotient(dividend: u32, divisor: u32) -> u32 {
    let reciprocal = estimate_reciprocal(f32(divisor));
    let rough = u32(f32(dividend) * reciprocal * TWO_TO_23);
    let error = f32(quotient_remainder(dividend, divisor, rough)) * reciprocal;
    return rough + bitcast<u32>(i32(error));
}

// The integer nearest to `dividend * 2^23 / divisor`, which is never a tie.
// `divisor` is in [2^23, 2^24) and `dividend` in [divisor, 2 * divisor).
fn nearest_quotient(dividend: u32, divisor: u32) -> u32 {
    let guess = guess_quotient(dividend, divisor);
    let excess = 2 * quotient_remainder(dividend, divisor, guess);
    return guess + u32(excess > i32(divisor)) - u32(excess < -i32(divisor));
}

fn root_remainder(square: u32, root: u32) -> i32 {
    return bitcast<i32>((square << 23u) - root * root);
}

// Within one of `sqrt(square * 2^23)`.
fn guess_root(square: u32) -> u32 {
    let scaled = f32(square) * (1.0 / TWO_TO_23);
    let inverse = estimate_inverse_root(scaled);
    let rough = u32(scaled * inverse * TWO_TO_23);
    let error = f32(root_remainder(square, rough)) * inverse * (0.5 / TWO_TO_23);
    return rough + bitcast<u32>(i32(error));
}

// The root of a significand in [2^23, 2^24) with a biased exponent, which may be below 1.
fn nearest_root(significand: u32, exponent: i32) -> Float {
    let square = significand << (~bitcast<u32>(exponent) & 1u);
    let guess = guess_root(square);
    let excess = root_remainder(square, guess);
    let root = guess + u32(excess > i32(guess)) - u32(excess <= -i32(guess));
    // The root's hidden bit carries into the exponent.
    return (((bitcast<u32>(exponent + 127) >> 1u) - 1u) << 23u) + root;
}
