//! An app to test with.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::mesh::{MeshTag, VertexAttributeValues};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::drawing::{Holder, Pose, Vertex};
use bevy_shockfront::shockfront::{Backend, Budget, Config, Material};
use bevy_shockfront::{DestructibleMesh, Error, PoseTable};

pub const STEPS_PER_SECOND: u32 = 64;

#[derive(Deref, DerefMut)]
pub struct Game(App);

type Corner = (Option<u32>, Vec3);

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

pub fn add_assets(app: &mut App) {
    app.add_plugins((AssetPlugin::default(), bevy::mesh::MeshPlugin));
}

pub fn on(backend: Backend) -> ShockfrontPlugin {
    ShockfrontPlugin::default().with_config(Config::from(backend).with_threads(1))
}

/// A wall 6 by 3 m that stands on the ground, across z = 0.
pub fn large_wall(material: Material, thickness: f32) -> (Destructible, Transform) {
    let wall = Destructible::shape(Fracture::cuboid([3.0, 1.5, thickness / 2.0]).with_pieces(120));
    (wall.with_material(material).with_anchors_below(-1.5), Transform::from_xyz(0.0, 1.5, 0.0))
}

impl Game {
    /// With no gravity, and an entity for every piece.
    pub fn new() -> Self {
        Self::with(add_assets)
    }

    /// With gravity, and ground at a height of 0.
    pub fn on_ground() -> Self {
        Self::new().grounded()
    }

    /// The same, with the plugin's budget, so that small pieces are rubble.
    pub fn with_rubble() -> Self {
        Self::of(on(Backend::Cpu), add_assets).grounded()
    }

    pub fn grounded(mut self) -> Self {
        self.insert_resource(Gravity::default());
        let ground = Collider::cuboid(100.0, 2.0, 100.0);
        self.world_mut().spawn((RigidBody::Static, ground, Transform::from_xyz(0.0, -1.0, 0.0)));
        self
    }

    pub fn with(setup: impl FnOnce(&mut App)) -> Self {
        Self::on(Backend::Cpu, setup)
    }

    pub fn on(backend: Backend, setup: impl FnOnce(&mut App)) -> Self {
        let mut game = Self::of(on(backend), setup);
        game.destruction().set_budget(Budget::default()).unwrap();
        game.settings().debris_volume = 0.5;
        game
    }

    pub fn of(plugin: ShockfrontPlugin, setup: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin));
        setup(&mut app);
        let step = Duration::from_secs(1) / STEPS_PER_SECOND;
        app.add_plugins((PhysicsPlugins::default(), plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(step))
            .insert_resource(Gravity::ZERO);
        let mut game = Self(app);
        game.settings().waits_for_models = true;
        game.listen::<BondCracked>();
        game.listen::<Creak>();
        game.listen::<HardContact>();
        game.listen::<RubbleLanded>();
        game.listen::<DamageReceived>();
        game.listen::<JointBroken>();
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

    pub fn object(&self, body: Entity) -> bevy_shockfront::shockfront::ObjectId {
        self.get::<DestructibleBody>(body).object()
    }

    pub fn velocity(&self, body: Entity) -> Vec3 {
        self.get::<LinearVelocity>(body).0
    }

    pub fn rubble_count(&mut self) -> usize {
        self.destruction().rubble_slots().unwrap().count()
    }

    /// The meshes beneath an entity that are not hidden.
    pub fn shown(&self, entity: Entity) -> Vec<Entity> {
        let children = self.world().get::<Children>(entity).into_iter().flatten();
        let is_shown =
            self.has::<Mesh3d>(entity) && self.world().get(entity) != Some(&Visibility::Hidden);
        children.flat_map(|&child| self.shown(child)).chain(is_shown.then_some(entity)).collect()
    }

    /// Each mesh that draws some of a body, with the corners that it draws: their fragments, and where the vertex
    /// shader puts them. An unbroken mesh does not know its fragments.
    pub fn drawn(&mut self, body: Entity) -> Vec<(Entity, Vec<Corner>)> {
        let (index, mut drawn) = (self.object(body).index(), Vec::new());
        for entity in self.shown(self.get::<DestructibleBody>(body).destructible()) {
            let meshes = self.world().resource::<Assets<Mesh>>();
            let mesh = meshes.get(self.get::<Mesh3d>(entity)).unwrap().clone();
            let points = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
            let corners = mesh.indices().unwrap().iter().map(|id| (id, Vec3::from(points[id])));
            if !self.get::<DestructibleMesh>(entity).is_posed {
                let global = *self.get::<GlobalTransform>(entity);
                drawn.push((entity, corners.map(|(_, at)| (None, global * at)).collect()));
                continue;
            }
            let (_, ids) = mesh.attributes().find(|it| it.0.name == "FragmentAndBond").unwrap();
            let VertexAttributeValues::Uint32x2(ids) = ids else { panic!("not pairs of ids") };
            let words = self.world().resource::<PoseTable>().words();
            let pose: Pose = bytemuck::cast_slice(&words[words[0] as usize + 8 * index..][..8])[0];
            let (tag, mut destruction) = (self.get::<MeshTag>(entity).0, self.destruction());
            let drawing = destruction.drawing().unwrap();
            let shows = |&(id, _): &(usize, Vec3)| {
                let [fragment, bond] = ids[id];
                drawing.holder(tag, fragment) == Some(Holder::Object(index as u32))
                    && (bond == Vertex::NO_BOND || drawing.damage(tag, bond).is_none())
                    && pose.scale > 0.0
            };
            let place = |at| {
                Vec3::from(pose.translation)
                    + Quat::from_array(pose.rotation).mul_vec3(at * pose.scale)
            };
            let corners =
                Vec::from_iter(corners.filter(shows).map(|(id, at)| (Some(ids[id][0]), place(at))));
            drawn.extend((!corners.is_empty()).then_some((entity, corners)));
        }
        drawn
    }

    /// Checks that there were no errors, and that each object has a body that is drawn where it is.
    #[track_caller]
    pub fn check(&mut self) {
        self.step(1);
        assert_eq!(self.errors(), []);
        let bodies = self.all::<DestructibleBody>();
        let world = self.world_mut();
        let mut ordinary = world.query_filtered::<&Collider, Without<DestructibleBody>>();
        let ordinary = ordinary.iter(world).filter(|it| it.shape().as_compound().is_none()).count();
        assert_eq!(bodies.len() + ordinary, self.destruction().scene().object_count());
        for entity in bodies {
            let (corners, destruction) =
                (self.drawn(entity), self.world().resource::<Destruction>());
            let (body, scene) = (self.get::<DestructibleBody>(entity), destruction.scene());
            assert_eq!(destruction.entity(body.object()), Some(entity));
            assert_eq!(destruction.contents(body.object()).unwrap().fragments(), body.fragments());
            let graph = scene.graph(scene.graph_of(body.object()).unwrap()).unwrap();
            let placement = scene.placement(body.object()).unwrap();
            let at = self.get::<GlobalTransform>(entity).translation();
            assert_near(placement.to_world(body.origin()).into(), at, 1e-3);
            let mut drawn = std::collections::BTreeSet::new();
            for (fragment, corner) in corners.into_iter().flat_map(|mesh| mesh.1) {
                let has = |id| fragment.is_none_or(|fragment| fragment == id);
                drawn.extend((0..graph.fragments().len() as u32).filter(|&id| has(id)));
                let solids = graph.solids().iter().filter(|solid| has(solid.fragment));
                let points = solids.flat_map(|solid| &solid.points).map(|&it| Vec3::from(it));
                let [min, max] =
                    points.fold([Vec3::MAX, Vec3::MIN], |[a, b], it| [a.min(it), b.max(it)]);
                let local = Vec3::from(placement.to_local(corner));
                assert_near(local.clamp(min, max), local, 0.02);
            }
            assert!(!drawn.is_empty() && drawn.iter().all(|id| body.fragments().contains(id)));
        }
    }
}
