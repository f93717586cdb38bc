// Möller and Trumbore's test of the segment `p` to `q` against a triangle.
fn crosses(p: Vector, q: Vector, a: Vector, b: Vector, c: Vector) -> bool {
    let segment = sub3(q, p);
    let first_side = sub3(b, a);
    let second_side = sub3(c, a);
    let across = cross3(segment, second_side);
    let determinant = dot3(first_side, across);
    if less(absolute(determinant), MIN_DETERMINANT) {
        return false;
    }
    let inverse = div(ONE, determinant);
    let offset = sub3(p, a);
    let u = mul(dot3(offset, across), inverse);
    if !within_unit(u) {
        return false;
    }
    let upright = cross3(offset, first_side);
    let v = mul(dot3(segment, upright), inverse);
    let t = mul(dot3(second_side, upright), inverse);
    return less_equal(ZERO, v) && less_equal(add(u, v), ONE) && within_unit(t);
}
