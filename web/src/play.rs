//! The sandbox's building, with a player's controls.

use rapier3d::prelude::glamx::vec2;
use rapier3d::prelude::*;
use sandbox::game::STEP;
use sandbox::render::Camera;
use sandbox::street::{Street, attack_building};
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
    /// The frame in which the scripted attack began.
    attack: Option<u64>,
    tally: Tally,
}

#[wasm_bindgen]
impl Play {
    /// It breaks on the CPU until it is told otherwise.
    pub async fn open(canvas: HtmlCanvasElement) -> Outcome<Play> {
        let (screen, processor) = (Screen::open(canvas).await?, Processor::cpu());
        let street = Street::with_building_alone(processor.engine()?)?;
        let (camera, tally) = (Camera::BUILDING, Tally::default());
        Ok(Self { screen, street, processor, camera, size: [1; 2], attack: None, tally })
    }

    #[wasm_bindgen(js_name = stepMs)]
    pub fn step_ms() -> f32 {
        STEP * 1e3
    }

    /// The building keeps its damage.
    #[wasm_bindgen(js_name = breakOn)]
    pub fn break_on(&mut self, processor: &Processor) -> Outcome {
        *self.street.game.world.engine_mut() = processor.engine()?;
        self.processor = processor.clone();
        Ok(())
    }

    pub fn rebuild(&mut self) -> Outcome {
        self.street = Street::with_building_alone(self.processor.engine()?)?;
        (self.attack, self.tally) = (None, Tally::default());
        self.screen.forget_models();
        Ok(())
    }

    /// Starts the sandbox's attack on the ground floor.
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
            // Long enough for the whole building, which a shorter cut would leave standing.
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
    pub fn is_at_rest(&self) -> bool {
        let game = &self.street.game;
        let is_awake = |(_, body): (_, &RigidBody)| body.is_dynamic() && !body.is_sleeping();
        self.attack != Some(game.world.frame())
            && game.weapons.blasts.is_empty()
            && game.weapons.blades.is_empty()
            && game.dust.is_empty()
            && !game.world.has_step_in_flight()
            && game.world.is_at_rest()
            && !game.physics.bodies.iter().any(is_awake)
    }

    /// Starts a step or moves it on, without waiting, and says whether it has finished.
    pub fn advance(&mut self) -> Outcome<bool> {
        let game = &mut self.street.game;
        if !game.world.has_step_in_flight() {
            if let Some(began) = self.attack {
                attack_building(game, game.world.frame() - began);
            }
            game.start_step()?;
        }
        if !game.poll_step() {
            return Ok(false);
        }
        game.finish_step()?;
        self.tally.add(game.world.engine_mut());
        Ok(true)
    }

    pub fn draw(&mut self, width: u32, height: u32) -> Outcome {
        self.size = [width.max(1), height.max(1)];
        Ok(self.screen.draw(&mut self.street, self.camera, self.size)?)
    }

    pub fn status(&self) -> Outcome<JsValue> {
        let (game, adapter) = (&self.street.game, self.screen.adapter.get_info());
        let (mut mass, mut moment) = (0.0, 0.0);
        for (_, body) in game.bodies.iter() {
            let pose = game.physics.bodies[body.handle].position();
            let body_mass = body.contents.mass.unwrap_or_default();
            mass += body_mass;
            moment += body_mass * pose.transform_point(body.contents.center_of_mass.into()).y;
        }
        record(&json!({
            "pieces": game.world.piece_count(),
            "center_height": if mass > 0.0 { moment / mass } else { 0.0 },
            "backend": game.world.engine().backend().to_string(),
            "tally": self.tally,
            "drawn_with": if adapter.backend == wgpu::Backend::Gl { "WebGL 2" } else { "WebGPU" },
            "drawn_in_software": adapter.device_type == wgpu::DeviceType::Cpu,
        }))
    }
}
