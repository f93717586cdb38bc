// Writes each hit at its block's start plus its rank among the block's mask bits. Hits that do not
// fit are still counted, and the host runs the batch again with more room.

// One invocation writes this many hits sooner than it can share them among 32.
const FEW_HITS = 8u;

var<workgroup> first_hits: array<u32, TILE>;

fn write_hit(block: Block, first_hit: u32, lane: u32) {
    let position = first_hit + countOneBits(block.lanes & ((1u << lane) - 1u));
    if position < arrayLength(&hits) {
        let severity = severities[block.in_batch * BLOCK + lane];
        hits[position] = Hit(block.in_graph * BLOCK + lane, severity);
    }
}

@compute @workgroup_size(TILE)
fn emit(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let in_batch = tile.x * TILE + thread;
    var own = masked_block(in_batch, batch.masks);
    share_count(thread, countOneBits(own.lanes));
    if in_batch < batch.block_count {
        let pair = noted_pair(in_batch);
        let begins_pair = pairs[pair].first_block == in_batch;
        if begins_pair || own.lanes != 0u {
            let first_hit = atomicLoad(&work[batch.tile_starts + tile.x]) + count_before(thread);
            first_hits[thread] = first_hit;
            if begins_pair {
                summary.starts[pair] = first_hit;
            }
            if countOneBits(own.lanes) <= FEW_HITS {
                for (var rest = own.lanes; rest != 0u; rest &= rest - 1u) {
                    write_hit(own, first_hit, firstTrailingBit(rest));
                }
                own.lanes = 0u;
            }
        }
    }
    for (var rest = share_block(thread, own); rest != 0u; rest &= rest - 1u) {
        let block = first_block_of(thread, rest);
        if has_lane(block, thread % BLOCK) {
            write_hit(block, first_hits[block.in_batch % TILE], thread % BLOCK);
        }
    }
}
