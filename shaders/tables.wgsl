// Records, masks, materials and hulls, which outlast the batch.
@group(0) @binding(3) var<storage, read> tables: array<u32>;

// Whether the bit set at `bits` in `tables` has `id`. `NONE` has every id.
fn has_member(bits: u32, id: u32) -> bool {
    return bits == NONE || (tables[bits + id / 32u] & (1u << (id % 32u))) != 0u;
}
