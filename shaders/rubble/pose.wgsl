
struct RubbleSpace {
    rotation: vec4<f32>,
    cell: f32,
}

struct RubblePose {
    // Of the centre of mass, in world space.
    position: vec3<f32>,
    // 1, until it fades to 0. An empty slot has 0.
    opacity: f32,
    // Turns the fragment from its graph's axes: x y z w.
    rotation: vec4<f32>,
}

fn rubble_pose(piece: PackedRubble, space: RubbleSpace) -> RubblePose {
    let up = space.rotation;
    let point = vec3<f32>(vec3(piece.x, piece.y, piece.z)) * (space.cell / 1024.0);
    let twice = 2.0 * cross(up.xyz, point);
    let turn = vec4<f32>(vec4(rubble_halves(piece.rotation_xy), rubble_halves(piece.rotation_zw)));
    let rotation = vec4(
        up.w * turn.xyz + turn.w * up.xyz + cross(up.xyz, turn.xyz),
        up.w * turn.w - dot(up.xyz, turn.xyz),
    );
    // Phase 0 is an empty slot, and phase 3 a piece that has left the world.
    let phase = piece.phase_calm_touch & 255u;
    let opacity = 1.0 - f32(piece.radius_flags_fade >> 24u) / 255.0;
    return RubblePose(
        point + up.w * twice + cross(up.xyz, twice),
        select(opacity, 0.0, phase == 0u || phase == 3u),
        rotation / max(length(rotation), 1.0),
    );
}
