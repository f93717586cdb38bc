// Labels an object's fragments by union-find. A parent is always the lower id, so each island's
// label is its lowest fragment, in whatever order the invocations run.

const SPLIT_THREADS = 64u;
// The host searches a graph that is beyond these, or beyond `MAX_LABELS` fragments.
const MAX_LABELLED_BONDS = 49152u;
const MAX_GRAPH_ISLANDS = 16u;
// The steps that one invocation may take towards roots. With the bounds above, this keeps eight
// invocations that share a count of loop iterations under Mesa 22's 65,535.
const MAX_STEPS = 4096u;

// A label's low bits are the fragment's parent. A root's then gains its island's size and anchoring.
const PARENT = 0xfffu;
const ONE_FRAGMENT = 0x1000u;
const ANCHORED = 0x2000000u;
// At the end, this marks each fragment that does not stay with the object.
const LEAVES = 0x4000000u;
// The label of a fragment that had no intact bond in this object.
const ABSENT = PARENT;

// Places in `tally`: flags, the position of the report, and the lengths of its lists.
const HAS_BREAKS = 0u;
const OUT_OF_STEPS = 1u;
const REPORT_AT = 2u;
const LENGTHS = 3u;
const TALLY_WORDS = 8u;

var<workgroup> labels: array<atomic<u32>, MAX_LABELS>;
// By graph island, the highest `priority` among its parts. That part stays with the object.
var<workgroup> best: array<atomic<u32>, MAX_GRAPH_ISLANDS>;
var<workgroup> tally: array<atomic<u32>, TALLY_WORDS>;
var<private> steps: u32;

fn has_breaks() -> bool {
    return atomicLoad(&tally[HAS_BREAKS]) != 0u;
}

fn fits_labels() -> bool {
    return graph.fragment_count <= MAX_LABELS && graph.bond_count <= MAX_LABELLED_BONDS
        && graph.island_count <= MAX_GRAPH_ISLANDS;
}

// Halves the path as it goes.
fn root_of(fragment: u32) -> u32 {
    var node = atomicLoad(&labels[fragment]);
    var child = fragment;
    while steps < MAX_STEPS {
        let above = atomicLoad(&labels[node]);
        if above == node {
            break;
        }
        atomicMin(&labels[child], above);
        child = above;
        node = atomicLoad(&labels[above]);
        steps++;
    }
    return node;
}

// If another invocation has given the higher root a parent meanwhile, that parent is joined next.
fn join(ends: vec2<u32>) {
    var pending = ends;
    while steps < MAX_STEPS {
        let a = root_of(pending.x);
        let b = root_of(pending.y);
        if a == b {
            break;
        }
        let before = atomicMin(&labels[max(a, b)], min(a, b));
        if before == max(a, b) {
            break;
        }
        pending = vec2(before, min(a, b));
        steps++;
    }
}

// The size, anchoring and lowest fragment of a fragment's island, or `ABSENT`.
fn island_of(fragment: u32) -> u32 {
    let root = atomicLoad(&labels[fragment]) & PARENT;
    if root == ABSENT {
        return ABSENT;
    }
    return atomicLoad(&labels[root]) & ~LEAVES;
}

fn size_of(island: u32) -> u32 {
    return (island & ~ANCHORED) / ONE_FRAGMENT;
}

// Anchored before free, then larger before smaller, then by lowest id.
fn priority(island: u32) -> u32 {
    return island ^ PARENT;
}

fn is_present(fragment: u32) -> bool {
    return atomicLoad(&labels[fragment]) != ABSENT;
}

fn leaves(fragment: u32) -> bool {
    return (atomicLoad(&labels[fragment]) & LEAVES) != 0u;
}

fn find_breaks(thread: u32) {
    if thread < TALLY_WORDS {
        atomicStore(&tally[thread], 0u);
    }
    if thread < MAX_GRAPH_ISLANDS {
        atomicStore(&best[thread], 0u);
    }
    workgroupBarrier();
    var broken = 0u;
    for (var position = thread; position < block_count(); position += SPLIT_THREADS) {
        let block = block_at(position);
        broken |= block.y & filled_in(block.x);
    }
    if broken != 0u {
        atomicStore(&tally[HAS_BREAKS], 1u);
    }
    workgroupBarrier();
}

// A bond, with its block's lanes that were intact and those that are full.
struct Slot {
    intact: u32,
    filled: u32,
    ends: vec2<u32>,
}

fn slot_at(slot: u32) -> Slot {
    let block = block_at(slot / BLOCK);
    let bond = min(block.x * BLOCK + slot % BLOCK, graph.bond_count - 1u);
    return Slot(block.y, filled_in(block.x), couple(graph.ends, bond));
}

// It fetches a turn ahead, so that joining hides the wait for memory.
fn join_bonds(thread: u32, slots: u32) {
    let bit = 1u << (thread % BLOCK);
    var next = Slot();
    for (var slot = thread; slot < slots + SPLIT_THREADS; slot += SPLIT_THREADS) {
        let bond = next;
        if slot < slots {
            next = slot_at(slot);
        }
        if (bond.intact & bit) != 0u {
            atomicMin(&labels[bond.ends.x], bond.ends.x);
            atomicMin(&labels[bond.ends.y], bond.ends.y);
            if (bond.filled & bit) == 0u {
                join(bond.ends);
            }
        }
    }
}

// Whether the object has breaks and is now labelled. Every invocation must call this.
fn label(thread: u32) -> bool {
    find_breaks(thread);
    let is_wanted = has_breaks() && fits_labels();
    var fragments = select(0u, graph.fragment_count, is_wanted);
    for (var id = thread; id < fragments; id += SPLIT_THREADS) {
        atomicStore(&labels[id], ABSENT);
    }
    workgroupBarrier();
    steps = 0u;
    join_bonds(thread, select(0u, block_count() * BLOCK, is_wanted));
    workgroupBarrier();
    for (var id = thread; id < fragments; id += SPLIT_THREADS) {
        if is_present(id) {
            atomicMin(&labels[id], root_of(id));
        }
    }
    if steps >= MAX_STEPS {
        atomicStore(&tally[OUT_OF_STEPS], 1u);
    }
    workgroupBarrier();
    fragments = select(0u, fragments, atomicLoad(&tally[OUT_OF_STEPS]) == 0u);
    for (var id = thread; id < fragments; id += SPLIT_THREADS) {
        let root = atomicLoad(&labels[id]) & PARENT;
        if root != ABSENT {
            atomicAdd(&labels[root], ONE_FRAGMENT);
            if is_anchor(id) {
                atomicOr(&labels[root], ANCHORED);
            }
        }
    }
    workgroupBarrier();
    for (var id = thread; id < fragments; id += SPLIT_THREADS) {
        let island = atomicLoad(&labels[id]);
        if (island & PARENT) == id {
            atomicMax(&best[graph_island_of(id)], priority(island));
        }
    }
    workgroupBarrier();
    for (var id = thread; id < fragments; id += SPLIT_THREADS) {
        let island = island_of(id);
        if island != ABSENT && priority(island) != atomicLoad(&best[graph_island_of(id)]) {
            atomicOr(&labels[id], LEAVES);
        }
    }
    workgroupBarrier();
    return fragments != 0u;
}
