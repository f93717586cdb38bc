// The drawing's table in a storage buffer.

@group(DRAWING_GROUP) @binding(0) var<storage> drawing_table: array<u32>;
// The buffer in which the device moves the rubble, or else the table again.
@group(DRAWING_GROUP) @binding(1) var<storage> drawing_pieces: array<u32>;

fn drawing_word(at: u32) -> u32 {
    return drawing_table[at];
}

fn drawing_piece_word(at: u32) -> u32 {
    return drawing_pieces[at];
}
