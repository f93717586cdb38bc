// Deals the damage that the caller gave to single bonds, one invocation each.

// Damage, in the units of one bond's sum.
struct BondDamage {
    page: u32,
    sum: u32,
    units: u32,
    capacity: u32,
    // The word in `sums` and the bit to set if the sum fills.
    filled: u32,
    bit: u32,
}

fn direct_damage_at(index: u32) -> BondDamage {
    let at = batch.direct + 6u * index;
    return BondDamage(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u], words[at + 4u], words[at + 5u],
    );
}

@compute @workgroup_size(TILE)
fn direct_damage(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < batch.direct_count && !is_void() {
        let damage = direct_damage_at(id.x);
        if holds_sums_page(damage.page) && add_to_sum(damage.sum, damage.units, damage.capacity) {
            atomicOr(&sums[damage.filled], damage.bit);
        }
    }
}
