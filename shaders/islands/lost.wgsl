// The bonds that a labelled object loses, by id and by place. They are found once, as that is most of a report's work.

// The positions among a list's candidates from which and up to which an invocation goes.
fn run_of(thread: u32, candidates: u32) -> vec2<u32> {
    return min(vec2(thread, thread + 1u) * ((candidates + SPLIT_THREADS - 1u) / SPLIT_THREADS), vec2(candidates));
}

// The lanes of the invocation's run, by id and then by place.
var<private> lost: array<u32, 2u * MAX_RUN>;
const MAX_RUN = MAX_LABELLED_BONDS / BLOCK / SPLIT_THREADS;

fn lost_at(by_place: bool, in_run: u32) -> u32 {
    return u32(by_place) * MAX_RUN + in_run;
}

fn labels_at(ids: vec4<u32>) -> vec4<u32> {
    return vec4(atomicLoad(&labels[ids.x]), atomicLoad(&labels[ids.y]), atomicLoad(&labels[ids.z]), atomicLoad(&labels[ids.w]));
}

fn ends_at(at: vec4<u32>) -> vec4<u32> {
    return vec4(graphs[at.x], graphs[at.y], graphs[at.z], graphs[at.w]);
}

// Four bonds or places at a time, so that the invocation waits for memory once for them all.
fn are_lost(by_place: bool, ids: vec4<u32>) -> vec4<bool> {
    var bonds = ids;
    var filled = vec4(0u);
    if by_place {
        bonds = tables_at(ids_by_place + ids);
        let blocks = bonds / BLOCK;
        filled = vec4(filled_in(blocks.x), filled_in(blocks.y), filled_in(blocks.z), filled_in(blocks.w));
    }
    let a = labels_at(ends_at(graph.ends + 2u * bonds));
    let b = labels_at(ends_at(graph.ends + 2u * bonds + 1u));
    let is_present = (a != vec4(ABSENT)) & (b != vec4(ABSENT));
    let is_lost = is_present & ((((a | b) & vec4(LEAVES)) != vec4(0u)) | bits_of(bonds, filled));
    if by_place && any(is_lost) {
        return is_lost & were_intact(bonds);
    }
    return is_lost;
}

// Fills `lost`, and writes the mask of the bonds that stay.
fn find_lost(thread: u32, by_place: bool, candidates: u32) {
    let run = run_of(thread, candidates);
    for (var position = run.x; position < run.y; position++) {
        var block = vec2(position, 0u);
        if !by_place {
            block = block_at(position);
        }
        var lanes = 0u;
        for (var first = block.x * BLOCK; first < min(graph.bond_count, (block.x + 1u) * BLOCK); first += 4u) {
            let ids = min(first + vec4(0u, 1u, 2u, 3u), vec4(graph.bond_count - 1u));
            let bits = vec4<u32>(are_lost(by_place, ids)) << (ids % BLOCK);
            lanes |= bits.x | bits.y | bits.z | bits.w;
        }
        lost[lost_at(by_place, position - run.x)] = lanes;
        if !by_place {
            keep_block(position, vec2(block.x, block.y & ~filled_in(block.x) & ~lanes));
        }
    }
}
