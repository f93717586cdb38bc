//! One rigid body for each object and piece.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rapier3d::prelude::*;
use shockfront::physics::{ColliderGroup, Colliders};
use shockfront::{Graph, GraphId, Island, ObjectId, World};

/// Marks a body's user data as an object's handle, which may itself be zero.
const IS_OBJECT: u128 = 1 << 64;

/// A body's origin is its graph's, so its pose is the object's placement.
pub struct Body {
    pub handle: RigidBodyHandle,
    pub graph: GraphId,
    pub contents: Island,
    /// Each collider, and whether its hulls are the loose ones.
    colliders: Vec<(ColliderGroup, bool, ColliderHandle)>,
}

/// A graph's merged hulls.
pub(super) struct Shapes {
    colliders: Colliders,
    /// Each as it is and for a loose piece, and its mass at a density of 1.
    hulls: Vec<([SharedShape; 2], MassProperties)>,
}

#[derive(Default)]
pub struct Bodies {
    by_object: BTreeMap<ObjectId, Body>,
    shapes: BTreeMap<GraphId, Shapes>,
}

pub(super) fn object_of(body: &RigidBody) -> Option<ObjectId> {
    (body.user_data & IS_OBJECT != 0).then(|| ObjectId::from_bits(body.user_data as u64))
}

fn hull_of(points: impl Iterator<Item = [f32; 3]>) -> Result<SharedShape> {
    SharedShape::convex_hull(&Vec::from_iter(points.map(Vector::from))).context("a solid is flat")
}

impl Shapes {
    pub(super) fn new(graph: &Graph) -> Result<Self> {
        ensure!(!graph.solids().is_empty(), "the graph has no solids");
        ensure!(graph.volumes().is_some(), "the graph has no volumes");
        let (colliders, mut hulls) = (Colliders::new(graph)?, Vec::new());
        for hull in colliders.hulls() {
            let shapes = [hull_of(hull.points().iter().copied())?, hull_of(hull.loose_points())?];
            let mass = shapes[0].mass_properties(1.0);
            hulls.push((shapes, mass));
        }
        Ok(Self { colliders, hulls })
    }
}

impl Body {
    /// Rebuilds the colliders that differ from its contents, and its mass.
    fn fit(&mut self, shapes: &Shapes, graph: &Graph, physics: &mut PhysicsWorld) -> Result<()> {
        let (contents, handle) = (&self.contents, self.handle);
        let is_loose = !contents.anchored && contents.fragments().len() < graph.fragments().len();
        let groups = shapes.colliders.groups(contents.fragments())?;
        let is_stale = |(group, was_loose, _): &mut (ColliderGroup, bool, ColliderHandle)| {
            *was_loose != is_loose || !groups.contains(group)
        };
        for (.., collider) in self.colliders.extract_if(.., is_stale) {
            physics.remove_collider(collider);
        }
        for group in &groups {
            if self.colliders.iter().all(|built| built.0.id != group.id) {
                let hull = |&id: &u32| shapes.hulls[id as usize].0[usize::from(is_loose)].clone();
                let parts = group.hulls.iter().map(|id| (Pose::IDENTITY, hull(id))).collect();
                let new = ColliderBuilder::compound(parts).density(0.0).friction(0.7);
                let new = physics.insert_collider(new, Some(handle));
                self.colliders.push((group.clone(), is_loose, new));
            }
        }
        // The shapes know nothing of densities, so they give only the inertia.
        let hulls = groups.iter().flat_map(|group| &group.hulls);
        let mut mass: MassProperties = hulls.map(|&id| shapes.hulls[id as usize].1).sum();
        mass.set_mass(contents.mass.context("the graph has no volumes")?, true);
        mass.local_com = contents.center_of_mass.into();
        let kind = if contents.anchored { RigidBodyType::Fixed } else { RigidBodyType::Dynamic };
        let body = &mut physics.bodies[handle];
        body.set_body_type(kind, true);
        body.set_additional_mass_properties(mass, true);
        body.recompute_mass_properties_from_colliders(&physics.colliders);
        Ok(())
    }

    /// Gives it the velocity that it had within the whole, so that momentum is conserved.
    fn move_with(&self, whole: &RigidBody, physics: &mut PhysicsWorld) {
        let center = whole.position().transform_point(self.contents.center_of_mass.into());
        let body = &mut physics.bodies[self.handle];
        body.set_linvel(whole.velocity_at_point(center), true);
        body.set_angvel(whole.angvel(), true);
    }
}

impl Bodies {
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &Body)> {
        self.by_object.iter().map(|(&object, body)| (object, body))
    }

    /// Panics if the object is gone.
    pub fn handle(&self, object: ObjectId) -> RigidBodyHandle {
        self.by_object[&object].handle
    }

    pub(super) fn add_shapes(&mut self, graph: GraphId, shapes: Shapes) {
        self.shapes.insert(graph, shapes);
    }

    pub(super) fn has_shapes(&self, graph: GraphId) -> bool {
        self.shapes.contains_key(&graph)
    }

    /// Gives an object a body at rest, made of the fragments that it has now.
    pub(super) fn add(
        &mut self,
        world: &World,
        physics: &mut PhysicsWorld,
        object: ObjectId,
    ) -> Result<&Body> {
        let (graph, placement) =
            (world.scene().graph_of(object)?, world.scene().placement(object)?);
        let pose = Pose::from_parts(
            placement.translation.into(),
            Rotation::from_array(placement.rotation),
        );
        let body = RigidBodyBuilder::dynamic()
            .pose(pose)
            .angular_damping(0.3)
            .user_data(IS_OBJECT | u128::from(object.to_bits()));
        let (handle, contents) = (physics.insert_body(body), world.contents(object)?);
        let mut body = Body { handle, graph, contents, colliders: Vec::new() };
        let shapes = self.shapes.get(&graph).context("the graph has no shapes")?;
        body.fit(shapes, world.scene().graph(graph)?, physics)?;
        Ok(self.by_object.entry(object).insert_entry(body).into_mut())
    }

    /// Gives the last step's pieces their bodies, and fits those of what they came off.
    pub(super) fn follow(&mut self, world: &World, physics: &mut PhysicsWorld) -> Result<()> {
        let (changes, mut parents) = (world.changes(), BTreeSet::new());
        for split in changes.splits() {
            let whole = physics.bodies[self.handle(split.object)].clone();
            for object in split.objects().filter_map(|piece| piece.object) {
                self.add(world, physics, object)?.move_with(&whole, physics);
            }
            parents.insert(split.object);
        }
        parents.extend(changes.removed_fragments().iter().map(|removed| removed.object));
        for object in parents {
            let mut body = self.by_object.remove(&object).context("the body is gone")?;
            let Ok(contents) = world.contents(object) else {
                physics.remove_body(body.handle);
                continue;
            };
            let whole = physics.bodies[body.handle].clone();
            body.contents = contents;
            body.fit(&self.shapes[&body.graph], world.scene().graph(body.graph)?, physics)?;
            body.move_with(&whole, physics);
            self.by_object.insert(object, body);
        }
        Ok(())
    }
}
