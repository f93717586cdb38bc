// Culls blocks, works out the severities in those that remain, and sets a mask bit for each hit.
// Slots are in id order whatever the route, and so the output is too.
//
// It runs fenced and then in integers, where the second run redoes only the bonds that the first
// declined. With no fenced run, the integer one does everything.

// This tile's masks. Gathering them here spares a global atomic for each hit.
var<workgroup> tile_masks: array<atomic<u32>, TILE>;

fn is_redo() -> bool {
    return !HAS_GUARD && batch.fenced != 0u;
}

// One box test.
fn is_within_reach(pair: Pair, graph: Graph, block: u32) -> bool {
    var bound = Box(pair.low, pair.high);
    if pair.kind == SPREAD {
        let queued = atomicLoad(&work[pair.detail + QUEUE_TAIL]);
        if atomicLoad(&work[pair.detail + QUEUE_HEAD]) != queued {
            atomicStore(&summary.unfinished, 1u);
            return false;
        }
        // A bond can be hit only if one of its fragments was reached.
        bound = reached_box(pair.detail);
    }
    let boxes = select(graph.boxes_by_id, graph.boxes_by_place, pair.route == BY_PLACE);
    let of_centres = pair.kind == BLADE || pair.kind == SPREAD;
    return may_reach(bound, pair.reach_squared, block_box(boxes, block, of_centres));
}

fn block_to_mark(in_batch: u32) -> Block {
    if in_batch >= batch.block_count {
        return Block();
    }
    var declined = 0u;
    if is_redo() {
        declined = atomicLoad(&work[batch.declined + in_batch]);
        if declined == 0u {
            return Block();
        }
    }
    var block = locate_block(in_batch);
    let pair = pairs[block.pair];
    if !on_this_page(pair) {
        return Block();
    }
    if is_redo() {
        atomicAdd(&summary.redone_bonds, countOneBits(declined));
        block.lanes = declined;
        return block;
    }
    let graph = graph_at(pair.graph);
    if !is_within_reach(pair, graph, block.in_graph) {
        return Block();
    }
    block.lanes &= NONE >> (BLOCK - min(graph.bond_count - block.in_graph * BLOCK, BLOCK));
    return block;
}

fn mark_bond(block: Block, lane: u32) {
    let pair = pairs[block.pair];
    let graph = graph_at(pair.graph);
    var bond = block.in_graph * BLOCK + lane;
    var slot = block.in_batch * BLOCK + lane;
    if pair.route == BY_PLACE {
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
        return;
    }
    // As bits, negative numbers and NaN are both above infinity.
    if severity < pair.least_severity || severity > INFINITE {
        return;
    }
    severities[slot] = severity;
    if pair.route == BY_PLACE {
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
    let count = list_blocks(thread, block_to_mark(own_block));
    for (var entry = thread / BLOCK; entry < count; entry += BLOCKS_AT_ONCE) {
        if has_lane(listed[entry], thread % BLOCK) {
            mark_bond(listed[entry], thread % BLOCK);
        }
    }
    workgroupBarrier();
    let mask = atomicLoad(&tile_masks[thread]);
    if mask != 0u {
        atomicOr(&work[batch.masks + own_block], mask);
    }
}
