// Reports what the step's damage does to each object, a workgroup each, and writes the mask of a
// labelled one for the next step. It changes nothing that it reads, so it can run again.
// src/backend/reports.rs describes a report; the host gives room for the longest.

// A report's lists, in order.
const BROKEN = 0u;
const LONE = 1u;
const GROUPED = 2u;
const LOST_BONDS = 3u;
const LOST_PLACES = 4u;
const LISTS = 5u;
const REPORT_HEADER = 3u;

@group(0) @binding(4) var<storage, read_write> reports: array<vec2<u32>>;

// How many entries each invocation has, in `SHARE_BITS` for each list. If the object is not
// labelled, the first list is the only one and has the whole word.
var<workgroup> shares: array<u32, SPLIT_THREADS>;
const SHARE_BITS = 6u;
const_assert max(MAX_LABELS, MAX_LABELLED_BONDS / BLOCK) <= SPLIT_THREADS * ((1u << SHARE_BITS) - 1u);

fn share_of(thread: u32, list: u32, is_labelled: bool) -> u32 {
    let packed = (shares[thread] >> (SHARE_BITS * list)) & ((1u << SHARE_BITS) - 1u);
    return select(select(0u, shares[thread], list == BROKEN), packed, is_labelled);
}

// How many entries a list could have.
fn candidate_count(list: u32, is_labelled: bool) -> u32 {
    if list == BROKEN {
        return select(0u, block_count(), has_breaks());
    }
    if !is_labelled {
        return 0u;
    }
    if list == LONE {
        return blocks_of(graph.fragment_count);
    }
    if list == GROUPED {
        return graph.fragment_count;
    }
    // An object that is down to one fragment has no masks to change.
    if graph.island_count == 1u && size_of(atomicLoad(&best[0])) == 1u {
        return 0u;
    }
    return select(blocks_of(graph.bond_count), block_count(), list == LOST_BONDS);
}

// One candidate for a list, so far into the invocation's run. It is left out if its second word is zero.
fn entry_at(list: u32, position: u32, in_run: u32) -> vec2<u32> {
    if list == BROKEN {
        let block = block_at(position);
        return vec2(block.x, block.y & filled_in(block.x));
    }
    if list == LONE {
        var lanes = 0u;
        for (var id = position * BLOCK; id < min(graph.fragment_count, (position + 1u) * BLOCK); id++) {
            lanes |= u32((atomicLoad(&labels[id]) & ~(ANCHORED | PARENT)) == (LEAVES | ONE_FRAGMENT)) << (id % BLOCK);
        }
        return vec2(position, lanes);
    }
    if list == GROUPED {
        let island = island_of(position);
        let is_grouped = size_of(island) > 1u && leaves(position);
        return vec2(position, select(0u, (island & PARENT) + 1u, is_grouped));
    }
    let lanes = lost[lost_at(list == LOST_PLACES, in_run)];
    if list == LOST_BONDS {
        return vec2(block_at(position).x, lanes);
    }
    return vec2(position, lanes);
}

// Goes through the invocation's run of a list's candidates, and returns how many are entries.
// Unless `at` is `NONE`, it writes them there.
fn list_entries(thread: u32, list: u32, candidates: u32, at: u32) -> u32 {
    let run = run_of(thread, candidates);
    var count = 0u;
    for (var position = run.x; position < run.y; position++) {
        let entry = entry_at(list, position, position - run.x);
        if entry.y != 0u {
            if at != NONE {
                reports[at + count] = entry;
            }
            count++;
        }
    }
    return count;
}

fn length_of(list: u32) -> u32 {
    return atomicLoad(&tally[LENGTHS + list]);
}

fn write_header(breakable: u32, is_labelled: bool) {
    var size = REPORT_HEADER;
    for (var list = 0u; list < LISTS; list++) {
        size += length_of(list);
    }
    let at = atomicAdd(&work[STATUS_COUNT], size);
    reports[at] = vec2(breakable, length_of(BROKEN));
    reports[at + 1u] = vec2(select(NONE, length_of(LONE), is_labelled), length_of(GROUPED));
    reports[at + 2u] = vec2(length_of(LOST_BONDS), length_of(LOST_PLACES));
    atomicStore(&tally[REPORT_AT], at);
}

@compute @workgroup_size(SPLIT_THREADS)
fn islands(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    load_object(group.x);
    let is_labelled = label(thread);
    var share = 0u;
    for (var list = 0u; list < LISTS; list++) {
        let candidates = candidate_count(list, is_labelled);
        find_lost(thread, list == LOST_PLACES, select(0u, candidates, list >= LOST_BONDS));
        let count = list_entries(thread, list, candidates, NONE);
        if count != 0u {
            atomicAdd(&tally[LENGTHS + list], count);
            share |= count << (SHARE_BITS * list);
        }
    }
    shares[thread] = share;
    workgroupBarrier();
    if thread == 0u && has_breaks() {
        write_header(group.x, is_labelled);
    }
    workgroupBarrier();
    var list_start = atomicLoad(&tally[REPORT_AT]) + REPORT_HEADER;
    for (var list = 0u; list < LISTS; list++) {
        if share_of(thread, list, is_labelled) != 0u {
            var at = list_start;
            for (var earlier = 0u; earlier < thread; earlier++) {
                at += share_of(earlier, list, is_labelled);
            }
            list_entries(thread, list, candidate_count(list, is_labelled), at);
        }
        list_start += length_of(list);
    }
}
