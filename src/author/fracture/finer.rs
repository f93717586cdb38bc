//! Breaks each fragment again, into its finer fragments.

use std::sync::Arc;

use rayon::prelude::*;

use super::pattern::{Amount, Recipe};
use super::progress::Progress;
use super::{Fracture, Pattern};
use crate::author::checks::require_piece_count;
use crate::author::finer::{FragmentTree, attach};
use crate::author::solids::default_fit;
use crate::author::{Fractured, Mesh, workers};
use crate::geometry::Bounds;
use crate::limits::require_within;
use crate::math::random::Random;
use crate::{Error, Graph, Result};

impl Fracture {
    /// Checks the finer levels of this many fragments.
    pub(super) fn require_few_finer(&self, fragments: usize) -> Result<()> {
        require_within("levels", self.finer.len() + 1, Graph::MAX_LEVELS)?;
        if self.finer.iter().any(|&pieces| pieces < 2) {
            return Err(Error::invalid("finer", "each level must have at least 2 pieces"));
        }
        let finest = self.finer.iter().fold(fragments as f64, |all, &each| all * each as f64);
        require_piece_count("finer", finest)
    }

    /// `done` is the share of the progress that the first level took.
    pub(super) fn refine(
        &self,
        pieces: Fractured,
        progress: &Progress,
        done: f32,
    ) -> Result<Fractured> {
        if self.finer.is_empty() {
            return Ok(pieces);
        }
        let mut meshes = pieces.meshes().to_vec();
        self.require_few_finer(meshes.len())?;
        // Finer solids need follow the surface no more closely than the first.
        let bounds = Bounds::of(meshes.iter().flat_map(Mesh::surface).flatten());
        let fit = Some(self.fit.unwrap_or(default_fit(bounds) as f32));
        let (all, stage) = (Self { fit, ..self.clone() }, progress.stage(done..1.0, meshes.len()));
        let each = meshes.par_iter_mut().inspect(workers::check).enumerate();
        let finer = each.map(|(id, mesh)| {
            // The slots of a fragment's mesh are the model's, and then one for the cuts behind each.
            let cut_slot = pieces.main_slot(id) + mesh.slots.len() as u32 / 2;
            let trees = all.break_again(id, mesh, cut_slot);
            stage.advance();
            trees
        });
        let graph = attach(pieces.graph().clone(), finer.collect())?;
        Ok(pieces.with_levels(graph, meshes))
    }

    /// Gives the mesh of fragment `id` its finer ones. A sliver that cannot be cut again gets none.
    fn break_again(&self, id: usize, mesh: &mut Mesh, cut_slot: u32) -> Vec<FragmentTree> {
        let Some((&pieces, finer)) = self.finer.split_first() else { return Vec::new() };
        let has_grain = matches!(self.recipe.pattern, Pattern::Splinters { .. });
        let pattern = if has_grain { self.recipe.pattern } else { Pattern::Voronoi };
        let next = Self {
            recipe: Recipe { pattern, amount: Amount::Pieces(pieces) },
            slot_recipes: Vec::new(),
            seed: Random::new(self.seed ^ Random::new(id as u64).next_u64()).next_u64(),
            roughness: self.roughness / 2.0,
            thickness: None,
            finer: finer.to_vec(),
            ..self.clone()
        };
        let cut = next.cut_mesh(mesh, &Progress::new(&|_| {}));
        let Some(cut) = cut.ok().filter(|cut| cut.graph().fragments().len() > 1) else {
            return Vec::new();
        };
        let (mut trees, mut meshes) = (FragmentTree::list(cut.graph()), cut.meshes().to_vec());
        let slots = mesh.slots.len() as u32;
        for (id, (tree, part)) in trees.iter_mut().zip(&mut meshes).enumerate() {
            (part.name, part.slots) = (format!("{}_{id}", mesh.name), Arc::clone(&mesh.slots));
            for (slot, is_inner) in part.triangle_slots.iter_mut().zip(&mut part.is_inner) {
                *slot = if *slot < slots { *slot } else { cut_slot };
                *is_inner = *slot >= slots / 2;
            }
            (tree.material, tree.finer) = (None, next.break_again(id, part, cut_slot));
        }
        mesh.finer = meshes;
        trees
    }
}
