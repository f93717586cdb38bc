// Accumulated damage: a fixed-point sum for each bond of each damaged family. Saturating integer
// sums do not depend on the order of hits. After a family's sums comes a bit for each bond, which
// is set when its sum fills.

// Word 0 is the page's number.
@group(3) @binding(0) var<storage, read_write> sums: array<atomic<u32>>;

fn holds_sums_page(page: u32) -> bool {
    return page == atomicLoad(&sums[0]);
}

// A batch that left work undone is run again, so it must deal nothing now.
fn is_void() -> bool {
    return atomicLoad(&work[STATUS_UNFINISHED]) != 0u
        || atomicLoad(&work[STATUS_DECLINED]) != atomicLoad(&work[STATUS_REDONE]);
}

// Whether this is the one addition that brings the sum to its capacity, and so breaks the bond.
fn add_to_sum(sum: u32, units: u32, capacity: u32) -> bool {
    var before = atomicLoad(&sums[sum]);
    var after: u32;
    loop {
        after = min(before + units, capacity);
        if after == before {
            break;
        }
        let attempt = atomicCompareExchangeWeak(&sums[sum], before, after);
        if attempt.exchanged {
            break;
        }
        before = attempt.old_value;
    }
    return before < capacity && after == capacity;
}
