//! The sandbox's terrace, with a player's controls.

use rapier3d::prelude::glamx::vec2;
use rapier3d::prelude::*;
use sandbox::game::STEP;
use sandbox::render::Camera;
use sandbox::street::{Level, Street, demolish_terrace};
use serde_json::json;
use wasm_bindgen::prelude::*;
use wgpu::web_sys::HtmlCanvasElement;

use crate::host::{Outcome, record};
use crate::processor::Processor;
use crate::screen::Screen;
use crate::tally::Tally;

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Weapon {
    Cannonball,
    Blast,
    Blade,
}

#[wasm_bindgen]
pub struct Play {
    screen: Screen,
    street: Street,
    processor: Processor,
    camera: Camera,
    /// In pixels, of the latest picture.
    size: [u32; 2],
    /// The frame in which the scripted attack began, until it is over.
    attack: Option<u64>,
    /// Whether a step has finished but for its rubble, which a GPU still has.
    awaits_rubble: bool,
    tally: Tally,
}

#[wasm_bindgen]
impl Play {
    /// It breaks on the CPU until it is told otherwise.
    pub async fn open(canvas: HtmlCanvasElement) -> Outcome<Play> {
        let (screen, processor) = (Screen::open(canvas).await?, Processor::cpu());
        let street = Street::new(Level::Terrace, processor.engine()?)?;
        let (camera, tally) = (street.level.camera(), Tally::default());
        Ok(Self {
            screen,
            street,
            processor,
            camera,
            size: [1; 2],
            attack: None,
            awaits_rubble: false,
            tally,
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
        self.processor = processor.clone();
        Ok(())
    }

    pub fn rebuild(&mut self) -> Outcome {
        self.street = Street::new(Level::Terrace, self.processor.engine()?)?;
        (self.attack, self.tally) = (None, Tally::default());
        self.screen.forget_models();
        Ok(())
    }

    /// Starts the sandbox's attack on the ground floors.
    pub fn demolish(&mut self) {
        let world = &self.street.game.world;
        self.attack = Some(world.frame() + u64::from(world.has_step_in_flight()));
    }

    /// At a point of the picture, from 0 to 1 across and down.
    pub fn fire(&mut self, weapon: Weapon, across: f32, down: f32) {
        let (game, eye) = (&mut self.street.game, self.camera.eye());
        let pixel = vec2(across * self.size[0] as f32, down * self.size[1] as f32);
        let heading = self.camera.ray(self.size, pixel);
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

    pub fn turn(&mut self, radians: f32) {
        self.camera.bearing += radians;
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
                self.attack.take_if(|began| demolish_terrace(game, game.world.frame() - *began));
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

    pub fn draw(&mut self, width: u32, height: u32) -> Outcome {
        self.size = [width.max(1), height.max(1)];
        Ok(self.screen.draw(&mut self.street, self.camera, self.size)?)
    }

    pub fn status(&self) -> Outcome<JsValue> {
        let (game, adapter) = (&self.street.game, self.screen.adapter.get_info());
        record(&json!({
            "pieces": game.world.piece_count(),
            "rubble": game.world.rubble_slots().map_or(0, |slots| slots.count()),
            "backend": game.world.engine().backend().to_string(),
            "tally": self.tally,
            "drawn_with": if adapter.backend == wgpu::Backend::Gl { "WebGL 2" } else { "WebGPU" },
            "drawn_in_software": adapter.device_type == wgpu::DeviceType::Cpu,
        }))
    }
}
