//! The sandbox's terrace or a visitor's model, with a player's controls.

use rapier3d::prelude::glamx::{vec2, vec3};
use rapier3d::prelude::*;
use sandbox::game::STEP;
use sandbox::render::Camera;
use sandbox::street::{Level, Street, demolish_terrace};
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::host::{Outcome, record};
use crate::model::Model;
use crate::processor::Processor;
use crate::screen::Screen;
use crate::tally::Tally;

/// In radians. From straight above, the camera would have no up.
const MAX_ELEVATION: f32 = 1.3;

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Weapon {
    Cannonball,
    Blast,
    Blade,
}

#[wasm_bindgen]
pub struct Play {
    street: Street,
    /// What stands in place of the terrace.
    model: Option<Model>,
    /// Counts the streets that have been built.
    edition: u32,
    processor: Processor,
    camera: Camera,
    /// The frame in which the scripted attack began, until it is over.
    attack: Option<u64>,
    /// Whether a step has finished but for its rubble, which a GPU still has.
    awaits_rubble: bool,
    tally: Tally,
}

#[wasm_bindgen]
impl Play {
    /// It breaks on the CPU until it is told otherwise.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Outcome<Play> {
        let processor = Processor::cpu();
        Ok(Self {
            street: Street::new(Level::Terrace, processor.engine()?)?,
            model: None,
            edition: 0,
            processor,
            camera: Level::Terrace.camera(),
            attack: None,
            awaits_rubble: false,
            tally: Tally::default(),
        })
    }

    #[wasm_bindgen(js_name = stepMs)]
    pub fn step_ms() -> f32 {
        STEP * 1e3
    }

    /// The street keeps its damage and its rubble.
    #[wasm_bindgen(js_name = breakOn)]
    pub fn break_on(&mut self, processor: &Processor) -> Outcome {
        *self.street.game.world.engine_mut() = processor.engine()?;
        (self.processor, self.tally) = (processor.clone(), Tally::default());
        Ok(())
    }

    /// Puts up a model, or with none the terrace. If that fails, what stood before still does.
    pub fn show(&mut self, model: Option<Model>) -> Outcome {
        self.replace(street(model.as_ref(), &self.processor)?);
        self.camera = model.as_ref().map_or(Level::Terrace.camera(), Model::camera);
        self.model = model;
        Ok(())
    }

    pub fn rebuild(&mut self) -> Outcome {
        self.replace(street(self.model.as_ref(), &self.processor)?);
        Ok(())
    }

    fn replace(&mut self, street: Street) {
        (self.street, self.edition) = (street, self.edition + 1);
        (self.attack, self.awaits_rubble, self.tally) = (None, false, Tally::default());
    }

    /// Starts an attack on the ground floors, or on a model's foot.
    pub fn demolish(&mut self) {
        let world = &self.street.game.world;
        self.attack = Some(world.frame() + u64::from(world.has_step_in_flight()));
    }

    /// At a pixel of a picture of this size.
    pub fn fire(&mut self, weapon: Weapon, x: f32, y: f32, width: u32, height: u32) {
        let (game, eye) = (&mut self.street.game, self.camera.eye());
        let heading = self.camera.ray([width.max(1), height.max(1)], vec2(x, y));
        let Some(point) = game.first_hit(eye, heading) else { return };
        match weapon {
            Weapon::Cannonball => game.shoot(eye - Vector::Y, point),
            // From just under the surface, a blast throws its rubble towards the player.
            Weapon::Blast => game.blast(point + heading * 0.6, 2.4),
            // Long enough for a whole building, which a shorter cut would leave standing.
            Weapon::Blade => {
                let ahead = heading.with_y(0.0).normalize_or_zero();
                game.slash(point + ahead * 4.0, ahead * 9.0, ahead.cross(Vector::Y) * 18.0);
            }
        }
    }

    /// Moves the eye round what it looks at, and up or down, in radians.
    pub fn orbit(&mut self, round: f32, up: f32) {
        let offset = self.camera.offset;
        let elevation = (offset.y.atan2(offset.z) + up).clamp(0.0, MAX_ELEVATION);
        self.camera.offset = vec3(0.0, elevation.sin(), elevation.cos()) * offset.length();
        self.camera.bearing += round;
    }

    /// Whether more steps would change nothing.
    #[wasm_bindgen(js_name = isAtRest)]
    pub fn is_at_rest(&mut self) -> Outcome<bool> {
        let game = &mut self.street.game;
        let is_awake = |(_, body): (_, &RigidBody)| body.is_dynamic() && !body.is_sleeping();
        Ok(self.attack.is_none()
            && game.weapons.blasts.is_empty()
            && game.weapons.blades.is_empty()
            && !game.world.has_step_in_flight()
            && game.world.is_at_rest()
            && !game.physics.bodies.iter().any(is_awake)
            && !self.awaits_rubble
            && game.world.rubble_in_motion()? == 0)
    }

    /// Starts a step or moves it on, without waiting, and says whether it has finished.
    pub fn advance(&mut self) -> Outcome<bool> {
        let game = &mut self.street.game;
        if !self.awaits_rubble {
            if !game.world.has_step_in_flight() {
                self.attack.take_if(|began| {
                    let step = game.world.frame() - *began;
                    match &self.model {
                        Some(model) => model.demolish(game, step),
                        None => demolish_terrace(game, step),
                    }
                });
                game.start_step()?;
            }
            if !game.poll_step() {
                return Ok(false);
            }
            game.finish_step()?;
        }
        self.awaits_rubble = !game.world.poll_rubble();
        if !self.awaits_rubble {
            self.tally.add(game.world.engine_mut());
        }
        Ok(!self.awaits_rubble)
    }

    pub fn draw(&mut self, screen: &mut Screen, width: u32, height: u32) -> Outcome {
        Ok(screen.draw(&mut self.street, self.edition, self.camera, [width, height])?)
    }

    pub fn status(&self) -> Outcome<JsValue> {
        let world = &self.street.game.world;
        record(&json!({
            "pieces": world.piece_count(),
            "rubble": world.rubble_slots().map_or(0, |slots| slots.count()),
            "tally": self.tally,
        }))
    }
}

fn street(model: Option<&Model>, processor: &Processor) -> anyhow::Result<Street> {
    match model {
        Some(model) => model.street(processor.engine()?),
        None => Street::new(Level::Terrace, processor.engine()?),
    }
}
