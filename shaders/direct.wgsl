// Deals the blows that the caller aimed at single bonds, one invocation each.

@compute @workgroup_size(TILE)
fn direct_damage(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= batch.blow_count {
        return;
    }
    let at = 6u * id.x;
    let blow = BondDamage(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u], words[at + 4u], words[at + 5u],
    );
    if holds_sums_page(blow.page) {
        deal(blow);
    }
}
