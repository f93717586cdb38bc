// A solve's program: stages of phases, each over some items, and the lists that those items sum.

// Rows are those of item 0. Any field after `to` may be `NONE`.
struct Phase {
    operation: u32,
    count: u32,
    to: u32,
    // A sum starts from the item's own row in `first`.
    first: u32,
    // It then takes the rows that its list counts from `source`, and subtracts those with a sign bit.
    source: u32,
    // The items below `listed` have two entries each at `pairs`, or those from their word of `starts`
    // up to the next word.
    pairs: u32,
    starts: u32,
    listed: u32,
    // A set of entries to pass over, and a sparse table of the starts of entries that come after.
    removed: u32,
    added: u32,
    // A set of items to leave as they are.
    skipped: u32,
    // The springs or the matrices, and a sparse table of the matrices or picks that replace the model's.
    numbers: u32,
    patched: u32,
    // Where springs put their forces; or products, two bits each.
    detail: u32,
    // The last row is the item's own, or the one that `picks` gives.
    plus: u32,
    picks: u32,
}

struct Stage {
    phases: u32,
    phase_count: u32,
    workgroups: u32,
}

const PHASE_WORDS = 16u;
// A matrix is its lower triangle, row after row, and then the same of what is above that. A triangle ends with its last entry.
const TRIANGLE_WORDS = 24u;
const SQUARE_WORDS = 36u;
// A matrix that a solve works out for itself takes six rows.
const OWN_MATRIX_WORDS = 48u;

fn stage_at(stages: u32, index: u32) -> Stage {
    let fields = vector_at(stages + 3u * index);
    return Stage(fields.x, fields.y, fields.z);
}

fn phase_from(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>, d: vec4<u32>) -> Phase {
    return Phase(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
}

fn phase_entry(stage: Stage, index: u32, part: u32) -> vec4<u32> {
    return state[entry_of_address(stage.phases + index * PHASE_WORDS) + part];
}

// The word of a set that has this id's bit.
fn word_of_set(bits: u32, id: u32) -> u32 {
    if bits == NONE {
        return 0u;
    }
    return word_at(bits + id / 32u);
}

fn has_bit(word: u32, id: u32) -> bool {
    return (word & (1u << (id % 32u))) != 0u;
}

// For each 32 items a sparse table has a cell: a bit for those with a value, and the address of the first such value.
fn cell_of(table: u32, item: u32) -> vec2<u32> {
    if table == NONE {
        return vec2(0u);
    }
    let at = table + item / 32u * 2u;
    return vec2(word_at(at), word_at(at + 1u));
}

// The address of an item's value, or `NONE`.
fn place_in(cell: vec2<u32>, item: u32, value_words: u32) -> u32 {
    let below = countOneBits(cell.x & ((1u << (item % 32u)) - 1u));
    return select(NONE, cell.y + below * value_words, has_bit(cell.x, item));
}

fn find(table: u32, item: u32, value_words: u32) -> u32 {
    return place_in(cell_of(table, item), item, value_words);
}

// `patched` is the item's cell in the phase's table of that name.
fn matrix_address(phase: Phase, patched: vec2<u32>, item: u32, size: u32) -> u32 {
    let replacement = place_in(patched, item, OWN_MATRIX_WORDS);
    return select(replacement, phase.numbers + size * item, replacement == NONE);
}

struct List {
    start: u32,
    length: u32,
    added_start: u32,
    // With the added entries.
    whole_length: u32,
}

fn list_of(phase: Phase, item: u32) -> List {
    let has_pair = item < phase.listed && phase.pairs != NONE;
    var own = select(vec2(0u), phase.pairs + 2u * item + vec2(0u, 2u), has_pair);
    if item < phase.listed && phase.starts != NONE {
        own = vec2(word_at(phase.starts + item), word_at(phase.starts + item + 1u));
    }
    let at = find(phase.added, item, 1u);
    var added = vec2(0u);
    if at != NONE {
        added = vec2(word_at(at), word_at(at + 1u));
    }
    return List(own.x, own.y - own.x, added.x, own.y - own.x + added.y - added.x);
}

// Four entries from `first` on, with `NONE` for those that are removed, or past the end.
fn entries_in(phase: Phase, list: List, first: u32) -> vec4<u32> {
    let wanted = first + vec4(0u, 1u, 2u, 3u);
    let indices = min(wanted, vec4(list.whole_length - 1u));
    let is_added = indices >= vec4(list.length);
    let at = select(vec4(list.start), vec4(list.added_start - list.length), is_added) + indices;
    let entries = vec4(word_at(at.x), word_at(at.y), word_at(at.z), word_at(at.w));
    var is_gone = wanted != indices;
    if phase.removed != NONE {
        let ids = select(entries & vec4(MAGNITUDE), vec4(0u), is_added);
        let places = phase.removed + ids / 32u;
        let bits = vec4(word_at(places.x), word_at(places.y), word_at(places.z), word_at(places.w));
        is_gone |= !is_added & (((bits >> (ids % 32u)) & vec4(1u)) != vec4(0u));
    }
    return select(entries, vec4(NONE), is_gone);
}

fn add6(u: Six, v: Six) -> Six {
    return Six(add3(u.along, v.along), add3(u.about, v.about));
}

fn scale6(v: Six, k: Float) -> Six {
    return Six(scale3(v.along, k), scale3(v.about, k));
}
