// Every factor is made zero or from 2^-40 to 2^40 in magnitude, so no result that matters is subnormal
// or infinite and the guard is never read. What comes before that bound is done in integers.

const SMALLEST = 0x2b800000u;
const LARGEST = 0x53800000u;

fn bounded(x: Float) -> Float {
    return select(min(absolute(x), LARGEST) | (x & SIGN), ZERO, absolute(x) < SMALLEST);
}

// A vector that is too long becomes zero.
fn bounded_vector(v: Vector) -> Vector {
    let size = v & Vector(MAGNITUDE);
    let kept = select(v, Vector(), size < Vector(SMALLEST));
    return select(Vector(), kept, max(size.x, max(size.y, size.z)) <= LARGEST);
}
