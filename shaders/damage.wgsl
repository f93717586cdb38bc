// Deals the damage of each marked hit, in place of packing the hits for the host.

const MOST_UNITS = 0x40000000u;
// A toughness's significand is shifted by this much to make its capacity.
const CAPACITY_SHIFT = 6u;

// How one object takes damage.
struct DamageTarget {
    id: u32,
    page: u32,
    sums: u32,
    toughness: Float,
    per_area: u32,
    threshold: Float,
    // `BondStrength`s in `words`, ascending by bond.
    overrides: u32,
    override_count: u32,
}

struct BondStrength {
    bond: u32,
    toughness: Float,
    threshold: Float,
}

// `batch.attacks` lists (damage, place of the victim) for each pair.
fn damage_of(pair: u32) -> Float {
    return words[batch.attacks + 2u * pair];
}

fn victim_of(pair: u32) -> DamageTarget {
    let at = words[batch.attacks + 2u * pair + 1u];
    return DamageTarget(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u],
        words[at + 4u], words[at + 5u], words[at + 6u], words[at + 7u],
    );
}

fn strength_of(victim: DamageTarget, graph: Graph, bond: u32) -> BondStrength {
    if victim.override_count != 0u {
        var at = victim.overrides;
        var count = victim.override_count;
        while count > 1u {
            let skip = count / 2u;
            at += select(0u, 3u * skip, words[at + 3u * skip] <= bond);
            count -= skip;
        }
        if words[at] == bond {
            return BondStrength(bond, words[at + 1u], words[at + 2u]);
        }
    }
    var toughness = victim.toughness;
    if victim.per_area != 0u {
        toughness = mul(toughness, graphs[graph.areas + bond]);
    }
    return BondStrength(bond, toughness, victim.threshold);
}

// `amount` in the units that make `toughness` a 30-bit number, rounded down.
fn units_of(amount: Unpacked, toughness: Unpacked) -> u32 {
    let shift = amount.exponent - toughness.exponent + i32(CAPACITY_SHIFT);
    if shift < 0 {
        return amount.significand >> u32(min(-shift, 31));
    }
    return min(amount.significand << u32(min(shift, 7)), MOST_UNITS);
}

fn strike(block: Block, lane: u32) {
    let bond = block.in_graph * BLOCK + lane;
    let victim = victim_of(block.pair);
    let strength = strength_of(victim, graph_at(pairs[block.pair].graph), bond);
    let dealt = mul(damage_of(block.pair), severities[block.in_batch * BLOCK + lane]);
    let amount = sub(dealt, strength.threshold);
    if !less(ZERO, amount) || absolute(strength.toughness) >= INFINITE {
        return;
    }
    // A toughness of zero counts as the least above zero.
    let toughness = normalised(max(absolute(strength.toughness), 1u));
    let units = units_of(normalised(amount), toughness);
    if units != 0u {
        let capacity = toughness.significand << CAPACITY_SHIFT;
        deal(BondDamage(victim.page, victim.sums + bond, units, capacity, bond, victim.id));
    }
}

fn block_to_strike(in_batch: u32) -> Block {
    let block = marked_block(in_batch);
    // An unfinished batch is run again, so it must deal nothing now.
    if block.lanes == 0u || atomicLoad(&summary.unfinished) != 0u {
        return Block();
    }
    if !on_this_page(pairs[block.pair]) || !holds_sums_page(victim_of(block.pair).page) {
        return Block();
    }
    return block;
}

@compute @workgroup_size(TILE)
fn damage(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let count = list_blocks(thread, block_to_strike(tile.x * TILE + thread));
    for (var entry = thread / BLOCK; entry < count; entry += BLOCKS_AT_ONCE) {
        if has_lane(listed[entry], thread % BLOCK) {
            strike(listed[entry], thread % BLOCK);
        }
    }
}
