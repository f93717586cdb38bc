//! Writes a state. Equal states give equal bytes, however they were reached and on whatever backend.

use std::collections::HashMap;

use super::bytes::Writer;
use super::{graph, sections, statics};
use crate::Graph;
use crate::engine::DamageStore;
use crate::scene::{FragmentSet, Object};
use crate::world::pending::Pending;
use crate::world::records::ObjectState;
use crate::world::state::State;

/// With more damaged bonds than this, an object's sums go in the section for them.
const MAX_LISTED_SUMS: usize = 64;

/// The sums must have been fetched. It stops early, with nonsense, once it has written `most` bytes.
/// `left_out` has, by slot, the hashes of the graphs that are only named.
pub(super) fn state(
    out: &mut Writer,
    state: &State,
    store: &DamageStore,
    left_out: &HashMap<usize, u64>,
    most: usize,
) {
    settings(out, state);
    out.arena(&state.scene.graphs, |out, slot, shared| {
        graph_or_hash(out, &shared.graph, left_out.get(&slot).copied());
        out.put(state.graph_materials[slot]);
    });
    // Families are numbered as they are met, since their own ids depend on history.
    let mut numbers = HashMap::new();
    let (mut damaged, mut packed) = (Vec::new(), Writer(Vec::new()));
    out.arena(&state.scene.objects, |out, slot, object| {
        let has_room = out.0.len() + packed.0.len() <= most;
        let Some(graph) = state.scene.graph(object.graph).ok().filter(|_| has_room) else { return };
        let own = state.records.get(object.record);
        structure(out, object);
        out.put((object.placement, object.layers));
        let next = numbers.len() as u32;
        out.put((own.is_piece, *numbers.entry(own.family).or_insert(next)));
        overrides(out, own, object, graph);
        damaged.clear();
        if let Some(subgraph) = object.fragment_set.subgraph(&graph.layout) {
            damaged.extend(store.sums(own.family).damaged(&graph.layout, subgraph));
        }
        damaged.sort_unstable();
        if damaged.len() > MAX_LISTED_SUMS {
            pack_sums(&mut packed, slot, &damaged);
            damaged.clear();
        }
        out.list(&damaged);
    });
    out.arena(&state.links.arena, |out, _, &link| out.put(link));
    let (live, mut late) = (state.live_pending(), Writer(Vec::new()));
    pending(out, &live);
    overdue(&mut late, &live);
    sections::write(out, sections::DAMAGE, &packed.0);
    sections::write(out, sections::OVERDUE, &late.0);
    let mut removed = Writer(Vec::new());
    live.removed.iter().for_each(|&fragment| removed.put(fragment));
    sections::write(out, sections::REMOVED, &removed.0);
    let mut solves = Writer(Vec::new());
    statics::write(&mut solves, state, &live);
    sections::write(out, sections::STATICS, &solves.0);
}

pub(in crate::world) fn settings(out: &mut Writer, state: &State) {
    out.put((state.frame, state.seed));
    out.put((state.material, state.budget));
}

pub(in crate::world) fn pending(out: &mut Writer, pending: &Pending) {
    out.list(&pending.damage);
    out.list(&pending.severed);
    out.list(&pending.snapped);
}

pub(in crate::world) fn overdue(out: &mut Writer, pending: &Pending) {
    pending.overdue.iter().for_each(|(&bond, &damage)| out.put((bond, damage)));
}

pub(in crate::world) fn structure(out: &mut Writer, object: &Object) {
    out.put(object.graph);
    fragment_set(out, &object.fragment_set);
}

/// Whether an object has broken, and if so its fragments and broken bonds as (word index, bits).
pub(in crate::world) fn fragment_set(out: &mut Writer, fragment_set: &FragmentSet) {
    out.put(!matches!(fragment_set, FragmentSet::Whole));
    match fragment_set {
        FragmentSet::Whole => {}
        FragmentSet::Fragment(only) => {
            out.list(&[(only / 32, 1_u32 << (only % 32))]);
            out.list::<(u32, u32)>(&[]);
        }
        FragmentSet::Subgraph(own) => {
            nonzero_words(out, own.fragments().iter().map(|word| (word.index, word.members)));
            nonzero_words(
                out,
                own.bonds().iter().map(|word| (word.index, word.members & !word.intact)),
            );
        }
    }
}

/// Of its bond materials, only those of its own intact bonds: its pieces all share the one table.
pub(in crate::world) fn overrides(
    out: &mut Writer,
    own: &ObjectState,
    object: &Object,
    graph: &Graph,
) {
    out.option(own.overrides.as_deref(), |out, own| {
        out.put(own.material);
        let tables = own.bond_materials.as_ref().zip(object.fragment_set.subgraph(&graph.layout));
        out.list(
            &tables.map_or(Vec::new(), |(all, subgraph)| all.of_intact(&graph.layout, subgraph)),
        );
        out.option(own.anchors.as_deref(), Writer::list);
    });
}

/// A graph's hash if it is left out, and otherwise its body and then its sections as a list of bytes.
fn graph_or_hash(out: &mut Writer, own: &Graph, left_out: Option<u64>) {
    out.put(left_out);
    if left_out.is_none() {
        let mut sections = Writer(Vec::new());
        graph::write_body(out, own);
        graph::write_sections(&mut sections, own);
        out.put(sections.0.len() as u32);
        out.bytes(&sections.0);
    }
}

fn nonzero_words(out: &mut Writer, words: impl Iterator<Item = (u32, u32)> + Clone) {
    let words = words.filter(|&(_, bits)| bits != 0);
    out.put(words.clone().count() as u32);
    words.for_each(|word| out.put(word));
}

/// An object's slot, its damaged bonds as (word index, bits), and then a sum for each.
fn pack_sums(out: &mut Writer, slot: usize, ascending: &[(u32, u32)]) {
    out.put(slot as u32);
    let word = |run: &[(u32, u32)]| {
        (run[0].0 / 32, run.iter().fold(0, |bits, own| bits | 1 << (own.0 % 32)))
    };
    nonzero_words(out, ascending.chunk_by(|a, b| a.0 / 32 == b.0 / 32).map(word));
    ascending.iter().for_each(|&(_, sum)| out.put(sum));
}
