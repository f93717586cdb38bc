//! The plugin, and the order of its systems.

use avian3d::prelude::*;
use bevy::app::SceneSpawnerSystems;
use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::{VisibilityPlugin, VisibilitySystems};
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use shockfront::{Backend, Budget, Config, Engine, RubbleSettings};

use crate::error::{Error, logged};
use crate::prelude::*;
use crate::{DestructibleMesh, Frozen, PoseTable};
use crate::{body, cover, debris, disabled, draw, joints, model, net, register, riders, step};

/// In cubic metres. A smaller piece gets no entity, and its fragments are rubble.
const MIN_VOLUME: f32 = 0.5;
const MAX_PIECES: u32 = 2000;
/// In metres: the width of the columns in which rubble heaps up.
const RUBBLE_CELL: f32 = 0.2;

/// Breaks [`Destructible`](crate::Destructible)s. It needs Avian's `PhysicsPlugins` beside it.
#[derive(Debug, Clone)]
pub struct ShockfrontPlugin {
    config: Config,
    schedule: InternedScheduleLabel,
    role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    Alone,
    Server,
    Client,
}

/// The plugin's work, on either side of each physics step.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DestructionSystems {
    /// Before the physics: ends the step in flight, spawns its pieces, writes its messages, and adds new destructibles.
    Collect,
    /// After the physics: starts a step with the bodies' places, their contacts, and the blasts and shots so far.
    Submit,
    /// In `PostUpdate`, before transforms are propagated: gives each destructible the meshes that it needs.
    Draw,
}

impl Default for ShockfrontPlugin {
    fn default() -> Self {
        // On a second device, rubble would be read back for every frame that Bevy draws.
        Self { config: Backend::Cpu.into(), schedule: FixedPostUpdate.intern(), role: Role::Alone }
    }
}

impl ShockfrontPlugin {
    /// Chooses the backend and the threads, in place of the CPU's. If that engine cannot start, an error says why and the CPU is used.
    pub fn with_config(self, config: impl Into<Config>) -> Self {
        Self { config: config.into(), ..self }
    }

    /// Runs in the schedule that was given to `PhysicsPlugins::new`, in place of `FixedPostUpdate`.
    pub fn with_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), ..self }
    }

    /// Adds a [`DestructionServer`], which tells clients all that breaks and moves.
    pub fn as_server(self) -> Self {
        Self { role: Role::Server, ..self }
    }

    /// Adds a [`DestructionClient`]. Destructibles then break only as the server's do, and blasts and shots do nothing.
    pub fn as_client(self) -> Self {
        Self { role: Role::Client, ..self }
    }

    fn destruction(&self, app: &mut App) -> shockfront::Result<Destruction> {
        let engine = Engine::new(self.config.clone()).or_else(|error| {
            app.world_mut().write_message(logged(None, error));
            Engine::new(Backend::Cpu)
        });
        let mut world =
            Destruction::new(shockfront::World::new(engine?), self.role == Role::Client);
        world.set_gravity(Some(Gravity::default().0.into()))?;
        world.set_budget(
            Budget::default().with_min_volume(MIN_VOLUME).with_pieces_alive(MAX_PIECES),
        )?;
        world.set_rubble(Some(
            RubbleSettings::default().with_cell(RUBBLE_CELL).on_layers(!cover::MOVING),
        ))?;
        world.set_cracks_drawn(false);
        world.record_packets(self.role == Role::Server)?;
        Ok(world)
    }

    fn add_step(&self, app: &mut App) {
        let is_owner = || not(resource_exists::<DestructionClient>);
        let collect = (
            step::collect,
            register::register,
            net::play.run_if(resource_exists::<DestructionClient>),
            net::welcome.run_if(resource_exists::<DestructionServer>),
            riders::follow_rubble,
            (body::thaw_driven, step::note_velocities).chain().run_if(is_owner()),
        );
        let after_physics = (step::follow_time, step::resolve_contacts, debris::clear).chain();
        let submit = (
            (step::follow_gravity, step::carry_anchored_pieces).run_if(is_owner()),
            step::move_objects,
            cover::follow_colliders,
            joints::break_overloaded,
            (after_physics.run_if(step::physics_has_stepped), step::submit)
                .chain()
                .run_if(is_owner()),
        );
        let sets = (
            DestructionSystems::Collect.before(PhysicsSystems::First),
            DestructionSystems::Submit.after(PhysicsSystems::Last),
        );
        app.configure_sets(self.schedule, sets.run_if(resource_exists::<ContactGraph>))
            .add_systems(self.schedule, collect.chain().in_set(DestructionSystems::Collect))
            .add_systems(self.schedule, submit.chain().in_set(DestructionSystems::Submit))
            // So that a destructible is added even while time stands still.
            .add_systems(
                SpawnScene,
                register::register.after(SceneSpawnerSystems::WorldInstanceSpawn),
            )
            .add_systems(Last, step::poll);
    }
}

fn add_types(app: &mut App) {
    app.add_message::<Blast>()
        .add_message::<Shot>()
        .add_message::<Damage>()
        .add_message::<BondBroken>()
        .add_message::<BondCracked>()
        .add_message::<Creak>()
        .add_message::<HardContact>()
        .add_message::<RubbleLanded>()
        .add_message::<PieceDetached>()
        .add_message::<FragmentRemoved>()
        .add_message::<ShotTraced>()
        .add_message::<DamageReceived>()
        .add_message::<JointBroken>()
        .add_message::<DestructionError>()
        .register_type::<(Destructible, DestructibleId, DestructibleBody, DestructibleMesh)>()
        .register_type::<(PieceOf, Pieces, Debris, Frozen, DestructionSettings)>()
        .register_type::<(Cover, NoCover, DamageReceiver, BreakableJoint)>()
        .init_resource::<DestructionSettings>();
}

fn add_drawing(app: &mut App) {
    let has_meshes = resource_exists::<Assets<Mesh>>;
    let draw = DestructionSystems::Draw
        .before(TransformSystems::Propagate)
        .before(VisibilitySystems::VisibilityPropagate)
        .before(AssetEventSystems);
    let place = (draw::place_bodies, draw::fit_bounds)
        .after(TransformSystems::Propagate)
        .after(VisibilitySystems::VisibilityPropagate)
        .before(VisibilitySystems::CheckVisibility);
    app.init_resource::<PoseTable>()
        .init_resource::<draw::RubbleBounds>()
        .configure_sets(PostUpdate, draw.run_if(has_meshes))
        .add_systems(PostUpdate, draw::follow_drawing.in_set(DestructionSystems::Draw))
        .add_systems(PostUpdate, place.run_if(has_meshes));
}

impl Plugin for ShockfrontPlugin {
    fn build(&self, app: &mut App) {
        add_types(app);
        match self.destruction(app) {
            Ok(destruction) => app.insert_resource(destruction),
            Err(error) => {
                app.world_mut().write_message(logged(None, error));
                return;
            }
        };
        match self.role {
            Role::Alone => {}
            Role::Server => _ = app.insert_resource(DestructionServer::new()),
            Role::Client => _ = app.insert_resource(DestructionClient::new()),
        }
        app.init_resource::<model::Models>()
            .init_resource::<cover::CoverObjects>()
            .init_resource::<step::Effects>()
            .init_resource::<step::Velocities>()
            .add_observer(register::on_insert)
            .add_observer(register::on_discard)
            .add_observer(body::share_settings)
            .add_observer(disabled::on_change::<Add>)
            .add_observer(disabled::on_change::<Remove>);
        self.add_step(app);
        add_drawing(app);
        #[cfg(feature = "gltf")]
        crate::scene::build(app);
    }

    fn finish(&self, app: &mut App) {
        if !app.world().contains_resource::<ContactGraph>() {
            app.world_mut().write_message(logged(None, Error::NoPlugin("PhysicsPlugins")));
        }
        let inherits_visibility = app.is_plugin_added::<VisibilityPlugin>();
        let Some(mut table) = app.world_mut().get_resource_mut::<PoseTable>() else { return };
        table.inherits_visibility = inherits_visibility;
        #[cfg(feature = "gltf")]
        crate::scene::finish(app);
        #[cfg(feature = "render")]
        crate::render::finish(app);
    }
}
