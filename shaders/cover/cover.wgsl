// Lowers the severity of each marked hit by the depth of its line, and unmarks those that fall short.
//
// A workgroup takes one block of a pair, by place where it can. Those lines are close and share an
// origin, so one search and one set-up of each plane serve them all. The first 32 invocations own them.

// Returned in place of the next occluder: there is no other in this run, or no line left.
const RUN_ENDED = COVER_THREADS;
const ALL_SPENT = NONE;

// A bit for each occluder of a run of `COVER_THREADS` that the lines may meet.
var<workgroup> near_occluders: array<atomic<u32>, ROWS>;
// What the first invocation has decided for all.
var<workgroup> decision: u32;

fn is_shielded(pair: Pair) -> bool {
    return pair.kind <= DIRECTIONAL && pair.detail != NONE && on_this_page(pair);
}

// The bond of one lane and its slot, or `NONE` for both if that is no hit.
fn marked_bond(in_batch: u32, pair_index: u32, lane: u32) -> vec2<u32> {
    let pair = pairs[pair_index];
    if !is_shielded(pair) {
        return vec2(NONE);
    }
    var bond = locate_block(in_batch, pair_index).in_graph * BLOCK + lane;
    var slot = in_batch * BLOCK + lane;
    if bond >= graph_at(pair.graph).bond_count {
        return vec2(NONE);
    }
    let places = lines_at(pair.detail).places;
    if places != NONE {
        bond = tables[places + bond];
        slot = pair.first_block * BLOCK + bond;
    }
    let is_marked = (atomicLoad(&work[batch.masks + slot / BLOCK]) & (1u << (slot % BLOCK))) != 0u;
    return select(vec2(NONE), vec2(bond, slot), is_marked);
}

fn clear_workgroup(thread: u32) {
    if thread == 0u {
        atomicStore(&live, 0u);
        atomicStore(&found_count, 0u);
        iterations = 0u;
        clear_ends();
    }
    if thread < ROWS {
        atomicStore(&row_counts[thread], 0u);
        atomicStore(&near_occluders[thread], 0u);
    }
    if thread < MAX_LEVELS {
        atomicStore(&waiting_counts[thread], 0u);
    }
}

// Only one invocation calls this. It picks the nearest occluder that is left of the run.
fn pick_occluder() -> u32 {
    spend(OCCLUDER_ITERATIONS);
    clear_ends();
    var picked = select(RUN_ENDED, ALL_SPENT, atomicLoad(&live) == 0u);
    for (var word = 0u; word < ROWS && picked == RUN_ENDED; word++) {
        let bits = atomicLoad(&near_occluders[word]);
        if bits != 0u {
            atomicStore(&near_occluders[word], bits & (bits - 1u));
            picked = word * BLOCK + firstTrailingBit(bits);
        }
    }
    return picked;
}

// Every invocation must call this. `line` means something only in those that own one.
fn trace(thread: u32, lines: Lines, line: Vector) {
    let ends = box_of_ends();
    var first = 0u;
    var picked = RUN_ENDED;
    loop {
        if picked == RUN_ENDED && first + thread < lines.occluder_count {
            let bounds = world_box_at(lines.occluders + (first + thread) * OCCLUDER_WORDS);
            if may_cross(ends, Vector(), Vector(), bounds) {
                atomicOr(&near_occluders[thread / BLOCK], 1u << (thread % BLOCK));
            }
        }
        workgroupBarrier();
        if thread == 0u {
            decision = pick_occluder();
        }
        picked = workgroupUniformLoad(&decision);
        first += select(0u, COVER_THREADS, picked == RUN_ENDED);
        if picked == ALL_SPENT || first >= lines.occluder_count {
            break;
        }
        if picked != RUN_ENDED {
            let at = lines.occluders + (first + picked) * OCCLUDER_WORDS;
            if thread < BLOCK && is_live(thread) {
                let local = times(at + MATRIX_AT, line);
                local_lines[thread] = local;
                include_end(local);
            }
            workgroupBarrier();
            trace_occluder(thread, occluder_at(at), lines);
        }
    }
}

// `(SPENT - depth) / SPENT`, exactly, for a depth above zero.
fn left_at(depth: u32) -> Float {
    let left = SPENT - min(depth, SPENT);
    return select(float_of(max(left, 1u)) - (24u << 23u), ZERO, left == 0u);
}

fn lower_severity(slot: u32, depth: u32, min_severity: Float) {
    // A severity may be subnormal.
    let severity = soft_mul(severities[slot], left_at(depth));
    severities[slot] = severity;
    if severity < min_severity {
        atomicAnd(&work[batch.masks + slot / BLOCK], ~(1u << (slot % BLOCK)));
    }
}

@compute @workgroup_size(COVER_THREADS)
fn cover(@builtin(workgroup_id) block: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    clear_workgroup(thread);
    workgroupBarrier();
    var pair = 0u;
    var marked = vec2(NONE);
    var line = Vector();
    if thread < BLOCK {
        pair = atomicLoad(&work[batch.block_pairs + block.x]);
        marked = marked_bond(block.x, pair, thread);
    }
    if marked.x != NONE {
        let centroid = triple(graph_at(pairs[pair].graph).centroids, marked.x);
        line = line_to(pairs[pair], lines_at(pairs[pair].detail), centroid);
        lengths[thread] = square_root(dot3(line, line));
        bonds[thread] = marked.x;
        atomicStore(&depths[thread], 0u);
        atomicOr(&live, 1u << thread);
        include_end(line);
    }
    workgroupBarrier();
    if thread == 0u {
        decision = select(pairs[pair].detail, NONE, atomicLoad(&live) == 0u);
    }
    let lines = workgroupUniformLoad(&decision);
    if lines != NONE {
        trace(thread, lines_at(lines), line);
    }
    if marked.x != NONE && atomicLoad(&depths[thread]) != 0u {
        lower_severity(marked.y, atomicLoad(&depths[thread]), pairs[pair].min_severity);
    }
}
