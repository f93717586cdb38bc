// Lists the bonds that break. A workgroup's are kept together and in order, for one global atomic.
// The host gives them room for every bond.

struct Break {
    bond: u32,
    target_id: u32,
}

@group(0) @binding(4) var<storage, read_write> breaks: array<Break>;

// For each invocation, the bits of the breaks that it is to list.
var<workgroup> broken: array<atomic<u32>, TILE>;
var<workgroup> break_count: atomic<u32>;
var<workgroup> first_break: u32;

// A barrier must follow this call.
fn clear_breaks(thread: u32) {
    atomicStore(&broken[thread], 0u);
    if thread == 0u {
        atomicStore(&break_count, 0u);
    }
}

fn note_break(lister: u32, bit: u32) {
    atomicOr(&broken[lister], 1u << bit);
    atomicAdd(&break_count, 1u);
}

// Every invocation must call this, after noting its breaks.
fn reserve_breaks(thread: u32) {
    workgroupBarrier();
    if thread == 0u && atomicLoad(&break_count) != 0u {
        first_break = atomicAdd(&work[STATUS_COUNT], atomicLoad(&break_count));
    }
    workgroupBarrier();
}

fn has_breaks(thread: u32) -> bool {
    return atomicLoad(&broken[thread]) != 0u;
}

// Bit 0 stands for `first_bond`.
fn list_breaks(thread: u32, first_bond: u32, target_id: u32) {
    var position = first_break;
    for (var earlier = 0u; earlier < thread; earlier++) {
        position += countOneBits(atomicLoad(&broken[earlier]));
    }
    for (var rest = atomicLoad(&broken[thread]); rest != 0u; rest &= rest - 1u) {
        breaks[position] = Break(first_bond + firstTrailingBit(rest), target_id);
        position++;
    }
}
