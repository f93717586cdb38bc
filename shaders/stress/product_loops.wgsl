// `product.wgsl` for integers. The columns take turns to be first, so that the arithmetic is compiled once.
fn product(m: Matrix, v: Six) -> Six {
    var sum = Six();
    var columns = m;
    var rest = v;
    for (var column = 0u; column < (6u ^ hidden_zero); column++) {
        sum = add6(sum, scale6(columns.a, rest.along.x));
        rest = Six(Vector(rest.along.yz, rest.about.x), rest.about.yzx);
        columns = Matrix(columns.b, columns.c, columns.d, columns.e, columns.f, Six());
    }
    return sum;
}
