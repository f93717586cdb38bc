
// What a tick reads and writes.

struct RubbleTick {
    time: i32,
    elapsed: i32,
    fall: i32,
    margin: i32,
    friction: i32,
    restitution: i32,
    repose: i32,
    landing_speed: i32,
    // One more than the last tick's.
    number: u32,
    serial: u32,
    slots: u32,
    // The directory has 2 to this power of entries.
    directory_bits: u32,
    // The lists in `lists`, which come in this order.
    blast_count: u32,
    birth_count: u32,
    fade_count: u32,
    padding: u32,
}

struct RubbleTile {
    key: u32,
    depth: u32,
    spans: u32,
    heaps: u32,
    // The tick that brought it, and with it empty heaps.
    tick: u32,
}

struct RubbleSpan {
    bottom: i32,
    top: i32,
    // Two signed bytes of slope, then whether it is an edge.
    slope_edge: u32,
}

const WANTED_BITS = 10u;
const BUCKETS = 256u;

struct RubbleWork {
    // Not zero if a piece has come to a missing tile, so that the tick cannot end yet.
    is_deferred: atomic<u32>,
    // Some of the missing tiles, by hash.
    wanted: array<atomic<u32>, 1024>,
    active_count: atomic<u32>,
    // One more than a slot.
    lost: array<atomic<u32>, BUCKETS>,
    // The bids, and the piece that made each.
    landings: array<atomic<u32>, BUCKETS>,
    landed: array<PackedRubble, BUCKETS>,
    // The complement of the lowest slot with each claim.
    claims: array<atomic<u32>, 65536>,
    // For a square of tiles that repeats, the last tick whose moves must look for sunken ground.
    sunk: array<atomic<u32>, 4096>,
}

@group(0) @binding(0) var<uniform> tick: RubbleTick;
@group(0) @binding(1) var<storage, read> directory: array<RubbleTile>;
@group(0) @binding(2) var<storage, read> spans: array<RubbleSpan>;
@group(0) @binding(3) var<storage, read> shapes: array<i32>;
@group(0) @binding(4) var<storage, read> lists: array<u32>;
@group(0) @binding(5) var<storage, read_write> pieces: array<PackedRubble>;
@group(0) @binding(6) var<storage, read_write> heaps: array<atomic<i32>>;
@group(0) @binding(7) var<storage, read_write> work: RubbleWork;
@group(0) @binding(8) var<storage, read_write> completed: u32;

const GONE = 0u;
const MOVING = 1u;
const RESTING = 2u;
const LOST = 3u;
const CLAIMING = 4u;
const WAKING = 5u;
const SINKING = 6u;

const WAS_FREE = 1u;
const NEW = 2u;
const PUSHED = 4u;
// It has had its turn in a tick that has not ended.
const HAS_MOVED = 8u;

const FADED = 255i;
const MAX_TOUCH = 4095i;
const MAX_FLIGHT = 5120i;

struct Piece {
    position: Triple,
    velocity: Triple,
    spin: Triple,
    rotation: vec4<i32>,
    shape: u32,
    radius: i32,
    reach: i32,
    flags: u32,
    fade: i32,
    thickness: i32,
    mobility: i32,
    phase: u32,
    calm: i32,
    touch: i32,
    level: i32,
}

// The piece that this invocation works on.
var<private> piece: Piece;

fn load_piece(slot: u32) {
    let packed = pieces[slot];
    let mixed = rubble_halves(packed.velocity_z_spin_x);
    let radius = 4 * i32(packed.radius_flags_fade & 0xffffu);
    piece = Piece(
        vec3(packed.x, packed.y, packed.z),
        vec3(rubble_halves(packed.velocity_xy), mixed.x),
        vec3(mixed.y, rubble_halves(packed.spin_yz)),
        vec4(rubble_halves(packed.rotation_xy), rubble_halves(packed.rotation_zw)),
        packed.shape,
        radius,
        min((((radius * 5) >> 3u) + 384) >> CELL_BITS, 4),
        (packed.radius_flags_fade >> 16u) & 255u,
        i32(packed.radius_flags_fade >> 24u),
        i32(packed.thickness_mobility & 0xffffu),
        rubble_halves(packed.thickness_mobility).y,
        packed.phase_calm_touch & 255u,
        i32((packed.phase_calm_touch >> 8u) & 255u),
        i32(packed.phase_calm_touch >> 16u),
        packed.level,
    );
}

fn pair(low: i32, high: i32) -> u32 {
    return (bitcast<u32>(low) & 0xffffu) | (bitcast<u32>(high) << 16u);
}

fn store_piece(slot: u32) {
    pieces[slot] = PackedRubble(
        piece.position.x,
        piece.position.y,
        piece.position.z,
        pair(piece.velocity.x, piece.velocity.y),
        pair(piece.velocity.z, piece.spin.x),
        pair(piece.spin.y, piece.spin.z),
        pair(piece.rotation.x, piece.rotation.y),
        pair(piece.rotation.z, piece.rotation.w),
        piece.shape,
        pair(piece.radius >> 2u, i32(piece.flags) | (piece.fade << 8u)),
        pair(piece.thickness, piece.mobility),
        pair(i32(piece.phase) | (piece.calm << 8u), piece.touch),
        piece.level,
    );
}
