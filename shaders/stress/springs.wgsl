// What a spring's second end exerts on its first.

const SHEAR = 0x3ed55555u;
const ONE_LESS_SHEAR = 0x3f155556u;

struct Response {
    // How far the ends move apart at the centroid.
    slip: Vector,
    at_centroid: Six,
}

// `v * across + normal * (dot(normal, v) * extra)`.
fn resist(v: Vector, normal: Vector, across: Float, extra: Float) -> Vector {
    return add3(scale3(v, across), scale3(normal, mul(dot3(normal, v), extra)));
}

fn centroid_of(spring: u32) -> Vector {
    return admit3(numbers_of(spring, vec3(0u, 1u, 2u)));
}

// `motion` is the second end's less the first's.
fn respond(spring: u32, centroid: Vector, motion: Six) -> Response {
    let normal = admit3(numbers_of(spring, vec3(3u, 4u, 5u)));
    // Along the normal, in bending, and what twist adds to that.
    let stiffness = admit3(numbers_of(spring, vec3(6u, 7u, 8u)));
    let short_axis = admit3(numbers_of(spring, vec3(9u, 10u, 11u)));
    let slip = add3(motion.along, cross3(motion.about, centroid));
    let force = resist(slip, normal, mul(stiffness.x, SHEAR), mul(stiffness.x, ONE_LESS_SHEAR));
    let about_short = scale3(short_axis, dot3(short_axis, motion.about));
    let moment = add3(resist(motion.about, normal, stiffness.y, stiffness.z), about_short);
    return Response(slip, Six(force, moment));
}

// A load at `point`, about where that is measured from.
fn load_from(point: Vector, load: Six) -> Six {
    return Six(load.along, add3(load.about, cross3(point, load.along)));
}
