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
// A matrix that a solve works out for itself takes six rows.
const OWN_MATRIX_WORDS = 48u;

fn stage_at(stages: u32, index: u32) -> Stage {
    let fields = vector_at(stages + 3u * index);
    return Stage(fields.x, fields.y, fields.z);
}

fn phase_of(stage: Stage, index: u32) -> Phase {
    let at = patch_start + (stage.phases + index * PHASE_WORDS - IN_PATCH) / 4u;
    let a = state[at];
    let b = state[at + 1u];
    let c = state[at + 2u];
    let d = state[at + 3u];
    return Phase(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
}

fn is_in(bits: u32, id: u32) -> bool {
    return bits != NONE && (word_at(bits + id / 32u) & (1u << (id % 32u))) != 0u;
}

// The address of an item's value, or `NONE`. For each 32 items a sparse table has a bit for those with
// a value, and the address of the first such value.
fn find(table: u32, item: u32, value_words: u32) -> u32 {
    if table == NONE {
        return NONE;
    }
    let at = table + item / 32u * 2u;
    return place_among(word_at(at), word_at(at + 1u), item, value_words);
}

fn place_among(bits: u32, first: u32, item: u32, value_words: u32) -> u32 {
    let bit = 1u << (item % 32u);
    return select(NONE, first + countOneBits(bits & (bit - 1u)) * value_words, (bits & bit) != 0u);
}

fn matrix_of(phase: Phase, item: u32, size: u32) -> u32 {
    let replacement = find(phase.patched, item, OWN_MATRIX_WORDS);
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
    var list = List();
    if item < phase.listed && phase.starts != NONE {
        list.start = word_at(phase.starts + item);
        list.length = word_at(phase.starts + item + 1u) - list.start;
    } else if item < phase.listed && phase.pairs != NONE {
        list = List(phase.pairs + 2u * item, 2u, 0u, 0u);
    }
    list.whole_length = list.length;
    let added = find(phase.added, item, 1u);
    if added != NONE {
        list.added_start = word_at(added);
        list.whole_length += word_at(added + 1u) - list.added_start;
    }
    return list;
}

// `NONE` for an entry that is removed, or past the end.
fn entry_in(phase: Phase, list: List, index: u32) -> u32 {
    if index >= list.whole_length {
        return NONE;
    }
    let is_added = index >= list.length;
    let entry = word_at(select(list.start, list.added_start - list.length, is_added) + index);
    return select(entry, NONE, !is_added && is_in(phase.removed, entry & MAGNITUDE));
}

fn add6(u: Six, v: Six) -> Six {
    return Six(add3(u.along, v.along), add3(u.about, v.about));
}

fn scale6(v: Six, k: Float) -> Six {
    return Six(scale3(v.along, k), scale3(v.about, k));
}

// Three entries of one column of the matrix at an address, or of its transpose.
fn column_of(start: u32, is_triangle: bool, is_transposed: bool, three: vec3<u32>, other: u32) -> Vector {
    let rows = select(three, vec3(other), is_transposed);
    let columns = select(vec3(other), three, is_transposed);
    let indices = select(6u * rows, rows * (rows + 1u) / 2u, is_triangle) + columns;
    return select(admit3(words_at(start + indices)), Vector(), (columns > rows) & vec3(is_triangle));
}
