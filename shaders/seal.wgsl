// Ends every pass. From the total, the host can tell that each pass so far ran, on its own input.

struct Seal {
    total: u32,
    // Since it was cleared, along with the copies that come before a batch's passes.
    passes: u32,
}

@group(1) @binding(0) var<storage, read_write> state: Seal;

@compute @workgroup_size(1)
fn seal() {
    state.passes += 1u;
    state.total += state.passes * batch.serial;
}
