//! Reads a state. A checksum does not prove who wrote the bytes, so every value is checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::bytes::{Reader, corrupt};
use super::fragment_sets::{FragmentSets, ids};
use super::{first_statics, graph, rubble, sections, statics};
use crate::arena::Arena;
use crate::engine::DamageStore;
use crate::error::{require_id, require_non_negative, require_positive};
use crate::graph::{BondMaterials, Overrides, Word};
use crate::handles::FamilyId;
use crate::limits::require_within;
use crate::rubble::Rubble;
use crate::scene::{FragmentSet, Object, Records, SharedGraph, link_levels};
use crate::state::{Links, ObjectSetting, Pending, Setting, State};
use crate::{
    Budget, Error, Graph, GraphId, Joint, Limits, Material, ObjectId, Placement, Result, Scene,
    Snapshot,
};

pub(super) fn snapshot(
    mut input: Reader,
    version: u32,
    limits: Limits,
    library: &mut Library,
) -> Result<Snapshot> {
    let ((frame, seed), (material, budget)): (_, (_, Budget)) = input.take()?;
    Setting::Budget(budget).validate()?;
    let mut graphs = input.arena(|input, slot| {
        require_within("graphs", slot + 1, limits.graphs)?;
        let graph = graph(input, version, &limits, library)?;
        Ok(SharedGraph { material: input.take()?, ..graph })
    })?;
    link_levels(&mut graphs).ok_or_else(|| corrupt("a graph does not fit its finer levels"))?;
    let mut objects = Objects::default();
    let arena = input.arena(|input, slot| {
        require_within("objects", slot + 1, limits.objects)?;
        objects.read(input, &graphs)
    })?;
    let mut scene = Scene::from_arenas(graphs, (arena, objects.records), limits)?;
    scene.material = material;
    let mut state = State::from_scene(scene);
    (state.frame, state.seed, state.budget) = (frame, seed, budget);
    let mut store = DamageStore::default();
    for (id, damage) in state.scene().objects().zip(objects.damage) {
        restore_damage(&state, &mut store, id, &damage)?;
    }

    state.links = Links::from_arena(input.arena(|input, _| input.take())?);
    state.links.iter().try_for_each(|(_, link)| state.require_link(&link))?;
    (state.pending.damage, (state.pending.severed, state.pending.snapped)) = input.take()?;
    let mut stored = None;
    sections::read(input, |tag, body| {
        while !body.0.is_empty() {
            match tag {
                sections::CRUSHED => state.pending.crushed.push(body.take()?),
                sections::DAMAGE => packed_sums(body, &state, &mut store)?,
                sections::OBJECT_SETTINGS => object_settings(body, &mut state)?,
                sections::OVER_TOUGHNESS => over_toughness(body, &mut state)?,
                sections::REMOVED => state.pending.removed.push(body.take()?),
                sections::RUBBLE => stored = Some(rubble::read(body, &mut state)?),
                sections::FIRST_STATICS => first_statics::read(body, &mut state)?,
                sections::STATICS => statics::read(body, &mut state, &mut objects.sets)?,
                _ => return Ok(false),
            }
        }
        Ok(true)
    })?;
    validate_pending(&state)?;
    let rubble = stored.zip(state.rubble.settings).map(|(stored, settings)| {
        for &(id, _) in &stored.placements {
            state.scene().object(id)?;
            state.rubble.mark(id.0.index);
        }
        Rubble::from_stored(stored, settings, state.statics.gravity, state.scene())
    });
    Ok(Snapshot { rubble: rubble.transpose()?, state, store })
}

/// Finds a graph by its hash.
pub(super) type Library<'a> = dyn FnMut(u64) -> Option<Graph> + 'a;

fn graph(
    input: &mut Reader,
    version: u32,
    limits: &Limits,
    library: &mut Library,
) -> Result<SharedGraph> {
    if version == 1 {
        return Ok(SharedGraph::new(known_or(graph::read_body(input, limits)?, library)));
    }
    if let Some(hash) = input.take()? {
        return library(hash).map(SharedGraph::new).ok_or(Error::MissingGraph(hash));
    }
    let (body, len) = (graph::read_body(input, limits)?, input.take::<u32>()?);
    let rest = Reader(input.bytes(len as usize)?);
    if !rest.0.starts_with(&sections::COARSER) {
        return Ok(SharedGraph::new(known_or(
            graph::read_sections(rest, body, limits, 1)?,
            library,
        )));
    }
    let mut coarser = None;
    sections::read(rest, |tag, handle| {
        if tag == sections::COARSER {
            coarser = Some(handle.take()?);
        }
        Ok(tag == sections::COARSER)
    })?;
    Ok(SharedGraph { coarser, ..SharedGraph::new(body) })
}

/// The world's own copy of a graph if it has one, with all that has been worked out for it.
fn known_or(graph: Graph, library: &mut Library) -> Graph {
    library(graph.content_hash()).filter(|known| *known == graph).unwrap_or(graph)
}

/// What is read beside each object.
#[derive(Default)]
struct Objects {
    records: Records,
    sets: FragmentSets,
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
    fn admit(&mut self, graph: GraphId, fragment_set: &FragmentSet) -> Option<FamilyId> {
        let taken = self.taken.as_mut().filter(|_| graph == self.graph)?;
        let mut is_free = |word: &Word| {
            let taken = taken.entry(word.index).or_default();
            std::mem::replace(taken, *taken | word.members) & word.members == 0
        };
        let disjoint = match fragment_set {
            FragmentSet::Subgraph(subgraph) => subgraph.fragments().iter().all(is_free),
            FragmentSet::Fragment(only) => {
                is_free(&Word { index: only / 32, members: 1 << (only % 32) })
            }
            FragmentSet::Whole => self.taken.take()?.is_empty(),
        };
        disjoint.then_some(self.id)
    }
}

impl Objects {
    fn read(&mut self, input: &mut Reader, graphs: &Arena<SharedGraph>) -> Result<Object> {
        let id: GraphId = input.take()?;
        let SharedGraph { graph, coarser, .. } =
            graphs.get(id.0).ok_or_else(|| corrupt("an object has no graph"))?;
        let fragment_set = self.sets.read(input, graph)?;
        if coarser.is_some() && !fragment_set.is_lone() {
            return Err(corrupt("an object has several finer fragments"));
        }
        let (placement, layers): (Placement, u32) = input.take()?;
        let (is_piece, number): (bool, u32) = input.take()?;
        if number as usize == self.families.len() {
            self.families.push(Family {
                id: self.records.create_family(),
                graph: id,
                taken: Some(BTreeMap::new()),
            });
        }
        let family = self.families.get_mut(number as usize);
        let family = (family.and_then(|family| family.admit(id, &fragment_set)))
            .ok_or_else(|| corrupt("an object does not fit its family"))?;
        let overrides = input.option(|input| overrides(input, graph))?.map(Arc::new);
        let record = self.records.add_member(family, is_piece, overrides);
        self.damage.push(input.take()?);
        Ok(Object { graph: id, placement: placement.validated()?, layers, record, fragment_set })
    }
}

fn overrides(input: &mut Reader, graph: &Graph) -> Result<Overrides> {
    let material = input.take()?;
    let mut table = None::<BondMaterials>;
    for (bond, material) in input.take::<Vec<(u32, Material)>>()? {
        require_id("bond", bond, graph.bonds().len())?;
        table.get_or_insert_default().set(&graph.layout, bond, material);
    }
    let anchors = input.take::<Option<Vec<u32>>>()?.map(|ids| graph.anchor_set(ids)).transpose()?;
    Ok(Overrides { material, bond_materials: table.map(Arc::new), anchors, ..Overrides::default() })
}

fn packed_sums(input: &mut Reader, state: &State, store: &mut DamageStore) -> Result<()> {
    let object = state.scene().objects.at(input.take()?);
    let id = ObjectId(object.ok_or_else(|| corrupt("damage has no object"))?.0);
    let bonds = ids(input, "bond", state.graph_of(id)?.bonds().len())?;
    let damage =
        bonds.into_iter().map(|bond| Ok((bond, input.take()?))).collect::<Result<Vec<_>>>()?;
    restore_damage(state, store, id, &damage)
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
    let (graph, strength) = (&state.graph_of(id)?.layout, state.strength_of(id)?);
    for &(bond, sum) in damage {
        state.require_bond(id, bond)?;
        // Another member of the family may own a bond that this object lacks.
        let scale = strength.scale(graph, bond).filter(|_| state.is_intact(id, bond));
        if scale.is_none_or(|scale| sum >= scale.capacity) {
            return Err(corrupt("a bond has more damage than it can take"));
        }
    }
    store.edit(state.family_of(id)?, graph, |sums| {
        damage.iter().for_each(|&(bond, sum)| sums.set(graph, bond, sum));
    });
    Ok(())
}

fn object_settings(input: &mut Reader, state: &mut State) -> Result<()> {
    let (id, (is_invulnerable, user_data)) = input.take()?;
    let settings =
        [ObjectSetting::Invulnerable(is_invulnerable), ObjectSetting::UserData(user_data)];
    let set = settings.into_iter().try_for_each(|setting| state.set(&Setting::Object(id, setting)));
    set.map_err(|_| corrupt("user data has no object"))
}

fn over_toughness(input: &mut Reader, state: &mut State) -> Result<()> {
    let ((object, bond), damage): (_, f64) = input.take()?;
    if state.require_bond(object, bond).is_err() || !(damage > 0.0 && damage.is_finite()) {
        return Err(corrupt("a bond past its toughness does not exist, or has no damage"));
    }
    state.pending.over_toughness.insert((object, bond), damage);
    Ok(())
}

fn validate_pending(state: &State) -> Result<()> {
    let Pending { damage, severed, snapped, removed, crushed, .. } = &state.pending;
    removed.iter().chain(crushed).try_for_each(|&(object, fragment)| {
        state
            .require_fragment(object, fragment)
            .map_err(|_| corrupt("a pending fragment does not exist"))
    })?;
    damage.iter().try_for_each(|direct| require_non_negative("damage", direct.damage))?;
    for &(joint, force) in snapped {
        require_positive("force", force)?;
        if matches!(joint, Joint::Link(id) if state.links.get(id).is_none()) {
            return Err(corrupt("a pending link does not exist"));
        }
    }
    let snapped = snapped.iter().filter_map(|&(joint, _)| match joint {
        Joint::Bond(object, bond) => Some((object, bond)),
        Joint::Link(_) => None,
    });
    let damaged = damage.iter().map(|direct| (direct.object, direct.bond));
    damaged.chain(severed.iter().copied()).chain(snapped).try_for_each(|(object, bond)| {
        state.require_bond(object, bond).map_err(|_| corrupt("a pending bond does not exist"))
    })
}
