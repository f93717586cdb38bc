// Matches a grid's blasts to objects, one invocation for each run. It lists, for `pairs.wgsl`, those that
// share a cell with the run's object. The host has counted them, to size the batch, and never finds which.

// A rectangle of cells is four bytes: its first cell on both axes, and then its last.
fn cells_in(word: u32) -> vec4<u32> {
    return (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0x7fu);
}

@compute @workgroup_size(TILE)
fn match_blasts(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= batch.run_count {
        return;
    }
    let run = run_at(id.x);
    let object = cells_in(run.queries);
    var next = batch.matches + run.first_pair;
    for (var blast = 0u; blast < select(0u, batch.blast_count, is_matched(run)); blast++) {
        let cells = cells_in(words[batch.blast_cells + blast]);
        if all(vec4(cells.xy, object.xy) <= vec4(object.zw, cells.zw)) {
            atomicStore(&work[next], batch.first_blast + blast);
            next++;
        }
    }
}
