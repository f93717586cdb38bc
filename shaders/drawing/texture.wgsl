// The drawing's table in a texture, for a device that has no storage buffers.

const DRAWING_ROW = 2048u;

@group(DRAWING_GROUP) @binding(0) var drawing_table: texture_2d<u32>;

fn drawing_word(at: u32) -> u32 {
    return textureLoad(drawing_table, vec2(at % DRAWING_ROW, at / DRAWING_ROW), 0).x;
}
