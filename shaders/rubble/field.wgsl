
// The phases of a tick that come before and after the pieces' moves.

const BIRTH_WORDS = 14u;

// Lays the resting pieces on the tiles that this tick has replaced.
@compute @workgroup_size(64)
fn lay_heaps(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= tick.slots || (pieces[id.x].phase_calm_touch & 255u) != RESTING {
        return;
    }
    load_piece(id.x);
    var is_on_new_tile = false;
    for (var corner = 0u; corner < 4u; corner++) {
        go_to(corner_key(corner));
        is_on_new_tile |= tile.tick == tick.number;
    }
    if is_on_new_tile {
        deposit(1, true);
        mark_sunk(tick.number);
    }
}

// One invocation for each birth, and then for each fade.
@compute @workgroup_size(64)
fn edit_rubble(@builtin(global_invocation_id) id: vec3<u32>) {
    let births = tick.blast_count * BLAST_WORDS;
    if id.x < tick.birth_count {
        let at = births + id.x * BIRTH_WORDS;
        load_piece(lists[at]);
        if piece.phase == RESTING {
            deposit(-1, false);
            mark_sunk(tick.number);
        }
        pieces[lists[at]] = PackedRubble(
            listed(at + 1u), listed(at + 2u), listed(at + 3u),
            lists[at + 4u], lists[at + 5u], lists[at + 6u], lists[at + 7u], lists[at + 8u],
            lists[at + 9u], lists[at + 10u], lists[at + 11u], lists[at + 12u], listed(at + 13u),
        );
    } else if id.x < tick.birth_count + tick.fade_count {
        let slot = lists[births + tick.birth_count * (BIRTH_WORDS - 1u) + id.x];
        load_piece(slot);
        piece.fade = 1;
        piece.phase = select(piece.phase, GONE, piece.phase == LOST);
        store_piece(slot);
    }
}

// Lays down the first piece with each claim, and lifts those that wake.
@compute @workgroup_size(64)
fn settle_rubble(@builtin(global_invocation_id) id: vec3<u32>) {
    let slot = id.x;
    if slot >= tick.slots || atomicLoad(&work.is_deferred) != 0u {
        return;
    }
    if ((pieces[slot].radius_flags_fade >> 16u) & HAS_MOVED) == 0u {
        return;
    }
    load_piece(slot);
    piece.flags &= ~HAS_MOVED;
    if piece.phase == WAKING || piece.phase == SINKING {
        deposit(-1, false);
        mark_sunk(tick.number + 1u);
    }
    if piece.phase == SINKING || (piece.phase == CLAIMING && atomicLoad(&work.claims[claim()]) == ~slot) {
        piece.position.y -= select(0, piece.velocity.y, piece.phase == SINKING);
        piece.touch = clamp((piece.position.y - gap_at(piece.position).top) >> CELL_BITS, 0, MAX_TOUCH);
        piece.phase = RESTING;
        piece.calm = 0;
        piece.velocity = vec3(0i);
        piece.spin = vec3(0i);
        deposit(1, false);
    } else if piece.phase == WAKING {
        piece.phase = select(MOVING, GONE, piece.fade == FADED);
        piece.touch = 0;
        piece.level = 0;
    } else if piece.phase == CLAIMING {
        piece.phase = MOVING;
        piece.level = 0;
    } else if piece.phase == LOST && atomicLoad(&work.lost[slot % BUCKETS]) == slot + 1u {
        piece.phase = GONE;
    }
    store_piece(slot);
}

// Gives each landing its piece, and adds to the completion counter.
@compute @workgroup_size(64)
fn report_rubble(@builtin(global_invocation_id) id: vec3<u32>) {
    let bid = atomicLoad(&work.landings[id.x]);
    if bid != 0u {
        work.landed[id.x] = pieces[bid & 0x3fffffu];
    }
    if id.x == 0u {
        completed += tick.serial;
    }
}
