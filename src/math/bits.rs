/// The positions of the set bits of a word, lowest first.
#[inline(always)]
pub(crate) fn ones(word: impl Into<u64>) -> impl Iterator<Item = u32> + Clone {
    let mut rest: u64 = word.into();
    std::iter::from_fn(move || {
        let position = (rest != 0).then(|| rest.trailing_zeros())?;
        rest &= rest - 1;
        Some(position)
    })
}

/// The bits of 32-bit word `index` that stand for ids below `count`.
#[inline]
pub(crate) fn ids_below(count: usize, index: usize) -> u32 {
    ((1_u64 << count.saturating_sub(index * 32).min(32)) - 1) as u32
}
