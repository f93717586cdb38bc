// This uses plain floats, as it only rules out what is far from any hit.
//
// Error bound: five roundings lie between the boxes and the sum, counting the gap's twice. If each
// errs by a whole ULP, fused or not, and subnormals are flushed, the sum exceeds the host's by less
// than 2^-19 of `reach_squared`. `pairs.wgsl` widens `reach_squared` by more than that.
fn may_reach(bound: Box, reach_squared: Float, other: Box) -> bool {
    let inner = min(bitcast<vec3<f32>>(bound.high), bitcast<vec3<f32>>(other.high));
    let outer = max(bitcast<vec3<f32>>(bound.low), bitcast<vec3<f32>>(other.low));
    let gap = max(outer, inner) - inner;
    // Compared as bits, so that a reach of `NONE` keeps everything whatever an overflow gives.
    return bitcast<u32>(dot(gap, gap)) <= reach_squared;
}
