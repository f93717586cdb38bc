//! Which of a grid's blasts meet a rectangle: the host's copy of `match.wgsl`.

use super::{Cells, GridPlace, SIDE};

/// For each side of a rectangle and each cell that it may be in, a row with a bit for each blast that is
/// not beyond it.
#[derive(Debug, Clone, Default)]
pub(super) struct BlastMasks {
    bits: Vec<u64>,
    /// In a row.
    words: usize,
}

impl BlastMasks {
    pub(super) fn clear(&mut self) {
        self.bits.clear();
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.bits[..])
    }

    /// It must be clear.
    pub(super) fn fill(&mut self, blasts: &[Cells]) {
        let words = blasts.len().div_ceil(64).max(1);
        self.words = words;
        self.bits.resize(4 * SIDE * words, 0);
        for (side, rows) in self.bits.chunks_exact_mut(SIDE * words).enumerate() {
            for (blast, &Cells { first, last }) in blasts.iter().enumerate() {
                // A side first meets a blast at the blast's opposite side.
                let row = rows_of(Cells { first: last, last: first })[side];
                rows[row * words + blast / 64] |= 1 << (blast % 64);
            }
            (words..rows.len()).for_each(|at| rows[at] |= rows[at - words]);
        }
    }

    /// Replaces `found` with the positions of the blasts that share a cell with the object, ascending.
    #[inline]
    pub(super) fn list(&self, place: GridPlace, found: &mut Vec<u32>) {
        let (words, rows) = (self.words, rows_of(place.cells));
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|side| &self.bits[(side * SIDE + rows[side]) * words..][..words]);
        found.resize(place.blasts as usize + 1, 0);
        let mut count = 0;
        for at in 0..words {
            let (mut rest, mut taken) = (a[at] & b[at] & c[at] & d[at], 0);
            // Most words have at most two bits, and nothing predicts how many.
            while taken < 2 || rest != 0 {
                found[count] = 64 * at as u32 + rest.trailing_zeros();
                count += usize::from(rest != 0);
                (rest, taken) = (rest & rest.wrapping_sub(1), taken + 1);
            }
        }
        found.truncate(count);
    }
}

/// The row for each side of a rectangle. A later row has all the blasts of an earlier one.
#[inline]
fn rows_of(Cells { first, last }: Cells) -> [usize; 4] {
    let ([a, b], [c, d]) = (first.map(usize::from), last.map(usize::from));
    [SIDE - 1 - a, SIDE - 1 - b, c, d]
}
