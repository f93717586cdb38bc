//! Writes a state. Equal states give equal bytes, however they were reached and on whatever backend.

use std::collections::HashMap;

use super::bytes::Writer;
use super::fragment_sets::{self, nonzero_words};
use super::{graph, sections, statics};
use crate::engine::DamageStore;
use crate::scene::{Object, Record, SharedGraph};
use crate::state::{Pending, State, StressState};
use crate::{Graph, ObjectId};

/// With more damaged bonds than this, an object's sums go in the section for them.
const MAX_LISTED_SUMS: usize = 64;

/// The sums, if they are given, must have been fetched. It stops early, with nonsense, once it has written `most` bytes.
/// `left_out` has, by slot, the hashes of the graphs that are only named.
pub(super) fn state(
    out: &mut Writer,
    state: &State,
    store: Option<&DamageStore>,
    rubble: &[u8],
    left_out: &HashMap<usize, u64>,
    most: usize,
) {
    settings(out, state);
    out.arena(&state.scene().graphs, |out, slot, shared| {
        graph_or_hash(out, shared, left_out.get(&slot).copied());
        out.put(shared.material);
    });
    // Families are numbered as they are met, since their own ids depend on history.
    let mut numbers = HashMap::new();
    let (mut damaged, mut packed) = (Vec::new(), Writer::default());
    out.arena(&state.scene().objects, |out, slot, object| {
        let has_room = out.0.len() + packed.0.len() <= most;
        let Some(graph) = state.scene().graph(object.graph).ok().filter(|_| has_room) else {
            return;
        };
        let record = state.scene().records.get(object.record);
        structure(out, object);
        out.put((object.placement, object.layers));
        let next = numbers.len() as u32;
        out.put((record.is_piece, *numbers.entry(record.family).or_insert(next)));
        overrides(out, record, object, graph, state.statics.in_slot(slot as u32));
        damaged.clear();
        if let Some((store, subgraph)) = store.zip(object.fragment_set.subgraph(&graph.layout)) {
            damaged.extend(store.sums(record.family).damaged(&graph.layout, subgraph));
        }
        damaged.sort_unstable();
        if damaged.len() > MAX_LISTED_SUMS {
            pack_sums(&mut packed, slot, &damaged);
            damaged.clear();
        }
        out.list(&damaged);
    });
    out.arena(&state.links.arena, |out, _, &link| out.put(link));
    let (live, mut late) = (state.live_pending(), Writer::default());
    pending(out, &live);
    if store.is_some() {
        over_toughness(&mut late, &live);
    }
    sections::write(out, sections::CRUSHED, &fragments(&live.crushed));
    sections::write(out, sections::DAMAGE, &packed.0);
    let mut flags = Writer::default();
    for (key, object) in state.scene().objects.iter() {
        object_settings(&mut flags, ObjectId(key), state.scene().records.get(object.record));
    }
    sections::write(out, sections::OBJECT_SETTINGS, &flags.0);
    sections::write(out, sections::OVER_TOUGHNESS, &late.0);
    sections::write(out, sections::REMOVED, &fragments(&live.removed));
    sections::write(out, sections::RUBBLE, rubble);
    let mut solves = Writer::default();
    statics::write(&mut solves, state, &live);
    sections::write(out, sections::STATICS, &solves.0);
}

pub(in crate::world) fn settings(out: &mut Writer, state: &State) {
    out.put((state.frame, state.seed));
    out.put((state.scene().material, state.budget));
}

pub(in crate::world) fn pending(out: &mut Writer, pending: &Pending) {
    out.list(&pending.damage);
    out.list(&pending.severed);
    out.list(&pending.snapped);
}

pub(in crate::world) fn over_toughness(out: &mut Writer, pending: &Pending) {
    pending.over_toughness.iter().for_each(|(&bond, &damage)| out.put((bond, damage)));
}

pub(in crate::world) fn structure(out: &mut Writer, object: &Object) {
    out.put(object.graph);
    fragment_sets::write(out, &object.fragment_set);
}

/// Of its bond materials, only those of its own intact bonds: its pieces all share the one table.
/// A running solve may still need those of the bonds that were intact when it began.
pub(in crate::world) fn overrides(
    out: &mut Writer,
    record: &Record,
    object: &Object,
    graph: &Graph,
    stress: Option<&StressState>,
) {
    out.option(record.overrides.as_deref(), |out, set| {
        out.put(set.material);
        let running = stress.and_then(|stress| stress.running.as_ref());
        let solved =
            running.map(|running| running.subgraph.as_deref().unwrap_or(&graph.layout.whole));
        let subgraph = object.fragment_set.subgraph(&graph.layout).map(|now| solved.unwrap_or(now));
        let tables = set.bond_materials.as_ref().zip(subgraph);
        out.list(
            &tables.map_or(Vec::new(), |(all, subgraph)| all.of_intact(&graph.layout, subgraph)),
        );
        out.option(set.anchors.as_deref(), Writer::list);
    });
}

/// An object's invulnerability and user data, unless it has neither.
pub(in crate::world) fn object_settings(out: &mut Writer, id: ObjectId, record: &Record) {
    if let Some(set) =
        record.overrides.as_ref().filter(|set| set.is_invulnerable || set.user_data != 0)
    {
        out.put((id, (set.is_invulnerable, set.user_data)));
    }
}

/// A graph's hash if it is left out, and otherwise its body and then its sections as a list of bytes.
fn graph_or_hash(out: &mut Writer, shared: &SharedGraph, left_out: Option<u64>) {
    out.put(left_out);
    if left_out.is_some() {
        return;
    }
    let mut rest = Writer::default();
    if let Some(coarser) = shared.coarser {
        let mut handle = Writer::default();
        handle.put(coarser);
        graph::write_body(out, &Graph::empty());
        sections::write(&mut rest, sections::COARSER, &handle.0);
    } else {
        graph::write_body(out, &shared.graph);
        graph::write_sections(&mut rest, &shared.graph);
    }
    out.put(rest.0.len() as u32);
    out.bytes(&rest.0);
}

fn fragments(list: &[(ObjectId, u32)]) -> Vec<u8> {
    let mut out = Writer::default();
    list.iter().for_each(|&fragment| out.put(fragment));
    out.0
}

/// An object's slot, its damaged bonds as (word index, bits), and then a sum for each.
fn pack_sums(out: &mut Writer, slot: usize, ascending: &[(u32, u32)]) {
    out.put(slot as u32);
    let word = |run: &[(u32, u32)]| {
        (run[0].0 / 32, run.iter().fold(0, |bits, (bond, _)| bits | 1 << (bond % 32)))
    };
    nonzero_words(out, ascending.chunk_by(|a, b| a.0 / 32 == b.0 / 32).map(word));
    ascending.iter().for_each(|&(_, sum)| out.put(sum));
}
