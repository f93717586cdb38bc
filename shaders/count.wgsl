// Counts each tile's hits, one invocation a block, so that neighbours read neighbouring words.

@compute @workgroup_size(TILE)
fn count_hits(@builtin(global_invocation_id) id: vec3<u32>) {
    let block = id.x;
    if block < batch.block_count {
        let count = countOneBits(atomicLoad(&work[batch.masks + block]));
        if count != 0u {
            atomicAdd(&work[batch.tile_starts + block / TILE], count);
        }
    }
}
