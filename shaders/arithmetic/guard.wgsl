// Keeps an arithmetic to normal numbers, and gives it its division and square root.
//
// Drivers differ on subnormals and overflow, so a guard keeps clear of both. Inputs, products and
// quotients must be zero or in [2^-103, 2^121). Every value is then a multiple of 2^-126, so no sum
// is subnormal, and a sum of under 128 terms cannot overflow.

const HAS_GUARD = true;
const MIN_EXPONENT = 24u;
const EXPONENT_SPAN = 223u;

// The range of the inputs so far, as their bits without the sign. Two running bounds take half the
// instructions of a test on each. `min_input` is one less, so that zero wraps round to the top.
var<private> min_input: u32;
var<private> max_input: u32;
var<private> result_out_of_range: bool;

fn reset_guard() {
    min_input = 0xffffffffu;
    max_input = 0u;
    result_out_of_range = false;
}

// If the guard has tripped, the results since `reset_guard` mean nothing and must be redone in integers.
fn guard_tripped() -> bool {
    let too_small = min_input < (MIN_EXPONENT << 24u) - 1u;
    let too_large = (max_input >> 24u) > MIN_EXPONENT + EXPONENT_SPAN;
    return too_small | too_large | result_out_of_range;
}

fn guard(out_of_range: bool) {
    result_out_of_range |= out_of_range;
}

fn admit(x: Float) -> Float {
    min_input = min(min_input, (x << 1u) - 1u);
    max_input = max(max_input, x << 1u);
    return x;
}

fn guard_product(a: Float, b: Float) {
    let exponent = biased_exponent(a) + biased_exponent(b) - 127u;
    let nonzero = min(biased_exponent(a), biased_exponent(b)) != 0u;
    // The product of the significands may add one to the exponent.
    guard(nonzero & (exponent - MIN_EXPONENT > EXPONENT_SPAN - 1u));
}

fn div(a: Float, b: Float) -> Float {
    let dividend = (a & FRACTION) | HIDDEN_BIT;
    let divisor = (b & FRACTION) | HIDDEN_BIT;
    let borrow = u32(dividend < divisor);
    let exponent = biased_exponent(a) + 127u - biased_exponent(b) - borrow;
    let nonzero = biased_exponent(a) != 0u;
    guard((biased_exponent(b) == 0u) | (nonzero & (exponent - MIN_EXPONENT > EXPONENT_SPAN)));
    let quotient = ((exponent - 1u) << 23u) + nearest_quotient(dividend << borrow, divisor);
    return select(ZERO, quotient, nonzero) | ((a ^ b) & SIGN);
}

// `x` is a sum of squares, so never negative.
fn square_root(x: Float) -> Float {
    let exponent = biased_exponent(x);
    return select(x, nearest_root((x & FRACTION) | HIDDEN_BIT, i32(exponent)), exponent != 0u);
}
