// Deals the damage of each marked hit, in place of packing the hits for the host.

const MAX_UNITS = 0x40000000u;
// A toughness's significand is shifted by this much to make its capacity.
const CAPACITY_SHIFT = 6u;
const MIN_NORMAL = HIDDEN_BIT;
const MAX_FINITE = INFINITE - 1u;
// 2^-36 and 2^36.
const MIN_WEIGHT = 0x2d800000u;
const MAX_WEIGHT = 0x51800000u;
const WEIGHT_ULPS = 2u;

// How one object takes damage.
struct DamageTarget {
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

struct Scaling {
    // The square of the object's scale.
    area_scale: Float,
    // In `tables`: each bond's toughness per area and per bond from the graph's materials, or `NONE`.
    toughness_kinds: u32,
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
    scaling: Scaling,
}

fn target_of(pair: u32) -> DamageTarget {
    let at = pairs[pair].object + OBJECT_DAMAGE;
    return DamageTarget(
        tables[at], tables[at + 1u], tables[at + 2u], tables[at + 3u],
        tables[at + 4u], tables[at + 5u], tables[at + 6u], tables[at + 7u],
    );
}

fn damage_of(pair: u32) -> PairDamage {
    let at = pairs[pair].object + OBJECT_SCALING;
    let areas = graph_at(pairs[pair].graph).areas;
    return PairDamage(pairs[pair].damage, areas, target_of(pair), Scaling(tables[at], tables[at + 1u]));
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

// The whole toughness of a bond of this area, for which the graph's materials give `stored`.
fn toughness_at(object: DamageTarget, material: BondMaterial, area: Float, stored: Float) -> Float {
    let inherits = material.toughness == NONE;
    var toughness = select(material.toughness, object.toughness, inherits);
    if select(material.per_area, object.per_area, inherits) != 0u {
        toughness = mul(toughness, area);
    }
    return absolute(select(toughness, resolve(stored, toughness), inherits));
}

fn held(x: Float) -> Float {
    return clamp(absolute(x), MIN_NORMAL, MAX_FINITE);
}

// How one bond takes damage.
struct BondStrength {
    // At a scale of 1.
    toughness: Float,
    threshold: Float,
    // What a hit counts for at the object's scale. src/damage/scale.rs says why.
    weight: Float,
}

fn strength_of(pair: PairDamage, bond: u32) -> BondStrength {
    let object = pair.object;
    let material = material_of(object, bond);
    // Minus infinity gives way to anything.
    var stored = SIGN | INFINITE;
    var threshold = object.threshold;
    if object.strengths != NONE {
        stored = tables[object.strengths + 2u * bond];
        threshold = resolve(tables[object.strengths + 2u * bond + 1u], threshold);
    }
    threshold = select(material.threshold, threshold, material.threshold == NONE);
    let area = graphs[pair.areas + bond];
    let toughness = toughness_at(object, material, area, stored);
    if pair.scaling.area_scale == ONE {
        return BondStrength(toughness, threshold, ONE);
    }
    let scaled_area = held(mul(area, pair.scaling.area_scale));
    if pair.scaling.toughness_kinds != NONE {
        let at = pair.scaling.toughness_kinds + 2u * bond;
        stored = min(mul(tables[at], scaled_area), tables[at + 1u]) | (stored & SIGN);
    }
    let scaled = toughness_at(object, material, scaled_area, stored);
    let weight = clamp(div(held(toughness), held(scaled)), MIN_WEIGHT, MAX_WEIGHT);
    return BondStrength(toughness, threshold, weight + select(WEIGHT_ULPS, 0u, (weight & FRACTION) == 0u));
}

// The rounded product. The exponent is kept apart, so that it can neither overflow nor be subnormal.
fn weighted(amount: Unpacked, weight: Float) -> Unpacked {
    let product = split(mul(ONE | (amount.significand & FRACTION), weight));
    return Unpacked(product.significand, product.exponent + amount.exponent - 127);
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
    let amount = sub(mul(pair.damage, severity), strength.threshold);
    if !less(ZERO, amount) || strength.toughness >= INFINITE {
        return false;
    }
    // A toughness of zero counts as the least above zero.
    let toughness = normalised(max(strength.toughness, 1u));
    var counted = normalised(amount);
    if strength.weight != ONE {
        counted = weighted(counted, strength.weight);
    }
    let units = units_of(counted, toughness);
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

// The bonds of each block whose sums fill. Gathering them here spares a global atomic for each.
var<workgroup> filled: array<atomic<u32>, TILE>;

@compute @workgroup_size(TILE)
fn damage(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    atomicStore(&filled[thread], 0u);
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
                atomicOr(&filled[block.in_batch % TILE], 1u << lane);
            }
        }
    }
    workgroupBarrier();
    let lanes = atomicLoad(&filled[thread]);
    if lanes != 0u {
        let bits = target_of(marked.pair).sums + graph_at(pairs[marked.pair].graph).bond_count;
        atomicOr(&sums[bits + marked.in_graph], lanes);
    }
}
