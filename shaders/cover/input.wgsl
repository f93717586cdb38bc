// The cover stage's input. docs/contributing/arithmetic.md gives the formulas.

// One pair's lines, in `words`.
struct Lines {
    // A matrix, by rows. It takes the offset from the pair's point, or a capsule's (t, 0, 0), to the line.
    to_world: u32,
    axis_squared: Float,
    // In `tables`: the graph's bonds by place, or `NONE` to take the pair's blocks as they are.
    places: u32,
    // The object, if the bonds are the centres of its fragments, or `NONE`.
    centres_of: u32,
    units_per_length: Float,
    // In `words`, nearest first.
    occluders: u32,
    occluder_count: u32,
    // In `words`, if the marked hits are only the fragments whose surfaces may be hit, or `NONE`.
    surfaces: u32,
}

// One pair's blast, in `words`.
struct Surfaces {
    start: Vector,
    min_radius: Float,
    // Zero unless it is a capsule.
    axis: Vector,
    max_radius: Float,
    radius: Float,
    radius_squared: Float,
    min_severity: Float,
    // In `words`, for each of the pair's blocks: where its lanes' boxes are in `tables`.
    boxes: u32,
}

// An object's solids, as seen from where the lines start. The host puts its box in the world before
// it, and its `to_local` after it.
struct Occluder {
    origin: Vector,
    widening: Float,
    // The box round its solids.
    low: Vector,
    on_plane: Float,
    high: Vector,
    resistance: Float,
    // The origin plus and minus the margin of culling.
    above: Vector,
    object: u32,
    below: Vector,
    // Its one fragment, or `NONE`.
    only: u32,
    // In `tables`: a bit for each of its fragments, and each one's resistance. Either may be `NONE`.
    fragments: u32,
    resistances: u32,
    // The top of the tree of its graph's hulls, in `tables`.
    roots: u32,
    root_count: u32,
}

// A hull and its planes, or if its fragment is `NONE` up to `BRANCHES` other nodes. The word before a
// hull's planes is its thinness.
struct Node {
    low: Vector,
    first: u32,
    high: Vector,
    count: u32,
}

const BRANCHES = 8u;
const BOX_WORDS = 6u;
const MATRIX_AT = 30u;
const OCCLUDER_WORDS = 39u;
// A node, and then its fragment.
const NODE_WORDS = 9u;
// A normal, an offset, and whether it is widened.
const PLANE_WORDS = 5u;

fn vector_in_words(at: u32) -> Vector {
    return Vector(words[at], words[at + 1u], words[at + 2u]);
}

fn vector_in_tables(at: u32) -> Vector {
    return Vector(tables[at], tables[at + 1u], tables[at + 2u]);
}

fn lines_at(at: u32) -> Lines {
    return Lines(
        words[at], words[at + 1u], words[at + 2u], words[at + 3u],
        words[at + 4u], words[at + 5u], words[at + 6u], words[at + 7u],
    );
}

fn surfaces_at(at: u32) -> Surfaces {
    return Surfaces(
        vector_in_words(at), words[at + 3u], vector_in_words(at + 4u), words[at + 7u],
        words[at + 8u], words[at + 9u], words[at + 10u], words[at + 11u],
    );
}

fn world_box_at(occluder: u32) -> Box {
    return Box(vector_in_words(occluder), vector_in_words(occluder + 3u));
}

fn occluder_at(occluder: u32) -> Occluder {
    let at = occluder + BOX_WORDS;
    return Occluder(
        vector_in_words(at), words[at + 3u],
        vector_in_words(at + 4u), words[at + 7u],
        vector_in_words(at + 8u), words[at + 11u],
        vector_in_words(at + 12u), words[at + 15u],
        vector_in_words(at + 16u), words[at + 19u],
        words[at + 20u], words[at + 21u], words[at + 22u], words[at + 23u],
    );
}

fn node_at(at: u32) -> Node {
    return Node(vector_in_tables(at), tables[at + 3u], vector_in_tables(at + 4u), tables[at + 7u]);
}

fn fragment_of_node(at: u32) -> u32 {
    return tables[at + NODE_WORDS - 1u];
}
