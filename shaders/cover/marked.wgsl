// The marked hits whose severities depend on solids.

const MAX_LINES = 9u;
// A count of lines, and then where each ends.
const SURFACE_WORDS = 28u;

// The bond of one lane and its slot, or `NONE` for both if that is no such hit.
fn marked_bond(in_batch: u32, pair_index: u32, lane: u32) -> vec2<u32> {
    let pair = pairs[pair_index];
    if pair.kind > DIRECTIONAL || pair.detail == NONE || !on_this_page(pair) {
        return vec2(NONE);
    }
    var bond = locate_block(in_batch, pair_index).in_graph * BLOCK + lane;
    var slot = in_batch * BLOCK + lane;
    if bond >= graph_at(pair.graph).bond_count {
        return vec2(NONE);
    }
    let places = lines_at(pair.detail).places;
    if places != NONE {
        bond = tables[places + bond];
        slot = pair.first_block * BLOCK + bond;
    }
    let is_marked = (atomicLoad(&work[batch.masks + slot / BLOCK]) & (1u << (slot % BLOCK))) != 0u;
    return select(vec2(NONE), vec2(bond, slot), is_marked);
}

// Unmarks a hit that falls short.
fn set_severity(slot: u32, severity: Float, min_severity: Float) {
    severities[slot] = severity;
    if severity < min_severity {
        atomicAnd(&work[batch.masks + slot / BLOCK], ~(1u << (slot % BLOCK)));
    }
}

// Where a fragment's lines are in `severities`, after the slots. The blocks of fragments end the
// batch, so they are counted from its end.
fn surface_lines_of(in_batch: u32, lane: u32) -> u32 {
    return batch.block_count * BLOCK + ((batch.block_count - 1u - in_batch) * BLOCK + lane) * SURFACE_WORDS;
}
