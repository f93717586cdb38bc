//! Convex cells and the graph of the faces that they share.

use glam::DVec3;
use rayon::prelude::*;

use super::Cell;
use super::bounds::{Bounds, meeting_pairs};
use super::contact::Contact;
use super::geometry::{Clipper, Plane, fan, widen};
use crate::{Bond, Graph, Result};

/// Faces whose normals have a dot product below this may be shared. Distance then decides.
const OPPOSED: f64 = -0.99;

/// A solid in convex pieces: fragment `i` of the graph is cell `i`.
#[derive(Clone, Debug)]
pub struct Fractured {
    graph: Graph,
    cells: Vec<Cell>,
}

impl Fractured {
    /// Bonds the cells that share all or part of a face. An edge or a corner is not enough.
    ///
    /// Faces must meet to within 1/2000 of the smaller cell's diagonal. Bonds are ordered by
    /// `(a, b)`, with `a < b`.
    ///
    /// # Errors
    /// The cells are so large or so many that they make no valid [`Graph`].
    pub fn from_cells(cells: impl IntoIterator<Item = Cell>) -> Result<Self> {
        let cells: Vec<Cell> = cells.into_iter().collect();
        let solids: Vec<Solid> = cells.par_iter().map(Solid::new).collect();
        let boxes: Vec<Bounds> = solids.iter().map(|s| s.bounds.grown(s.tolerance)).collect();
        let bonds: Vec<Bond> = meeting_pairs(&boxes)
            .into_par_iter()
            .map_init(Clipper::default, |clipper, (a, b)| {
                let heading = widen(cells[b].centre()) - widen(cells[a].centre());
                Some(solids[a].shared_face(&solids[b], clipper)?.bond((a, b), heading))
            })
            .flatten_iter()
            .collect();
        let centres: Vec<[f32; 3]> = cells.iter().map(Cell::centre).collect();
        let volumes: Vec<f32> = cells.iter().map(Cell::volume).collect();
        Ok(Self { graph: Graph::new(centres, bonds)?.with_volumes(volumes)?, cells })
    }

    /// The bond graph, with volumes, and with each fragment at its cell's centre of mass.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The shape of each fragment, in the graph's space.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }
}

struct Solid {
    faces: Vec<(Plane, Vec<DVec3>)>,
    bounds: Bounds,
    tolerance: f64,
}

impl Solid {
    fn new(cell: &Cell) -> Self {
        let faces = cell.polygons().map(|corners| (Plane::of(&corners), corners)).collect();
        Self { faces, bounds: cell.bounds(), tolerance: cell.tolerance() }
    }

    fn shared_face(&self, other: &Self, clipper: &mut Clipper) -> Option<Contact> {
        let tolerance = self.tolerance.min(other.tolerance);
        let mut contact = Contact::NONE;
        for (plane, face) in &self.faces {
            let opposed = other.faces.iter().filter(|(p, _)| plane.normal.dot(p.normal) < OPPOSED);
            for (_, other_face) in opposed {
                // By triangles, because a tiny edge may point anywhere, and would cut a polygon in two.
                for triangle in fan(face) {
                    clipper.overlay(other_face, &triangle, plane.normal);
                    if clipper.corners().iter().all(|&p| plane.height(p).abs() <= tolerance) {
                        contact.add(*plane, clipper.corners());
                    }
                }
            }
        }
        let rounding = self.bounds.rounding().max(other.bounds.rounding());
        contact.is_wider_than(2.0 * rounding).then_some(contact)
    }
}
