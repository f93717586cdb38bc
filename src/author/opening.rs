//! Openings for doors and windows.

use super::checks::finite_points;
use super::{Cell, Fractured};
use crate::geometry::{Bounds, Convex, Plane, widen};
use crate::{Error, Result};

impl Fractured {
    /// A copy without the axis-aligned box between two opposite corners. A cell across the box's
    /// edge becomes several. Fragments are numbered afresh, and none is anchored.
    ///
    /// # Errors
    /// A corner is not finite, or the box takes nothing or everything.
    pub fn with_opening(
        &self,
        corner: impl Into<[f32; 3]>,
        opposite: impl Into<[f32; 3]>,
    ) -> Result<Self> {
        let corners = finite_points("opening", [corner.into(), opposite.into()])?;
        let opening = Bounds::of(corners.into_iter().map(widen));
        let mut cells = Vec::new();
        for cell in self.cells() {
            cells.extend(outside(cell, opening)?);
        }
        if cells.is_empty() || cells == self.cells() {
            let cause = if cells.is_empty() { "it leaves nothing" } else { "it misses every cell" };
            return Err(Error::invalid("opening", cause));
        }
        Self::from_cells(cells)
    }
}

fn outside(cell: &Cell, opening: Bounds) -> Result<Vec<Cell>> {
    let (bounds, tolerance) = (cell.bounds(), cell.tolerance());
    let whole = || Ok(vec![cell.clone()]);
    if !bounds.min.max(opening.min).cmplt(bounds.max.min(opening.max)).all() {
        return whole();
    }
    let mut rest = Convex::below(bounds, Convex::<Plane>::hull(cell.points())?.planes());
    let mut pieces = Vec::new();
    for side in opening.planes() {
        // A cut within the tolerance would leave a sliver.
        if rest.depth_behind(side) <= tolerance {
            return whole();
        }
        if rest.depth_behind(side.flipped()) > tolerance {
            let mut piece = rest.clone();
            piece.keep_below(side.flipped());
            pieces.push(piece);
            rest.keep_below(side);
        }
    }
    pieces.iter().map(Cell::rounded).collect()
}
