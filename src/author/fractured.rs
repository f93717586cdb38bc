//! Convex cells and the graph of the faces that they share.

use rayon::prelude::*;

use super::bond::MeasuredBond;
use super::import::between_overlapping;
use super::{Cell, bond, solids, workers};
use crate::error::require_finite;
use crate::geometry::{Contact, ContactFinder, Convex, Plane, meeting_pairs, widen};
use crate::{Graph, Result};

/// The pairs that cells from elsewhere may have besides those for each cell.
const SPARE_PAIRS: usize = 1_000_000;

/// A solid in convex pieces: fragment `i` of the graph is cell `i`.
///
/// ```
/// use shockfront::author::Fractured;
///
/// let wall = Fractured::brick_wall([1.0, 0.5, 0.1], [0.5, 0.25, 0.2])?.with_anchors_below(-0.5)?;
/// assert_eq!(wall.graph().anchors(), [0, 1, 2, 3]);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fractured {
    graph: Graph,
    cells: Vec<Cell>,
}

impl Fractured {
    /// Bonds the cells that share all or part of a face. An edge or a corner is not enough.
    ///
    /// Faces must meet to within 1/2000 of the smaller cell's diagonal. Cells that overlap by more
    /// are bonded by the smaller of their surfaces inside each other. Bonds are ordered by `(a, b)`,
    /// with `a < b`.
    ///
    /// # Errors
    /// The cells are so large or so many that they make no valid [`Graph`], or thousands are in one
    /// place.
    pub fn from_cells(cells: impl IntoIterator<Item = Cell>) -> Result<Self> {
        workers::checked(|| Self::new(cells.into_iter().collect(), true))
    }

    /// For cells that were cut from one shape, and so cannot overlap.
    pub(super) fn from_tiling(cells: Vec<Cell>) -> Result<Self> {
        workers::checked(|| Self::new(cells, false))
    }

    fn new(cells: Vec<Cell>, may_overlap: bool) -> Result<Self> {
        let bonds = bonds(&cells, may_overlap)?;
        let centres: Vec<[f32; 3]> = cells.iter().map(Cell::center).collect();
        let volumes: Vec<f32> = cells.iter().map(Cell::volume).collect();
        let solid = |(id, cell): (u32, &Cell)| solids::solid_of(id, cell.points().to_vec());
        let graph = bond::graph(centres, &bonds)?.with_volumes(volumes)?;
        Ok(Self { graph: graph.with_solids((0..).zip(&cells).filter_map(solid))?, cells })
    }

    /// Anchors the cells that reach down to `height` along y, in place of any earlier anchors.
    ///
    /// # Errors
    /// The height is not finite.
    pub fn with_anchors_below(self, height: f32) -> Result<Self> {
        require_finite("height", &[height])?;
        let reaches = |cell: &Cell| cell.bounds().min.y <= f64::from(height) + cell.tolerance();
        let anchors = (0..).zip(&self.cells).filter(|(_, cell)| reaches(cell)).map(|(id, _)| id);
        Ok(Self { graph: self.graph.with_anchors(anchors)?, ..self })
    }

    /// The bond graph, with sections, volumes and solids, and with each fragment at its cell's centre of mass.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The shape of each fragment, in the graph's space.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }
}

fn bonds(cells: &[Cell], may_overlap: bool) -> Result<Vec<MeasuredBond>> {
    let measured = cells.par_iter().inspect(workers::check);
    let (solids, bounds): (Vec<_>, Vec<_>) =
        measured.map(|cell| (cell.to_convex(), cell.bounds())).unzip();
    let boxes = Vec::from_iter((0..cells.len()).map(|id| bounds[id].grown(solids[id].tolerance)));
    // Cells of one tiling cannot pile up in one place, so their pairs need no limit.
    let pairs = meeting_pairs(&boxes, if may_overlap { SPARE_PAIRS } else { usize::MAX / 2 })?;
    let bond = |finder: &mut ContactFinder, (a, b): bond::Pair| {
        let (first, second, mut contact) = (&solids[a], &solids[b], Contact::default());
        finder.shared_faces(first, second, |_, patch| contact.add(patch));
        if contact.is_wider_than(2.0 * bounds[a].rounding().max(bounds[b].rounding())) {
            let heading = widen(cells[b].center()) - widen(cells[a].center());
            return Some(bond::of_contact((a, b), &contact, heading));
        }
        let depth = first.tolerance.max(second.tolerance);
        if !may_overlap || keeps_out(first, second, depth) || keeps_out(second, first, depth) {
            return None;
        }
        between_overlapping(cells, (a, b), depth)
    };
    let pairs = pairs.into_par_iter().inspect(workers::check);
    Ok(pairs.map_init(ContactFinder::default, bond).flatten_iter().collect())
}

/// Whether `other` reaches no more than `depth` behind one of the faces of `solid`.
fn keeps_out(solid: &Convex<Plane>, other: &Convex<Plane>, depth: f64) -> bool {
    solid.planes().any(|plane| other.points.iter().all(|&point| plane.height(point) >= -depth))
}
