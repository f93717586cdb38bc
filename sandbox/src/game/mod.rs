//! The frame loop that joins shockfront to Rapier. Nothing here draws.

mod bodies;
mod hangers;
mod impacts;
#[cfg(test)]
mod tests;
mod weapons;

use anyhow::Result;
use bodies::Bodies;
pub use bodies::Body;
use hangers::Hanger;
use impacts::Velocities;
use rapier3d::prelude::*;
use shockfront::author::Fractured;
use shockfront::{Engine, Event, GraphId, Material, ObjectId, Placement, Query, World};
pub use weapons::{BALL_RADIUS, Blade, Blast, Weapons};

/// Steps in a second.
pub const RATE: u32 = 60;
pub const STEP: f32 = 1.0 / RATE as f32;

/// Units are metres, kilograms and seconds, with y up and the ground at 0.
pub struct Game {
    pub world: World,
    pub physics: PhysicsWorld,
    pub bodies: Bodies,
    pub hangers: Vec<Hanger>,
    pub weapons: Weapons,
    /// The last physics step's hard contacts, which the next step deals as damage.
    impacts: Vec<Query>,
}

impl Game {
    pub fn new(engine: Engine) -> Self {
        let mut physics = PhysicsWorld::new();
        physics.integration_parameters.dt = STEP;
        let ground = ColliderBuilder::cuboid(200.0, 1.0, 200.0).friction(0.9);
        physics.insert(RigidBodyBuilder::fixed().translation(-Vector::Y), ground);
        Self {
            world: World::new(engine),
            physics,
            bodies: Bodies::default(),
            hangers: Vec::new(),
            weapons: Weapons::default(),
            impacts: Vec::new(),
        }
    }

    pub fn add_model(&mut self, model: &Fractured, material: Material) -> Result<GraphId> {
        let graph = self.world.add_graph(model.graph().clone())?;
        self.world.set_graph_material(graph, material)?;
        self.bodies.add_shapes(graph, model.cells())?;
        Ok(graph)
    }

    pub fn add_object(&mut self, graph: GraphId, pose: Pose) -> Result<ObjectId> {
        let object = self.world.add_object(graph, placement(&pose))?;
        self.bodies.add(&self.world, &mut self.physics, object)?;
        Ok(object)
    }

    pub fn step(&mut self) -> Result<()> {
        let mut queries = std::mem::take(&mut self.impacts);
        self.weapons.aim(&mut self.world, &self.physics, &mut queries)?;
        self.world.step(&queries)?;

        for split in self.world.events().iter().filter_map(Event::as_split) {
            self.bodies.split(&self.world, &mut self.physics, split)?;
        }
        for hanger in &mut self.hangers {
            hanger.follow_link(&self.world, &self.bodies, &mut self.physics);
        }
        self.weapons.push(self.world.events(), &self.bodies, &mut self.physics);

        let before = Velocities::of(&self.physics);
        self.physics.step();

        for (object, body) in self.bodies.iter() {
            let body = &self.physics.bodies[body.handle];
            if body.is_dynamic() {
                self.world.move_object(object, placement(body.position()))?;
            }
        }
        self.impacts = impacts::hard_contacts(&self.physics, &before);
        for hanger in &self.hangers {
            hanger.report_force(&mut self.world, &self.physics)?;
        }
        Ok(())
    }
}

fn placement(pose: &Pose) -> Placement {
    Placement::at(pose.translation).with_rotation(pose.rotation)
}
