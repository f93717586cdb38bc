// Deals the damage of each marked hit, in place of packing the hits for the host.

const MAX_UNITS = 0x40000000u;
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
    // In `tables`: each bond's toughness and threshold from the graph's materials, or `NONE`.
    strengths: u32,
    // `BondMaterial`s in `tables`, ascending by bond.
    materials: u32,
    material_count: u32,
}

// A toughness or threshold of `NONE` is inherited.
struct BondMaterial {
    bond: u32,
    toughness: Float,
    per_area: u32,
    threshold: Float,
}

// All that a pair's hits need to deal their damage.
struct PairDamage {
    damage: Float,
    areas: u32,
    object: DamageTarget,
}

// `batch.pair_damage` lists (damage, place of the target) for each pair.
fn target_of(pair: u32) -> DamageTarget {
    let at = words[batch.pair_damage + 2u * pair + 1u];
    return DamageTarget(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u],
        words[at + 4u], words[at + 5u], words[at + 6u], words[at + 7u], words[at + 8u],
    );
}

fn damage_of(pair: u32) -> PairDamage {
    let areas = graph_at(pairs[pair].graph).areas;
    return PairDamage(words[batch.pair_damage + 2u * pair], areas, target_of(pair));
}

// The object's material for one bond.
fn material_of(object: DamageTarget, bond: u32) -> BondMaterial {
    var at = object.materials;
    var count = object.material_count;
    while count > 1u {
        let skip = count / 2u;
        at += select(0u, 4u * skip, tables[at + 4u * skip] <= bond);
        count -= skip;
    }
    if count != 0u && tables[at] == bond {
        return BondMaterial(bond, tables[at + 1u], tables[at + 2u], tables[at + 3u]);
    }
    return BondMaterial(bond, NONE, 0u, NONE);
}

// With its sign set, a value from the graph gives way to a lower one of the object's.
fn resolve(stored: Float, wider: Float) -> Float {
    return select(stored, min(absolute(stored), absolute(wider)), stored >= SIGN);
}

// The whole bond's toughness, and its threshold.
fn strength_of(pair: PairDamage, bond: u32) -> vec2<Float> {
    let object = pair.object;
    let material = material_of(object, bond);
    let inherits = material.toughness == NONE;
    var toughness = select(material.toughness, object.toughness, inherits);
    var threshold = object.threshold;
    if select(material.per_area, object.per_area, inherits) != 0u {
        toughness = mul(toughness, graphs[pair.areas + bond]);
    }
    if object.strengths != NONE {
        let at = object.strengths + 2u * bond;
        toughness = select(toughness, resolve(tables[at], toughness), inherits);
        threshold = resolve(tables[at + 1u], threshold);
    }
    return vec2(toughness, select(material.threshold, threshold, material.threshold == NONE));
}

// `amount` in the units that make `toughness` a 30-bit number, rounded down.
fn units_of(amount: Unpacked, toughness: Unpacked) -> u32 {
    let shift = amount.exponent - toughness.exponent + i32(CAPACITY_SHIFT);
    if shift < 0 {
        return amount.significand >> u32(min(-shift, 31));
    }
    return min(amount.significand << u32(min(shift, 7)), MAX_UNITS);
}

// Whether the hit breaks its bond.
fn deal(pair: PairDamage, bond: u32, severity: Float) -> bool {
    let strength = strength_of(pair, bond);
    let amount = sub(mul(pair.damage, severity), strength.y);
    if !less(ZERO, amount) || absolute(strength.x) >= INFINITE {
        return false;
    }
    // A toughness of zero counts as the least above zero.
    let toughness = normalised(max(absolute(strength.x), 1u));
    let units = units_of(normalised(amount), toughness);
    let capacity = toughness.significand << CAPACITY_SHIFT;
    return units != 0u && add_to_sum(pair.object.sums + bond, units, capacity);
}

fn block_to_damage(in_batch: u32) -> Block {
    let block = masked_block(in_batch, batch.masks);
    if block.lanes == 0u || is_void() {
        return Block();
    }
    if !on_this_page(pairs[block.pair]) || !holds_sums_page(target_of(block.pair).page) {
        return Block();
    }
    return block;
}

@compute @workgroup_size(TILE)
fn damage(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    clear_breaks(thread);
    let marked = block_to_damage(tile.x * TILE + thread);
    let lane = thread % BLOCK;
    var loaded = NONE;
    var pair: PairDamage;
    for (var rest = share_block(thread, marked); rest != 0u; rest &= rest - 1u) {
        let block = first_block_of(thread, rest);
        if block.pair != loaded {
            loaded = block.pair;
            pair = damage_of(loaded);
        }
        if has_lane(block, lane) {
            let severity = severities[block.in_batch * BLOCK + lane];
            if deal(pair, block.in_graph * BLOCK + lane, severity) {
                note_break(block.in_batch % TILE, lane);
            }
        }
    }
    reserve_breaks(thread);
    if has_breaks(thread) {
        list_breaks(thread, marked.in_graph * BLOCK, target_of(marked.pair).id);
    }
}
