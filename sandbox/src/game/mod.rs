//! The frame loop that joins shockfront to Rapier. Nothing here draws.

mod bodies;
mod dust;
mod hangers;
mod impacts;
mod loads;
#[cfg(test)]
mod tests;
mod weapons;

use anyhow::{Result, ensure};
pub use bodies::{Bodies, Body};
pub use dust::Dust;
pub use hangers::Hanger;
use impacts::Velocities;
use rapier3d::prelude::*;
use shockfront::{Budget, Engine, Graph, GraphId, Material, ObjectId, Placement, Query, World};
pub use weapons::{BALL_RADIUS, Blade, Blast, Weapons};

/// Steps in a second.
pub const RATE: u32 = 60;
pub const STEP: f32 = 1.0 / RATE as f32;

/// In cubic metres. Smaller pieces, such as shards of glass, get no body.
const MIN_VOLUME: f32 = 0.002;

/// Units are metres, kilograms and seconds, with y up and the ground at 0.
pub struct Game {
    pub world: World,
    pub physics: PhysicsWorld,
    pub bodies: Bodies,
    pub hangers: Vec<Hanger>,
    pub weapons: Weapons,
    pub dust: Vec<Dust>,
    /// The last physics step's hard contacts, which the next step deals as damage.
    impacts: Vec<Query>,
}

impl Game {
    pub fn new(engine: Engine) -> Result<Self> {
        let mut physics = PhysicsWorld::new();
        physics.integration_parameters.dt = STEP;
        let ground = ColliderBuilder::cuboid(200.0, 1.0, 200.0).friction(0.9);
        physics.insert(RigidBodyBuilder::fixed().translation(-Vector::Y), ground);
        let mut world = World::new(engine);
        world.set_gravity(Some(physics.gravity.into()))?;
        world.set_time_step(STEP)?;
        world.set_budget(Budget::default().with_min_volume(MIN_VOLUME))?;
        Ok(Self {
            world,
            physics,
            bodies: Bodies::default(),
            hangers: Vec::new(),
            weapons: Weapons::default(),
            dust: Vec::new(),
            impacts: Vec::new(),
        })
    }

    /// Each fragment needs one solid, which is also its collider.
    pub fn add_model(&mut self, model: &Graph, material: Material) -> Result<GraphId> {
        let shapes = bodies::shapes_of(model)?;
        model.prepare_cover()?;
        let graph = self.world.add_graph(model.clone())?;
        self.world.set_graph_material(graph, material)?;
        self.bodies.add_shapes(graph, shapes);
        Ok(graph)
    }

    pub fn add_object(&mut self, graph: GraphId, pose: Pose) -> Result<ObjectId> {
        ensure!(self.bodies.has_shapes(graph), "the graph did not come from `add_model`");
        let object = self.world.add_object(graph, placement(&pose))?;
        self.bodies.add(&self.world, &mut self.physics, object)?;
        Ok(object)
    }

    /// Where a ray first meets a body or the ground.
    pub fn first_hit(&self, from: Vector, heading: Vector) -> Option<Vector> {
        let ray = Ray::new(from, heading);
        let (_, distance) = self.physics.cast_ray(&ray, f32::MAX, true, QueryFilter::new())?;
        Some(ray.point_at(distance))
    }

    /// A whole step, which waits for the device.
    pub fn step(&mut self) -> Result<()> {
        self.start_step()?;
        self.finish_step()
    }

    /// Starts a step without waiting. Until it is finished the game can be drawn, and a weapon that
    /// is fired acts in the step after.
    pub fn start_step(&mut self) -> Result<()> {
        ensure!(!self.world.has_step_in_flight(), "the last step is not finished");
        let mut queries = std::mem::take(&mut self.impacts);
        self.weapons.aim(&self.physics, &mut queries);
        Ok(self.world.submit_step(&queries)?)
    }

    /// Whether the step that was started can be finished without waiting.
    pub fn poll_step(&mut self) -> bool {
        self.world.poll_step()
    }

    /// Gives what broke its bodies, and moves them.
    pub fn finish_step(&mut self) -> Result<()> {
        self.world.finish_step()?;
        self.bodies.follow(&self.world, &mut self.physics)?;
        for hanger in &mut self.hangers {
            hanger.follow_link(&self.world, &self.bodies, &mut self.physics);
        }
        self.weapons.push(&self.world, &self.bodies, &mut self.physics);
        dust::follow(&mut self.dust, &self.world);

        let before = Velocities::of(&self.physics);
        self.physics.step();
        self.weapons.remove_lost_balls(&mut self.physics);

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
        loads::report(&mut self.world, &self.bodies, &self.physics)
    }
}

fn placement(pose: &Pose) -> Placement {
    Placement::at(pose.translation).with_rotation(pose.rotation)
}
