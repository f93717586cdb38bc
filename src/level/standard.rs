//! The generated levels that the benchmarks and the demo play.

use std::fmt;

use super::{Frame, Level, LevelGraph, LevelObject, demolition, district, object_id, rubble};
use crate::author::Fracture;
use crate::math::random::Random;
use crate::math::vector::{Vec3, per_axis};
use crate::{Placement, Query, Result};

/// A benchmark level. The same seed gives the same level on every machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Standard {
    /// 2,000 props and 16 mixed queries a frame.
    Skirmish,
    /// 10,000 props and 256 mixed queries a frame.
    City,
    /// Ten times `City`.
    Metropolis,
    /// 10,000 props and 1,024 blasts of 8 to 20 m a frame.
    Barrage,
    /// 64 towers of 4,000 fragments and 128 mixed queries a frame.
    Towers,
    /// 50 buildings of five materials that share one graph, with 8 grenades in rooms and 160 shots a
    /// frame, all under cover.
    District,
    /// The 64 towers, anchored under gravity and undercut together in the first frame.
    Demolition,
    /// The buildings of `District` under gravity, for five seconds of 20 shots and a grenade each.
    Siege,
    /// 5,000 blocks that burst in the air, into a million pieces of rubble.
    Rubble,
}

struct Asset {
    name: &'static str,
    half_extents: Vec3,
    pieces: usize,
}

const PROPS: &[(Asset, usize)] = &[
    (Asset { name: "crate", half_extents: [0.5, 0.5, 0.5], pieces: 12 }, 45),
    (Asset { name: "pillar", half_extents: [0.4, 2.0, 0.4], pieces: 60 }, 25),
    (Asset { name: "wall", half_extents: [2.0, 1.5, 0.2], pieces: 200 }, 22),
    (Asset { name: "slab", half_extents: [3.0, 0.4, 3.0], pieces: 600 }, 8),
];
const TOWER: &[(Asset, usize)] =
    &[(Asset { name: "tower", half_extents: [3.0, 12.0, 3.0], pieces: 4000 }, 1)];

#[derive(Clone, Copy)]
enum Kind {
    Radial,
    Directional,
    Capsule,
    Blade,
    Spread,
}

const MIXED: &[(Kind, usize)] = &[
    (Kind::Radial, 8),
    (Kind::Directional, 2),
    (Kind::Capsule, 3),
    (Kind::Blade, 1),
    (Kind::Spread, 2),
];
const BLASTS: &[(Kind, usize)] = &[(Kind::Radial, 4), (Kind::Directional, 1)];

/// How a level of props or towers is generated. `assets` and `kinds` pair each choice with its weight.
#[derive(Clone, Copy)]
struct Recipe {
    assets: &'static [(Asset, usize)],
    objects: usize,
    /// Metres between neighbours.
    pitch: f32,
    frames: usize,
    queries: usize,
    kinds: &'static [(Kind, usize)],
    radii: (f32, f32),
}

const CITY: Recipe = Recipe {
    assets: PROPS,
    objects: 10_000,
    pitch: 4.0,
    frames: 8,
    queries: 256,
    kinds: MIXED,
    radii: (1.0, 8.0),
};

impl Standard {
    /// Every standard level.
    pub const ALL: &[Self] = &[
        Self::Skirmish,
        Self::City,
        Self::Metropolis,
        Self::Barrage,
        Self::Towers,
        Self::District,
        Self::Demolition,
        Self::Siege,
        Self::Rubble,
    ];

    /// Builds the level. Except in `District`, `Demolition`, `Siege` and `Rubble`, its bonds are unbreakable
    /// until it is given a material.
    ///
    /// # Errors
    /// None is expected: they would be those of [`Fracture::build`].
    pub fn generate(self, seed: u64) -> Result<Level> {
        let recipe = match self {
            Self::Skirmish => {
                Recipe { objects: 2000, frames: 32, queries: 16, radii: (1.0, 5.0), ..CITY }
            }
            Self::City => CITY,
            Self::District => return district::generate(seed),
            Self::Siege => return district::siege(seed),
            Self::Rubble => return rubble::generate(1_000_000, seed),
            Self::Metropolis => Recipe { objects: 100_000, frames: 2, queries: 2560, ..CITY },
            Self::Barrage => {
                Recipe { frames: 2, queries: 1024, kinds: BLASTS, radii: (8.0, 20.0), ..CITY }
            }
            Self::Towers | Self::Demolition => Recipe {
                assets: TOWER,
                objects: 64,
                pitch: 30.0,
                frames: 4,
                queries: 128,
                radii: (1.0, 4.0),
                ..CITY
            },
        };
        let random = &mut Random::new(seed);
        let graphs =
            recipe.assets.iter().map(|(asset, _)| asset.build(seed)).collect::<Result<_>>()?;
        let objects =
            (0..recipe.objects).map(|index| recipe.object(index, random)).collect::<Result<_>>()?;
        let mut level = Level { graphs, objects, seed, ..Level::default() };
        if self == Self::Demolition {
            return demolition::undercut(level, random);
        }
        for _ in 0..recipe.frames {
            let queries = (0..recipe.queries).map(|_| recipe.query(&level, random)).collect();
            level.frames.push(Frame { queries, ..Frame::default() });
        }
        Ok(level)
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Asset {
    fn build(&self, seed: u64) -> Result<LevelGraph> {
        let fractured =
            Fracture::cuboid(self.half_extents).with_pieces(self.pieces).with_seed(seed).build()?;
        Ok(LevelGraph::new(self.name, fractured.graph().clone()))
    }
}

impl Recipe {
    fn object(&self, index: usize, random: &mut Random) -> Result<LevelObject> {
        let side = (self.objects - 1).isqrt() + 1;
        let along = |cell: usize| (cell as f32 - side as f32 / 2.0) * self.pitch;
        let spot = near([along(index % side), 2.0, along(index / side)], self.pitch / 4.0, random);
        let yaw = district::random_yaw(random);
        let scale = [1.0, 1.0, 0.75, 1.5][random.below(4)];
        let placement = Placement::at(spot).with_rotation(yaw).with_scale(scale).validated()?;
        Ok(LevelObject::new(choose(self.assets, random), placement))
    }

    /// Aimed near a random fragment of a random object.
    fn query(&self, level: &Level, random: &mut Random) -> Query {
        let target = random.below(self.objects);
        let object = &level.objects[target];
        let fragments = level.graphs[object.graph].graph.fragments();
        let at =
            near(object.placement.to_world(fragments[random.below(fragments.len())]), 0.2, random);
        let r = random.between(self.radii.0, self.radii.1);
        match self.kinds[choose(self.kinds, random)].0 {
            Kind::Radial => Query::radial(at, r / 4.0, r),
            Kind::Directional => Query::directional(at, near([0.0; 3], 1.0, random), r / 4.0, r),
            Kind::Capsule => Query::capsule(at, near(at, r, random), r / 16.0, r / 4.0),
            Kind::Blade => Query::swept_triangle([(); 3].map(|()| near(at, r, random))),
            Kind::Spread => Query::spread(object_id(target as u32), at, r / 12.0, r / 3.0),
        }
    }
}

fn near(point: Vec3, spread: f32, random: &mut Random) -> Vec3 {
    per_axis(|axis| point[axis] + random.between(-spread, spread))
}

/// The position of a choice, picked by weight.
fn choose<T>(choices: &[(T, usize)], random: &mut Random) -> usize {
    let pick = random.below(choices.iter().map(|(_, weight)| weight).sum());
    let mut passed = 0;
    let reached = choices.iter().position(|(_, weight)| {
        passed += weight;
        passed > pick
    });
    reached.unwrap_or(0)
}
