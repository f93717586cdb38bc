//! The levels.

mod script;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rapier3d::prelude::glamx::vec3;
use rapier3d::prelude::*;
pub use script::demolish_terrace;
use shockfront::author::{Cell, Fracture, Fractured};
use shockfront::drawing::Mesh;
use shockfront::{Engine, GraphId, Material, ObjectId};

use crate::building::building;
use crate::game::Game;
use crate::render::{Camera, Paint, painted};

const fn paint([outer, inner]: [u32; 2], mottle: f32) -> Paint {
    Paint { outer, inner, mottle }
}

/// A preset, with one toughness for all its bonds whatever their area.
struct Substance {
    preset: Material,
    toughness: f32,
    paint: Paint,
}

const fn substance(preset: Material, toughness: f32, paint: Paint) -> Substance {
    Substance { preset, toughness, paint }
}

const BRICK: Substance = substance(Material::BRICK, 1500.0, paint([0xb5523b, 0xe8b48c], 0.5));
const PLASTER: Substance = substance(Material::CONCRETE, 2000.0, paint([0x3f9a9c, 0xe9e2d0], 0.0));
const STONE: Substance = substance(Material::CONCRETE, 2200.0, paint([0xe6dcc8, 0xc98a55], 0.0));
const WOOD: Substance = substance(Material::TIMBER, 600.0, paint([0xc08a45, 0xf3dba4], 0.4));
const STEEL: Substance = substance(Material::STEEL, 30_000.0, paint([0xe8b422, 0x8c9096], 0.0));

const BUILDING_PAINTS: [(Material, Paint); 5] = [
    (Material::CONCRETE, paint([0xcfcdc6, 0x9a968e], 0.0)),
    (Material::BRICK, BRICK.paint),
    (Material::TIMBER, WOOD.paint),
    (Material::GLASS, paint([0x7fb8dc, 0xd8f0f8], 0.0)),
    (Material::STEEL, paint([0x46505c, 0x8c9096], 0.0)),
];

/// Each hit loses this much, so that tumbling rubble does not wear the walls down.
const THRESHOLD: f32 = 380.0;
/// The middle of its ground floor.
const BUILDING: Vector = vec3(16.5, 0.0, -5.0);
const GANTRY: Vector = vec3(5.5, 0.0, -1.0);

/// The middle of each building's ground floor, and its storeys.
const TERRACE: [(Vector, u8); 3] =
    [(vec3(-10.5, 0.0, -5.0), 3), (vec3(0.0, 0.0, -5.0), 4), (vec3(10.5, 0.0, -5.0), 3)];

#[derive(Clone, Copy)]
pub enum Level {
    /// Walls, crates, a hanging load and one building.
    Yard,
    /// A row of buildings.
    Terrace,
}

impl Level {
    pub fn camera(self) -> Camera {
        let (target, offset, bearing) = match self {
            Self::Yard => (vec3(5.4, 2.9, 0.0), vec3(0.0, 7.0, 30.0), -0.12),
            Self::Terrace => (vec3(-0.8, 4.2, -4.0), vec3(0.0, 8.0, 36.0), -0.3),
        };
        Camera { target, offset, bearing }
    }
}

pub struct Street {
    pub level: Level,
    pub game: Game,
    pub models: BTreeMap<GraphId, Mesh>,
}

impl Street {
    pub fn new(level: Level, engine: Engine) -> Result<Self> {
        let mut street = Self { level, game: Game::new(engine)?, models: BTreeMap::new() };
        match level {
            Level::Yard => street.add_yard()?,
            Level::Terrace => street.add_buildings(&TERRACE)?,
        }
        Ok(street)
    }

    fn add_yard(&mut self) -> Result<()> {
        let wall = Fractured::brick_wall([2.7, 1.8, 0.18], [0.6, 0.3, 0.36])?;
        self.build(wall, BRICK, vec3(-7.6, 1.8, -2.6))?;
        let tower = Fracture::cuboid([0.65, 3.6, 0.65]).with_pieces(120).with_seed(3);
        self.build(tower.build()?, STONE, vec3(-3.4, 3.6, -2.6))?;
        let wall = Fracture::cuboid([2.5, 1.8, 0.18]).with_pieces(150);
        self.build(
            wall.with_cluster([0.0, 0.2, 0.0], 1.9).build()?,
            PLASTER,
            vec3(0.6, 1.8, -2.6),
        )?;

        let wooden_crate =
            self.add_model(Fractured::brick_wall([0.45; 3], [0.9, 0.3, 0.3])?, WOOD)?;
        for (x, y, z, turn) in [
            (-8.3, 0.45, 2.2, 0.2),
            (-7.2, 0.45, 2.3, -0.1),
            (-7.75, 1.35, 2.25, 0.5),
            (1.3, 0.45, 4.2, 0.6),
            (1.6, 0.45, 5.4, 0.1),
            (-2.5, 0.45, 4.6, 0.0),
        ] {
            self.game.add_object(wooden_crate, Pose::new(vec3(x, y, z), Vector::Y * turn))?;
        }
        // The last crate is in cover behind this.
        let barrier =
            Fractured::from_cells([Cell::cuboid([-0.55, -0.6, -1.1], [0.55, 0.6, 1.1])?])?;
        self.build(barrier, STONE, vec3(-1.4, 0.6, 4.6))?;
        self.hang_load()?;
        self.add_buildings(&[(BUILDING, 3)])
    }

    fn add_model(&mut self, cells: Fractured, substance: Substance) -> Result<GraphId> {
        let Substance { preset: mut material, toughness, paint } = substance;
        material.toughness = Material::toughness(toughness).toughness;
        let graph = self.game.add_model(cells.graph(), material.with_threshold(THRESHOLD))?;
        self.models.insert(graph, painted(cells.graph(), &vec![paint; cells.cells().len()])?);
        Ok(graph)
    }

    /// Adds something that is anchored where it meets the ground.
    fn build(&mut self, cells: Fractured, substance: Substance, at: Vector) -> Result<ObjectId> {
        let graph = self.add_model(cells.with_anchors_below(-at.y)?, substance)?;
        self.game.add_object(graph, Pose::from_translation(at))
    }

    /// Buildings of the `district` level. Those of one height share a graph, which has its own materials.
    fn add_buildings(&mut self, plots: &[(Vector, u8)]) -> Result<()> {
        let mut graphs = BTreeMap::new();
        for &(at, storeys) in plots {
            let graph = match graphs.get(&storeys) {
                Some(&graph) => graph,
                None => {
                    self.game.add_model(&building(storeys)?.weld()?.graph, Material::default())?
                }
            };
            let object = self.game.add_object(graph, Pose::from_translation(at))?;
            if graphs.insert(storeys, graph).is_none() {
                self.models.insert(graph, self.painted_by_material(object)?);
            }
        }
        Ok(())
    }

    fn painted_by_material(&self, object: ObjectId) -> Result<Mesh> {
        let (world, mut paints) = (&self.game.world, Vec::new());
        let graph = world.scene().graph(world.scene().graph_of(object)?)?;
        for fragment in 0..graph.fragments().len() as u32 {
            let density = world.fragment_material(object, fragment)?.density;
            let known = BUILDING_PAINTS.iter().find(|(material, _)| material.density == density);
            paints.push(known.context("a material has no paint")?.1);
        }
        painted(graph, &paints)
    }

    /// Two cables, either of which can carry its half of the load but not the whole.
    fn hang_load(&mut self) -> Result<()> {
        let frame = Fractured::from_cells([
            Cell::cuboid([-1.9, 0.0, -0.1], [-1.7, 5.0, 0.1])?,
            Cell::cuboid([1.7, 0.0, -0.1], [1.9, 5.0, 0.1])?,
            Cell::cuboid([-2.1, 5.0, -0.12], [2.1, 5.25, 0.12])?,
        ])?;
        let gantry = self.build(frame, STEEL, GANTRY)?;
        let slab = Fracture::cuboid([1.2, 0.3, 0.4]).with_pieces(36).build()?;
        let slab = self.add_model(slab, STONE)?;
        let load = self.game.add_object(slab, Pose::from_translation(GANTRY + Vector::Y * 2.9))?;

        let mass = self.game.world.contents(load)?.mass.unwrap_or_default();
        let weight = mass * self.game.physics.gravity.length();
        for (x, rating) in [(-1.1, 0.65), (1.1, 0.95)] {
            let ends = [(gantry, GANTRY + vec3(x, 5.0, 0.0)), (load, GANTRY + vec3(x, 3.2, 0.0))];
            self.game.add_hanger(ends, weight / 2.0, rating * weight)?;
        }
        Ok(())
    }
}
