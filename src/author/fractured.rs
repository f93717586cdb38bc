//! Fragments, and the graph of the faces that they share.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::bond::MeasuredBond;
use super::import::between_overlapping;
use super::{Cell, Mesh, Warning, bond, presets, solids, workers};
use crate::error::require_finite;
use crate::geometry::{Bounds, Contact, ContactFinder, Convex, Plane, meeting_pairs, widen};
use crate::{Graph, Material, Result};

/// The pairs that cells from elsewhere may have besides those for each cell.
const SPARE_PAIRS: usize = 1_000_000;

/// A solid in pieces: fragment `i` of the graph is cell `i`, and mesh `i`.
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
    shapes: Shapes,
    warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
enum Shapes {
    Cells(Vec<Cell>),
    Meshes {
        meshes: Arc<[Mesh]>,
        /// By fragment: the outer slot that says what it is made of.
        slots: Vec<u32>,
        hulls: OnceLock<Vec<Cell>>,
    },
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
        workers::checked(|| Self::new(cells.into_iter().collect(), true, true))
    }

    /// For cells that were cut from one shape, and so cannot overlap.
    pub(super) fn from_tiling(cells: Vec<Cell>, has_solids: bool) -> Result<Self> {
        Self::new(cells, false, has_solids)
    }

    pub(super) fn from_meshes(
        graph: Graph,
        meshes: Vec<Mesh>,
        slots: Vec<u32>,
        warnings: Vec<Warning>,
    ) -> Self {
        let shapes = Shapes::Meshes { meshes: meshes.into(), slots, hulls: OnceLock::new() };
        Self { graph, shapes, warnings }
    }

    /// The same fragments, now that the graph and the meshes have finer ones.
    pub(super) fn with_levels(self, graph: Graph, meshes: Vec<Mesh>) -> Self {
        let (slots, hulls) = match self.shapes {
            Shapes::Cells(cells) => (vec![0; cells.len()], cells.into()),
            Shapes::Meshes { slots, hulls, .. } => (slots, hulls),
        };
        Self { graph, shapes: Shapes::Meshes { meshes: meshes.into(), slots, hulls }, ..self }
    }

    /// The outer slot of a fragment's mesh that says what it is made of.
    pub(super) fn main_slot(&self, fragment: usize) -> u32 {
        match &self.shapes {
            Shapes::Cells(_) => 0,
            Shapes::Meshes { slots, .. } => slots[fragment],
        }
    }

    fn new(cells: Vec<Cell>, may_overlap: bool, has_solids: bool) -> Result<Self> {
        let bonds = bonds(&cells, may_overlap)?;
        let centres: Vec<[f32; 3]> = cells.iter().map(Cell::center).collect();
        let volumes: Vec<f32> = cells.iter().map(Cell::volume).collect();
        let solid = |(id, cell): (u32, &Cell)| solids::solid_of(id, cell.points().to_vec());
        let graph = bond::graph(centres, &bonds)?.with_volumes(volumes)?;
        let graph =
            graph.with_solids((0..).zip(&cells).filter(|_| has_solids).filter_map(solid))?;
        Ok(Self { graph, shapes: Shapes::Cells(cells), warnings: Vec::new() })
    }

    /// Anchors the fragments that reach down to `height` along y, in place of any earlier anchors.
    ///
    /// # Errors
    /// The height is not finite.
    pub fn with_anchors_below(self, height: f32) -> Result<Self> {
        require_finite("height", &[height])?;
        let bounds = |id: u32| match &self.shapes {
            Shapes::Cells(cells) => cells[id as usize].bounds(),
            Shapes::Meshes { meshes, .. } => {
                Bounds::of(meshes[id as usize].points().iter().copied().map(widen))
            }
        };
        let reaches =
            |bounds: Bounds| bounds.min.y <= f64::from(height) + Cell::tolerance_in(bounds);
        let anchors = Vec::from_iter(
            (0..self.graph.fragments().len() as u32).filter(|&id| reaches(bounds(id))),
        );
        Ok(Self { graph: self.graph.with_anchors(anchors)?, ..self })
    }

    /// Gives each fragment of a mesh the material that `find` has for the name of its main slot, or
    /// else the preset that the name stands for. Cells have no such names, and are left as they are.
    ///
    /// # Errors
    /// A material has a field that is negative or NaN.
    pub fn with_materials(self, find: impl Fn(&str) -> Option<Material>) -> Result<Self> {
        let Shapes::Meshes { meshes, slots, .. } = &self.shapes else { return Ok(self) };
        let names =
            meshes.iter().zip(slots).map(|(mesh, &slot)| mesh.slots()[slot as usize].name());
        let materials = names.map(|name| find(name).or_else(|| presets::for_name(name)));
        Ok(Self { graph: self.graph.clone().with_fragment_materials(materials)?, ..self })
    }

    /// The bond graph, with sections, volumes and solids, and with each fragment at its centre of mass.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The shape of each fragment, in the graph's space. For the fragments of a mesh, which may be
    /// concave, these are only their hulls: see [`meshes`](Self::meshes).
    pub fn cells(&self) -> &[Cell] {
        match &self.shapes {
            Shapes::Cells(cells) => cells,
            Shapes::Meshes { meshes, hulls, .. } => hulls.get_or_init(|| {
                meshes
                    .iter()
                    .zip(self.graph.fragments())
                    .map(|(mesh, &centre)| Cell::around(mesh.points(), centre))
                    .collect()
            }),
        }
    }

    /// What had to be guessed or left out of a mesh.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The fragments' meshes, if they were cut from one.
    pub(super) fn cut_meshes(&self) -> Option<&Arc<[Mesh]>> {
        match &self.shapes {
            Shapes::Cells(_) => None,
            Shapes::Meshes { meshes, .. } => Some(meshes),
        }
    }
}

#[cfg(feature = "gltf")]
impl Fractured {
    /// The pieces as a binary glTF file of their [meshes](Self::meshes), with all textures inside it.
    /// Node `i` is named `piece_i`, is fragment `i`, and has its origin at that fragment's centre.
    ///
    /// It is empty where [`write_glb`](Self::write_glb) would refuse the size.
    pub fn to_glb(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.write_glb(&mut file).map_or(Vec::new(), |()| file)
    }

    /// As [`to_glb`](Self::to_glb), as a text glTF file with its buffer embedded.
    pub fn to_gltf(&self) -> String {
        let mut file = Vec::new();
        self.write_gltf(&mut file)
            .ok()
            .and_then(|()| String::from_utf8(file).ok())
            .unwrap_or_default()
    }

    /// Writes what [`to_glb`](Self::to_glb) gives, without holding its vertices in memory.
    ///
    /// # Errors
    /// Writing fails, or the file would be over the format's 4 GiB, and then nothing is written.
    pub fn write_glb(&self, out: impl std::io::Write) -> std::io::Result<()> {
        let mesh = self.mesh_maker();
        super::gltf::Document::new(&self.graph, &*mesh).write_glb(out)
    }

    /// Writes what [`to_gltf`](Self::to_gltf) gives, in many small writes: give it a buffer.
    ///
    /// # Errors
    /// Writing fails.
    pub fn write_gltf(&self, out: impl std::io::Write) -> std::io::Result<()> {
        let mesh = self.mesh_maker();
        super::gltf::Document::new(&self.graph, &*mesh).write_gltf(out)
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
