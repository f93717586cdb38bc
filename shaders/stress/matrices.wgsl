// A 6 by 6 matrix in registers.

// By column.
struct Matrix {
    a: Six,
    b: Six,
    c: Six,
    d: Six,
    e: Six,
    f: Six,
}

fn admit4(v: vec4<u32>) -> vec4<u32> {
    return vec4(admit3(v.xyz), admit(v.w));
}

// A model has only triangles.
fn matrix_at(address: u32, is_triangle: bool) -> Matrix {
    var lower: array<vec4<u32>, 6>;
    var upper = array<vec4<u32>, 3>();
    if address < IN_ROWS {
        let at = model_start + address / 4u;
        lower = array(models[at], models[at + 1u], models[at + 2u], models[at + 3u], models[at + 4u], models[at + 5u]);
    } else {
        let at = entry_of_address(address);
        lower = array(state[at], state[at + 1u], state[at + 2u], state[at + 3u], state[at + 4u], state[at + 5u]);
        if !is_triangle {
            upper = array(admit4(state[at + 6u]), admit4(state[at + 7u]), admit4(state[at + 8u]));
        }
    }
    let a = admit4(lower[0]);
    let b = admit4(lower[1]);
    let c = admit4(lower[2]);
    let d = admit4(lower[3]);
    let e = admit4(lower[4]);
    let f = admit4(lower[5]);
    return Matrix(
        Six(a.xyw, Vector(b.z, c.z, d.w)),
        Six(Vector(f.y, a.z, b.x), Vector(b.w, c.w, e.x)),
        Six(Vector(f.z, upper[0].z, b.y), Vector(c.x, d.x, e.y)),
        Six(Vector(f.w, upper[0].w, upper[1].z), Vector(c.y, d.y, e.z)),
        Six(Vector(upper[0].x, upper[1].xw), Vector(upper[2].y, d.z, e.w)),
        Six(Vector(upper[0].y, upper[1].y, upper[2].x), Vector(upper[2].zw, f.x)),
    );
}

fn transposed(m: Matrix) -> Matrix {
    return Matrix(
        Six(Vector(m.a.along.x, m.b.along.x, m.c.along.x), Vector(m.d.along.x, m.e.along.x, m.f.along.x)),
        Six(Vector(m.a.along.y, m.b.along.y, m.c.along.y), Vector(m.d.along.y, m.e.along.y, m.f.along.y)),
        Six(Vector(m.a.along.z, m.b.along.z, m.c.along.z), Vector(m.d.along.z, m.e.along.z, m.f.along.z)),
        Six(Vector(m.a.about.x, m.b.about.x, m.c.about.x), Vector(m.d.about.x, m.e.about.x, m.f.about.x)),
        Six(Vector(m.a.about.y, m.b.about.y, m.c.about.y), Vector(m.d.about.y, m.e.about.y, m.f.about.y)),
        Six(Vector(m.a.about.z, m.b.about.z, m.c.about.z), Vector(m.d.about.z, m.e.about.z, m.f.about.z)),
    );
}
