// Hardware + - *, exact on any driver that rounds normal numbers to nearest.
//
// Drivers differ on subnormals and overflow, so a guard keeps clear of both. Inputs, products and
// quotients must be zero or in [2^-103, 2^121). Every value is then a multiple of 2^-126, so no sum
// is subnormal, and no kernel adds enough terms to overflow.

const HAS_GUARD = true;
const LEAST_EXPONENT = 24u;
const EXPONENT_SPAN = 223u;

// Once set, this invocation's results mean nothing and must be redone in integers.
var<private> guard_tripped: bool;

fn guard(unsafe_value: bool) {
    guard_tripped |= unsafe_value;
}

fn admit(x: Float) -> Float {
    guard((absolute(x) != 0u) & (biased_exponent(x) - LEAST_EXPONENT > EXPONENT_SPAN));
    return x;
}

fn add(a: Float, b: Float) -> Float {
    return hardware_add(a, b);
}

fn sub(a: Float, b: Float) -> Float {
    return hardware_sub(a, b);
}

fn mul(a: Float, b: Float) -> Float {
    let exponent = biased_exponent(a) + biased_exponent(b) - 127u;
    let nonzero = min(biased_exponent(a), biased_exponent(b)) != 0u;
    // The product of the significands may add one to the exponent.
    guard(nonzero & (exponent - LEAST_EXPONENT > EXPONENT_SPAN - 1u));
    return hardware_mul(a, b);
}

fn div(a: Float, b: Float) -> Float {
    let dividend = (a & FRACTION) | HIDDEN_BIT;
    let divisor = (b & FRACTION) | HIDDEN_BIT;
    let borrow = u32(dividend < divisor);
    let exponent = biased_exponent(a) + 127u - biased_exponent(b) - borrow;
    let nonzero = biased_exponent(a) != 0u;
    guard((biased_exponent(b) == 0u) | (nonzero & (exponent - LEAST_EXPONENT > EXPONENT_SPAN)));
    let quotient = ((exponent - 1u) << 23u) + nearest_quotient(dividend << borrow, divisor);
    return select(ZERO, quotient, nonzero) | ((a ^ b) & SIGN);
}

// `x` is a sum of squares, so never negative.
fn square_root(x: Float) -> Float {
    let exponent = biased_exponent(x);
    return select(x, nearest_root((x & FRACTION) | HIDDEN_BIT, i32(exponent)), exponent != 0u);
}

fn less(a: Float, b: Float) -> bool {
    return hardware_less(a, b);
}

fn less_equal(a: Float, b: Float) -> bool {
    return !hardware_less(b, a);
}
