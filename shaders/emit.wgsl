// Writes each hit at its block's start plus its rank among the block's mask bits. Hits that do not
// fit are still counted, and the host runs the batch again with more room.

// One invocation writes this many hits sooner than it can share them among 32.
const FEW_HITS = 8u;

struct Hit {
    bond: u32,
    severity: Float,
}

@group(0) @binding(4) var<storage, read_write> hits: array<Hit>;

var<workgroup> first_hits: array<u32, TILE>;

fn first_hit_of(block: u32) -> u32 {
    var first = atomicLoad(&work[batch.tile_starts + block / TILE]);
    for (var group = (block - block % TILE) / GROUP; group < block / GROUP; group++) {
        first += atomicLoad(&work[batch.group_counts + group]);
    }
    for (var other = block - block % GROUP; other < block; other++) {
        first += countOneBits(atomicLoad(&work[batch.masks + other]));
    }
    return first;
}

fn write_hit(block: Block, first_hit: u32, lane: u32) {
    let position = first_hit + countOneBits(block.lanes & ((1u << lane) - 1u));
    if position < arrayLength(&hits) {
        let severity = severities[block.in_batch * BLOCK + lane];
        hits[position] = Hit(block.in_graph * BLOCK + lane, severity);
    }
}

@compute @workgroup_size(TILE)
fn emit(@builtin(global_invocation_id) id: vec3<u32>) {
    let thread = id.x % TILE;
    // Every pair has a block, so there is an invocation for each.
    if id.x < batch.pair_count {
        summary.starts[id.x] = first_hit_of(pairs[id.x].first_block);
    }

    var marked = masked_block(id.x, batch.masks);
    if marked.lanes != 0u {
        let first_hit = first_hit_of(id.x);
        first_hits[thread] = first_hit;
        if countOneBits(marked.lanes) <= FEW_HITS {
            for (var rest = marked.lanes; rest != 0u; rest &= rest - 1u) {
                write_hit(marked, first_hit, firstTrailingBit(rest));
            }
            marked.lanes = 0u;
        }
    }
    for (var rest = share_block(thread, marked); rest != 0u; rest &= rest - 1u) {
        let block = first_block_of(thread, rest);
        if has_lane(block, thread % BLOCK) {
            write_hit(block, first_hits[block.in_batch % TILE], thread % BLOCK);
        }
    }
}
