// Ends every pass. From the total, the host can tell that each pass so far ran, on its own input.

@group(1) @binding(0) var<storage, read_write> total: array<u32>;

@compute @workgroup_size(1)
fn seal() {
    total[0] += batch.serial;
}
