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
    /// A corner is not finite, the box takes nothing or everything, or the fragments were cut from a mesh.
    pub fn with_opening(
        &self,
        corner: impl Into<[f32; 3]>,
        opposite: impl Into<[f32; 3]>,
    ) -> Result<Self> {
        if self.cut_meshes().is_some() {
            let cause = "it is for convex cells: model the opening in the mesh, or let a part of an assembly cut it";
            return Err(Error::invalid("opening", cause));
        }
        let corners = finite_points("opening", [corner.into(), opposite.into()])?;
        let opening = Bounds::of(corners.into_iter().map(widen));
        let mut cells = Vec::new();
        for cell in self.cells() {
            cells.extend(cell_outside(cell, opening)?);
        }
        if cells.is_empty() || cells == self.cells() {
            let cause = if cells.is_empty() { "it leaves nothing" } else { "it misses every cell" };
            return Err(Error::invalid("opening", cause));
        }
        Self::from_cells(cells)
    }
}

fn cell_outside(cell: &Cell, opening: Bounds) -> Result<Vec<Cell>> {
    let bounds = cell.bounds();
    if !bounds.min.max(opening.min).cmplt(bounds.max.min(opening.max)).all() {
        return Ok(vec![cell.clone()]);
    }
    let hull = Convex::<Plane>::hull(cell.points())?;
    match outside(bounds, hull.planes(), opening.planes(), cell.tolerance()) {
        Some(pieces) => pieces.iter().map(Cell::rounded).collect(),
        None => Ok(vec![cell.clone()]),
    }
}

/// The convex pieces that a convex opening leaves of the solid with this box and these planes. There
/// is no list if it reaches no deeper than `tolerance`, as such a cut would leave a sliver.
pub(super) fn outside(
    bounds: Bounds,
    solid: impl Iterator<Item = Plane>,
    opening: impl Iterator<Item = Plane>,
    tolerance: f64,
) -> Option<Vec<Convex<Plane>>> {
    let (mut rest, mut pieces) = (Convex::below(bounds, solid), Vec::new());
    for side in opening {
        if rest.depth_behind(side) <= tolerance {
            return None;
        }
        if rest.depth_behind(side.flipped()) > tolerance {
            let mut piece = rest.clone();
            piece.keep_below(side.flipped());
            pieces.push(piece);
            rest.keep_below(side);
        }
    }
    Some(pieces)
}
