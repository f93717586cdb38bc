// What every stage knows about a batch: a run of (query, object) pairs in output order.
//
// Each pair owns consecutive blocks of 32 slots, a slot for each bond it may hit. A block has one
// mask word, and a tile is the 64 blocks that one workgroup handles.

const BLOCK = 32u;
const TILE = 64u;
const NONE = 0xffffffffu;

// Kinds of pair.
const RADIAL = 0u;
const CAPSULE = 1u;
const DIRECTIONAL = 2u;
const BLADE = 3u;
const SPREAD = 4u;

// Routes: which bonds a pair tests together.
const BY_ID = 0u;
const BY_PLACE = 1u;
// By id, but only the blocks listed at `members`, as (block, lanes).
const BY_LIST = 2u;

struct Batch {
    zero: u32,
    // Whether the fenced arithmetic runs first, leaving only what it declined to the integer one.
    fenced: u32,
    pair_count: u32,
    block_count: u32,
    // Places in `work`.
    masks: u32,
    declined: u32,
    block_starts: u32,
    tile_starts: u32,
    // Places in `words`.
    walks: u32,
    fragment_runs: u32,
    attacks: u32,
    // Direct blows, which fill `words` in a batch that has no pairs.
    blow_count: u32,
}

struct Pair {
    // A centre, an origin, or a capsule's first end.
    point: Vector,
    min_radius: Float,
    // A unit direction, or the way to a capsule's other end.
    axis: Vector,
    max_radius: Float,
    // No hit is further from the box `low` to `high` than the root of `reach_squared`.
    low: Vector,
    reach_squared: Float,
    high: Vector,
    least_severity: Float,
    // Any smaller squared distance has a falloff of 1.
    full_squared: Float,
    kind: u32,
    route: u32,
    first_block: u32,
    page: u32,
    graph: u32,
    // In `words`: the list of `BY_LIST`, or a bit for each bond that can be hit, or `NONE` for all.
    members: u32,
    // A blade's corner count and corners in `words`, or a spread's state in `work`.
    detail: u32,
}

struct Summary {
    hit_count: atomic<u32>,
    // Not zero if a spread needs more rounds, which makes the whole batch void.
    unfinished: atomic<u32>,
    redone_bonds: atomic<u32>,
    // Where each pair's hits begin, and then where the last pair's end.
    starts: array<u32>,
}

struct Hit {
    bond: u32,
    severity: Float,
}

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<storage, read> pairs: array<Pair>;
@group(0) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(3) var<storage, read_write> summary: Summary;
@group(0) @binding(4) var<storage, read_write> hits: array<Hit>;
// Zero at the start of a batch.
@group(1) @binding(0) var<storage, read_write> work: array<atomic<u32>>;
// By slot. Only the slots whose mask bit is set mean anything.
@group(1) @binding(1) var<storage, read_write> severities: array<Float>;

fn tile_count() -> u32 {
    return (batch.block_count + TILE - 1u) / TILE;
}

fn pair_of_block(block: u32) -> u32 {
    var first = 0u;
    var count = batch.pair_count;
    while count > 1u {
        let skip = count / 2u;
        first += select(0u, skip, pairs[first + skip].first_block <= block);
        count -= skip;
    }
    return first;
}

// Whether the bit set at `bits` in `words` has `id`. `NONE` has every id.
fn has_member(bits: u32, id: u32) -> bool {
    return bits == NONE || (words[bits + id / 32u] & (1u << (id % 32u))) != 0u;
}
