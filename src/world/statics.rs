//! Gravity, loads, and what a world keeps of each structure that carries them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::state::State;
use crate::error::{require_finite, require_id};
use crate::math::float_mode;
use crate::math::vector::Vec3;
use crate::scene::FragmentSet;
use crate::stress::{Load, Loading, Slivers, Solve, Structure};
use crate::{Error, GraphId, ObjectId, Placement, Result, Unsolved, World};

/// How a world with [gravity](World::set_gravity) solves its structures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StressSettings {
    /// The most work in a step, in bonds times iterations: 2²⁰ by default. A step does one iteration
    /// of one structure even if that is more, and 0 does nothing.
    pub budget: u64,
    /// A query's impulse is a load of that impulse over this time: 0.25 by default. Statics has no
    /// inertia, so one step's time would flatten every wall. With infinity it is no load.
    pub push_time: f32,
}

impl Default for StressSettings {
    fn default() -> Self {
        Self { budget: 1 << 20, push_time: 0.25 }
    }
}

impl StressSettings {
    /// Sets [`Self::budget`].
    #[must_use]
    pub fn with_budget(self, budget: u64) -> Self {
        Self { budget, ..self }
    }

    /// Sets [`Self::push_time`].
    #[must_use]
    pub fn with_push_time(self, push_time: f32) -> Self {
        Self { push_time, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.push_time > 0.0 {
            return Ok(());
        }
        Err(Error::invalid("push_time", format!("{} is not above zero", self.push_time)))
    }
}

/// A force on an object, in world space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Force {
    /// Where it acts.
    pub point: [f32; 3],
    /// Its size and direction.
    pub force: [f32; 3],
    /// The fragment that takes it. Without one, it is that whose centre is nearest the point.
    pub fragment: Option<u32>,
}

impl Force {
    /// A force at a point.
    pub fn at(point: impl Into<[f32; 3]>, force: impl Into<[f32; 3]>) -> Self {
        Self { point: point.into(), force: force.into(), fragment: None }
    }

    /// Sets [`Self::fragment`].
    #[must_use]
    pub fn on_fragment(self, fragment: u32) -> Self {
        Self { fragment: Some(fragment), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_finite("point", &self.point)?;
        require_finite("force", &self.force)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Statics {
    /// Without it the rest is empty, but for the settings.
    pub gravity: Option<Vec3>,
    pub settings: StressSettings,
    /// The objects that can fail, and that are anchored or loaded.
    standings: BTreeMap<ObjectId, Standing>,
    /// Those that are waiting or loaded. No step looks at the others.
    active: BTreeSet<ObjectId>,
    /// The iterations and the utilisation of intact objects that stand. It is a cache.
    pub known: Arc<BTreeMap<Likeness, (u32, f32)>>,
}

/// One structure.
#[derive(Debug, Clone, Default)]
pub(super) struct Standing {
    /// The frame since which it has waited for work; `None` at rest.
    pub waiting_since: Option<u64>,
    /// Those done of the solve that is running.
    pub iterations: u32,
    /// They are widened once a solve of the structure has failed.
    pub slivers: Slivers,
    pub loading: Loading,
    /// Whether the loads stay, since they have yet to be solved or are still breaking bonds.
    pub keeps_loads: bool,
    /// The heaviest loads of one step that have come meanwhile.
    pub next_loads: Arc<[Load]>,
    /// The solves in a row that have broken bonds.
    pub failures: u32,
    /// Of the latest solve that ended.
    pub utilisation: Option<Result<f32, Unsolved>>,
    /// A cache: the solve that is running, or one whose model the next can use.
    pub solve: Option<Arc<Solve>>,
}

/// Intact objects with no loads have the same solution if they have the same one of these.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    pub graph: GraphId,
    pub anchors: Option<Arc<[u32]>>,
    /// The bits of gravity, the scale, and the material's fields that a solve reads.
    pub numbers: [Option<u32>; 10],
}

/// Why the next step must look at an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Disturbance {
    /// Gravity may have another direction or size in its space.
    Turned,
    /// Its bonds, anchors or materials are not those that were solved.
    Altered,
}

impl Statics {
    pub(super) fn get(&self, id: ObjectId) -> Option<&Standing> {
        self.standings.get(&id)
    }

    pub(super) fn standings(&self) -> impl ExactSizeIterator<Item = (ObjectId, &Standing)> {
        self.standings.iter().map(|(&id, own)| (id, own))
    }

    pub(super) fn active(&self) -> impl Iterator<Item = ObjectId> {
        self.active.iter().copied()
    }

    pub(super) fn set(&mut self, id: ObjectId, standing: Option<Standing>) {
        let is_active = |own: &Standing| {
            own.waiting_since.is_some()
                || !own.loading.loads.is_empty()
                || !own.next_loads.is_empty()
        };
        match standing.as_ref().is_some_and(is_active) {
            true => self.active.insert(id),
            false => self.active.remove(&id),
        };
        match standing {
            Some(own) => self.standings.insert(id, own),
            None => self.standings.remove(&id),
        };
    }
}

impl State {
    /// Has the next step look at an object. Whatever changes its stress must call this.
    #[inline]
    pub(super) fn disturb(&mut self, id: ObjectId, how: Disturbance) {
        if self.statics.gravity.is_some() {
            let own = self.pending.disturbed.entry(id).or_insert(how);
            *own = how.max(*own);
        }
    }

    /// Disturbs the objects of a graph, or all of them.
    pub(super) fn disturb_all(&mut self, graph: Option<GraphId>) {
        if self.statics.gravity.is_some() {
            let objects = self.scene.objects.iter().filter(|(_, own)| {
                !matches!(own.fragment_set, FragmentSet::Fragment(_))
                    && graph.is_none_or(|id| id == own.graph)
            });
            self.pending
                .disturbed
                .extend(objects.map(|(key, _)| (ObjectId(key), Disturbance::Altered)));
        }
    }

    /// Disturbs an object that has been moved from this placement, unless it has only shifted.
    pub(super) fn note_move(&mut self, id: ObjectId, before: Placement) {
        let Ok(object) = self.scene.object(id) else { return };
        let Placement { rotation, scale, .. } = object.placement;
        let is_lone = matches!(object.fragment_set, FragmentSet::Fragment(_));
        if !is_lone && (rotation, scale) != (before.rotation, before.scale) {
            self.disturb(id, Disturbance::Turned);
        }
    }

    /// `None` for a stale handle or a lone fragment.
    pub(super) fn structure_of(&self, id: ObjectId) -> Option<Structure> {
        let object = self.scene.object(id).ok()?;
        let subgraph = match &object.fragment_set {
            FragmentSet::Whole => None,
            FragmentSet::Fragment(_) => return None,
            FragmentSet::Subgraph(own) => Some(Arc::clone(own)),
        };
        let overrides = self.records.get(object.record).overrides.as_ref();
        Some(Structure {
            graph: self.scene.graph(object.graph).ok()?.clone(),
            subgraph,
            anchors: overrides.and_then(|own| own.anchors.clone()),
            material: self.material_in_effect(object),
            bond_materials: overrides.and_then(|own| own.bond_materials.clone()),
        })
    }

    /// What acts on an object as it stands now. Gravity does not stress one that is free.
    pub(super) fn loading_of(
        &self,
        id: ObjectId,
        is_anchored: bool,
        loads: Arc<[Load]>,
    ) -> Loading {
        let placement = self.scene.placement(id).unwrap_or_default();
        let gravity = self.statics.gravity.filter(|_| is_anchored).unwrap_or_default();
        // Adding zero makes every zero positive, so that equal loadings have equal bits.
        let gravity = placement.unrotate(gravity).map(|part| part + 0.0);
        Loading { gravity, scale: placement.scale, loads }
    }

    /// The forces that await the next step on one object, each on a fragment that it has.
    pub(super) fn pending_loads(&self, id: ObjectId, structure: &Structure) -> Arc<[Load]> {
        let resolve = |&Force { point, force, fragment }: &Force| {
            let fragment = fragment.or_else(|| structure.nearest_fragment(point))?;
            structure.has_fragment(fragment).then_some(Load { fragment, point, force })
        };
        self.pending.forces.get(&id).into_iter().flatten().filter_map(resolve).collect()
    }

    pub(super) fn require_gravity(&self) -> Result<()> {
        let missing =
            || Error::invalid("gravity", "the world has none: set it, to zero if need be");
        self.statics.gravity.map(drop).ok_or_else(missing)
    }
}

impl World {
    /// Makes structures carry their weight and their [loads](Self::apply_force), and collapse when
    /// they cannot. With `None`, the default, nothing is solved.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Engine, Event, Failure, Graph, Material, Placement, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let bond = Bond { a: 0, b: 1, centroid: [0.0, -0.5, 0.0], normal: [0.0, 1.0, 0.0], area: 0.001 };
    /// let lamp = Graph::new([[0.0; 3], [0.0, -1.0, 0.0]], [bond])?.with_volumes([1.0; 2])?;
    /// let lamp = world.add_graph(lamp.with_anchors([0])?)?;
    /// let object = world.add_object(lamp, Placement::IDENTITY)?;
    /// world.set_material(Material::CONCRETE)?;
    /// world.set_gravity(Some([0.0, -9.81, 0.0]))?;
    /// let torn = Event::BondOverloaded { object, bond: 0, failure: Failure::Tension };
    /// assert!(world.step(&[])?.contains(&torn));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// It is not finite.
    pub fn set_gravity(&mut self, gravity: Option<[f32; 3]>) -> Result<()> {
        require_finite("gravity", &gravity.unwrap_or_default())?;
        self.complete_step()?;
        let state = &mut self.state;
        let before = std::mem::replace(&mut state.statics.gravity, gravity);
        let standing: Vec<_> = state.statics.standings().map(|(id, _)| id).collect();
        match (before, gravity) {
            (None, _) => state.disturb_all(None),
            (_, None) => {
                standing.iter().for_each(|id| state.hashes.contents.mark(id.index()));
                state.statics = Statics { settings: state.statics.settings, ..Statics::default() };
                state.pending.disturbed.clear();
                state.pending.forces.clear();
            }
            _ if before == gravity => {}
            _ => standing.into_iter().for_each(|id| state.disturb(id, Disturbance::Turned)),
        }
        Ok(())
    }

    /// The [gravity](Self::set_gravity), if it has any.
    pub fn gravity(&self) -> Option<[f32; 3]> {
        self.state.statics.gravity
    }

    /// Sets how later steps solve structures.
    ///
    /// # Errors
    /// `push_time` is not above zero.
    pub fn set_stress_settings(&mut self, settings: StressSettings) -> Result<()> {
        settings.validate()?;
        self.state.statics.settings = settings;
        Ok(())
    }

    /// Loads an object in the next step: call it in every step for a load that stays. On an object
    /// with no anchor, loads are balanced by its own inertia.
    ///
    /// A step's loads last until they have been solved, and then for as long as they break bonds
    /// without breaking the object apart. So a single contact is enough for a crack to run through.
    ///
    /// # Errors
    /// The world has no gravity, the handle is stale, a number is not finite, or the graph has no
    /// such fragment.
    pub fn apply_force(&mut self, object: ObjectId, force: Force) -> Result<()> {
        float_mode::require_default()?;
        self.state.require_gravity()?;
        let placement = self.scene().placement(object)?;
        let local = Force {
            point: placement.to_local(force.point),
            force: placement.unrotate(force.force),
            ..force
        };
        force.validate().and_then(|()| self.state.require_force(object, &local))?;
        self.state.pending.forces.entry(object).or_default().push(local);
        Ok(())
    }

    /// How near an object was to failing when it was last solved: the greatest of its bonds' stresses
    /// over their strengths. It is `None` before that, and for an object that nothing stresses or whose
    /// strengths are all infinite.
    ///
    /// # Errors
    /// The handle is stale, or the object [could not be solved](Error::Unsolved).
    pub fn utilisation(&self, object: ObjectId) -> Result<Option<f32>> {
        self.scene().object(object)?;
        let latest = self.state.statics.get(object).and_then(|own| own.utilisation);
        latest.transpose().map_err(|reason| Error::Unsolved(object, reason))
    }

    /// Whether every structure has been solved as it is now, so that no later step breaks anything
    /// under load unless something changes.
    pub fn is_at_rest(&self) -> bool {
        let State { statics, pending, .. } = &self.state;
        let is_waiting = |own: &Standing| own.waiting_since.is_some() || !own.next_loads.is_empty();
        pending.forces.is_empty()
            && pending.live_disturbances(statics).next().is_none()
            && !statics.active().filter_map(|id| statics.get(id)).any(is_waiting)
    }
}

impl State {
    /// Checks a force in the graph's space.
    pub(super) fn require_force(&self, id: ObjectId, force: &Force) -> Result<()> {
        let count = self.graph_of(id)?.fragments().len();
        let fragment = force.fragment.map_or(Ok(()), |own| require_id("fragment", own, count));
        fragment.and_then(|()| force.validate()).map_err(|error| error.within(id))
    }
}
