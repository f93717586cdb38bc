// Culls blocks, works out the severities in those that remain, and sets a mask bit for each hit.
// Slots are in id order whatever the bond order, and so the output is too.
//
// If the fenced run declines any bonds, a second run redoes only those in integers. With no fenced
// run, the integer one does everything.
//
// In integers there is a pipeline for each kind of pair, named by `ONLY_KIND`, as FXC takes several
// times as long over one that has them all.

// This tile's masks. Gathering them here spares a global atomic for each hit.
var<workgroup> tile_masks: array<atomic<u32>, TILE>;

fn is_redo() -> bool {
    return !HAS_GUARD && batch.fenced != 0u;
}

fn has_code_for(pair: Pair) -> bool {
    return ONLY_KIND == NONE || pair.kind == ONLY_KIND;
}

// One box test. Every pipeline makes it for every kind, so that an unknown one cannot go unseen.
fn is_within_reach(pair: Pair, graph: Graph, block: u32) -> bool {
    var bound = Box(pair.low, pair.high);
    var of_centres = true;
    switch pair.kind {
        case RADIAL, CAPSULE, DIRECTIONAL: {
            of_centres = false;
        }
        case BLADE: {}
        case SPREAD: {
            let queued = atomicLoad(&work[pair.detail + QUEUE_TAIL]);
            if atomicLoad(&work[pair.detail + QUEUE_HEAD]) != queued {
                atomicStore(&work[STATUS_UNFINISHED], 1u);
                return false;
            }
            // A bond can be hit only if one of its fragments was reached.
            bound = reached_box(pair.detail);
        }
        default: {
            atomicStore(&work[STATUS_UNKNOWN_KIND], 1u);
        }
    }
    let boxes = select(graph.boxes_by_id, graph.boxes_by_place, pair.order == BY_PLACE);
    return may_reach(bound, pair.reach_squared, block_box(boxes, block, of_centres));
}

fn block_to_redo(in_batch: u32) -> Block {
    let block = masked_block(in_batch, batch.declined);
    if block.lanes == 0u || !on_this_page(pairs[block.pair]) || !has_code_for(pairs[block.pair]) {
        return Block();
    }
    atomicAdd(&work[STATUS_REDONE], countOneBits(block.lanes));
    return block;
}

// A shot hits few bonds, so the block's own invocation copies them.
fn mark_listed(pair: Pair, block: Block) {
    var at = words[pair.members + 3u * (block.in_batch - pair.first_block) + 2u];
    for (var rest = block.lanes; rest != 0u; rest &= rest - 1u) {
        severities[block.in_batch * BLOCK + firstTrailingBit(rest)] = words[at];
        at++;
    }
    atomicStore(&work[batch.masks + block.in_batch], block.lanes);
}

fn block_to_mark(in_batch: u32) -> Block {
    if is_redo() {
        return block_to_redo(in_batch);
    }
    if in_batch >= batch.block_count {
        return Block();
    }
    var block = locate_block(in_batch, pair_of_block(in_batch));
    let pair = pairs[block.pair];
    if !on_this_page(pair) {
        return Block();
    }
    atomicStore(&work[batch.block_pairs + in_batch], block.pair);
    if pair.kind == SHOT {
        mark_listed(pair, block);
        return Block();
    }
    let graph = graph_at(pair.graph);
    if !is_within_reach(pair, graph, block.in_graph) || !has_code_for(pair) {
        return Block();
    }
    block.lanes &= NONE >> (BLOCK - min(graph.bond_count - block.in_graph * BLOCK, BLOCK));
    if pair.order == BY_ID && pair.members != NONE {
        block.lanes &= tables[pair.members + block.in_graph];
    }
    return block;
}

fn mark_bond(pair: Pair, graph: Graph, block: Block, lane: u32) {
    var bond = block.in_graph * BLOCK + lane;
    var slot = block.in_batch * BLOCK + lane;
    if pair.order == BY_PLACE {
        bond = graphs[graph.ids_by_place + bond];
        slot = pair.first_block * BLOCK + bond;
        if !has_member(pair.members, bond) {
            return;
        }
    }

    reset_guard();
    let severity = severity_of(pair, graph, bond);
    if guard_tripped() {
        atomicOr(&work[batch.declined + block.in_batch], 1u << lane);
        atomicAdd(&work[STATUS_DECLINED], 1u);
        return;
    }
    // As bits, negative numbers and NaN are both above infinity.
    if severity < pair.min_severity || severity > INFINITE {
        return;
    }
    severities[slot] = severity;
    if pair.order == BY_PLACE {
        atomicOr(&work[batch.masks + slot / BLOCK], 1u << (slot % BLOCK));
    } else {
        atomicOr(&tile_masks[block.in_batch % TILE], 1u << lane);
    }
}

@compute @workgroup_size(TILE)
fn mark(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    atomicStore(&tile_masks[thread], 0u);
    let own_block = tile.x * TILE + thread;
    // A pair's blocks follow each other, so it and its graph are loaded once for all of them.
    var loaded = NONE;
    var pair: Pair;
    var graph: Graph;
    for (var rest = share_block(thread, block_to_mark(own_block)); rest != 0u; rest &= rest - 1u) {
        let block = first_block_of(thread, rest);
        if block.pair != loaded {
            loaded = block.pair;
            pair = pairs[loaded];
            graph = graph_at(pair.graph);
        }
        if has_lane(block, thread % BLOCK) {
            mark_bond(pair, graph, block, thread % BLOCK);
        }
    }
    workgroupBarrier();
    let mask = atomicLoad(&tile_masks[thread]);
    if mask != 0u {
        atomicOr(&work[batch.masks + own_block], mask);
    }
}
