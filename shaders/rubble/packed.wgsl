// A piece of rubble as it is stored. Pairs of 16-bit numbers have the first in their low half.
struct PackedRubble {
    x: i32,
    y: i32,
    z: i32,
    velocity_xy: u32,
    velocity_z_spin_x: u32,
    spin_yz: u32,
    rotation_xy: u32,
    rotation_zw: u32,
    shape: u32,
    // A quarter of its radius, then 8 bits of flags and 8 of fade.
    radius_flags_fade: u32,
    thickness_mobility: u32,
    // 8 bits of phase and 8 of calm, then its time of touching.
    phase_calm_touch: u32,
    level: i32,
}

fn rubble_halves(word: u32) -> vec2<i32> {
    return vec2(bitcast<i32>(word << 16u), bitcast<i32>(word)) >> vec2(16u);
}
