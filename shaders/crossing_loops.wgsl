// `crossing.wgsl` with its like steps in loops, for the reason given in `vector_loops.wgsl`.

fn crosses(p: Vector, q: Vector, a: Vector, b: Vector, c: Vector) -> bool {
    let four = 4u ^ hidden_zero;
    var differences = array(q, b, c, p);
    for (var i = 0u; i < four; i++) {
        differences[i] = sub3(differences[i], select(a, p, i == 0u));
    }
    let segment = differences[0];
    let first_side = differences[1];
    let second_side = differences[2];
    let offset = differences[3];

    // The determinant, and then u, v and t before they are divided by it.
    var terms = vec4(ZERO);
    var factors = array(first_side, offset, segment, second_side);
    var normal = Vector();
    for (var i = 0u; i < four; i++) {
        if i % 2u == 0u {
            let side = select(first_side, second_side, i == 0u);
            normal = cross3(select(offset, segment, i == 0u), side);
        }
        terms = vec4(terms.yzw, dot3(factors[i], normal));
    }
    let at = scale3(terms.yzw, div(ONE, terms.x));
    return !less(absolute(terms.x), MIN_DETERMINANT) & within_unit(at.x) & within_unit(at.z)
        & less_equal(ZERO, at.y) & less_equal(add(at.x, at.y), ONE);
}
