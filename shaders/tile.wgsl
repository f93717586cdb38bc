// A workgroup looks at a tile in two steps. First each invocation looks at one block, and lists it
// if there is anything to do. Then 32 invocations at a time take a listed block, one bond each.

const BLOCKS_AT_ONCE = TILE / BLOCK;

struct Block {
    // Among the batch's blocks, and among the graph's.
    in_batch: u32,
    in_graph: u32,
    pair: u32,
    // The bonds to work on, one bit each.
    lanes: u32,
}

var<workgroup> listed: array<Block, TILE>;
var<workgroup> listed_count: atomic<u32>;

// The block with all the bonds that its pair's list allows.
fn locate_block(in_batch: u32) -> Block {
    let pair = pair_of_block(in_batch);
    let in_pair = in_batch - pairs[pair].first_block;
    if pairs[pair].route == BY_LIST {
        let entry = pairs[pair].members + 2u * in_pair;
        return Block(in_batch, words[entry], pair, words[entry + 1u]);
    }
    return Block(in_batch, in_pair, pair, NONE);
}

// The block with the bonds that the mark stage found to be hits.
fn marked_block(in_batch: u32) -> Block {
    var block = Block();
    if in_batch < batch.block_count {
        let mask = atomicLoad(&work[batch.masks + in_batch]);
        if mask != 0u {
            block = locate_block(in_batch);
            block.lanes = mask;
        }
    }
    return block;
}

// Lists `block` if it has lanes, and returns the number listed. Every invocation must call it.
// The list's order varies from run to run, and no result depends on it.
fn list_blocks(thread: u32, block: Block) -> u32 {
    if thread == 0u {
        atomicStore(&listed_count, 0u);
    }
    workgroupBarrier();
    if block.lanes != 0u {
        listed[atomicAdd(&listed_count, 1u)] = block;
    }
    workgroupBarrier();
    return atomicLoad(&listed_count);
}

fn has_lane(block: Block, lane: u32) -> bool {
    return (block.lanes & (1u << lane)) != 0u;
}
