// The drawing's table in a storage buffer.

@group(DRAWING_GROUP) @binding(0) var<storage> drawing_table: array<u32>;

fn drawing_word(at: u32) -> u32 {
    return drawing_table[at];
}
