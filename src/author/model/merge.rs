//! Joins the nodes that are one piece's inside and outside.
//!
//! Open meshes that close each other are not enough, since the shards of a shell do that too.

use std::collections::{BTreeMap, BTreeSet};

use super::pieces::Piece;
use super::{Model, names};
use crate::author::Mesh;
use crate::author::surface::Closure;
use crate::author::surface::Surface;

/// Pieces that may be one, and the name that it would have.
type Group<'a> = (Vec<usize>, Option<&'a str>);

pub(super) fn sides(model: &Model, pieces: Vec<Piece>) -> Vec<Piece> {
    let is_open = |piece: &Piece| !Closure::of(piece.mesh.surface()).is_solid();
    let mut is_free: Vec<bool> = pieces.iter().map(is_open).collect();
    let open: Vec<usize> = (0..pieces.len()).filter(|&id| is_free[id]).collect();
    if open.len() < 2 {
        return pieces;
    }
    let mut merged = BTreeMap::new();
    let mut is_absorbed = vec![false; pieces.len()];
    let groups = [by_name, by_parent, by_rim].into_iter().flat_map(|by| by(model, &pieces, &open));
    for (ids, name) in groups {
        let triangles = ids.iter().flat_map(|&id| pieces[id].mesh.surface());
        if ids.len() > 1 && ids.iter().all(|&id| is_free[id]) && Closure::of(triangles).is_solid() {
            ids.iter().for_each(|&id| (is_free[id], is_absorbed[id]) = (false, true));
            merged.insert(ids[0], joined(&pieces, &ids, name));
        }
    }
    let kept = |(id, piece)| merged.remove(&id).or((!is_absorbed[id]).then_some(piece));
    pieces.into_iter().enumerate().filter_map(kept).collect()
}

fn grouped<K: Ord>(open: &[usize], key: impl Fn(usize) -> Option<K>) -> BTreeMap<K, Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for (id, key) in open.iter().filter_map(|&id| Some((id, key(id)?))) {
        groups.entry(key).or_default().push(id);
    }
    groups
}

/// `chunk3_inside` with `chunk3_outside`, or with `chunk3`. Or several `chunk3` with a material each,
/// as assimp writes a group again for each.
fn by_name<'a>(model: &'a Model, pieces: &'a [Piece], open: &[usize]) -> Vec<Group<'a>> {
    let stem = |id: usize| {
        let (name, piece) = (pieces[id].mesh.name(), &pieces[id]);
        Some((model.nodes[piece.node()].parent, names::without_side(name).unwrap_or(name)))
    };
    let has_side = |&id: &usize| names::without_side(pieces[id].mesh.name()).is_some();
    let groups = grouped(open, stem)
        .into_iter()
        .filter(|(_, ids)| ids.iter().any(has_side) || have_distinct_slots(pieces, ids));
    groups.map(|((_, stem), ids)| (ids, Some(stem))).collect()
}

/// The children of a node, with its mesh, if they are a pair or have a material each.
fn by_parent<'a>(model: &'a Model, pieces: &'a [Piece], open: &[usize]) -> Vec<Group<'a>> {
    let key = |node: Option<usize>, id: usize| Some((node?, pieces[id].source.instance));
    let on_node = grouped(open, |id| key(Some(pieces[id].node()), id));
    let mut groups = Vec::new();
    for (parent, mut ids) in grouped(open, |id| key(model.nodes[pieces[id].node()].parent, id)) {
        ids.extend(on_node.get(&parent).into_iter().flatten());
        ids.sort_unstable();
        let is_bare = |&id: &usize| pieces[id].slots.iter().all(Option::is_none);
        let is_pair = ids.len() == 2 && ids.iter().all(is_bare);
        if ids.len() < pieces.len() && (is_pair || have_distinct_slots(pieces, &ids)) {
            groups.push((ids, model.nodes[parent.0].name.as_deref()));
        }
    }
    groups
}

/// Meshes with a material each and the same rim, wherever they are in the tree.
fn by_rim<'a>(_: &'a Model, pieces: &'a [Piece], open: &[usize]) -> Vec<Group<'a>> {
    let rim = |id: usize| {
        let surface = Surface::new(&pieces[id].mesh);
        let points = surface.rims(0..surface.triangles.len()).concat();
        let bits = points.iter().map(|point| point.to_array().map(|x| (x as f32 + 0.0).to_bits()));
        Some(BTreeSet::from_iter(bits)).filter(|rim| !rim.is_empty())
    };
    let groups = grouped(open, |id| pieces[id].slots[0].and_then(|_| rim(id))).into_values();
    let groups = groups.filter(|ids| ids.len() < pieces.len() && have_distinct_slots(pieces, ids));
    groups.map(|ids| (ids, None)).collect()
}

fn have_distinct_slots(pieces: &[Piece], ids: &[usize]) -> bool {
    let mut seen = BTreeSet::new();
    ids.iter()
        .map(|&id| &pieces[id].slots)
        .all(|slots| slots.iter().all(|&slot| slot == slots[0]) && seen.insert(slots[0]))
}

fn joined(pieces: &[Piece], ids: &[usize], name: Option<&str>) -> Piece {
    let sides = || ids.iter().map(|&id| &pieces[id]);
    let first = &pieces[ids[0]];
    let mut source = first.source.clone();
    source.nodes = sides().map(Piece::node).collect();
    let is_skinned = sides().all(|side| !side.bones.is_empty());
    Piece {
        mesh: Mesh::joined(name.unwrap_or(first.mesh.name()), sides().map(|side| &side.mesh)),
        source,
        slots: sides().flat_map(|side| &side.slots).copied().collect(),
        bones: sides().filter(|_| is_skinned).flat_map(|side| &side.bones).copied().collect(),
    }
}
