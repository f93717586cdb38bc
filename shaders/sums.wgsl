// Accumulated damage: a fixed-point sum for each bond of each damaged family. Saturating integer
// sums do not depend on the order of hits.

// Word 0 is the page's number.
@group(3) @binding(0) var<storage, read_write> sums: array<atomic<u32>>;

// Damage, in the units of one bond's sum.
struct BondDamage {
    page: u32,
    sum: u32,
    units: u32,
    capacity: u32,
    // What to report if the bond breaks.
    bond: u32,
    victim: u32,
}

fn holds_sums_page(page: u32) -> bool {
    return page == atomicLoad(&sums[0]);
}

// Exactly one blow brings a sum to its capacity, and it reports the break. Breaks take the place of
// hits in the output, as (bond, victim). The host gives them room for every bond, and sorts them.
fn deal(blow: BondDamage) {
    var before = atomicLoad(&sums[blow.sum]);
    var after: u32;
    loop {
        after = min(before + blow.units, blow.capacity);
        if after == before {
            return;
        }
        let attempt = atomicCompareExchangeWeak(&sums[blow.sum], before, after);
        if attempt.exchanged {
            break;
        }
        before = attempt.old_value;
    }
    if before < blow.capacity && after == blow.capacity {
        hits[atomicAdd(&summary.hit_count, 1u)] = Hit(blow.bond, blow.victim);
    }
}
