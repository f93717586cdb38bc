//! Writes a state. Equal states give equal bytes, however they were reached and on whatever backend.

use std::collections::HashMap;
use std::io::Write;

use xxhash_rust::xxh3::Xxh3;

use super::bytes::Writer;
use crate::Graph;
use crate::damage::sums::Families;
use crate::scene::Object;
use crate::world::state::{Overrides, State};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Save,
    /// A graph's geometry stands as its own hash, which is taken only once.
    Hash,
}

pub(super) fn state(
    out: &mut Writer<impl Write>,
    state: &State,
    families: &Families,
    detail: Detail,
) {
    out.put((state.frame, state.seed));
    out.put((state.material, state.budget));
    out.arena(&state.scene.graphs, |out, slot, shared| {
        graph(out, &shared.graph, detail);
        out.put(state.graph_materials[slot]);
    });
    // Families are numbered as they are met, since their own ids depend on history.
    let mut numbers = HashMap::new();
    let mut damaged = Vec::new();
    out.arena(&state.scene.objects, |out, slot, object| {
        let body = &state.bodies[slot];
        structure(out, object);
        out.put((object.placement, object.layers));
        let next = numbers.len() as u32;
        out.put((body.is_piece, *numbers.entry(body.family.0).or_insert(next)));
        let graph = &state.scene.graphs.at(object.graph.0.index).unwrap().1.graph;
        out.option(body.traits.as_deref(), |out, own| traits(out, own, graph));
        damaged.clear();
        list_damage(object, families.sums(body.family).unwrap_or_default(), &mut damaged);
        out.list(&damaged);
    });
    out.arena(&state.links, |out, _, &link| out.put(link));
    out.list(&state.pending.damage);
    out.list(&state.pending.severed);
    out.list(&state.pending.snapped);
}

/// An object's graph and, if it has broken, its fragments and broken bonds as (word index, bits).
pub(super) fn structure(out: &mut Writer<impl Write>, object: &Object) {
    out.put(object.graph);
    out.option(object.subgraph.as_deref(), |out, subgraph| {
        nonzero_words(out, subgraph.fragments.iter().map(|word| (word.index, word.members)));
        nonzero_words(
            out,
            subgraph.bonds.iter().map(|word| (word.index, word.members & !word.intact)),
        );
    });
}

fn nonzero_words(out: &mut Writer<impl Write>, words: impl Iterator<Item = (u32, u32)> + Clone) {
    let words = words.filter(|&(_, bits)| bits != 0);
    out.put(words.clone().count() as u32);
    words.for_each(|word| out.put(word));
}

/// The (bond, sum) of each intact bond that has damage. A broken bond's sum means nothing.
fn list_damage(object: &Object, sums: &[u32], damaged: &mut Vec<(u32, u32)>) {
    match object.subgraph.as_deref().filter(|_| !sums.is_empty()) {
        Some(subgraph) => {
            damaged.extend(subgraph.intact_bonds().map(|bond| (bond, sums[bond as usize])))
        }
        None => damaged.extend((0..).zip(sums.iter().copied())),
    }
    damaged.retain(|&(_, sum)| sum != 0);
}

fn traits(out: &mut Writer<impl Write>, traits: &Overrides, graph: &Graph) {
    out.put(traits.material);
    out.list(&traits.bond_materials.as_ref().map_or(Vec::new(), |own| own.by_id(&graph.baked)));
    out.option(traits.anchors.as_deref(), Writer::list);
}

fn graph(out: &mut Writer<impl Write>, graph: &Graph, detail: Detail) {
    match detail {
        Detail::Save => geometry(out, graph),
        Detail::Hash => out.put(*graph.baked.fingerprint.get_or_init(|| {
            let mut hash = Writer(Xxh3::new());
            geometry(&mut hash, graph);
            hash.0.digest()
        })),
    }
    out.list(graph.anchors());
    out.option(graph.volumes(), Writer::list);
    out.option(graph.names(), Writer::list);
}

fn geometry(out: &mut Writer<impl Write>, graph: &Graph) {
    out.list(graph.fragments());
    out.list(graph.bonds());
}
