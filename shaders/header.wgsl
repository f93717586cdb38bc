// A batch's sizes, and where its lists are.

struct Batch {
    zero: u32,
    // Whether the fenced arithmetic runs first, leaving only what it declined to the integer one.
    fenced: u32,
    serial: u32,
    pair_count: u32,
    run_count: u32,
    block_count: u32,
    direct_count: u32,
    // The grid's blasts, among the queries.
    first_blast: u32,
    blast_count: u32,
    // Places in `work`.
    masks: u32,
    declined: u32,
    block_pairs: u32,
    tile_starts: u32,
    group_counts: u32,
    matches: u32,
    // Places in `words`.
    queries: u32,
    runs: u32,
    pair_queries: u32,
    blast_cells: u32,
    walks: u32,
    fragment_runs: u32,
    direct: u32,
    breakables: u32,
    shares: u32,
}

@group(0) @binding(0) var<uniform> batch: Batch;
