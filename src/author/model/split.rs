//! Divides meshes that hold several pieces.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::pieces::Piece;
use super::{Model, loose};
use crate::Result;
use crate::author::checks::require_piece_count;
use crate::author::{Mesh, Source, Split, Warning, workers};

/// A mesh is suspected of being several pieces from this many parts, if the file has fewer meshes.
const MANY_PARTS: usize = 4;

/// The triangles of one piece, and the bone that they follow.
type Subset = (Vec<usize>, Option<usize>);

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
            let has_many = |piece: &&Piece| {
                piece.mesh.triangles().len() >= 4 * many && by_either(piece).parts.len() >= many
            };
            let names: Vec<String> =
                each().filter(has_many).map(|piece| piece.mesh.name().into()).collect();
            warnings.extend((!names.is_empty()).then_some(Warning::Unsplit(names)));
            return Ok(pieces);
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
            all.push(extracted(&piece, name, &triangles, bone)?);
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
    bones.filter(|division| division.parts.len() > 1).unwrap_or_else(|| by_part(piece))
}

fn by_part(piece: &Piece) -> Division {
    let loose::Parts { triangles, is_guess } = loose::parts(&piece.mesh);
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

fn extracted(
    piece: &Piece,
    name: String,
    triangles: &[usize],
    bone: Option<usize>,
) -> Result<Piece> {
    let corners = || triangles.iter().map(|&id| piece.mesh.triangles()[id]);
    let mut used: Vec<u32> = corners().flatten().collect();
    used.sort_unstable();
    used.dedup();
    let points = used.iter().map(|&id| piece.mesh.points()[id as usize]);
    let renumbered = |id: u32| used.partition_point(|&point| point < id) as u32;
    let ids = triangles.iter().map(|&id| id as u32).collect();
    Ok(Piece {
        mesh: Mesh::new(name, points, corners().map(|ids| ids.map(renumbered)))?,
        source: Source { bone, triangles: Some(ids), ..piece.source.clone() },
        slots: triangles.iter().map(|&id| piece.slots[id]).collect(),
        bones: Vec::new(),
    })
}
