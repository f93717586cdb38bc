// The zeros of a triangle change nothing but the sign of a zero.
fn product(m: Matrix, v: Six) -> Six {
    var sum = add6(scale6(m.a, v.along.x), scale6(m.b, v.along.y));
    sum = add6(add6(sum, scale6(m.c, v.along.z)), scale6(m.d, v.about.x));
    return add6(add6(sum, scale6(m.e, v.about.y)), scale6(m.f, v.about.z));
}
