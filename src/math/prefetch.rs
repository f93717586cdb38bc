/// Asks for the memory at a position of a list, which may be past its end. It is only a hint.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<T>(list: &[T], position: usize) {
    // Through a crate, because the intrinsic is `unsafe` on the oldest Rust that this builds with.
    #[cfg(target_arch = "x86_64")]
    prefetch_index::prefetch_index(list, position);
}

/// Asks for the first `bytes` of a list.
#[inline(always)]
pub(crate) fn prefetch_start<T: bytemuck::Pod>(list: &[T], bytes: usize) {
    let list: &[u8] = bytemuck::cast_slice(list);
    (0..bytes.min(list.len())).step_by(64).for_each(|at| prefetch(list, at));
}
