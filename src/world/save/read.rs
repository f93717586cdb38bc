//! Reads a state. A checksum does not prove who wrote the bytes, so every value is checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::bytes::{Reader, corrupt};
use crate::arena::Arena;
use crate::damage::sums::FamilyId;
use crate::engine::store::DamageStore;
use crate::error::{require_id, require_non_negative};
use crate::islands::editor::build_part;
use crate::limits::require_within;
use crate::math::bits::ones;
use crate::scene::{Object, SharedGraph, Subgraph};
use crate::world::state::{ObjectState, Overrides, Pending, State, set_slot};
use crate::{
    Bond, Graph, GraphId, Joint, Limits, Material, ObjectId, Placement, Result, Scene, Snapshot,
};

pub(super) fn snapshot(mut input: Reader, limits: Limits) -> Result<Snapshot> {
    let mut state = State::default();
    (state.frame, state.seed) = input.take()?;
    (state.material, state.budget) = (material(&mut input)?, input.take()?);
    require_non_negative("min_volume", state.budget.min_volume)?;
    let graphs = input.arena(|input, slot| {
        require_within("graphs", slot + 1, limits.graphs)?;
        let graph = graph(input, &limits)?;
        set_slot(&mut state.graph_materials, slot, material(input)?);
        Ok(SharedGraph { graph, users: 0 })
    })?;
    let mut objects = Objects::default();
    let arena = input.arena(|input, slot| {
        require_within("objects", slot + 1, limits.objects)?;
        objects.read(input, slot, &graphs)
    })?;
    state.scene = Scene::from_arenas(graphs, arena, limits)?;
    state.pieces_alive = objects.bodies.iter().filter(|body| body.is_piece).count() as u32;
    state.bodies = objects.bodies;
    let mut store = objects.store;
    for (id, damage) in state.scene.objects().zip(objects.damage) {
        restore_damage(&state, &mut store, id, &damage)?;
    }

    state.links = input.arena(|input, _| input.take())?;
    state.links.iter().try_for_each(|(_, link)| state.validate_link(link))?;
    state.pending =
        Pending { damage: input.take()?, severed: input.take()?, snapped: input.take()? };
    validate_pending(&state)?;
    if !input.0.is_empty() {
        return Err(corrupt("bytes are left over"));
    }
    Ok(Snapshot { state, families: store.into_families() })
}

fn material(input: &mut Reader) -> Result<Material> {
    let material: Material = input.take()?;
    material.validate().map(|()| material)
}

fn graph(input: &mut Reader, limits: &Limits) -> Result<Graph> {
    let (fragments, bonds): (Vec<[f32; 3]>, Vec<Bond>) = input.take()?;
    require_within("fragments", fragments.len(), limits.fragments)?;
    require_within("bonds", bonds.len(), limits.bonds)?;
    let graph = Graph::new(fragments, bonds)?.with_anchors(input.take::<Vec<u32>>()?)?;
    graph.with_optional(input.take()?, input.take()?)
}

/// What is read beside each object.
#[derive(Default)]
struct Objects {
    bodies: Vec<ObjectState>,
    store: DamageStore,
    /// By the save's numbering.
    families: Vec<Family>,
    /// Each object's (bond, sum) pairs, in the order of the objects.
    damage: Vec<Vec<(u32, u32)>>,
}

struct Family {
    id: FamilyId,
    graph: GraphId,
    /// The fragments of its members so far, by word; `None` once one of them is whole.
    taken: Option<BTreeMap<u32, u32>>,
}

impl Family {
    /// Members share their sums of damage, so no two may have the same fragment.
    fn admit(&mut self, graph: GraphId, subgraph: Option<&Subgraph>) -> Option<FamilyId> {
        let taken = self.taken.as_mut().filter(|_| graph == self.graph)?;
        let disjoint = match subgraph {
            Some(subgraph) => subgraph.fragments.iter().all(|word| {
                let taken = taken.entry(word.index).or_default();
                std::mem::replace(taken, *taken | word.members) & word.members == 0
            }),
            None => self.taken.take()?.is_empty(),
        };
        disjoint.then_some(self.id)
    }
}

impl Objects {
    fn read(
        &mut self,
        input: &mut Reader,
        slot: usize,
        graphs: &Arena<SharedGraph>,
    ) -> Result<Object> {
        let id: GraphId = input.take()?;
        let graph = &graphs.get(id.0).ok_or_else(|| corrupt("an object has no graph"))?.graph;
        let subgraph = input.option(|input| subgraph(input, graph))?.map(Arc::new);
        let (placement, layers): (Placement, u32) = input.take()?;
        let (is_piece, number): (bool, u32) = input.take()?;
        if number as usize == self.families.len() {
            self.families.push(Family {
                id: self.store.create(),
                graph: id,
                taken: Some(BTreeMap::new()),
            });
        } else if let Some(family) = self.families.get(number as usize) {
            self.store.add_member(family.id);
        }
        let family = self.families.get_mut(number as usize);
        let family = (family.and_then(|family| family.admit(id, subgraph.as_deref())))
            .ok_or_else(|| corrupt("an object does not fit its family"))?;
        let traits = input.option(|input| traits(input, graph))?.map(Arc::new);
        set_slot(&mut self.bodies, slot, ObjectState { traits, family, is_piece });
        self.damage.push(input.take()?);
        Ok(Object { graph: id, placement: placement.validated()?, layers, subgraph })
    }
}

fn subgraph(input: &mut Reader, graph: &Graph) -> Result<Subgraph> {
    let words: Vec<(u32, u32)> = input.take()?;
    let broken: BTreeMap<u32, u32> = input.take::<Vec<_>>()?.into_iter().collect();
    let in_range =
        words.last().is_none_or(|&(last, _)| (last as usize) < graph.baked.centres.len());
    if !in_range || !words.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(corrupt("an object's fragments are out of order or out of range"));
    }
    let fragments: Vec<u32> = words
        .iter()
        .flat_map(|&(index, bits)| ones(bits).map(move |bit| index * 32 + bit))
        .collect();
    if let Some(&last) = fragments.last() {
        require_id("fragment", last, graph.fragments().len())?;
    }
    let intact = |index| !broken.get(&index).copied().unwrap_or(0);
    Ok(build_part(&graph.baked, &fragments, &mut Vec::new(), intact))
}

fn traits(input: &mut Reader, graph: &Graph) -> Result<Overrides> {
    let own = material(input)?;
    let bond_materials: Vec<(u32, Material)> = input.take()?;
    let mut table = None::<crate::damage::bond_materials::BondMaterials>;
    for (bond, material) in &bond_materials {
        require_id("bond", *bond, graph.bonds().len())?;
        material.validate()?;
        table.get_or_insert_default().set(&graph.baked, *bond, *material);
    }
    let anchors = input.take::<Option<Vec<u32>>>()?.map(|ids| graph.anchor_set(ids)).transpose()?;
    Ok(Overrides { material: own, bond_materials: table.map(Arc::new), anchors })
}

fn restore_damage(
    state: &State,
    store: &mut DamageStore,
    id: ObjectId,
    damage: &[(u32, u32)],
) -> Result<()> {
    if damage.is_empty() {
        return Ok(());
    }
    let (graph, strength) = (&state.graph_of(id)?.baked, state.strength_of(id)?);
    let sums = store.edit(state.body(id)?.family, graph.bonds.len());
    for &(bond, sum) in damage {
        state.require_bond(id, bond)?;
        if strength.scale(graph, bond).is_none_or(|scale| sum >= scale.capacity) {
            return Err(corrupt("an intact bond has more damage than it can take"));
        }
        sums[bond as usize] = sum;
    }
    Ok(())
}

fn validate_pending(state: &State) -> Result<()> {
    let Pending { damage, severed, snapped } = &state.pending;
    damage.iter().try_for_each(|direct| require_non_negative("damage", direct.damage))?;
    let snapped = snapped.iter().filter_map(|&(joint, _)| match joint {
        Joint::Bond(object, bond) => Some((object, bond)),
        Joint::Link(_) => None,
    });
    let damaged = damage.iter().map(|direct| (direct.object, direct.bond));
    damaged.chain(severed.iter().copied()).chain(snapped).try_for_each(|(object, bond)| {
        state.require_bond(object, bond).map_err(|_| corrupt("a pending bond does not exist"))
    })
}
