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
    // `BondMaterial`s in `tables`, ascending by bond.
    materials: u32,
    material_count: u32,
}

// A toughness or threshold of `NONE` is the object's.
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
        words[at + 4u], words[at + 5u], words[at + 6u], words[at + 7u],
    );
}

fn damage_of(pair: u32) -> PairDamage {
    let areas = graph_at(pairs[pair].graph).areas;
    return PairDamage(words[batch.pair_damage + 2u * pair], areas, target_of(pair));
}

// With every field set.
fn material_of(object: DamageTarget, bond: u32) -> BondMaterial {
    var material = BondMaterial(bond, object.toughness, object.per_area, object.threshold);
    if object.material_count == 0u {
        return material;
    }
    var at = object.materials;
    var count = object.material_count;
    while count > 1u {
        let skip = count / 2u;
        at += select(0u, 4u * skip, tables[at + 4u * skip] <= bond);
        count -= skip;
    }
    if tables[at] == bond {
        let own = BondMaterial(bond, tables[at + 1u], tables[at + 2u], tables[at + 3u]);
        if own.toughness != NONE {
            material.toughness = own.toughness;
            material.per_area = own.per_area;
        }
        material.threshold = select(own.threshold, object.threshold, own.threshold == NONE);
    }
    return material;
}

// `amount` in the units that make `toughness` a 30-bit number, rounded down.
fn units_of(amount: Unpacked, toughness: Unpacked) -> u32 {
    let shift = amount.exponent - toughness.exponent + i32(CAPACITY_SHIFT);
    if shift < 0 {
        return amount.significand >> u32(min(-shift, 31));
    }
    return min(amount.significand << u32(min(shift, 7)), MOST_UNITS);
}

// Whether the hit breaks its bond.
fn deal(pair: PairDamage, bond: u32, severity: Float) -> bool {
    var material = material_of(pair.object, bond);
    if material.per_area != 0u {
        material.toughness = mul(material.toughness, graphs[pair.areas + bond]);
    }
    let amount = sub(mul(pair.damage, severity), material.threshold);
    if !less(ZERO, amount) || absolute(material.toughness) >= INFINITE {
        return false;
    }
    // A toughness of zero counts as the least above zero.
    let toughness = normalised(max(absolute(material.toughness), 1u));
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
    let own = block_to_damage(tile.x * TILE + thread);
    let lane = thread % BLOCK;
    var loaded = NONE;
    var pair: PairDamage;
    for (var rest = share_block(thread, own); rest != 0u; rest &= rest - 1u) {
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
        list_breaks(thread, own.in_graph * BLOCK, target_of(own.pair).id);
    }
}
