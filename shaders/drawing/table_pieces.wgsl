// The pieces of rubble, where they are in the drawing's table.

fn drawing_piece_word(at: u32) -> u32 {
    return drawing_word(at);
}
