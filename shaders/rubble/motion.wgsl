
// Each piece's turn in a tick.

// A speed and a time.
const CALM_ON_SOLID = vec2(48i, 40i);
const CALM_ON_HEAP = vec2(256i, 6i);
// The host is told of a missing tile this many ticks before a piece would come to it.
const FORESIGHT = 8i;

var<workgroup> active_in_group: atomic<u32>;

fn count_touch() {
    piece.touch = min(piece.touch + tick.elapsed, MAX_TOUCH);
    piece.level = 0;
}

fn hop() {
    piece.touch = min(piece.touch + select(0, tick.elapsed, piece.touch > 0), MAX_TOUCH);
    piece.calm = 0;
}

// Says whether the piece is to claim its place.
fn end_contact(ground: Ground, clearance: i32) -> bool {
    if clearance > tick.margin {
        hop();
        return false;
    }
    let wanted = min(min(piece.position.y - min(clearance, 0), ground.ceiling - 1), WORLD_EDGE);
    piece.position.y = min(wanted, ground.highest);
    count_touch();
    let calm = select(CALM_ON_SOLID, CALM_ON_HEAP, ground.is_heap);
    let is_slow = max(largest(piece.velocity), largest(piece.spin)) <= ((calm.x * (256 + piece.touch)) >> 8u);
    let is_calm = is_slow && piece.position.y == wanted && !ground.is_steep;
    piece.calm = select(0, min(piece.calm + tick.elapsed, 255), is_calm);
    return piece.calm >= calm.y || piece.touch == MAX_TOUCH;
}

// Says whether the piece is to claim its place.
fn move_piece() -> bool {
    var gap = gap_at(piece.position);
    if is_inside(piece.position, gap) {
        let has_way_out = escape(gap);
        count_touch();
        return piece.touch == MAX_TOUCH || !has_way_out;
    }
    piece.flags = WAS_FREE;
    gap = fly(gap);
    piece.level += tick.elapsed << select(0u, 2u, gap.top == -OPEN);
    if piece.level > MAX_FLIGHT || largest(piece.position) == WORLD_EDGE {
        piece.phase = select(LOST, GONE, piece.fade > 0);
        impact = 0;
        return false;
    }
    let above = piece.position.y - floor_at(gap, piece.position) - gap.heap;
    let is_near = above <= 2 * piece.radius + tick.margin;
    var ground: Ground;
    if is_near {
        ground = find_ground(gap);
    }
    turn_piece();
    if !is_near {
        hop();
        return false;
    }
    return end_contact(ground, collide(ground));
}

// For a resting piece whose ground has sunk by this much.
fn follow_ground(drop: i32) {
    if drop > (piece.thickness >> 3u) + 16 {
        let gap = gap_at(piece.position);
        let room = piece.position.y - gap.top - (piece.radius >> 1u);
        let is_held = lies_on(gap) && gap.heap > piece.thickness + (piece.thickness >> 1u) && room > 0;
        piece.phase = select(WAKING, SINKING, is_held);
        piece.velocity.y = select(0, min(min(drop, travelled(RISE_SPEED) + 1), room), is_held);
    }
}

fn take_turn() {
    if piece.fade > 0 {
        piece.fade = min(piece.fade + tick.elapsed, FADED);
        if piece.fade == FADED {
            piece.phase = select(GONE, WAKING, piece.phase == RESTING);
            return;
        }
    }
    var thrown = vec3(0i);
    if (piece.flags & PUSHED) == 0u {
        thrown = kick();
    }
    let is_thrown = any(thrown != vec3(0i));
    piece.velocity = limit(piece.velocity + thrown, MAX_SPEED);
    piece.spin = limit(piece.spin + (vec3(thrown.z, 0, -thrown.x) >> vec3(2u)), MAX_SPEED);
    piece.flags &= WAS_FREE;
    var needs_level: bool;
    if piece.phase == RESTING {
        piece.phase = select(RESTING, WAKING, is_thrown);
        needs_level = !is_thrown && may_have_sunk();
    } else {
        piece.touch = select(piece.touch, 0, is_thrown);
        needs_level = move_piece();
    }
    if needs_level {
        let level = ground_level();
        if piece.phase != RESTING {
            piece.level = level;
            piece.phase = CLAIMING;
        } else {
            follow_ground(over(max(piece.level - level, 0), footprint_columns()));
        }
    }
}

fn want(key: u32) {
    atomicMax(&work.wanted[home(key, WANTED_BITS)], key);
}

// Says whether the piece needs another tick.
fn advance_slot(slot: u32) -> bool {
    load_piece(slot);
    if piece.phase == GONE || (piece.flags & HAS_MOVED) != 0u {
        return false;
    }
    if piece.phase != LOST {
        take_turn();
    }
    if missing != 0u {
        want(missing);
        atomicStore(&work.is_deferred, 1u);
        return false;
    }
    if piece.phase == RESTING && piece.fade == 0 {
        return false;
    }
    if piece.phase == CLAIMING {
        atomicMax(&work.claims[claim()], ~slot);
    } else if piece.phase == LOST {
        atomicMax(&work.lost[slot % BUCKETS], slot + 1u);
    } else if piece.phase == MOVING {
        let soon = piece.position + rounded3(piece.velocity * tick.time, 12u) * FORESIGHT;
        go_to(key_under(soon));
        if tile.key == 0u {
            want(key_under(soon));
        }
    }
    if impact >= tick.landing_speed {
        let bid = ((u32(min(impact, MAX_SPEED)) >> 5u) << 22u) | slot;
        atomicMax(&work.landings[slot % BUCKETS], bid);
    }
    piece.flags |= HAS_MOVED;
    store_piece(slot);
    return piece.phase != GONE;
}

// It may run several times in a tick, until no piece has come to a missing tile.
@compute @workgroup_size(64)
fn advance_rubble(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        atomicStore(&active_in_group, 0u);
    }
    workgroupBarrier();
    if id.x < tick.slots && advance_slot(id.x) {
        atomicAdd(&active_in_group, 1u);
    }
    workgroupBarrier();
    let count = atomicLoad(&active_in_group);
    if thread == 0u && count > 0u {
        atomicAdd(&work.active_count, count);
    }
}
