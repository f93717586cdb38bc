// Counts each tile's hits, one invocation a tile, and notes where each block's begin within it.

@compute @workgroup_size(TILE)
fn count_hits(@builtin(global_invocation_id) id: vec3<u32>) {
    let tile = id.x;
    if tile >= tile_count() {
        return;
    }
    var count = 0u;
    for (var block = tile * TILE; block < min((tile + 1u) * TILE, batch.block_count); block++) {
        atomicStore(&work[batch.block_starts + block], count);
        count += countOneBits(atomicLoad(&work[batch.masks + block]));
    }
    atomicStore(&work[batch.tile_starts + tile], count);
}
