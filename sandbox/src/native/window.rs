//! Plays the script in a window, where the player can join in.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rapier3d::prelude::glamx::Vec2;
use rapier3d::prelude::*;
use sandbox::game::STEP;
use sandbox::render::{Camera, Renderer};
use sandbox::street::{Level, Street};
use wgpu::CurrentSurfaceTexture;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{ElementState, MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use crate::device::SharedDevice;

const TITLE: &str = "shockfront: left click blasts, right click shoots, B cuts, R rebuilds";
/// A machine that falls further behind than this plays in slow motion.
const MAX_STEPS_PER_FRAME: u32 = 4;

pub fn run(events: EventLoop<()>, level: Level, frames: Option<u32>, on_cpu: bool) -> Result<()> {
    let mut app = App { play: None, level, frames_left: frames, on_cpu, outcome: Ok(()) };
    events.run_app(&mut app)?;
    app.outcome
}

struct App {
    play: Option<Play>,
    level: Level,
    frames_left: Option<u32>,
    on_cpu: bool,
    outcome: Result<()>,
}

impl App {
    fn exit_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let outcome =
            Play::open(events, self.level, self.on_cpu).map(|play| self.play = Some(play));
        self.exit_on_error(events, outcome);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(play) = &mut self.play else { return };
        if event == WindowEvent::CloseRequested || self.frames_left == Some(0) {
            return events.exit();
        }
        if event == WindowEvent::RedrawRequested {
            self.frames_left = self.frames_left.map(|frames| frames - 1);
        }
        let outcome = play.handle(event);
        self.exit_on_error(events, outcome);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the display does.
        self.play = None;
    }
}

struct Play {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    shared: SharedDevice,
    /// Made again whenever the surface changes.
    renderer: Option<Renderer>,
    street: Street,
    camera: Camera,
    cursor: Vec2,
    next_step: Instant,
}

impl Play {
    fn open(events: &ActiveEventLoop, level: Level, on_cpu: bool) -> Result<Self> {
        let attributes = Window::default_attributes().with_title(TITLE);
        let window = Arc::new(
            events.create_window(attributes.with_inner_size(LogicalSize::new(1280, 640)))?,
        );
        let display = Box::new(events.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone())?;
        let shared = SharedDevice::open(&instance, Some(&surface), on_cpu)?;
        let street = Street::new(level, shared.engine()?)?;
        println!("breaking on {}", street.game.world.engine().description());
        window.request_redraw();
        let (camera, cursor, next_step) = (level.camera(), Vec2::ZERO, Instant::now());
        Ok(Self { window, surface, shared, renderer: None, street, camera, cursor, next_step })
    }

    fn handle(&mut self, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => {
                self.catch_up()?;
                self.draw()?;
                self.window.request_redraw();
            }
            WindowEvent::Resized(_) => self.renderer = None,
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = Vec2::from_array(position.into())
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } => {
                self.click(button)
            }
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                if let PhysicalKey::Code(key) = event.physical_key {
                    self.press(key)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn click(&mut self, button: MouseButton) {
        let Some((point, heading)) = self.under_cursor() else { return };
        match button {
            // From just under the surface, a blast throws its rubble towards the player.
            MouseButton::Left => self.street.game.blast(point + heading * 0.6, 2.0),
            MouseButton::Right => self.street.game.shoot(self.camera.eye() - Vector::Y, point),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyCode) -> Result<()> {
        match key {
            KeyCode::ArrowLeft => self.camera.bearing -= 0.05,
            KeyCode::ArrowRight => self.camera.bearing += 0.05,
            KeyCode::KeyR => {
                self.street = Street::new(self.street.level, self.shared.engine()?)?;
                self.renderer = None;
            }
            KeyCode::KeyB => {
                if let Some((point, heading)) = self.under_cursor() {
                    let ahead = heading.with_y(0.0).normalize_or_zero();
                    self.street.game.slash(point, ahead * 2.0, ahead.cross(Vector::Y) * 6.0);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The point that the cursor is on, and the direction to it.
    fn under_cursor(&self) -> Option<(Vector, Vector)> {
        let heading = self.camera.ray(self.size(), self.cursor);
        Some((self.street.game.first_hit(self.camera.eye(), heading)?, heading))
    }

    fn size(&self) -> [u32; 2] {
        <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1))
    }

    fn catch_up(&mut self) -> Result<()> {
        let now = Instant::now();
        for _ in 0..MAX_STEPS_PER_FRAME {
            if self.next_step > now {
                return Ok(());
            }
            self.street.step()?;
            self.next_step += Duration::from_secs_f32(STEP);
        }
        self.next_step = self.next_step.max(now);
        Ok(())
    }

    fn configure(&self) -> Result<Renderer> {
        let (SharedDevice { adapter, device, queue, gpu }, size) = (&self.shared, self.size());
        let mut config = (self.surface.get_default_config(adapter, size[0], size[1]))
            .context("the adapter cannot draw to this window")?;
        let formats = self.surface.get_capabilities(adapter).formats;
        config.format =
            formats.into_iter().find(|format| format.is_srgb()).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        self.surface.configure(device, &config);
        Renderer::new((device, queue), gpu.as_ref(), &self.street.models, size, config.format)
    }

    fn draw(&mut self) -> Result<()> {
        let mut renderer = self.renderer.take().map_or_else(|| self.configure(), Ok)?;
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                let target = frame.texture.create_view(&Default::default());
                renderer.draw(&mut self.street.game, self.camera, &target)?;
                self.shared.queue.present(frame);
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => return Ok(()),
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                bail!("the window's surface was lost")
            }
        }
        self.renderer = Some(renderer);
        Ok(())
    }
}
