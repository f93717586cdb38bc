// What a game's own passes read beside the hits.

struct Summary {
    count: u32,
    reserved: array<u32, 2>,
    // Where each pair's hits begin, and then where the last pair's end.
    starts: array<u32>,
}

@group(2) @binding(0) var<storage, read_write> summary: Summary;
