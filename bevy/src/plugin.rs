//! The plugin, and the order of its systems.

use avian3d::prelude::*;
use bevy::app::SceneSpawnerSystems;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use shockfront::{Backend, Config, Engine};

use crate::destruction::Destruction;
use crate::error::{DestructionError, Error, logged};
use crate::messages::{BondBroken, FragmentRemoved, PieceDetached, ShotTraced};
use crate::settings::DestructionSettings;
use crate::weapons::{Blast, Damage, Shot};
use crate::{collect, contacts, debris, motion, register, submit};

/// Breaks [`Destructible`](crate::Destructible)s. It needs Avian's `PhysicsPlugins` beside it.
#[derive(Debug, Clone)]
pub struct ShockfrontPlugin {
    config: Config,
    schedule: InternedScheduleLabel,
}

/// The plugin's work, on either side of each physics step.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DestructionSystems {
    /// Before the physics: ends the step in flight, spawns its pieces, writes its messages, and adds new destructibles.
    Collect,
    /// After the physics: starts a step with the bodies' places, their contacts, and the blasts and shots so far.
    Submit,
}

impl Default for ShockfrontPlugin {
    fn default() -> Self {
        Self { config: Config::default(), schedule: FixedPostUpdate.intern() }
    }
}

impl ShockfrontPlugin {
    /// Chooses the backend and the threads. If that engine cannot start, an error says why and the CPU is used.
    pub fn with_config(self, config: impl Into<Config>) -> Self {
        Self { config: config.into(), ..self }
    }

    /// Runs in the schedule that was given to `PhysicsPlugins::new`, in place of `FixedPostUpdate`.
    pub fn with_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), ..self }
    }

    fn world(&self, app: &mut App) -> shockfront::Result<shockfront::World> {
        let engine = Engine::new(self.config.clone()).or_else(|error| {
            app.world_mut().write_message(logged(None, error));
            Engine::new(Backend::Cpu)
        });
        let mut world = shockfront::World::new(engine?);
        world.set_gravity(Some(Gravity::default().0.into()))?;
        Ok(world)
    }
}

impl Plugin for ShockfrontPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<DestructionSettings>()
            .add_message::<Blast>()
            .add_message::<Shot>()
            .add_message::<Damage>()
            .add_message::<BondBroken>()
            .add_message::<PieceDetached>()
            .add_message::<FragmentRemoved>()
            .add_message::<ShotTraced>()
            .add_message::<DestructionError>();
        match self.world(app) {
            Ok(world) => app.insert_resource(Destruction::new(world)),
            Err(error) => {
                app.world_mut().write_message(logged(None, error));
                return;
            }
        };
        let collect = (collect::collect, register::register).chain();
        let submit = (
            (motion::follow_gravity, motion::carry_anchored_pieces, motion::move_objects).chain(),
            (motion::follow_time, contacts::deal_impacts, contacts::apply_loads, debris::clear)
                .chain()
                .run_if(contacts::physics_has_stepped),
            submit::submit,
        );
        let sets = (
            DestructionSystems::Collect.before(PhysicsSystems::First),
            DestructionSystems::Submit.after(PhysicsSystems::Last),
        );
        app.init_resource::<register::ShapeModels>()
            .add_observer(register::on_insert)
            .add_observer(register::on_discard)
            .configure_sets(self.schedule, sets.run_if(resource_exists::<ContactGraph>))
            .add_systems(self.schedule, collect.in_set(DestructionSystems::Collect))
            .add_systems(self.schedule, submit.chain().in_set(DestructionSystems::Submit))
            // So that a shape shows in the frame that spawns it, even while time stands still.
            .add_systems(
                SpawnScene,
                register::register.after(SceneSpawnerSystems::WorldInstanceSpawn),
            )
            .add_systems(Last, submit::poll);
        #[cfg(feature = "gltf")]
        crate::scene::build(app);
    }

    fn finish(&self, app: &mut App) {
        if !app.world().contains_resource::<ContactGraph>() {
            app.world_mut().write_message(logged(None, Error::NoPlugin("PhysicsPlugins")));
        }
        #[cfg(feature = "gltf")]
        crate::scene::finish(app);
    }
}
