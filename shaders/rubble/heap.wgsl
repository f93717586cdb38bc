
// What a resting piece adds to the heaps, and what holds it up.

const MAX_STEP_DOWN = 4i;

fn footprint_columns() -> i32 {
    return (2 * piece.reach + 1) * (2 * piece.reach + 1);
}

fn lies_on(gap: Gap) -> bool {
    let height = piece.position.y - gap.top;
    return height >= 0 && height <= (piece.touch + MAX_STEP_DOWN) * CELL;
}

fn ground_level() -> i32 {
    let depth = 2 * piece.radius;
    var sum = 0i;
    for (var j = -piece.reach; j <= piece.reach; j++) {
        for (var i = -piece.reach; i <= piece.reach; i++) {
            let gap = gap_at(piece.position + vec3(i, 0, j) * CELL);
            let own = select(0, piece.thickness, piece.phase == RESTING && lies_on(gap));
            sum += clamp(gap.top + gap.heap - own - piece.position.y + depth, 0, depth);
        }
    }
    return sum;
}

fn claim() -> u32 {
    let bits = u32(min(piece.reach + 1, 3));
    let cell = bitcast<vec3<u32>>(piece.position >> vec3(CELL_BITS + bits, 16u, CELL_BITS + bits));
    let mixed = cell * vec3(0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u);
    return ((mixed.x ^ mixed.y ^ mixed.z ^ bits) * 0x27d4eb2fu) >> 16u;
}

// With `only_new`, tiles from earlier ticks are left alone.
fn deposit(times: i32, only_new: bool) {
    for (var j = -piece.reach; j <= piece.reach; j++) {
        for (var i = -piece.reach; i <= piece.reach; i++) {
            let gap = gap_at(piece.position + vec3(i, 0, j) * CELL);
            if gap.place != NO_HEAP && lies_on(gap) && (!only_new || tile.tick == tick.number) {
                atomicAdd(&heaps[gap.place], times * piece.thickness);
            }
        }
    }
}

// The tile under one of the footprint's four corners.
fn corner_key(corner: u32) -> u32 {
    let signs = vec3(i32(corner & 1u) * 2 - 1, 0, i32(corner & 2u) - 1);
    return key_under(piece.position + signs * piece.reach * CELL);
}

fn sunk_place(corner: u32) -> u32 {
    let key = corner_key(corner);
    return (key & 63u) | ((key >> 10u) & 4032u);
}

// Has the moves of this tick look at the pieces on the same tiles.
fn mark_sunk(number: u32) {
    for (var corner = 0u; corner < 4u; corner++) {
        atomicStore(&work.sunk[sunk_place(corner)], number);
    }
}

fn may_have_sunk() -> bool {
    var found = false;
    for (var corner = 0u; corner < 4u; corner++) {
        found |= atomicLoad(&work.sunk[sunk_place(corner)]) == tick.number;
    }
    return found;
}
