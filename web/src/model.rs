//! A visitor's own model: fractured in a worker, then painted and stood in the street.

use anyhow::{Context, Result};
use rapier3d::prelude::glamx::{Vec2, vec3};
use rapier3d::prelude::{Pose, Vector};
use sandbox::game::Game;
use sandbox::render::Camera;
use sandbox::street::{Level, Street};
use shockfront::author::{Asset, Fracture, Import, Mesh, Slot};
use shockfront::{Engine, Graph, Material, drawing};
use wasm_bindgen::prelude::*;

use crate::host::Outcome;

const PIECES: usize = 400;
/// In metres: the longest side that a model is given, as the weapons are made for buildings.
const SIZE: f32 = 9.0;
/// As shares of the longest side: how closely solids follow the surface, how thick a model of
/// sheets is made, and how high its anchors reach.
const FIT: f32 = 0.01;
const THICKNESS: f32 = 0.02;
const FOOT: f32 = 0.02;
/// Any shape stands, and falls once most of its support is gone.
const SAFETY_FACTOR: f32 = 5.0;
/// Those of the street's brickwork.
const TOUGHNESS: f32 = 1500.0;
const THRESHOLD: f32 = 380.0;
/// The attack on its foot: the metres between blasts, their radius, and the steps between them.
const BLAST_PITCH: f32 = 2.5;
const BLAST_RADIUS: f32 = 2.8;
const BLAST_PAUSE: u64 = 6;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = postMessage)]
    fn post_progress(share: f32);
}

/// A fractured model as a `.shock` file.
#[wasm_bindgen(getter_with_clone)]
pub struct Baked {
    pub asset: Vec<u8>,
    pub warnings: Vec<String>,
}

/// Fractures a glTF file. It runs in a worker, and posts the share that is done.
#[wasm_bindgen]
pub fn bake(file: &[u8]) -> Outcome<Baked> {
    let meshes = Import::new().with_appearance().meshes_in_bytes(file)?;
    let [low, high] = bounds(&meshes);
    let side = (high - low).max_element();
    let recipe = Fracture::mesh(&meshes).with_pieces(PIECES);
    let recipe = if side > 0.0 { recipe.with_fit(FIT * side) } else { recipe };
    let pieces = recipe.build_with_progress(post_progress).or_else(|error| {
        // A model of nothing but sheets encloses no volume.
        recipe.with_thickness(THICKNESS * side).build().map_err(|_| error)
    })?;
    let pieces = pieces.with_anchors_below(low.y + FOOT * side)?;
    let warnings = pieces.warnings().iter().map(ToString::to_string).collect();
    Ok(Baked { asset: pieces.to_asset().scaled([SIZE / side; 3])?.to_bytes(), warnings })
}

fn bounds(meshes: &[Mesh]) -> [Vector; 2] {
    let points = meshes.iter().flat_map(Mesh::points).map(|&point| Vector::from(point));
    points.fold([Vector::MAX, Vector::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

#[wasm_bindgen]
pub struct Model {
    graph: Graph,
    /// The renderer has no textures, so each triangle has vertices of its own, and one colour.
    mesh: drawing::Mesh,
    slots: Vec<Slot>,
    /// What puts the middle of its foot at the origin.
    translation: Vector,
    size: Vector,
}

#[wasm_bindgen]
impl Model {
    /// From what [`bake`] made.
    #[wasm_bindgen(constructor)]
    pub fn new(asset: &[u8]) -> Outcome<Model> {
        let asset = Asset::from_bytes(asset)?;
        // Its slots may be named as presets are, and the weapons would not mark steel.
        let unset = vec![None; asset.graph().fragments().len()];
        let graph = asset.graph().clone().with_fragment_materials(unset)?;
        let (mesh, slots) = drawing::Mesh::from_model(&graph, asset.meshes())?;
        let mut mesh = mesh.with_cracks()?;
        mesh.vertices = mesh.indices.iter().map(|&index| mesh.vertices[index as usize]).collect();
        mesh.indices = (0..mesh.vertices.len() as u32).collect();
        let [low, high] = bounds(asset.meshes());
        let translation = -low.midpoint(high).with_y(low.y);
        let mut model = Self { graph, mesh, slots, translation, size: high - low };
        for slot in 0..model.slots.len() {
            let [red, green, blue, _] = model.slots[slot].color();
            model.tint(slot, |_| [red, green, blue]);
        }
        Ok(model)
    }

    #[wasm_bindgen(js_name = fragmentCount)]
    pub fn fragment_count(&self) -> usize {
        self.graph.fragments().len()
    }

    #[wasm_bindgen(js_name = slotCount)]
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The file of a slot's texture, for the browser to decode.
    pub fn image(&self, slot: usize) -> Option<Vec<u8>> {
        self.slots.get(slot)?.texture().map(<[u8]>::to_vec)
    }

    /// Colours a slot's triangles from a square of sRGB pixels, at four bytes each.
    pub fn paint(&mut self, slot: usize, pixels: &[u8]) -> Outcome {
        let pixels = pixels.as_chunks::<4>().0;
        let side = pixels.len().isqrt();
        let last = side.checked_sub(1).context("the image is empty")?;
        self.tint(slot, |uv| {
            let [x, y] = (uv - uv.floor()).to_array().map(|t| last.min((t * side as f32) as usize));
            let [red, green, blue, _] = pixels[y * side + x];
            [red, green, blue].map(|byte| (f32::from(byte) / 255.0).powf(2.2))
        });
        Ok(())
    }
}

impl Model {
    /// Multiplies each of a slot's triangles by the colour for its middle's texture coordinates.
    fn tint(&mut self, slot: usize, color_at: impl Fn(Vec2) -> [f32; 3]) {
        for part in self.mesh.parts.iter().filter(|part| part.material as usize == slot) {
            let corners = part.indices.start as usize..part.indices.end as usize;
            for triangle in self.mesh.vertices[corners].as_chunks_mut::<3>().0 {
                let middle =
                    triangle.iter().map(|corner| Vec2::from(corner.uv)).sum::<Vec2>() / 3.0;
                let color = color_at(middle);
                for corner in triangle {
                    corner.color.iter_mut().zip(color).for_each(|(channel, by)| *channel *= by);
                }
            }
        }
    }

    pub fn camera(&self) -> Camera {
        let target = Vector::Y * self.size.y / 2.0;
        Camera { target, offset: vec3(0.0, 6.0, 25.0), bearing: -0.4 }
    }

    pub fn street(&self, engine: Engine) -> Result<Street> {
        let mut game = Game::new(engine)?;
        let mut material = Material::BRICK.with_threshold(THRESHOLD);
        material.toughness = Material::toughness(TOUGHNESS).toughness;
        let graph = game.add_model(&self.graph, material)?;
        let object = game.add_object(graph, Pose::from_translation(self.translation))?;
        // A shape that cannot be solved, or that is all anchors, still breaks where it is hit.
        _ = game.world.set_safety_factor(object, SAFETY_FACTOR);
        // The solve could not wait for a GPU, which is no fault of the device's.
        game.world.engine_mut().take_incidents();
        Ok(Street { level: Level::Terrace, game, models: [(graph, self.mesh.clone())].into() })
    }

    /// Blasts its foot, row by row. Call it before each step, counting from 0, until it says that it is done.
    pub fn demolish(&self, game: &mut Game, step: u64) -> bool {
        let count = |side: f32| (side / BLAST_PITCH).ceil().max(1.0) as u64;
        let along =
            |index: u64, side: f32| ((index as f32 + 0.5) / count(side) as f32 - 0.5) * side;
        let (blast, Vector { x, y, z }) = (step / BLAST_PAUSE, self.size);
        let (row, column) = (blast / count(x), blast % count(x));
        if step.is_multiple_of(BLAST_PAUSE) && row < count(z) {
            game.blast(vec3(along(column, x), y.min(1.0), -along(row, z)), BLAST_RADIUS);
        }
        row >= count(z)
    }
}
