// One bond's severity under one pair, in the reference's operation order. Every number passes
// through `admit` on its way in.

// 1e-12: below this a segment counts as parallel to a blade.
const MIN_DETERMINANT = 0x2b8cbcccu;

fn falloff(pair: Pair, travelled: Float) -> Float {
    let inner = admit(pair.min_radius);
    let outer = admit(pair.max_radius);
    if less_equal(travelled, inner) {
        return ONE;
    }
    if less_equal(outer, travelled) || less_equal(outer, inner) {
        return ZERO;
    }
    return sub(ONE, div(sub(travelled, inner), sub(outer, inner)));
}

// The host turns a capsule that is too short to divide by into a radial query.
fn nearest_on_segment(start: Vector, axis: Vector, point: Vector) -> Vector {
    var along = div(dot3(sub3(point, start), axis), dot3(axis, axis));
    along = select(along, ZERO, less(along, ZERO));
    along = select(along, ONE, less(ONE, along));
    return add3(start, scale3(axis, along));
}

// Radial, capsule and directional queries share one copy of the root and the division.
fn blast_severity(pair: Pair, kind: u32, graph: Graph, bond: u32) -> Float {
    let centroid = triple(graph.centroids, bond);
    if !may_reach(Box(pair.low, pair.high), pair.reach_squared, Box(centroid, centroid)) {
        return ZERO;
    }
    let face = admit3(centroid);
    var source = admit3(pair.point);
    if kind == CAPSULE {
        source = nearest_on_segment(source, admit3(pair.axis), face);
    }
    let squared = distance_squared(face, source);
    var severity = ONE;
    if squared >= pair.full_squared {
        severity = falloff(pair, square_root(squared));
    }
    if kind == DIRECTIONAL {
        let facing = dot3(admit3(triple(graph.normals, bond)), admit3(pair.axis));
        severity = mul(severity, absolute(facing));
    }
    return severity;
}

fn boxes_overlap(p: Vector, q: Vector, a: Vector, b: Vector, c: Vector) -> bool {
    let low = min(min(ranks(a), ranks(b)), ranks(c));
    let high = max(max(ranks(a), ranks(b)), ranks(c));
    return all(min(ranks(p), ranks(q)) <= high) && all(max(ranks(p), ranks(q)) >= low);
}

fn within_unit(x: Float) -> bool {
    return less_equal(ZERO, x) && less_equal(x, ONE);
}

fn blade_corner(pair: Pair, corner: u32) -> Vector {
    let at = pair.detail + 1u + 3u * corner;
    return Vector(words[at], words[at + 1u], words[at + 2u]);
}

// A blade is a fan of one or two triangles.
fn blade_severity(pair: Pair, graph: Graph, bond: u32) -> Float {
    let ends = couple(graph.ends, bond);
    let p = triple(graph.centres, ends.x);
    let q = triple(graph.centres, ends.y);
    let a = blade_corner(pair, 0u);
    for (var last = 2u; last < words[pair.detail]; last++) {
        let b = blade_corner(pair, last - 1u);
        let c = blade_corner(pair, last);
        if boxes_overlap(p, q, a, b, c)
            && crosses(admit3(p), admit3(q), admit3(a), admit3(b), admit3(c)) {
            return ONE;
        }
    }
    return ZERO;
}

// `NONE` if the spread did not reach the fragment.
fn distance_through(pair: Pair, fragment: u32, to_face: Float) -> Float {
    let key = atomicLoad(&work[distance_slot(pair.detail, fragment)]);
    if key == 0u {
        return NONE;
    }
    return add(admit(distance_of(key)), admit(to_face));
}

fn spread_severity(pair: Pair, graph: Graph, bond: u32) -> Float {
    let ends = couple(graph.ends, bond);
    let to_face = couple(graph.face_distances, bond);
    let through_a = distance_through(pair, ends.x, to_face.x);
    let travelled = min(through_a, distance_through(pair, ends.y, to_face.y));
    if travelled == NONE {
        return ZERO;
    }
    return falloff(pair, travelled);
}

fn severity_of(pair: Pair, graph: Graph, bond: u32) -> Float {
    let kind = select(ONLY_KIND, pair.kind, ONLY_KIND == NONE);
    switch kind {
        case RADIAL, CAPSULE, DIRECTIONAL: { return blast_severity(pair, kind, graph, bond); }
        case BLADE: { return blade_severity(pair, graph, bond); }
        case SPREAD: { return spread_severity(pair, graph, bond); }
        default: {
            atomicStore(&work[STATUS_UNKNOWN_KIND], 1u);
            return ZERO;
        }
    }
}
