// What every stage knows about a batch: a run of (query, object) pairs in output order.
//
// Each pair owns consecutive blocks of 32 slots, a slot for each bond it may hit. A block has one
// mask word, and a tile is the 64 blocks that one workgroup handles.

const BLOCK = 32u;
const TILE = 64u;
// Hits are also counted for each group of this many blocks.
const GROUP = 8u;
const NONE = 0xffffffffu;

// Kinds of pair.
const RADIAL = 0u;
const CAPSULE = 1u;
const DIRECTIONAL = 2u;
const BLADE = 3u;
const SPREAD = 4u;
// The host traces a shot, and lists its hits.
const SHOT = 5u;

// Bond orders: which bonds a pair tests together.
const BY_ID = 0u;
const BY_PLACE = 1u;
// By id, but only the blocks listed at `members`, as (block, lanes).
const BY_LIST = 2u;
// The same, but in `words` and as (block, lanes, where the lanes' severities are).
const BY_HITS = 3u;

// The start of `work`, which the host reads: the number of results.
const STATUS_COUNT = 0u;
// 1 if a spread or a solve needs more rounds, or `GAVE_UP` if some lines meet too many solids.
const STATUS_UNFINISHED = 1u;
const GAVE_UP = 2u;
// The most rounds that a spread or a solve has used.
const STATUS_ROUNDS = 2u;
// The bonds that the fenced arithmetic declined, and those that have been redone in integers.
const STATUS_DECLINED = 3u;
const STATUS_REDONE = 4u;
// Not zero if a stage met a kind of pair that it has no case for.
const STATUS_UNKNOWN_KIND = 5u;
const STATUS_WORDS = 6u;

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
    min_severity: Float,
    // Any smaller squared distance has a falloff of 1.
    full_squared: Float,
    kind: u32,
    order: u32,
    first_block: u32,
    page: u32,
    graph: u32,
    // In `tables`: the list of `BY_LIST`, or a bit for each bond that can be hit, or `NONE` for all.
    members: u32,
    // A blade's corner count and corners in `words`, a spread's state in `work`, or a blast's `Lines`
    // in `words` if anything may shield it.
    detail: u32,
    damage: Float,
    // Its record in `tables`.
    object: u32,
    reserved: vec2<u32>,
}

@group(0) @binding(1) var<storage, read> pairs: array<Pair>;
@group(0) @binding(2) var<storage, read> words: array<u32>;
// Binding 3 has the tables, and binding 4 the results. The stages that use them declare them.
// Zero at the start of a batch.
@group(1) @binding(0) var<storage, read_write> work: array<atomic<u32>>;
// Severities by slot. Only the slots whose mask bit is set mean anything.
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
