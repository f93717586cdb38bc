//! An app to test with.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{Backend, Config, Material};
use bevy_shockfront::{Error, FragmentMesh};

pub const STEPS_PER_SECOND: u32 = 64;

#[derive(Deref, DerefMut)]
pub struct Game(App);

#[derive(Resource)]
struct Heard<M>(Vec<M>);

/// Stands for a material.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paint(pub &'static str);

/// Concrete, 2 by 1 by 0.2 about its origin, in 12 fragments.
pub fn slab() -> Destructible {
    Destructible::shape(Fracture::cuboid([1.0, 0.5, 0.1]).with_pieces(12))
}

pub const SLAB_MASS: f32 = 0.4 * 2400.0;

pub fn wall() -> Destructible {
    slab().with_anchors_below(-0.5)
}

/// Cubes of side 1 in a row along x, centred on the origin. Each bond breaks at a damage of 100.
pub fn cubes(count: u32) -> Destructible {
    let cells = Fractured::brick_wall([count as f32 / 2.0, 0.5, 0.5], [1.0; 3]).unwrap();
    Destructible::cells(cells).with_material(Material::toughness(100.0).with_density(1000.0))
}

/// Breaks every bond within 3 m, and pushes nothing.
pub fn shatter(center: Vec3) -> Blast {
    Blast::new(center, 9.0, 1e6).with_impulse(0.0)
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3, tolerance: f32) {
    assert!(actual.distance(expected) <= tolerance, "{actual} is not {expected}");
}

impl Game {
    /// With no gravity.
    pub fn new() -> Self {
        Self::with(|app| _ = app.add_plugins((AssetPlugin::default(), bevy::mesh::MeshPlugin)))
    }

    /// With gravity, and ground at a height of 0.
    pub fn on_ground() -> Self {
        let mut game = Self::new();
        game.insert_resource(Gravity::default());
        let ground = Collider::cuboid(100.0, 2.0, 100.0);
        game.world_mut().spawn((RigidBody::Static, ground, Transform::from_xyz(0.0, -1.0, 0.0)));
        game
    }

    pub fn with(setup: impl FnOnce(&mut App)) -> Self {
        Self::on(Backend::Cpu, setup)
    }

    pub fn on(backend: Backend, setup: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin));
        setup(&mut app);
        let plugin = ShockfrontPlugin::default().with_config(Config::from(backend).with_threads(1));
        let step = Duration::from_secs(1) / STEPS_PER_SECOND;
        app.add_plugins((PhysicsPlugins::default(), plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(step))
            .insert_resource(Gravity::ZERO);
        let mut game = Self(app);
        game.listen::<BondBroken>();
        game.listen::<PieceDetached>();
        game.listen::<FragmentRemoved>();
        game.listen::<ShotTraced>();
        game.listen::<DestructionError>();
        game.finish();
        game.cleanup();
        // The first update takes no time.
        game.update();
        game
    }

    fn listen<M: Message + Clone>(&mut self) {
        let keep = |mut messages: MessageReader<M>, mut heard: ResMut<Heard<M>>| {
            heard.0.extend(messages.read().cloned());
        };
        self.insert_resource(Heard::<M>(Vec::new())).add_systems(Last, keep);
    }

    /// Those since the last call.
    pub fn heard<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.world_mut().resource_mut::<Heard<M>>().0)
    }

    pub fn errors(&mut self) -> Vec<(Option<Entity>, Error)> {
        self.heard().into_iter().map(|own: DestructionError| (own.entity, own.error)).collect()
    }

    pub fn step(&mut self, count: u32) {
        (0..count).for_each(|_| self.update());
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let entity = self.world_mut().spawn(bundle).id();
        self.step(1);
        entity
    }

    /// One step submits it, and the next collects what it did.
    pub fn send(&mut self, message: impl Message) {
        self.world_mut().write_message(message);
        self.step(2);
    }

    #[track_caller]
    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).expect("the component is missing")
    }

    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.world().get::<C>(entity).is_some()
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn all<C: Component>(&mut self) -> Vec<Entity> {
        let world = self.world_mut();
        world.query_filtered::<Entity, With<C>>().iter(world).collect()
    }

    pub fn destruction(&mut self) -> Mut<'_, Destruction> {
        self.world_mut().resource_mut()
    }

    pub fn settings(&mut self) -> Mut<'_, DestructionSettings> {
        self.world_mut().resource_mut()
    }

    pub fn fragments(&self, body: Entity) -> Vec<u32> {
        self.get::<DestructibleBody>(body).fragments().to_vec()
    }

    pub fn mass(&self, body: Entity) -> f32 {
        self.get::<ComputedMass>(body).value()
    }

    /// Its centre of mass.
    pub fn center(&self, body: Entity) -> Vec3 {
        let local = self.get::<ComputedCenterOfMass>(body).0;
        self.get::<Position>(body).0 + self.get::<Rotation>(body).0 * local
    }

    /// The meshes beneath an entity that are not hidden.
    pub fn shown(&self, entity: Entity) -> Vec<Entity> {
        let children = self.world().get::<Children>(entity).into_iter().flatten();
        let is_shown =
            self.has::<Mesh3d>(entity) && self.world().get(entity) != Some(&Visibility::Hidden);
        children.flat_map(|&child| self.shown(child)).chain(is_shown.then_some(entity)).collect()
    }

    /// A mesh's corners in world space.
    pub fn corners(&self, entity: Entity) -> Vec<Vec3> {
        let mesh = self.world().resource::<Assets<Mesh>>().get(self.get::<Mesh3d>(entity)).unwrap();
        let points = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
        points
            .iter()
            .map(|&point| *self.get::<GlobalTransform>(entity) * Vec3::from(point))
            .collect()
    }

    /// Checks that there were no errors, and that each object has a body that is drawn where it is.
    #[track_caller]
    pub fn check(&mut self) {
        assert_eq!(self.errors(), []);
        let bodies = self.all::<DestructibleBody>();
        let destruction = self.world().resource::<Destruction>();
        assert_eq!(bodies.len(), destruction.scene().object_count());
        for entity in bodies {
            let (body, scene) = (self.get::<DestructibleBody>(entity), destruction.scene());
            assert_eq!(destruction.entity(body.object()), Some(entity));
            assert_eq!(destruction.contents(body.object()).unwrap().fragments(), body.fragments());
            let graph = scene.graph(scene.graph_of(body.object()).unwrap()).unwrap();
            let (placement, shown) = (scene.placement(body.object()).unwrap(), self.shown(entity));
            assert_near(placement.translation.into(), self.get::<Position>(entity).0, 1e-4);
            if body.fragments().len() == graph.fragments().len() {
                assert!(
                    !shown.is_empty() && !shown.iter().any(|&own| self.has::<FragmentMesh>(own))
                );
                continue;
            }
            let mut drawn = std::collections::BTreeSet::new();
            for mesh in shown {
                let fragment = self.get::<FragmentMesh>(mesh).0;
                drawn.insert(fragment);
                let solids = graph.solids().iter().filter(|solid| solid.fragment == fragment);
                let points = solids.flat_map(|solid| &solid.points);
                let points = points.map(|&point| Vec3::from(placement.to_world(point)));
                for corner in self.corners(mesh) {
                    assert!(
                        points.clone().any(|own| own.distance(corner) < 0.01),
                        "{corner} is astray"
                    );
                }
            }
            assert_eq!(Vec::from_iter(drawn), body.fragments());
        }
    }
}
