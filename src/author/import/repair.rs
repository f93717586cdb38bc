//! Turns meshes into pieces: wound one way, and closed where their cut faces are missing.

use rayon::prelude::*;

use super::gap::Gap;
use super::pairs::Neighbours;
use super::piece::Piece;
use super::{facets, lids};
use crate::Result;
use crate::author::Mesh;
use crate::author::surface::Closure;
use crate::author::surface::Surface;
use crate::author::surface::winding;
use crate::author::workers;

/// Lids are taken for cut faces when other pieces cover this share of them.
const CUT: f64 = 0.25;
/// Guessed cut faces are trusted when other pieces cover this share of them.
const TRUSTED: f64 = 0.95;

pub(super) struct Repaired {
    pub pieces: Vec<Piece>,
    pub gap: Gap,
    /// The pieces that are open in such a way that their volume is a guess.
    pub doubtful: Vec<usize>,
}

/// What is known of a mesh that is open, and no sheet.
pub(super) struct OpenMesh {
    /// The piece as modelled, if it could be closed.
    pub unclosed: Option<Piece>,
    pub is_exact: bool,
}

/// The piece, closed if it can be.
pub(super) fn piece(mesh: &Mesh) -> (Piece, Option<OpenMesh>) {
    let mut surface = Surface::new(mesh);
    winding::repair(&mut surface);
    let triangles = facets::searchable(&surface);
    let (piece, closure) = (Piece::new(&triangles), Closure::of(surface.all_corners()));
    if closure.is_closed() || lids::is_flat(&surface, &closure) {
        return (piece, None);
    }
    match lids::close(&surface, &triangles, &closure) {
        Some(lids::Closed { triangles, is_exact }) => {
            (Piece::new(&triangles), Some(OpenMesh { unclosed: Some(piece), is_exact }))
        }
        None => (piece, Some(OpenMesh { unclosed: None, is_exact: false })),
    }
}

pub(super) fn all(meshes: &[Mesh], given_gap: Option<f32>) -> Result<Repaired> {
    let (mut pieces, open_meshes): (Vec<_>, Vec<_>) =
        meshes.par_iter().inspect(workers::check).map(piece).unzip();
    let mut gap = Gap::new(&pieces, given_gap)?;
    if open_meshes.iter().all(Option::is_none) {
        return Ok(Repaired { pieces, gap, doubtful: Vec::new() });
    }
    let neighbours = Neighbours::new(pieces.len(), &gap.pairs(&pieces)?);
    let covered = |(id, mesh): (usize, &Option<OpenMesh>)| {
        let open = mesh.as_ref().and_then(|mesh| mesh.unclosed.as_ref());
        open.map_or(0.0, |open| lids::covered(&pieces, id, open, &neighbours, &gap))
    };
    let shares: Vec<f64> =
        open_meshes.par_iter().inspect(workers::check).enumerate().map(covered).collect();
    let (mut doubtful, mut is_changed) = (Vec::new(), false);
    for (id, (mesh, share)) in open_meshes.into_iter().zip(shares).enumerate() {
        let Some(OpenMesh { unclosed, is_exact }) = mesh else { continue };
        doubtful.extend((!is_exact && share < TRUSTED).then_some(id));
        // One whose holes balance, like a tube, is solid either way, and better with its lids.
        let is_shell = |open: &Piece| {
            !open.is_solid && share < CUT && pieces[id].area > (1.0 + lids::SMALL_HOLES) * open.area
        };
        if let Some(open) = unclosed.filter(is_shell) {
            pieces[id] = Piece { enclosed: pieces[id].enclosed, ..open };
            is_changed = true;
        }
    }
    if is_changed {
        gap = Gap::new(&pieces, given_gap)?;
    }
    Ok(Repaired { pieces, gap, doubtful })
}
