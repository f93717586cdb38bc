// A workgroup looks at a tile in two steps. First each invocation looks at one block, and shares it
// if there is anything to do. Then each half of the workgroup goes through its shared blocks in
// order, one bond an invocation.

struct Block {
    // The block's position among the batch's blocks, and among the graph's.
    in_batch: u32,
    in_graph: u32,
    pair: u32,
    // The bonds to work on, one bit each.
    lanes: u32,
}

var<workgroup> shared_blocks: array<Block, TILE>;
var<workgroup> shared_bits: array<atomic<u32>, TILE / BLOCK>;

// The block with all the bonds that its pair's list allows.
fn locate_block(in_batch: u32, pair: u32) -> Block {
    let in_pair = in_batch - pairs[pair].first_block;
    if pairs[pair].order == BY_LIST {
        let entry = pairs[pair].members + 2u * in_pair;
        return Block(in_batch, tables[entry], pair, tables[entry + 1u]);
    }
    if pairs[pair].order == BY_HITS {
        let entry = pairs[pair].members + 3u * in_pair;
        return Block(in_batch, words[entry], pair, words[entry + 1u]);
    }
    return Block(in_batch, in_pair, pair, NONE);
}

// The block with the bonds that are set in the masks at `masks` in `work`.
fn masked_block(in_batch: u32, masks: u32) -> Block {
    var block = Block();
    if in_batch < batch.block_count {
        let mask = atomicLoad(&work[masks + in_batch]);
        if mask != 0u {
            // The mark stage has searched for the block's pair, and noted it.
            block = locate_block(in_batch, atomicLoad(&work[batch.block_pairs + in_batch]));
            block.lanes = mask;
        }
    }
    return block;
}

// Shares `block` if it has lanes, and returns a bit for each block shared in this half of the
// workgroup. Every invocation must call this.
fn share_block(thread: u32, block: Block) -> u32 {
    if thread < TILE / BLOCK {
        atomicStore(&shared_bits[thread], 0u);
    }
    workgroupBarrier();
    if block.lanes != 0u {
        shared_blocks[thread] = block;
        atomicOr(&shared_bits[thread / BLOCK], 1u << (thread % BLOCK));
    }
    workgroupBarrier();
    return atomicLoad(&shared_bits[thread / BLOCK]);
}

// The block of the lowest of `bits`.
fn first_block_of(thread: u32, bits: u32) -> Block {
    return shared_blocks[thread - thread % BLOCK + firstTrailingBit(bits)];
}

fn has_lane(block: Block, lane: u32) -> bool {
    return (block.lanes & (1u << lane)) != 0u;
}
