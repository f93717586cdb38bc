// What a spring's second end exerts on its first.

const SHEAR = 0x3ed55555u;
const ONE_LESS_SHEAR = 0x3f155556u;

struct Spring {
    centroid: Vector,
    normal: Vector,
    // Along the normal, in bending, and what twist adds to that.
    stiffness: Vector,
    short_axis: Vector,
}

struct Response {
    // How far the ends move apart at the centroid.
    slip: Vector,
    at_centroid: Six,
}

// `v * across + normal * (dot(normal, v) * extra)`.
fn resist(v: Vector, normal: Vector, across: Float, extra: Float) -> Vector {
    return add3(scale3(v, across), scale3(normal, mul(dot3(normal, v), extra)));
}

fn spring_at(table: u32, item: u32) -> Spring {
    let numbers = numbers_of(table, item);
    return Spring(admit3(numbers.first), admit3(numbers.second), admit3(numbers.third), admit3(numbers.fourth));
}

// `motion` is the second end's less the first's.
fn respond(spring: Spring, motion: Six) -> Response {
    let stiffness = spring.stiffness;
    let slip = add3(motion.along, cross3(motion.about, spring.centroid));
    let force = resist(slip, spring.normal, mul(stiffness.x, SHEAR), mul(stiffness.x, ONE_LESS_SHEAR));
    let about_short = scale3(spring.short_axis, dot3(spring.short_axis, motion.about));
    let moment = add3(resist(motion.about, spring.normal, stiffness.y, stiffness.z), about_short);
    return Response(slip, Six(force, moment));
}

// A load at `point`, about where that is measured from.
fn load_from(point: Vector, load: Six) -> Six {
    return Six(load.along, add3(load.about, cross3(point, load.along)));
}
