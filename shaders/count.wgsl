// Counts the hits of each tile and of each group. With an invocation a block, neighbours read
// neighbouring words.

@compute @workgroup_size(TILE)
fn count_hits(@builtin(global_invocation_id) id: vec3<u32>) {
    let block = id.x;
    if block < batch.block_count {
        let count = countOneBits(atomicLoad(&work[batch.masks + block]));
        if count != 0u {
            atomicAdd(&work[batch.tile_starts + block / TILE], count);
            atomicAdd(&work[batch.group_counts + block / GROUP], count);
        }
    }
}
