// Ends every pass. From the total, the host can tell that each pass so far ran, on its own input.

struct CompletionCounter {
    total: u32,
    // The passes since this field was cleared, which happens with the uploads ahead of a batch.
    passes: u32,
}

@group(1) @binding(0) var<storage, read_write> state: CompletionCounter;

@compute @workgroup_size(1)
fn completion_counter() {
    state.passes += 1u;
    state.total += state.passes * batch.serial;
}
