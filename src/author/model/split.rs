//! Divides meshes that hold several pieces.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Model;
use super::pieces::Piece;
use crate::Result;
use crate::author::checks::require_piece_count;
use crate::author::import::embedded;
use crate::author::surface::{Closure, Surface, loose};
use crate::author::{Source, Split, Warning, workers};
use crate::geometry::BoundsTree;

/// A mesh is suspected of being several pieces from this many parts, if the file has fewer meshes.
const MANY_PARTS: usize = 4;

/// The triangles of one piece, and the bone that they follow.
type Subset = (Vec<usize>, Option<usize>);

#[derive(Default)]
struct Division {
    parts: Vec<Subset>,
    is_guess: bool,
}

pub(super) fn all(
    model: &Model,
    pieces: Vec<Piece>,
    split: Split,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Piece>> {
    let each = || pieces.par_iter().inspect(workers::check);
    let divisions: Vec<Division> = match split {
        Split::None => return Ok(pieces),
        Split::Parts => each().map(by_part).collect(),
        Split::Bones => each().map(by_bone).collect(),
        Split::Auto if pieces.len() == 1 => vec![by_either(&pieces[0])],
        Split::Auto => {
            let many = MANY_PARTS.max(pieces.len() + 1);
            let divide = |piece: &Piece| {
                let division = (piece.mesh.triangles().len() >= 4 * many).then(|| by_either(piece));
                division.filter(|division| division.parts.len() >= many).unwrap_or_default()
            };
            let (mut divisions, mut names): (Vec<Division>, _) =
                (each().map(divide).collect(), Vec::new());
            for (piece, division) in pieces.iter().zip(&mut divisions) {
                if !division.parts.is_empty() && !are_fitted(piece, division) {
                    names.push(piece.mesh.name().into());
                    *division = Division::default();
                }
            }
            warnings.extend((!names.is_empty()).then_some(Warning::Unsplit(names)));
            divisions
        }
    };
    let count: usize = divisions.iter().map(|division| division.parts.len().max(1)).sum();
    require_piece_count("model", count as f64)?;
    let (mut all, mut guessed) = (Vec::new(), Vec::new());
    for (piece, Division { parts, is_guess }) in pieces.into_iter().zip(divisions) {
        guessed.extend(is_guess.then(|| piece.mesh.name().into()));
        if parts.len() < 2 {
            all.push(piece);
            continue;
        }
        for (id, (triangles, bone)) in parts.into_iter().enumerate() {
            let name = bone.and_then(|bone| model.nodes[bone].name.clone());
            let name = name.unwrap_or_else(|| format!("{}.{id}", piece.mesh.name()));
            all.push(extracted(&piece, name, &triangles, bone));
        }
    }
    warnings.extend((!guessed.is_empty()).then_some(Warning::Miswound(guessed)));
    Ok(all)
}

/// By bone if no triangle is stretched between two, as it is in a character's skin.
fn by_either(piece: &Piece) -> Division {
    let is_rigid = |ids: &[u32; 3]| {
        ids.iter().all(|&id| piece.bones.get(id as usize) == piece.bones.get(ids[0] as usize))
    };
    let bones = piece.mesh.triangles().iter().all(is_rigid).then(|| by_bone(piece));
    bones.filter(|division| division.parts.len() > 1).unwrap_or_else(|| by_body(piece))
}

/// Whether the parts are closed, and each is next to another, as those of one fracture are.
fn are_fitted(piece: &Piece, division: &Division) -> bool {
    let closure = |(part, _): &Subset| Closure::of(part.iter().map(|&id| piece.mesh.corners(id)));
    let closures: Vec<Closure> = division.parts.iter().map(closure).collect();
    let room = |part: &Closure| part.bounds.grown(0.01 * part.bounds.diagonal());
    let (tree, mut found) = (BoundsTree::new(closures.iter().map(room)), Vec::new());
    closures.iter().all(|part| {
        tree.find(part.bounds, &mut found);
        part.is_solid() && found.len() > 1
    })
}

/// By loose part, but with those together that are modelled into each other.
fn by_body(piece: &Piece) -> Division {
    let Division { parts, is_guess } = by_part(piece);
    if parts.len() < 2 {
        return Division { parts, is_guess };
    }
    let meshes = Vec::from_iter(parts.iter().map(|(part, _)| piece.mesh.part(String::new(), part)));
    let joined = |group: Vec<usize>| {
        let mut triangles = Vec::from_iter(group.into_iter().flat_map(|id| &parts[id].0).copied());
        triangles.sort_unstable();
        (triangles, None)
    };
    Division { parts: embedded::groups(&meshes).into_iter().map(joined).collect(), is_guess }
}

fn by_part(piece: &Piece) -> Division {
    let loose::Parts { triangles, is_guess } = loose::parts(&mut Surface::new(&piece.mesh));
    Division { parts: triangles.into_iter().map(|part| (part, None)).collect(), is_guess }
}

/// In the order of the bones' nodes. There are none without a skin.
fn by_bone(piece: &Piece) -> Division {
    let mut parts = BTreeMap::<u32, Vec<usize>>::new();
    if !piece.bones.is_empty() {
        for (triangle, ids) in piece.mesh.triangles().iter().enumerate() {
            let [a, b, c] = ids.map(|id| piece.bones[id as usize]);
            parts.entry(if b == c { b } else { a }).or_default().push(triangle);
        }
    }
    let parts = parts.into_iter().map(|(bone, triangles)| (triangles, Some(bone as usize)));
    Division { parts: parts.collect(), is_guess: false }
}

fn extracted(piece: &Piece, name: String, triangles: &[usize], bone: Option<usize>) -> Piece {
    let ids = triangles.iter().map(|&id| id as u32).collect();
    Piece {
        mesh: piece.mesh.part(name, triangles),
        source: Source { bone, triangles: Some(ids), ..piece.source.clone() },
        slots: triangles.iter().map(|&id| piece.slots[id]).collect(),
        bones: Vec::new(),
    }
}
