// One round of each spread's shortest paths, a workgroup each.
//
// Rounded addition is monotone, so relaxing edges in any order ends at Dijkstra's distances.
// A round is short, as Mesa cuts loops off silently and watchdogs reset a busy device. The mark
// stage reports a queue that is not yet empty.

const FRAGMENTS_PER_STEP = 32u;
const THREADS_PER_FRAGMENT = 4u;

// This step's part of the queue: its first position and its length.
var<workgroup> taken: vec2<u32>;

// In GLSL and HLSL `atomicLoad` is a plain load, which may be served from a stale cache.
fn read_fresh(at: u32) -> u32 {
    return atomicOr(&work[at], 0u);
}

// Non-negative floats sort as their bits do.
fn relax(state: u32, graph: Graph, fragment: u32, travelled: Float) {
    let shorter = atomicMax(&work[distance_slot(state, fragment)], ~travelled) < ~travelled;
    if shorter && atomicExchange(&work[queued_slot(state, graph, fragment)], 1u) == 0u {
        let position = atomicAdd(&work[state + QUEUE_TAIL], 1u);
        atomicExchange(&work[queue_slot(state, graph, position)], fragment);
    }
}

fn take_from_queue(state: u32) -> vec2<u32> {
    let head = read_fresh(state + QUEUE_HEAD);
    let count = min(read_fresh(state + QUEUE_TAIL) - head, FRAGMENTS_PER_STEP);
    atomicAdd(&work[state + QUEUE_HEAD], count);
    return vec2(head, count);
}

fn raise_corner(at: u32, key: vec3<u32>) {
    atomicMax(&work[at], key.x);
    atomicMax(&work[at + 1u], key.y);
    atomicMax(&work[at + 2u], key.z);
}

@compute @workgroup_size(FRAGMENTS_PER_STEP * THREADS_PER_FRAGMENT)
fn walk(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let record = walk_record(group.x);
    let pair = pairs[record.pair];
    if !on_this_page(pair) {
        return;
    }
    let graph = graph_at(pair.graph);
    let state = pair.detail;
    if thread == 0u {
        // In later rounds the start is already at zero, and this does nothing.
        let start = ~read_fresh(state + START_FRAGMENT);
        if start != NONE {
            relax(state, graph, start, ZERO);
        }
    }

    var low = vec3(0u);
    var high = vec3(0u);
    for (var steps = 0u; steps < record.steps_per_round; steps++) {
        storageBarrier();
        if thread == 0u {
            taken = take_from_queue(state);
        }
        let part = workgroupUniformLoad(&taken);
        if part.y == 0u {
            break;
        }

        var edges = vec2(0u);
        var travelled = ZERO;
        let place = thread / THREADS_PER_FRAGMENT;
        if place < part.y {
            let fragment = read_fresh(queue_slot(state, graph, part.x + place));
            atomicExchange(&work[queued_slot(state, graph, fragment)], 0u);
            travelled = ~read_fresh(distance_slot(state, fragment));
            edges = couple(graph.edge_starts + fragment, 0u);
            let centre = triple(graph.centres, fragment);
            low = max(low, sort_key(centre ^ vec3(SIGN)));
            high = max(high, sort_key(centre));
        }
        // Every fragment is off the queue before any can be put back.
        storageBarrier();
        let first_edge = edges.x + thread % THREADS_PER_FRAGMENT;
        for (var at = first_edge; at < edges.y; at += THREADS_PER_FRAGMENT) {
            let edge = edge_of(graph, at);
            let further = add(travelled, edge.span);
            if further <= record.range && has_member(record.bonds, edge.bond) {
                relax(state, graph, edge.neighbour, further);
            }
        }
    }
    if high.x != 0u && thread % THREADS_PER_FRAGMENT == 0u {
        raise_corner(state + REACHED_LOW, low);
        raise_corner(state + REACHED_HIGH, high);
    }
}
