// A prefix sum over a workgroup of `TILE` invocations, in two levels.

const PREFIX_GROUP = 8u;

var<workgroup> prefix_counts: array<u32, TILE>;
var<workgroup> prefix_totals: array<atomic<u32>, TILE / PREFIX_GROUP>;

// Every invocation must call it, once.
fn share_count(thread: u32, count: u32) {
    prefix_counts[thread] = count;
    if thread < TILE / PREFIX_GROUP {
        atomicStore(&prefix_totals[thread], 0u);
    }
    workgroupBarrier();
    if count != 0u {
        atomicAdd(&prefix_totals[thread / PREFIX_GROUP], count);
    }
    workgroupBarrier();
}

// The sum of the counts of the invocations before `thread`, which may be `TILE`.
fn count_before(thread: u32) -> u32 {
    var sum = 0u;
    for (var group = 0u; group < thread / PREFIX_GROUP; group++) {
        sum += atomicLoad(&prefix_totals[group]);
    }
    for (var other = thread - thread % PREFIX_GROUP; other < thread; other++) {
        sum += prefix_counts[other];
    }
    return sum;
}
