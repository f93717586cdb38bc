// Counts each tile's hits, one invocation a block, so that neighbours read neighbouring words.

@compute @workgroup_size(TILE)
fn count_hits(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let block = tile.x * TILE + thread;
    if block < batch.block_count {
        let count = countOneBits(atomicLoad(&work[batch.masks + block]));
        if count != 0u {
            atomicAdd(&work[batch.tile_starts + tile.x], count);
        }
    }
}
