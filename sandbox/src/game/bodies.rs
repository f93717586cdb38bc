//! One rigid body for each object and piece.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rapier3d::prelude::*;
use shockfront::{Event, Graph, GraphId, Island, ObjectId, Solid, World};

/// Cells fit each other exactly, and would jam in the holes that they leave.
pub(super) const COLLIDER_SCALE: f32 = 0.97;

/// Marks a body's user data as an object's handle, which may itself be zero.
const IS_OBJECT: u128 = 1 << 64;

/// A body's origin is its graph's, so its pose is the object's placement.
pub struct Body {
    pub handle: RigidBodyHandle,
    pub graph: GraphId,
    pub contents: Island,
}

#[derive(Default)]
pub struct Bodies {
    by_object: BTreeMap<ObjectId, Body>,
    /// One for each fragment, with its mass at a density of 1.
    shapes: BTreeMap<GraphId, Vec<(SharedShape, MassProperties)>>,
}

pub(super) fn object_of(body: &RigidBody) -> Option<ObjectId> {
    (body.user_data & IS_OBJECT != 0).then(|| ObjectId::from_bits(body.user_data as u64))
}

/// A collider for each fragment.
pub(super) fn shapes_of(graph: &Graph) -> Result<Vec<SharedShape>> {
    let owners = graph.solids().iter().map(|solid| solid.fragment as usize);
    ensure!(owners.eq(0..graph.fragments().len()), "each fragment needs one solid, in order");
    ensure!(graph.volumes().is_some(), "the graph has no volumes");
    let shape = |(solid, &center): (&Solid, &[f32; 3])| {
        let shrunk = |&point| Vector::from(center).lerp(Vector::from(point), COLLIDER_SCALE);
        let points: Vec<Vector> = solid.points.iter().map(shrunk).collect();
        SharedShape::convex_hull(&points).context("a solid has no convex hull")
    };
    graph.solids().iter().zip(graph.fragments()).map(shape).collect()
}

impl Bodies {
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &Body)> {
        self.by_object.iter().map(|(&object, body)| (object, body))
    }

    /// Panics if the object is gone.
    pub fn handle(&self, object: ObjectId) -> RigidBodyHandle {
        self.by_object[&object].handle
    }

    /// In the order of its collider's parts.
    pub(super) fn fragments(&self, object: ObjectId) -> &[u32] {
        self.by_object[&object].contents.fragments()
    }

    pub(super) fn add_shapes(&mut self, graph: GraphId, shapes: Vec<SharedShape>) {
        let weighed = shapes.iter().map(|shape| (shape.clone(), shape.mass_properties(1.0)));
        self.shapes.insert(graph, weighed.collect());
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
        let contents = world.contents(object)?;
        let parts = &self.shapes[&graph];
        let shape_of = |fragment: u32| parts[fragment as usize].0.clone();
        let shape = match contents.fragments() {
            &[only] => shape_of(only),
            all => SharedShape::compound(
                all.iter().map(|&id| (Pose::IDENTITY, shape_of(id))).collect(),
            ),
        };
        // The shapes know nothing of densities, so they give only the inertia.
        let mut mass: MassProperties =
            contents.fragments().iter().map(|&id| parts[id as usize].1).sum();
        mass.set_mass(contents.mass.context("the graph has no volumes")?, true);
        mass.local_com = contents.center_of_mass.into();
        let kind = if contents.anchored { RigidBodyType::Fixed } else { RigidBodyType::Dynamic };
        let pose = Pose::from_parts(
            placement.translation.into(),
            Rotation::from_array(placement.rotation),
        );
        let body = RigidBodyBuilder::new(kind)
            .pose(pose)
            .angular_damping(0.3)
            .user_data(IS_OBJECT | u128::from(object.to_bits()));
        let (handle, _) =
            physics.insert(body, ColliderBuilder::new(shape).mass_properties(mass).friction(0.7));
        Ok(self.by_object.entry(object).insert_entry(Body { handle, graph, contents }).into_mut())
    }

    /// Rebuilds each object that the last step split or took a fragment from.
    pub(super) fn follow(&mut self, world: &World, physics: &mut PhysicsWorld) -> Result<()> {
        let mut rebuilt = BTreeSet::new();
        for split in world.events().iter().filter_map(Event::as_split) {
            let pieces = split.pieces.iter().filter_map(|piece| piece.object);
            self.replace(world, physics, split.object, pieces)?;
            rebuilt.insert(split.object);
        }
        for removed in world.changes().removed_fragments() {
            if rebuilt.insert(removed.object) {
                self.replace(world, physics, removed.object, [])?;
            }
        }
        Ok(())
    }

    /// Replaces the parent's body with one for each piece, and one for what is left, if any is.
    fn replace(
        &mut self,
        world: &World,
        physics: &mut PhysicsWorld,
        parent: ObjectId,
        pieces: impl IntoIterator<Item = ObjectId>,
    ) -> Result<()> {
        let whole =
            self.by_object.remove(&parent).and_then(|body| physics.remove_body(body.handle));
        let whole = whole.context("the body is gone")?;
        let left = world.scene().contains(parent).then_some(parent);
        for object in pieces.into_iter().chain(left) {
            let body = self.add(world, physics, object)?;
            // Each part keeps the velocity that it had within the whole, so momentum is conserved.
            let center = whole.position().transform_point(body.contents.center_of_mass.into());
            let body = &mut physics.bodies[body.handle];
            body.set_linvel(whole.velocity_at_point(center), true);
            body.set_angvel(whole.angvel(), true);
        }
        Ok(())
    }
}
