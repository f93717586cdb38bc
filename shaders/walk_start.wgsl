// Finds the fragment where each spread starts: first the least distance, then the lowest id at it.

const FRAGMENT_RUN = 64u;

struct Candidate {
    valid: bool,
    fragment: u32,
    pair: Pair,
    graph: Graph,
}

// `batch.fragment_runs` lists (walk, first fragment) for each workgroup.
fn candidate_for(run: u32, thread: u32) -> Candidate {
    let record = walk_record(words[batch.fragment_runs + 2u * run]);
    var candidate: Candidate;
    candidate.fragment = words[batch.fragment_runs + 2u * run + 1u] + thread;
    candidate.pair = pairs[record.pair];
    if on_this_page(candidate.pair) {
        candidate.graph = graph_at(candidate.pair.graph);
        candidate.valid = candidate.fragment < candidate.graph.fragment_count
            && has_member(record.fragments, candidate.fragment);
    }
    return candidate;
}

// The queue is not in use yet, and keeps each distance from one stage to the next.
fn distance_note(candidate: Candidate) -> u32 {
    return queue_slot(candidate.pair.detail, candidate.graph, candidate.fragment);
}

@compute @workgroup_size(FRAGMENT_RUN)
fn measure_fragments(
    @builtin(workgroup_id) run: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let candidate = candidate_for(run.x, thread);
    if candidate.valid {
        let centre = triple(candidate.graph.centres, candidate.fragment);
        let inverted = ~distance_squared(centre, candidate.pair.point);
        atomicStore(&work[distance_note(candidate)], inverted);
        atomicMax(&work[candidate.pair.detail + START_DISTANCE], inverted);
    }
}

@compute @workgroup_size(FRAGMENT_RUN)
fn choose_start(
    @builtin(workgroup_id) run: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let candidate = candidate_for(run.x, thread);
    if candidate.valid {
        let state = candidate.pair.detail;
        let measured = atomicLoad(&work[distance_note(candidate)]);
        if measured == atomicLoad(&work[state + START_DISTANCE]) {
            atomicMax(&work[state + START_FRAGMENT], ~candidate.fragment);
        }
    }
}
