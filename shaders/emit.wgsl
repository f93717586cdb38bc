// Writes each hit at its tile's start plus its rank among the tile's mask bits. Hits that do not
// fit are still counted, and the host runs the batch again with more room.

var<workgroup> block_counts: array<u32, TILE>;
var<workgroup> block_starts: array<u32, TILE>;

fn first_hit_of(tile: u32, block_in_tile: u32) -> u32 {
    var position = atomicLoad(&work[batch.tile_starts + tile]);
    for (var earlier = 0u; earlier < block_in_tile; earlier++) {
        position += block_counts[earlier];
    }
    return position;
}

@compute @workgroup_size(TILE)
fn emit(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let own_block = tile.x * TILE + thread;
    var own = Block();
    var opens_pair = false;
    if own_block < batch.block_count {
        own = locate_block(own_block);
        own.lanes = atomicLoad(&work[batch.masks + own_block]);
        opens_pair = pairs[own.pair].first_block == own_block;
    }
    block_counts[thread] = countOneBits(own.lanes);
    let count = list_blocks(thread, own);
    if own.lanes != 0u || opens_pair {
        block_starts[thread] = first_hit_of(tile.x, thread);
    }
    if opens_pair {
        summary.starts[own.pair] = block_starts[thread];
    }
    workgroupBarrier();

    let lane = thread % BLOCK;
    for (var entry = thread / BLOCK; entry < count; entry += BLOCKS_AT_ONCE) {
        let block = listed[entry];
        let before = countOneBits(block.lanes & ((1u << lane) - 1u));
        let position = block_starts[block.in_batch % TILE] + before;
        if has_lane(block, lane) && position < arrayLength(&hits) {
            let severity = severities[block.in_batch * BLOCK + lane];
            hits[position] = Hit(block.in_graph * BLOCK + lane, severity);
        }
    }
}
