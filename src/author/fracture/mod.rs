//! Seeded fracture of boxes, hulls and meshes.
//!
//! A pattern tiles space with convex cells. Those of a convex shape are its fragments. A mesh is
//! first made one closed solid, and each cell then cuts its chunks out of that.

mod bodies;
mod bricks;
mod chunks;
mod finer;
mod fragments;
mod links;
mod pattern;
mod progress;
mod rough;
mod shape;
mod skin;
mod voronoi;
mod web;

use std::sync::Arc;

use rayon::prelude::*;

pub use pattern::Pattern;
use pattern::{Amount, Recipe};
use progress::Progress;
use shape::Shape;

use super::checks::{finite_points, require_positive};
use super::{Cell, Fractured, Mesh, workers};
use crate::error::require_non_negative;
use crate::geometry::{Convex, Plane};
use crate::{Error, Result};

/// A recipe for breaking a shape into fragments.
///
/// The same recipe gives the same bits on every machine and at every thread count.
///
/// ```
/// use shockfront::author::Fracture;
///
/// let shot = Fracture::cuboid([1.0, 1.0, 0.1]).with_pieces(80).with_cluster([0.5, 0.0, 0.0], 0.3);
/// assert_eq!(shot.build()?.cells().len(), 80);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fracture {
    form: Form,
    recipe: Recipe,
    /// By the name of a material slot.
    slot_recipes: Vec<(String, Recipe)>,
    seed: u64,
    roughness: f32,
    thickness: Option<f32>,
    fit: Option<f32>,
    has_solids: bool,
    /// The cells of each fragment, for each finer level.
    finer: Vec<usize>,
}

#[derive(Clone, Debug)]
enum Form {
    Cuboid([f32; 3]),
    Hull(Vec<[f32; 3]>),
    Mesh(Arc<Mesh>),
}

impl Fracture {
    /// Fractures a box centred on the origin.
    pub fn cuboid(half_extents: impl Into<[f32; 3]>) -> Self {
        Self::of(Form::Cuboid(half_extents.into()))
    }

    /// Fractures the convex hull of `points`.
    pub fn hull(points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self::of(Form::Hull(points.into_iter().map(Into::into).collect()))
    }

    /// Fractures the solid that `meshes` enclose together. They may be concave, hollow, open or
    /// overlapping, and their outer faces keep their vertices and slots.
    ///
    /// ```
    /// use shockfront::author::{Cell, Fracture, Mesh};
    ///
    /// let post = Mesh::from_cell("post", &Cell::cuboid([-0.5, 0.0, -0.5], [0.5, 3.0, 0.5])?);
    /// let beam = Mesh::from_cell("beam", &Cell::cuboid([-2.0, 2.0, -0.5], [2.0, 3.0, 0.5])?);
    /// let tee = Fracture::mesh(&[post, beam]).with_pieces(20).build()?;
    /// let volume: f32 = tee.graph().volumes().unwrap().iter().sum();
    /// assert!((volume - 6.0).abs() < 1e-4);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn mesh(meshes: &[Mesh]) -> Self {
        Self::of(Form::Mesh(Arc::new(Mesh::joined("", meshes.iter()))))
    }

    fn of(form: Form) -> Self {
        Self {
            form,
            recipe: Recipe { pattern: Pattern::Voronoi, amount: Amount::Pieces(32) },
            slot_recipes: Vec::new(),
            seed: 0,
            roughness: 0.0,
            thickness: None,
            fit: None,
            has_solids: true,
            finer: Vec::new(),
        }
    }

    /// Sets the number of cells, from 1 to [`MAX_PIECES`](super::MAX_PIECES). The default is 32.
    /// A cell of a mesh gives a fragment for each separate part that it holds.
    pub fn with_pieces(self, pieces: usize) -> Self {
        Self { recipe: Recipe { amount: Amount::Pieces(pieces), ..self.recipe }, ..self }
    }

    /// Makes as many cells as leave them about this wide, in place of a number.
    pub fn with_piece_size(self, size: f32) -> Self {
        Self { recipe: Recipe { amount: Amount::Size(size), ..self.recipe }, ..self }
    }

    /// Chooses one of the many ways to lay the pattern. The default is 0.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the pattern. The default is [`Pattern::Voronoi`].
    pub fn with_pattern(self, pattern: Pattern) -> Self {
        Self { recipe: Recipe { pattern, ..self.recipe }, ..self }
    }

    /// Puts three pieces in four within `radius` of `point`, the smallest nearest to it.
    pub fn with_cluster(self, point: impl Into<[f32; 3]>, radius: f32) -> Self {
        self.with_pattern(Pattern::Cluster { point: point.into(), radius })
    }

    /// Gives a pattern and a [size of piece](Self::with_piece_size) to the loose parts of a mesh that
    /// have more of this slot than of any other. Where parts overlap, the slot that was named first
    /// has the space.
    pub fn with_slot(mut self, name: &str, pattern: Pattern, size: f32) -> Self {
        self.slot_recipes.retain(|(known, _)| known != name);
        self.slot_recipes.push((name.into(), Recipe { pattern, amount: Amount::Size(size) }));
        self
    }

    /// Gives cut faces bumps and dents of up to this height, which fit each other. Bonds and solids
    /// stay those of the flat cuts.
    pub fn with_roughness(self, roughness: f32) -> Self {
        Self { roughness, ..self }
    }

    /// Makes each open part of a mesh a shell of this thickness, where otherwise lids would close it.
    pub fn with_thickness(self, thickness: f32) -> Self {
        Self { thickness: Some(thickness), ..self }
    }

    /// Sets how far a mesh's solids may stand from its surface. The default is 0.03, kept between
    /// 1/500 and 1/50 of the model's diagonal.
    pub fn with_fit(self, distance: f32) -> Self {
        Self { fit: Some(distance), ..self }
    }

    /// Breaks each fragment into about this many [finer ones](crate::Graph::with_finer). Each further
    /// call breaks those again. Splinters keep their grain, and all else gives Voronoi chunks.
    ///
    /// ```
    /// use shockfront::author::Fracture;
    ///
    /// let pillar = Fracture::cuboid([0.3, 1.5, 0.3]).with_pieces(6).with_finer(5).build()?;
    /// assert_eq!(pillar.graph().finer_fragments(0).len(), 5);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn with_finer(mut self, pieces: usize) -> Self {
        self.finer.push(pieces);
        self
    }

    /// Leaves the graph without solids, for a game that needs no cover, shots or colliders.
    pub fn without_solids(self) -> Self {
        Self { has_solids: false, ..self }
    }

    /// Cuts the fragments and bonds them.
    ///
    /// # Errors
    /// A number is not finite, the shape encloses nothing, the number of pieces is out of range, the
    /// pattern misses the shape, or no part has a slot that was named.
    pub fn build(&self) -> Result<Fractured> {
        self.build_with_progress(|_| {})
    }

    /// As [`build`](Self::build), and reports the share of the work that is done, from any of its
    /// threads. The share only grows, and ends at 1.
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    pub fn build_with_progress(&self, report: impl Fn(f32) + Sync) -> Result<Fractured> {
        self.recipe.validate()?;
        for (name, recipe) in &self.slot_recipes {
            recipe.validate().map_err(|error| error.within(format!("slot {name:?}")))?;
        }
        require_non_negative("roughness", self.roughness)?;
        require_positive("thickness", self.thickness.as_slice())?;
        require_positive("fit", self.fit.as_slice())?;
        self.require_few_finer(1)?;
        // The first level takes as long as any other.
        let share = 1.0 / (self.finer.len() + 1) as f32;
        let whole = Progress::new(&report);
        let of_first = |done: f32| whole.reach(share * done);
        let progress = Progress::new(&of_first);
        let fractured = workers::checked(|| match &self.form {
            &Form::Cuboid(half_extents) => {
                require_positive("half extents", &half_extents)?;
                self.cut_hull(
                    Cell::cuboid(half_extents.map(|x| -x), half_extents)?.points(),
                    &progress,
                )
            }
            Form::Hull(points) => {
                self.cut_hull(&finite_points("hull", points.iter().copied())?, &progress)
            }
            Form::Mesh(mesh) => self.cut_mesh(mesh, &progress),
        })?;
        let fractured = workers::checked(|| self.refine(fractured, &whole, share))?;
        whole.reach(1.0);
        Ok(fractured)
    }

    fn cut_hull(&self, points: &[[f32; 3]], progress: &Progress) -> Result<Fractured> {
        // Rough fragments are not convex, and only a mesh can say which slots it lacks.
        if self.roughness > 0.0 || !self.slot_recipes.is_empty() {
            return self
                .cut_mesh(&Mesh::from_cell("", &Cell::hull(points.iter().copied())?), progress);
        }
        let shape = Shape::convex(Convex::<Plane>::hull(points)?);
        let tiling = self.recipe.tiling(&shape, self.seed)?;
        let stage = progress.stage(0.0..0.5, tiling.len());
        let cell = |id| Cell::rounded(&tiling.cell(id)).ok();
        let cells = (0..tiling.len()).into_par_iter().inspect(workers::check).map(cell);
        let cells: Vec<Option<Cell>> = cells.inspect(|_| stage.advance()).collect();
        if self.recipe.pattern.fills_every_cell() && cells.contains(&None)
            || cells.iter().all(Option::is_none)
        {
            return Err(Error::invalid("fracture", "it makes a piece whose size f32 cannot hold"));
        }
        Fractured::from_tiling(cells.into_iter().flatten().collect(), self.has_solids)
    }
}
