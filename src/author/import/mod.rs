//! Bond graphs from triangle meshes, however untidy.

mod bonds;
#[cfg(feature = "gltf")]
pub(super) mod embedded;
mod faces;
mod facets;
mod frame;
mod gap;
mod hulls;
mod imported;
mod intact;
mod lids;
mod options;
mod overlap;
mod pairs;
mod piece;
mod places;
mod repair;
mod search;
mod sunk;
mod tiles;
mod touch;
mod warning;
mod wider;

use rayon::prelude::*;

pub use imported::{Imported, Source};
pub use options::{Import, Split, Up};
use pairs::Neighbours;
use repair::Repaired;
pub use warning::Warning;
pub use wider::WiderGap;

use super::bond::{self, MeasuredBond, Pair};
use super::checks::require_piece_count;
use super::finer::{FragmentTree, attach};
use super::solids::default_fit;
use super::{Cell, Mesh, workers};
use crate::error::require_non_negative;
use crate::geometry::{Bounds, Contact, narrow};
use crate::{Error, Result};

/// How far a broken parent's surface may be from its children's, as a share of its diagonal.
#[cfg(feature = "gltf")]
const PARENT_GAP: f64 = 3e-3;

impl Import {
    /// Finds the bonds between `meshes`, which share one space. Fragment `i` is mesh `i`, and has
    /// a finer fragment for each [finer mesh](Mesh::with_finer).
    ///
    /// # Errors
    /// The gap is negative or not finite, there are no meshes or too many, or hundreds of them or
    /// thousands of their triangles are in one place.
    pub fn meshes(self, meshes: &[Mesh]) -> Result<Imported> {
        self.owned_meshes(meshes.to_vec())
    }

    pub(super) fn owned_meshes(self, meshes: Vec<Mesh>) -> Result<Imported> {
        require_piece_count("model", meshes.len() as f64)?;
        require_non_negative("gap", self.gap.unwrap_or(0.0))?;
        workers::checked(|| self.bond(meshes))
    }

    fn bond(self, meshes: Vec<Mesh>) -> Result<Imported> {
        let name = |id: usize| meshes[id].name().to_owned();
        let names = |ids: &[usize]| Vec::from_iter(ids.iter().copied().map(name));
        let Repaired { pieces, gap, mut doubtful } = repair::all(&meshes, self.gap)?;
        let mut pairs = gap.pairs(&pieces)?;
        let gap_of = |id: usize| gap.between(&pieces[id], &pieces[id]);
        let intact = intact::find(&pieces, &Neighbours::new(pieces.len(), &pairs), gap_of);
        // An intact mesh touches every piece, so its bonds would hold them all together.
        pairs.retain(|&(a, b)| !intact[a] && !intact[b]);
        let overlaps = overlap::heavy(&pieces, &pairs, &gap);
        let bonds = bonds::all(&pieces, &pairs, &overlaps, &gap).map_err(|(a, b)| {
            let cause = "too many thin triangles cross where they meet: simplify those faces";
            Error::invalid(format!("meshes {:?} and {:?}", name(a), name(b)), cause)
        })?;

        // An intact mesh gets no solids, or it would still shield where the pieces were blown away.
        let ids = (0..pieces.len()).into_par_iter().filter(|&id| !intact[id]);
        let of_model = default_fit(Bounds::around(pieces.iter().map(|piece| piece.bounds)));
        let hulls_of = |id: usize| {
            // A wide floor must not loosen the fit of what stands on it.
            let fit = of_model.min(default_fit(pieces[id].bounds).max(super::solids::FIT));
            let fitting = hulls::Fitting { gap: gap_of(id), fit, is_alone: pieces.len() == 1 };
            (id, hulls::of(id as u32, &meshes[id], &pieces[id], fitting))
        };
        let hulls: Vec<_> = ids.inspect(workers::check).map(hulls_of).collect();
        doubtful.retain(|&id| !intact[id]);
        let loose =
            hulls.iter().filter(|(id, fit)| fit.is_loose && doubtful.binary_search(id).is_err());
        let loose: Vec<usize> = loose.map(|&(id, _)| id).collect();

        let ids = || 0..pieces.len();
        let mut masses =
            Vec::from_iter(ids().map(|id| (pieces[id].volume(gap_of(id)), pieces[id].centre)));
        for (id, (volume, centre)) in
            hulls.iter().filter_map(|(id, hulls)| Some((*id, hulls.union?)))
        {
            masses[id] = (volume as f32, centre);
        }
        let graph = bond::graph(masses.iter().map(|&(_, centre)| narrow(centre)), &bonds)?
            .with_volumes(Vec::from_iter(masses.iter().map(|&(volume, _)| volume)))?
            .with_names(Vec::from_iter(ids().map(name)))?
            .with_solids(hulls.into_iter().flat_map(|(_, hulls)| hulls.solids))?;
        let finer = |mesh: &Mesh| match mesh.finer() {
            [] => Ok(Vec::new()),
            finer => Ok(FragmentTree::list(&self.bond(finer.to_vec())?.graph)),
        };
        let graph = attach(graph, meshes.iter().map(finer).collect::<Result<_>>()?)?;

        let mut warnings =
            Vec::from_iter(ids().filter(|&id| intact[id]).map(name).map(Warning::Intact));
        if !overlaps.is_empty() {
            warnings
                .push(Warning::Overlap(overlaps.iter().map(|&(a, b)| [a, b].map(name)).collect()));
        }
        let used = pairs.iter().map(|&(a, b)| gap.between(&pieces[a], &pieces[b]));
        let used = used.reduce(f64::max).unwrap_or(gap.widest);
        let (mut islands, mut wider_gap) = (graph.islands(), None);
        islands.retain(|island| !intact[island[0] as usize]);
        if islands.len() > 1 {
            wider_gap = wider::gap(&pieces, &islands, &intact, used);
            // Strays are the likeliest mistakes, so they come first.
            islands.sort_by_key(Vec::len);
            let names = |island: Vec<u32>| island.into_iter().map(|id| name(id as usize)).collect();
            warnings.push(Warning::Islands(islands.into_iter().map(names).collect()));
        }
        warnings.extend((!doubtful.is_empty()).then(|| Warning::Open(names(&doubtful))));
        warnings.extend((!loose.is_empty()).then(|| Warning::LooseSolids(names(&loose))));
        let sources = ids().map(|id| Source { nodes: vec![id], ..Source::default() }).collect();
        Ok(Imported { graph, gap: used as f32, warnings, wider_gap, meshes, sources })
    }
}

/// The volume that a mesh encloses, once its holes are closed.
pub(super) fn volume(mesh: &Mesh) -> f64 {
    let piece = repair::piece(mesh).0;
    // With no limit to the fit, the solid is not cut up.
    let fitting = hulls::Fitting { gap: 0.0, fit: f64::INFINITY, is_alone: true };
    hulls::of(0, mesh, &piece, fitting).union.map_or(piece.enclosed, |(volume, _)| volume)
}

/// The bond between two cells that overlap by more than `tolerance`.
pub(super) fn between_overlapping(
    cells: &[Cell],
    pair: Pair,
    tolerance: f64,
) -> Option<MeasuredBond> {
    let [first, second] =
        [pair.0, pair.1].map(|id| repair::piece(&Mesh::from_cell("", &cells[id])).0);
    let contact = Contact::of(&sunk::patches(&first, &second, tolerance).ok()?);
    (contact.area > 0.0).then(|| bond::of_contact(pair, &contact, second.centre - first.centre))
}

/// Whether `parts` are the pieces that `whole` was broken into.
#[cfg(feature = "gltf")]
pub(super) fn is_made_of(whole: &Mesh, parts: &[&Mesh]) -> bool {
    let whole = repair::piece(whole).0;
    let parts: Vec<_> = parts.iter().map(|part| repair::piece(part).0).collect();
    intact::is_made_of(&whole, &Vec::from_iter(&parts), PARENT_GAP * whole.bounds.diagonal())
}
