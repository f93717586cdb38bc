// Finds the hulls of one occluder that a block's lines may cross. In a step each invocation tests one
// node. The deepest nodes go first, so a level of the tree never has more waiting than one step found.

// Levels of the tree above its hulls.
const MAX_LEVELS = 5u;
const NODES_PER_STEP = COVER_THREADS / BRANCHES;

// Mesa 22 silently ends an invocation's loops after 65,535 iterations in all. These are the most
// iterations that each part takes.
const COVER_BUDGET = 60000u;
const OCCLUDER_ITERATIONS = 40u;
const STEP_ITERATIONS = 16u;
const ROUND_ITERATIONS = 48u;

struct SearchStep {
    // The rounds that the hulls of the last step take.
    rounds: u32,
    // The nodes whose children are next, in `waiting`.
    first: u32,
    count: u32,
}

// By level: where a node's children are, shifted left by 4, and how many.
var<workgroup> waiting: array<u32, MAX_LEVELS * COVER_THREADS>;
var<workgroup> waiting_counts: array<atomic<u32>, MAX_LEVELS>;
var<workgroup> next_step: SearchStep;
var<workgroup> iterations: u32;

// Only one invocation calls this. Past the budget it ends the search, and leaves the frame to the CPU.
fn spend(count: u32) {
    iterations += count;
    if iterations > COVER_BUDGET && atomicExchange(&live, 0u) != 0u {
        atomicStore(&work[STATUS_UNFINISHED], GAVE_UP);
    }
}

// 2^80: the units of depth in a unit of length of infinite resistance.
const IMPASSABLE = 0x67800000u;
// 1/64: a hull that widening thickens by more has its resistance lowered to match.
const MAX_THICKENING = 0x3c800000u;

fn units_within(occluder: Occluder, hull: Node, fragment: u32, units_per_length: Float) -> Float {
    var resistance = NONE;
    if occluder.resistances != NONE {
        resistance = tables[occluder.resistances + fragment];
    }
    resistance = select(resistance, occluder.resistance, resistance == NONE);
    if resistance == INFINITE {
        return IMPASSABLE;
    }
    let units = bounded(mul(resistance, units_per_length));
    let thickening = mul(occluder.widening, tables[hull.first - 1u]);
    if thickening > MAX_THICKENING {
        return bounded(div(units, add(ONE, thickening)));
    }
    return units;
}

fn visit(at: u32, level: u32, ends: Box, occluder: Occluder, units_per_length: Float) {
    let node = node_at(at);
    // A piece shares its graph's tree, of which only the part in its own box matters.
    let low = select(node.low, occluder.low, ranks(node.low) < ranks(occluder.low));
    let high = select(node.high, occluder.high, ranks(node.high) > ranks(occluder.high));
    if !may_cross(ends, occluder.above, occluder.below, Box(low, high)) {
        return;
    }
    let fragment = fragment_of_node(at);
    if fragment == NONE {
        let position = atomicAdd(&waiting_counts[level], 1u);
        waiting[level * COVER_THREADS + position] = (node.first << 4u) | node.count;
    } else if (occluder.only == NONE || occluder.only == fragment) && has_member(occluder.fragments, fragment) {
        add_hull(node, fragment, units_within(occluder, node, fragment, units_per_length));
    }
}

// Only one invocation calls this.
fn plan_step() -> SearchStep {
    var planned = SearchStep(close_rows(), 0u, 0u);
    spend(STEP_ITERATIONS + planned.rounds * ROUND_ITERATIONS);
    if atomicLoad(&live) == 0u {
        return SearchStep();
    }
    for (var above = MAX_LEVELS; above > 0u && planned.count == 0u; above--) {
        let count = atomicLoad(&waiting_counts[above - 1u]);
        planned.count = min(count, NODES_PER_STEP);
        planned.first = (above - 1u) * COVER_THREADS + count - planned.count;
        atomicStore(&waiting_counts[above - 1u], count - planned.count);
    }
    return planned;
}

// Every invocation must call this, once the lines are in the occluder's space.
fn trace_occluder(thread: u32, occluder: Occluder, lines: Lines) {
    let ends = box_of_ends();
    let except = select(NONE, bonds[thread % BLOCK], occluder.object == lines.centres_of);
    var node = select(NONE, occluder.roots + thread * NODE_WORDS, thread < occluder.root_count);
    var level = 0u;
    loop {
        if node != NONE {
            visit(node, level, ends, occluder, lines.units_per_length);
        }
        workgroupBarrier();
        if thread == 0u {
            next_step = plan_step();
        }
        let next = workgroupUniformLoad(&next_step);
        cross_hulls(thread, next.rounds, occluder, except);
        if next.count == 0u {
            break;
        }
        node = NONE;
        level = next.first / COVER_THREADS + 1u;
        if thread / BRANCHES < next.count {
            let children = waiting[next.first + thread / BRANCHES];
            if thread % BRANCHES < (children & 15u) {
                node = (children >> 4u) + thread % BRANCHES * NODE_WORDS;
            }
        }
    }
}
