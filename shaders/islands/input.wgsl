// One object whose breaks and islands are to be reported: its bonds before the step, and which of
// them damage has filled.

struct Breakable {
    // Its record in `tables`.
    record: u32,
    // In `tables`: the intact bonds, or `NONE` for all. The word before them is `listed`.
    intact: u32,
    // In `tables`: room for the bonds that stay intact, in the same form.
    kept: u32,
}

const BREAKABLE_WORDS = 3u;

// Only this stage writes to them.
@group(0) @binding(3) var<storage, read_write> tables: array<u32>;

var<private> object: Breakable;
// The length of its intact bonds if they are a list of (block, lanes), or `NONE` if they have every block.
var<private> listed: u32;
// From its record: where its sums are, and in `tables` a count of words and then a bit for each
// anchor, or `NONE`. The last is there unless the graph is too large to label.
var<private> first_sum: u32;
var<private> anchors: u32;
var<private> ids_by_place: u32;
var<private> graph: Graph;

// An object on other pages is left with an empty graph, so that it reaches every barrier and does
// nothing.
fn load_object(index: u32) {
    let at = batch.breakables + BREAKABLE_WORDS * index;
    object = Breakable(words[at], words[at + 1u], words[at + 2u]);
    listed = NONE;
    if object.intact != NONE {
        listed = tables[object.intact - 1u];
    }
    let record = object.record;
    first_sum = tables[record + OBJECT_DAMAGE + 1u];
    anchors = tables[record + OBJECT_ANCHORS];
    ids_by_place = tables[record + OBJECT_IDS_BY_PLACE];
    if tables[record + OBJECT_PAGE] == graphs[0] && holds_sums_page(tables[record + OBJECT_DAMAGE]) {
        graph = graph_at(tables[record + OBJECT_GRAPH]);
    } else {
        graph = Graph();
        listed = NONE;
    }
}

fn blocks_of(count: u32) -> u32 {
    return (count + BLOCK - 1u) / BLOCK;
}

// The lanes of a block that stand for ids below `count`. It must have at least one.
fn lanes_below(count: u32, block: u32) -> u32 {
    return NONE >> (BLOCK - min(count - block * BLOCK, BLOCK));
}

// How many blocks of bonds the object has.
fn block_count() -> u32 {
    return select(listed, blocks_of(graph.bond_count), listed == NONE);
}

// One of the object's blocks, as (block in the graph, lanes that were intact).
fn block_at(position: u32) -> vec2<u32> {
    if listed != NONE {
        let at = object.intact + 2u * position;
        return vec2(tables[at], tables[at + 1u]);
    }
    if object.intact != NONE {
        return vec2(position, tables[object.intact + position]);
    }
    return vec2(position, lanes_below(graph.bond_count, position));
}

// Leaves one of the object's blocks as the next step is to find it.
fn keep_block(position: u32, block: vec2<u32>) {
    if position == 0u {
        tables[object.kept - 1u] = listed;
    }
    if listed == NONE {
        tables[object.kept + position] = block.y;
    } else {
        tables[object.kept + 2u * position] = block.x;
        tables[object.kept + 2u * position + 1u] = block.y;
    }
}

fn tables_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(tables[at.x], tables[at.y], tables[at.z], tables[at.w]);
}

// Each bond's bit in its word.
fn bits_of(bonds: vec4<u32>, masks: vec4<u32>) -> vec4<bool> {
    return ((masks >> (bonds % BLOCK)) & vec4(1u)) != vec4(0u);
}

fn were_intact(bonds: vec4<u32>) -> vec4<bool> {
    let blocks = bonds / BLOCK;
    if object.intact == NONE {
        return vec4(true);
    }
    if listed == NONE {
        return bits_of(bonds, tables_at(object.intact + blocks));
    }
    var at = vec4(object.intact);
    for (var count = listed; count > 1u; count -= count / 2u) {
        let middle = at + count / 2u * 2u;
        at = select(at, middle, tables_at(middle) <= blocks);
    }
    return (tables_at(at) == blocks) & bits_of(bonds, tables_at(at + 1u));
}

// The lanes of a block of the graph whose sums are full.
fn filled_in(block: u32) -> u32 {
    return atomicLoad(&sums[first_sum + graph.bond_count + block]);
}

fn is_anchor(fragment: u32) -> bool {
    if anchors == NONE || fragment / BLOCK >= tables[anchors] {
        return false;
    }
    return ((tables[anchors + 1u + fragment / BLOCK] >> (fragment % BLOCK)) & 1u) != 0u;
}

// The fragment's island while no bond is broken.
fn graph_island_of(fragment: u32) -> u32 {
    if graph.island_count == 1u {
        return 0u;
    }
    return graphs[graph.islands + fragment];
}
