// What the host sends in place of pairs.

const RUN_WORDS = 5u;
const MATCHED = 0x80000000u;

// Consecutive pairs on one object, with the same number of blocks each.
struct Run {
    first_pair: u32,
    first_block: u32,
    // Where its record is in `tables`, above two bits for the bond order.
    object_and_order: u32,
    members: u32,
    // Where its share of `batch.pair_queries` begins, or `MATCHED` and the object's cells.
    queries: u32,
}

// One more run than `batch.run_count` says where the last ends.
fn run_at(index: u32) -> Run {
    let at = batch.runs + index * RUN_WORDS;
    return Run(words[at], words[at + 1u], words[at + 2u], words[at + 3u], words[at + 4u]);
}

fn is_matched(run: Run) -> bool {
    return run.queries >= MATCHED;
}
