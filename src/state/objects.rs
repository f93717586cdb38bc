//! Every change to a graph or an object. Each says what it touched to [`State::mark`], which is the
//! one place that knows what that makes stale.

use std::sync::Arc;

use super::pending::StaleBody;
use super::{Dirty, ObjectSetting, Setting, State, Statics, StressState, TimeStep};
use crate::arena::Vacancies;
use crate::graph::{Overrides, SpareSubgraphs};
use crate::handles::FamilyId;
use crate::math::bounds::Aabb;
use crate::scene::{FragmentSet, Object};
use crate::{Error, Graph, GraphId, Material, ObjectId, Placement, Result};

/// What has changed of an object.
#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    /// Its placement or its layers.
    Pose,
    /// What is saved with it and has no bearing on its stress, such as its damage.
    Contents,
    /// Its anchors, or what its materials say of stress.
    Makeup,
    /// Its fragments or its intact bonds.
    Structure,
}

impl State {
    #[inline]
    fn mark(&mut self, id: ObjectId, aspect: Aspect) {
        match aspect {
            Aspect::Pose => {
                self.hashes.objects.slots.mark(id.index());
                self.rubble.mark(id.0.index);
            }
            _ => self.hashes.contents.mark(id.index()),
        }
        if aspect == Aspect::Structure {
            self.hashes.structure.mark(id.index());
        }
        match aspect {
            Aspect::Pose => self.redraws.mark_object(id.index()),
            Aspect::Contents | Aspect::Makeup => self.redraws.mark_damage(id.index()),
            Aspect::Structure => self.redraws.mark_slot(id.index()),
        }
        match aspect {
            Aspect::Makeup => self.mark_dirty(id, Dirty::Altered),
            Aspect::Structure => self.mark_dirty(id, Dirty::Damaged),
            Aspect::Pose | Aspect::Contents => {}
        }
    }

    /// Has the next step look at an object's stress.
    #[inline]
    pub(crate) fn mark_dirty(&mut self, id: ObjectId, dirty: Dirty) {
        if self.statics.gravity.is_some() {
            let entry = self.pending.dirty.entry(id).or_insert(dirty);
            *entry = dirty.max(*entry);
        }
    }

    /// Notes that these objects' sums of damage may have changed.
    pub(crate) fn mark_damage(&mut self, objects: impl Iterator<Item = ObjectId>) {
        if self.hashes.contents.is_in_use() || self.redraws.is_on {
            objects.for_each(|id| self.mark(id, Aspect::Contents));
        }
    }

    /// Has the step report that an object's mass changed. Call it before any anchor goes.
    pub(crate) fn mark_mass(&mut self, id: ObjectId) {
        self.stale_body(id).mass_changed = true;
    }

    fn stale_body(&mut self, id: ObjectId) -> &mut StaleBody {
        let as_it_is =
            || StaleBody { was_anchored: self.scene.is_anchored(id), mass_changed: false };
        self.pending.stale_bodies.entry(id).or_insert_with(as_it_is)
    }

    /// The objects that were marked for the step's report and are still there, ascending.
    pub(crate) fn take_stale_bodies(
        &mut self,
    ) -> impl Iterator<Item = (ObjectId, StaleBody)> + use<> {
        let levels = std::mem::take(&mut self.pending.new_densities);
        if !levels.is_empty() {
            let scene = &self.scene;
            let is_reweighed = |object: &Object| {
                let graph =
                    scene.graphs.get(object.graph.0).filter(|g| g.graph.volumes().is_some());
                scene.overrides(object).is_none_or(|set| set.material.density.is_none())
                    && graph.is_some_and(|graph| {
                        levels.contains(&Some(object.graph))
                            || (levels.contains(&None) && graph.material.density.is_none())
                    })
            };
            let reweighed = scene.objects.iter().filter(|(_, object)| is_reweighed(object));
            for id in reweighed.map(|(key, _)| ObjectId(key)).collect::<Vec<_>>() {
                self.mark_mass(id);
            }
        }
        std::mem::take(&mut self.pending.stale_bodies).into_iter()
    }

    pub(crate) fn add_graph(&mut self, graph: Graph) -> Result<GraphId> {
        let id = self.scene.add_graph(graph)?;
        for level in self.scene.levels_of(id) {
            self.hashes.graphs.slots.mark(level.index());
        }
        Ok(id)
    }

    pub(crate) fn remove_graph(&mut self, id: GraphId) -> Result<Graph> {
        let graph = self.scene.remove_graph(id)?;
        self.hashes.graphs.mark_removals(&self.scene.graphs, graph.levels().count());
        Ok(graph)
    }

    pub(crate) fn add_object(&mut self, graph: GraphId, placement: Placement) -> Result<ObjectId> {
        let id = self.scene.add_object(graph, placement)?;
        if let Some(object) = self.scene.objects.get_mut(id.0) {
            self.scene.records.ensure(&mut object.record);
        }
        self.holders.extend(&self.scene, std::iter::once(id));
        self.mark(id, Aspect::Pose);
        self.mark(id, Aspect::Structure);
        Ok(id)
    }

    /// Removes an object and its links. Returns its family if that has no member left, for the
    /// caller to remove from the store of damage.
    pub(crate) fn remove_object(
        &mut self,
        id: ObjectId,
        spares: &SpareSubgraphs,
    ) -> Result<Option<FamilyId>> {
        self.pieces_alive -=
            u32::from(self.scene.records.get(self.scene.object(id)?.record).is_piece);
        let (object, ended) = self.scene.take_object(id)?;
        object.fragment_set.recycle(spares);
        self.hashes.objects.mark_removals(&self.scene.objects, 1);
        self.hashes.mark_slot(id.index());
        self.redraws.mark_object(id.index());
        self.rubble.mark(id.0.index);
        self.links.remove_all_on(id);
        self.pending.stale_bodies.remove(&id);
        if self.statics.gravity.is_some() {
            self.statics.set(id, None);
            self.pending.forces.remove(&id);
            self.pending.pushes.remove(&id);
            self.pending.dirty.remove(&id);
        }
        if let Some(family) = ended {
            self.holders.remove(family);
        }
        Ok(ended)
    }

    /// Returns the placement that it had.
    pub(crate) fn move_object(&mut self, id: ObjectId, placement: Placement) -> Result<Placement> {
        let before = self.scene.placement(id);
        self.scene.move_object(id, placement)?;
        self.mark(id, Aspect::Pose);
        before
    }

    pub(crate) fn set_stress_state(&mut self, id: ObjectId, stress: Option<StressState>) {
        self.statics.set(id, stress);
        self.mark(id, Aspect::Contents);
    }

    /// Leaves an object with less of its graph. Returns the record that this many new pieces of it
    /// share, for [`Self::add_pieces`].
    #[inline]
    pub(crate) fn shrink(&mut self, id: ObjectId, left: FragmentSet, pieces: u32) -> Result<u32> {
        let parent = self.scene.shrink(id, left, pieces as usize)?;
        self.mark(id, Aspect::Structure);
        Ok(if pieces > 0 { self.scene.records.add_pieces(parent, pieces) } else { parent })
    }

    /// Has `fill` write this many pieces into the next free slots. [`Self::place_piece`] must follow
    /// for each that has bonds.
    pub(crate) fn add_pieces(&mut self, count: usize, fill: impl FnOnce(Vacancies<Object>)) {
        let keys = || self.scene.objects.next_keys().take(count);
        if self.hashes.is_in_use() {
            keys().for_each(|key| self.hashes.mark_slot(key.index as usize));
        }
        if self.redraws.is_on {
            keys().for_each(|key| self.redraws.mark_slot(key.index as usize));
        }
        let indexed: Vec<_> = keys().take_while(|_| self.holders.is_in_use()).collect();
        self.scene.expect_pieces(count);
        self.scene.objects.insert_many(count, fill);
        self.holders.extend(&self.scene, indexed.into_iter().map(ObjectId));
        self.pieces_alive += count as u32;
    }

    /// The record that this many new pieces of a finer graph share, for [`Self::add_pieces`].
    pub(crate) fn add_family(
        &mut self,
        graph: GraphId,
        overrides: Option<Arc<Overrides>>,
        pieces: u32,
    ) -> Result<u32> {
        *self.scene.users_of(graph)? += pieces as usize;
        Ok(self.scene.records.add_family(overrides, pieces))
    }

    /// Tells the broadphase of a new piece that has bonds. Only an anchored one is under stress.
    #[inline]
    pub(crate) fn place_piece(&mut self, id: ObjectId, bounds: Aabb, layers: u32, anchored: bool) {
        self.scene.place(id, bounds, layers);
        if anchored {
            self.mark(id, Aspect::Makeup);
        }
    }

    /// Applies a valid setting. If it changes a toughness, the caller converts the sums of damage.
    pub(crate) fn set(&mut self, setting: &Setting) -> Result<()> {
        match *setting {
            Setting::Material(material) => {
                let before = std::mem::replace(&mut self.scene.material, material);
                self.mark_level(None, &before, &material);
            }
            Setting::Budget(budget) => self.budget = budget,
            Setting::Gravity(gravity) => self.set_gravity(gravity),
            Setting::Stress(settings) => self.statics.settings = settings,
            Setting::Rubble(settings) => self.rubble.settings = settings,
            Setting::TimeStep(seconds) => self.time_step = TimeStep(seconds),
            Setting::GraphMaterial(id, material) => {
                self.scene.require_coarsest(id)?;
                for id in self.scene.levels_of(id) {
                    let graph = self.scene.graphs.get_mut(id.0).ok_or(Error::StaleGraph(id))?;
                    let before = std::mem::replace(&mut graph.material, material);
                    self.hashes.graphs.slots.mark(id.index());
                    self.mark_level(Some(id), &before, &material);
                }
            }
            Setting::Object(id, ref setting) => self.set_on_object(id, setting)?,
        }
        Ok(())
    }

    fn set_on_object(&mut self, id: ObjectId, setting: &ObjectSetting) -> Result<()> {
        let before = self.resolver_of(id)?;
        let alters_stress = match *setting {
            ObjectSetting::Material(material) => {
                self.scene.edit_overrides(id, |set| set.material = material)?;
                let (before, after) = (before.object, self.resolver_of(id)?.object);
                if self.graph_of(id)?.volumes().is_some() && after.density != before.density {
                    self.mark_mass(id);
                }
                after.stress_key() != before.stress_key()
            }
            ObjectSetting::BondMaterial(bond, material) => {
                self.require_bond(id, bond)?;
                let graph = self.graph_of(id)?.clone();
                let key = before.bond(&graph, bond).stress_key();
                // The table is copied if anything else still has it.
                drop(before);
                self.scene.edit_overrides(id, |set| {
                    let table = Arc::make_mut(set.bond_materials.get_or_insert_default());
                    table.set(&graph.layout, bond, material);
                })?;
                self.resolver_of(id)?.bond(&graph, bond).stress_key() != key
            }
            ObjectSetting::Anchors(ref fragments) => {
                let anchors = self.graph_of(id)?.anchor_set(fragments.iter().copied());
                let anchors = anchors.map_err(|error| error.within(id))?;
                self.stale_body(id);
                self.scene.edit_overrides(id, |set| set.anchors = Some(anchors))?;
                true
            }
            ObjectSetting::Invulnerable(is_on) => {
                self.scene.edit_overrides(id, |set| set.is_invulnerable = is_on)?;
                is_on != before.is_invulnerable
            }
            ObjectSetting::Layers(layers) => {
                self.scene.set_layers(id, layers)?;
                self.mark(id, Aspect::Pose);
                return Ok(());
            }
            ObjectSetting::UserData(data) => {
                self.scene.edit_overrides(id, |set| set.user_data = data)?;
                false
            }
        };
        self.mark(id, if alters_stress { Aspect::Makeup } else { Aspect::Contents });
        Ok(())
    }

    /// Notes a new material on a graph, or with `None` on the world.
    fn mark_level(&mut self, graph: Option<GraphId>, before: &Material, after: &Material) {
        if before.density != after.density && self.scene.object_count() > 0 {
            self.pending.new_densities.insert(graph);
        }
        if before.stress_key() != after.stress_key() {
            self.mark_all_altered(graph);
        }
    }

    /// Has the objects of a graph solved afresh, or with `None` all of them.
    fn mark_all_altered(&mut self, graph: Option<GraphId>) {
        if self.statics.gravity.is_some() {
            let objects = self.scene.objects.iter().filter(|(_, object)| {
                !object.fragment_set.is_lone() && graph.is_none_or(|id| id == object.graph)
            });
            self.pending.dirty.extend(objects.map(|(key, _)| (ObjectId(key), Dirty::Altered)));
        }
    }

    fn set_gravity(&mut self, gravity: Option<[f32; 3]>) {
        let before = std::mem::replace(&mut self.statics.gravity, gravity);
        let stressed: Vec<_> = self.statics.states().map(|(id, _)| id).collect();
        match (before, gravity) {
            (None, _) => self.mark_all_altered(None),
            (_, None) => {
                stressed.into_iter().for_each(|id| self.mark(id, Aspect::Contents));
                self.statics = Statics::new(self.statics.settings);
                self.pending.dirty.clear();
                self.pending.forces.clear();
                self.pending.pushes.clear();
            }
            _ if before == gravity => {}
            _ => stressed.into_iter().for_each(|id| self.mark_dirty(id, Dirty::Turned)),
        }
    }
}
