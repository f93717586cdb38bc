//! The frame loop that joins shockfront to Rapier. Nothing here draws.

mod bodies;
mod contacts;
mod hangers;
#[cfg(test)]
mod tests;
mod weapons;

use anyhow::{Result, ensure};
pub use bodies::{Bodies, Body};
use contacts::Rules;
pub use hangers::Hanger;
use rapier3d::prelude::*;
use shockfront::{
    Budget, Engine, Graph, GraphId, Material, ObjectId, Placement, RubbleSettings, World,
};
pub use weapons::{BALL_RADIUS, Blade, Blast, Weapons};

/// Steps in a second.
pub const RATE: u32 = 60;
pub const STEP: f32 = 1.0 / RATE as f32;

/// In cubic metres. A smaller piece gets no body, and its fragments are the library's rubble.
const MIN_VOLUME: f32 = 0.5;
/// In metres: the columns in which rubble heaps up are about half as wide as a fragment.
const CELL: f32 = 0.25;
/// The slope of a heap, as rise over run.
const REPOSE: f32 = 0.55;

/// Units are metres, kilograms and seconds, with y up and the ground at 0.
pub struct Game {
    pub world: World,
    pub physics: PhysicsWorld,
    pub bodies: Bodies,
    pub hangers: Vec<Hanger>,
    pub weapons: Weapons,
    rules: Rules,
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
        world.set_rubble(Some(
            RubbleSettings::default().with_ground(0.0).with_cell(CELL).with_repose(REPOSE),
        ))?;
        Ok(Self {
            world,
            physics,
            bodies: Bodies::default(),
            hangers: Vec::new(),
            weapons: Weapons::default(),
            rules: Rules::new()?,
        })
    }

    /// The graph needs volumes, and solids for its colliders.
    pub fn add_model(&mut self, model: &Graph, material: Material) -> Result<GraphId> {
        let shapes = bodies::Shapes::new(model)?;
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
        let mut queries = std::mem::take(&mut self.rules.queries);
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
        self.rules.thaw_disturbed(&self.world, &self.bodies, &mut self.physics);
        self.bodies.follow(&self.world, &mut self.physics)?;
        for hanger in &mut self.hangers {
            hanger.follow_link(&self.world, &self.bodies, &mut self.physics);
        }
        self.weapons.push(&self.world, &self.bodies, &mut self.physics);

        self.rules.note_velocities(&self.physics);
        self.physics.step();
        self.weapons.remove_lost_balls(&mut self.physics);

        for (object, body) in self.bodies.iter() {
            let body = &self.physics.bodies[body.handle];
            if body.is_dynamic() && !body.is_sleeping() {
                self.world.move_object(object, placement(body.position()))?;
            }
        }
        for hanger in &self.hangers {
            hanger.report_force(&mut self.world, &self.physics)?;
        }
        self.rules.resolve(&mut self.world, &self.bodies, &mut self.physics)
    }
}

fn placement(pose: &Pose) -> Placement {
    Placement::at(pose.translation).with_rotation(pose.rotation)
}
