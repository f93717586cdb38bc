//! One rigid body for each object and piece.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rapier3d::prelude::*;
use shockfront::author::Cell;
use shockfront::{GraphId, Island, ObjectId, Split, World};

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
    /// One for each fragment.
    shapes: BTreeMap<GraphId, Vec<SharedShape>>,
}

pub(super) fn object_of(body: &RigidBody) -> Option<ObjectId> {
    (body.user_data & IS_OBJECT != 0).then(|| ObjectId::from_bits(body.user_data as u64))
}

impl Bodies {
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &Body)> {
        self.by_object.iter().map(|(&object, body)| (object, body))
    }

    pub fn handle(&self, object: ObjectId) -> RigidBodyHandle {
        self.by_object[&object].handle
    }

    pub(super) fn add_shapes(&mut self, graph: GraphId, cells: &[Cell]) -> Result<()> {
        let shape = |cell: &Cell| {
            let shrunk =
                |&point| Vector::from(cell.center()).lerp(Vector::from(point), COLLIDER_SCALE);
            let points: Vec<Vector> = cell.points().iter().map(shrunk).collect();
            SharedShape::convex_hull(&points).context("a cell has no convex hull")
        };
        self.shapes.insert(graph, cells.iter().map(shape).collect::<Result<_>>()?);
        Ok(())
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
        let shape_of = |fragment: u32| self.shapes[&graph][fragment as usize].clone();
        let shape = match contents.fragments() {
            &[only] => shape_of(only),
            all => SharedShape::compound(
                all.iter().map(|&id| (Pose::IDENTITY, shape_of(id))).collect(),
            ),
        };
        let mass = contents.mass.context("the graph has no volumes")?;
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
            physics.insert(body, ColliderBuilder::new(shape).mass(mass).friction(0.7));
        Ok(self.by_object.entry(object).insert_entry(Body { handle, graph, contents }).into_mut())
    }

    /// Replaces the parent's body with one for each piece, and one for what is left.
    pub(super) fn split(
        &mut self,
        world: &World,
        physics: &mut PhysicsWorld,
        split: &Split,
    ) -> Result<()> {
        let parent = physics.remove_body(self.handle(split.object)).context("the body is gone")?;
        let pieces = split.pieces.iter().filter_map(|piece| piece.object);
        for object in pieces.chain([split.object]) {
            let body = self.add(world, physics, object)?;
            // Each part keeps the velocity that it had within the whole, so momentum is conserved.
            let center = split.placement.to_world(body.contents.center_of_mass);
            let body = &mut physics.bodies[body.handle];
            body.set_linvel(parent.velocity_at_point(center.into()), true);
            body.set_angvel(parent.angvel(), true);
        }
        Ok(())
    }
}
