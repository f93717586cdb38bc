// Places the vertices of shockfront's meshes. The shader that includes this defines
// `fn drawing_word(at: u32) -> u32`, which reads `Drawing::words`. An `instance` is the draw's
// `@builtin(instance_index)`.

const DRAWING_NO_BOND = 0xffffffffu;

// The header's words.
const DRAWING_POSES_AT = 0u;
const DRAWING_CENTERS_AT = 1u;
const DRAWING_PIECES_AT = 2u;
const DRAWING_SPACE_AT = 3u;

// A holder is a kind in its top two bits, and a number in the rest.
const DRAWING_KIND = 0xc0000000u;
const DRAWING_OBJECT = 0x40000000u;
const DRAWING_RUBBLE = 0x80000000u;
const DRAWING_LIST = 0xc0000000u;

// A bond's byte once it has broken. A lower one is its damage.
const DRAWING_BROKEN = 255u;

// From a graph's space to the world: scaled, then rotated, then translated.
struct DrawingPose {
    translation: vec3<f32>,
    // Zero for what is hidden, so that its triangles have no area.
    scale: f32,
    rotation: vec4<f32>,
}

fn drawing_rotate(rotation: vec4<f32>, v: vec3<f32>) -> vec3<f32> {
    return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

fn drawing_to_world(pose: DrawingPose, position: vec3<f32>) -> vec3<f32> {
    return pose.translation + drawing_rotate(pose.rotation, position * pose.scale);
}

fn drawing_floats(at: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(vec4(
        drawing_word(at),
        drawing_word(at + 1u),
        drawing_word(at + 2u),
        drawing_word(at + 3u),
    ));
}

fn drawing_bond_byte(instance: u32, bond: u32) -> u32 {
    let start = drawing_word(2u * instance + 1u);
    if start == 0u || bond == DRAWING_NO_BOND {
        return 0u;
    }
    return (drawing_word(start + bond / 4u) >> (bond % 4u * 8u)) & 0xffu;
}

// A bond's damage as a share of its toughness: 1 once it has broken, and 0 for `DRAWING_NO_BOND`.
fn drawing_damage(instance: u32, bond: u32) -> f32 {
    return min(f32(drawing_bond_byte(instance, bond)) / f32(DRAWING_BROKEN - 1u), 1.0);
}

// A piece of rubble turns about its centre, and shrinks towards it as it fades.
fn drawing_rubble_pose(slot: u32) -> DrawingPose {
    let at = drawing_word(DRAWING_PIECES_AT) + 13u * slot;
    var piece = PackedRubble();
    piece.x = bitcast<i32>(drawing_piece_word(at));
    piece.y = bitcast<i32>(drawing_piece_word(at + 1u));
    piece.z = bitcast<i32>(drawing_piece_word(at + 2u));
    piece.rotation_xy = drawing_piece_word(at + 6u);
    piece.rotation_zw = drawing_piece_word(at + 7u);
    piece.radius_flags_fade = drawing_piece_word(at + 9u);
    piece.phase_calm_touch = drawing_piece_word(at + 11u);
    let cell = bitcast<f32>(drawing_word(DRAWING_SPACE_AT + 4u));
    let pose = rubble_pose(piece, RubbleSpace(drawing_floats(DRAWING_SPACE_AT), cell));
    let center = drawing_floats(drawing_word(DRAWING_CENTERS_AT) + 4u * slot);
    let scale = center.w * pose.opacity;
    let translation = pose.position - drawing_rotate(pose.rotation, center.xyz * scale);
    return DrawingPose(translation, scale, pose.rotation);
}

// The pose of a vertex that has this fragment and bond. It is hidden if the fragment is gone, or if
// the bond is intact.
fn drawing_pose(instance: u32, fragment: u32, bond: u32) -> DrawingPose {
    var pose = DrawingPose(vec3(0.0), 0.0, vec4(0.0, 0.0, 0.0, 1.0));
    if bond != DRAWING_NO_BOND && drawing_bond_byte(instance, bond) != DRAWING_BROKEN {
        return pose;
    }
    var holder = drawing_word(2u * instance);
    if (holder & DRAWING_KIND) == DRAWING_LIST {
        holder = drawing_word((holder & ~DRAWING_KIND) + fragment);
    }
    let number = holder & ~DRAWING_KIND;
    if (holder & DRAWING_KIND) == DRAWING_OBJECT {
        let at = drawing_word(DRAWING_POSES_AT) + 8u * number;
        let place = drawing_floats(at);
        pose = DrawingPose(place.xyz, place.w, drawing_floats(at + 4u));
    } else if (holder & DRAWING_KIND) == DRAWING_RUBBLE {
        pose = drawing_rubble_pose(number);
    }
    return pose;
}
