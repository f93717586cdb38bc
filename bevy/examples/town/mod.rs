//! A town under fire, with no window. It uses only what the first release of the plugin had, so that the two can be compared.

#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../../examples/building.rs"]
mod building;

use std::time::{Duration, Instant};

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_shockfront::prelude::*;

/// Physics steps in a second, one to each update.
pub const RATE: u32 = 64;
/// In steps: how long the collapse is timed for.
const COLLAPSE: u32 = 6 * RATE;

pub struct Town {
    pub houses: u32,
    /// The length of the fight. Halfway through, a house is brought down.
    pub steps: u32,
    house: Destructible,
}

/// What the updates of a fight took.
#[derive(Default)]
pub struct Record {
    pub most_entities: usize,
    pub most_awake_bodies: usize,
    pub ticks_ms: Vec<f64>,
}

impl Town {
    /// From the program's arguments: 50 houses and 60 seconds, unless they say otherwise.
    pub fn from_arguments() -> Result<Self> {
        let argument =
            |at, default| std::env::args().nth(at).map_or(Ok(default), |text| text.parse::<u32>());
        let house = Destructible::graph(building::building(3)?.weld()?.graph);
        Ok(Self { houses: argument(1, 50)?.max(1), steps: argument(2, 60)?.max(1) * RATE, house })
    }

    pub fn place(house: u32) -> Vec3 {
        Vec3::new((house % 10) as f32 * 20.0, 0.2, (house / 10) as f32 * 20.0)
    }

    /// An app with the level spawned, and with mesh assets.
    pub fn app(&self, plugin: ShockfrontPlugin) -> App {
        let mut app = App::new();
        app.add_plugins((
            MinimalPlugins,
            TransformPlugin,
            AssetPlugin::default(),
            bevy::mesh::MeshPlugin,
        ))
        .add_plugins((PhysicsPlugins::default(), plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / RATE));
        app.finish();
        app.cleanup();
        let ground = (Collider::cuboid(600.0, 2.0, 600.0), Transform::from_xyz(90.0, -1.0, 40.0));
        app.world_mut().spawn((RigidBody::Static, ground));
        for house in 0..self.houses {
            app.world_mut()
                .spawn((self.house.clone(), Transform::from_translation(Self::place(house))));
        }
        app
    }

    /// Updates it until the houses are there, and their stress has been solved.
    pub fn settle(&self, app: &mut App) {
        let mut bodies = app.world_mut().query::<&DestructibleBody>();
        while bodies.iter(app.world()).count() < self.houses as usize {
            app.update();
            std::thread::sleep(Duration::from_millis(1));
        }
        for _ in 0..10 * RATE {
            app.update();
            if Checkpoint::take(app.world_mut()).is_ok()
                && app.world().resource::<Destruction>().is_at_rest()
            {
                break;
            }
        }
    }

    /// A rifle's bullet, at a point of a house's side that is `across` from its middle.
    pub fn shot(house: u32, side: u32, across: Vec2) -> Shot {
        let turn = Quat::from_rotation_y(side as f32 * std::f32::consts::FRAC_PI_2);
        let [from, to] = [9.0, -9.0].map(|depth| Self::place(house) + turn * across.extend(depth));
        Shot::new(from, to, 2000.0)
    }

    /// Twenty shots and a grenade a second, and charges at the nine columns of one house's ground floor.
    pub fn attack(&self, world: &mut World, step: u32) {
        let mut state = u64::from(step);
        let mut random = || {
            state = xxhash_rust::xxh3::xxh3_64(&state.to_le_bytes());
            (state >> 40) as f32 / (1 << 24) as f32
        };
        let mut aim = || {
            let (house, side) = ((random() * self.houses as f32) as u32, (random() * 4.0) as u32);
            Self::shot(house, side, Vec2::new(random() * 8.0 - 4.0, random() * 8.5))
        };
        if (step + 1) * 20 / RATE > step * 20 / RATE {
            world.write_message(aim());
        }
        if step % RATE == RATE / 2 {
            // Half a metre from the wall.
            let Shot { from, to, .. } = aim();
            let grenade = Blast::new(from.lerp(to, 0.245), 3.0, 4000.0);
            world.write_message(grenade.with_impulse(900.0).with_penetration(0.4));
        }
        let since = step.wrapping_sub(self.steps / 2);
        if since < 9 * 4 && since.is_multiple_of(4) {
            let [x, z] = [since / 12, since / 4 % 3].map(|line| line as f32 * 4.0 - 4.0);
            let column = Self::place(self.houses / 2) + Vec3::new(x, 1.2, z);
            world.write_message(Blast::new(column, 3.0, 20_000.0).with_impulse(5000.0));
        }
    }

    /// The mean of a record's ticks before the collapse, and during it.
    #[allow(dead_code, reason = "one example uses it")]
    pub fn phases(&self, record: &Record) -> [f64; 2] {
        let (fight, rest) = record.ticks_ms.split_at(self.steps as usize / 2);
        [fight, &rest[..rest.len().min(COLLAPSE as usize)]].map(mean)
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Record {
    /// Times an update.
    pub fn update(&mut self, app: &mut App) {
        let start = Instant::now();
        app.update();
        self.ticks_ms.push(start.elapsed().as_secs_f64() * 1e3);
        let world = app.world_mut();
        let mut awake = world.query_filtered::<&RigidBody, Without<Sleeping>>();
        let awake = awake.iter(world).filter(|kind| kind.is_dynamic()).count();
        self.most_awake_bodies = self.most_awake_bodies.max(awake);
        self.most_entities = self.most_entities.max(world.entities().count_spawned() as usize);
    }
}
