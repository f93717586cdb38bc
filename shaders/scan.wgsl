// Turns each tile's count of hits into the position of its first. A batch has few enough tiles for
// one workgroup, so none waits for another.

const SCAN_THREADS = 128u;

var<workgroup> run_totals: array<u32, SCAN_THREADS>;

@compute @workgroup_size(SCAN_THREADS)
fn scan(@builtin(local_invocation_index) thread: u32) {
    let run = (tile_count() + SCAN_THREADS - 1u) / SCAN_THREADS;
    let first = thread * run;
    let end = min(first + run, tile_count());

    var total = 0u;
    for (var tile = first; tile < end; tile++) {
        total += atomicLoad(&work[batch.tile_starts + tile]);
    }
    run_totals[thread] = total;
    workgroupBarrier();

    var position = 0u;
    for (var earlier = 0u; earlier < thread; earlier++) {
        position += run_totals[earlier];
    }
    for (var tile = first; tile < end; tile++) {
        position += atomicExchange(&work[batch.tile_starts + tile], position);
    }
    if thread == SCAN_THREADS - 1u {
        atomicStore(&work[STATUS_COUNT], position);
        summary.count = position;
        summary.starts[batch.pair_count] = position;
    }
}
