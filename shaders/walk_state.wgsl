// A spread's progress, kept in `work` so that it can go on over several dispatches.
//
// `work` starts out as zeros. Whatever is minimised is therefore stored inverted and maximised.

const START_DISTANCE = 0u;
const START_FRAGMENT = 1u;
// The numbers of fragments ever taken from the queue and ever put into it.
const QUEUE_HEAD = 2u;
const QUEUE_TAIL = 3u;
// The box round the centres reached, as the `sort_key` of its negated low and its high corner.
const REACHED_LOW = 4u;
const REACHED_HIGH = 7u;
// The rounds that had anything to do.
const ROUNDS = 10u;
// Then a word for each fragment, twice: its `distance_key`, and the queue.
const WALK_HEADER = 11u;

// Set in a fragment's key when it leaves the queue, and so cleared by any shorter distance.
const TAKEN = 1u;

struct Walk {
    pair: u32,
    // No distance beyond this can give a hit.
    range: Float,
    steps_per_round: u32,
    // Bit sets in `tables`, or `NONE`.
    fragments: u32,
    bonds: u32,
}

fn walk_record(index: u32) -> Walk {
    let at = batch.walks + 5u * index;
    return Walk(words[at], words[at + 1u], words[at + 2u], words[at + 3u], words[at + 4u]);
}

fn distance_slot(state: u32, fragment: u32) -> u32 {
    return state + WALK_HEADER + fragment;
}

// A key that is greater for a shorter distance, and never zero, which stands for a fragment not yet reached.
fn distance_key(travelled: Float) -> u32 {
    return ~travelled << 1u;
}

fn distance_of(key: u32) -> Float {
    return ~key >> 1u;
}

// A fragment is in the queue at most once, so a ring of one slot each never overflows.
fn queue_slot(state: u32, graph: Graph, position: u32) -> u32 {
    return distance_slot(state, graph.fragment_count + position % graph.fragment_count);
}

// Unsigned keys that sort in the order of the floats.
fn sort_key(v: Vector) -> vec3<u32> {
    return v ^ select(vec3(SIGN), vec3(NONE), v >= vec3(SIGN));
}

fn corner_at(at: u32) -> Vector {
    let key = vec3(atomicLoad(&work[at]), atomicLoad(&work[at + 1u]), atomicLoad(&work[at + 2u]));
    return key ^ select(vec3(NONE), vec3(SIGN), key >= vec3(SIGN));
}

fn reached_box(state: u32) -> Box {
    return Box(corner_at(state + REACHED_LOW) ^ vec3(SIGN), corner_at(state + REACHED_HIGH));
}
