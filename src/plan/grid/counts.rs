//! How many of a grid's blasts meet a rectangle, without looking at any of them.

use super::{BlastGrid, Cells, GridPlace, SIDE};

/// A summed-area table for each corner of the blasts' rectangles.
#[derive(Debug, Default)]
pub(crate) struct BlastCounts {
    /// At (x, y), how many have the corner in a cell that is below both.
    below: Vec<[u16; 4]>,
}

impl BlastCounts {
    pub(crate) fn count(&mut self, grid: &BlastGrid) {
        self.below.clear();
        self.below.resize((SIDE + 1).pow(2), [0; 4]);
        for &Cells { first, last } in &grid.cells {
            let corners = [first, [last[0], first[1]], [first[0], last[1]], last];
            for (corner, [x, y]) in corners.into_iter().enumerate() {
                self.below[position(x + 1, y + 1)][corner] += 1;
            }
        }
        let add = |a: [u16; 4], b: [u16; 4]| [0, 1, 2, 3].map(|corner| a[corner] + b[corner]);
        let mut earlier: &[[u16; 4]] = &[[0; 4]; SIDE + 1];
        for row in self.below.chunks_exact_mut(SIDE + 1) {
            let mut in_row = [0; 4];
            for (sum, &above) in row.iter_mut().zip(earlier) {
                in_row = add(in_row, *sum);
                *sum = add(in_row, above);
            }
            earlier = row;
        }
    }

    /// Of the blasts that begin by the rectangle's end, it takes away those that end before its start on
    /// either axis.
    #[inline]
    pub(crate) fn place(&self, cells: Cells) -> GridPlace {
        let ([x, y], [end_x, end_y]) = (cells.first, cells.last.map(|last| last + 1));
        let of = |corner: usize, x, y| u32::from(self.below[position(x, y)][corner]);
        let blasts = of(0, end_x, end_y) + of(3, x, y) - of(1, x, end_y) - of(2, end_x, y);
        GridPlace { cells, blasts }
    }
}

#[inline]
fn position(x: u8, y: u8) -> usize {
    usize::from(y) * (SIDE + 1) + usize::from(x)
}
