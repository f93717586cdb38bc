// Lowers the severity of each marked hit by the depth of its line, and unmarks those that fall short.
// A fragment with solids has the several lines that `surfaces` has left for it. Those are traced in
// order, 32 to a pass. Several workgroups share such a block, to stay within budget.
//
// A workgroup takes one block of a pair, by place where it can. Those lines are close and share an
// origin, so one search and one set-up of each plane serve them all. The first 32 invocations own them.

const SURFACE_WORKGROUPS = 4u;

// Returned in place of the next occluder: there is no other in this run, or no line left.
const RUN_ENDED = COVER_THREADS;
const ALL_SPENT = NONE;

// A bit for each occluder of a run of `COVER_THREADS` that the lines may meet.
var<workgroup> near_occluders: array<atomic<u32>, ROWS>;
// What the first invocation has decided for all.
var<workgroup> decision: u32;
var<workgroup> line_total: u32;

// A bit for each lane that has at least 1, at least 3, and `MAX_LINES` lines.
var<workgroup> lanes_with: array<atomic<u32>, 3>;
// By lane.
var<workgroup> lane_bonds: array<u32, BLOCK>;
var<workgroup> lane_depths: array<atomic<u32>, BLOCK>;

// `marked_bond`, for the lanes that are in this part of the block.
fn bond_to_trace(in_batch: u32, part: u32, pair_index: u32, lane: u32) -> vec2<u32> {
    let marked = marked_bond(in_batch, pair_index, lane);
    if marked.x == NONE {
        return marked;
    }
    let lines = lines_at(pairs[pair_index].detail);
    let is_in_part = part == select(0u, lane * SURFACE_WORKGROUPS / BLOCK, lines.surfaces != NONE);
    return select(vec2(NONE), marked, is_in_part && lines.occluder_count != 0u);
}

fn clear_pass(thread: u32) {
    if thread == 0u {
        atomicStore(&live, 0u);
        atomicStore(&found_count, 0u);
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

// The lines of the lanes that have a bit in `lanes`.
fn lines_in(lanes: u32) -> u32 {
    let masks = vec3(atomicLoad(&lanes_with[0]), atomicLoad(&lanes_with[1]), atomicLoad(&lanes_with[2]));
    let counts = countOneBits(masks & vec3(lanes));
    return counts.x + 2u * counts.y + (MAX_LINES - 3u) * counts.z;
}

// The lane that has one of the block's lines, and which of its own that is.
fn owner_of(line: u32) -> vec2<u32> {
    var lane = 0u;
    for (var skip = BLOCK / 2u; skip > 0u; skip /= 2u) {
        lane += select(0u, skip, lines_in((1u << (lane + skip)) - 1u) <= line);
    }
    return vec2(lane, line - lines_in((1u << lane) - 1u));
}

// A marked hit's count of lines, and the least severity that is a hit.
struct Lane {
    line_count: u32,
    min_severity: Float,
}

fn open_lane(pair: Pair, in_batch: u32, lane: u32, bond: u32) -> Lane {
    let surfaces = lines_at(pair.detail).surfaces;
    var opened = Lane(1u, pair.min_severity);
    if surfaces != NONE {
        opened = Lane(severities[surface_lines_of(in_batch, lane)], surfaces_at(surfaces).min_severity);
    }
    let bits = select(vec3(0u), vec3(1u << lane), vec3(opened.line_count) >= vec3(1u, 3u, MAX_LINES));
    atomicOr(&lanes_with[0], bits.x);
    atomicOr(&lanes_with[1], bits.y);
    atomicOr(&lanes_with[2], bits.z);
    lane_bonds[lane] = bond;
    atomicStore(&lane_depths[lane], 0u);
    return opened;
}

// One of a lane's lines, along the world's axes.
fn line_of(pair: Pair, in_batch: u32, owner: vec2<u32>) -> Vector {
    let lines = lines_at(pair.detail);
    var offset: Vector;
    if lines.surfaces == NONE {
        offset = offset_to(pair, lines, triple(graph_at(pair.graph).centroids, lane_bonds[owner.x]));
    } else {
        let at = surface_lines_of(in_batch, owner.x) + 1u + 3u * owner.y;
        offset = Vector(severities[at], severities[at + 1u], severities[at + 2u]);
    }
    return times(lines.to_world, offset);
}

fn close_lane(lane: u32, slot: u32, opened: Lane) {
    let depth = atomicLoad(&lane_depths[lane]) / opened.line_count;
    if depth != 0u {
        // A severity may be subnormal.
        set_severity(slot, soft_mul(severities[slot], left_at(depth)), opened.min_severity);
    }
}

@compute @workgroup_size(COVER_THREADS)
fn cover(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    // The workgroups after one for each block take the further parts of the last blocks.
    let extra = group.x - batch.block_count;
    let is_extra = group.x >= batch.block_count;
    let block = select(group.x, batch.block_count - 1u - extra / (SURFACE_WORKGROUPS - 1u), is_extra);
    let part = select(0u, 1u + extra % (SURFACE_WORKGROUPS - 1u), is_extra);
    if thread < 3u {
        atomicStore(&lanes_with[thread], 0u);
    }
    clear_pass(thread);
    workgroupBarrier();
    var pair = 0u;
    var marked = vec2(NONE);
    var opened = Lane();
    if thread < BLOCK {
        pair = atomicLoad(&work[batch.block_pairs + block]);
        marked = bond_to_trace(block, part, pair, thread);
    }
    if marked.x != NONE {
        opened = open_lane(pairs[pair], block, thread, marked.x);
    }
    workgroupBarrier();
    if thread == 0u {
        iterations = 0u;
        decision = pairs[pair].detail;
        line_total = lines_in(NONE);
    }
    let lines = workgroupUniformLoad(&decision);
    let total = workgroupUniformLoad(&line_total);
    for (var first = 0u; first < total; first += BLOCK) {
        let has_line = thread < BLOCK && first + thread < total;
        var owner = vec2(0u);
        var line = Vector();
        if has_line {
            owner = owner_of(first + thread);
            line = line_of(pairs[pair], block, owner);
            lengths[thread] = square_root(dot3(line, line));
            bonds[thread] = lane_bonds[owner.x];
            atomicStore(&depths[thread], 0u);
            atomicOr(&live, 1u << thread);
            include_end(line);
        }
        workgroupBarrier();
        trace(thread, lines_at(lines), line);
        if has_line {
            atomicAdd(&lane_depths[owner.x], min(atomicLoad(&depths[thread]), SPENT));
        }
        clear_pass(thread);
        workgroupBarrier();
    }
    if marked.x != NONE {
        close_lane(thread, marked.y, opened);
    }
}
