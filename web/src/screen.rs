//! A canvas that the sandbox's renderer draws to, through WebGPU or else WebGL 2.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use sandbox::render::{Camera, Renderer, attachment};
use sandbox::street::Street;
use serde_json::json;
use wasm_bindgen::prelude::*;
use wgpu::web_sys::HtmlCanvasElement;
use wgpu::{CurrentSurfaceTexture, TextureFormat, TextureUsages};

use crate::host::{Outcome, record};

#[wasm_bindgen]
pub struct Screen {
    surface: wgpu::Surface<'static>,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    setup: Option<Setup>,
    is_lost: Arc<AtomicBool>,
}

/// Made again whenever the size or the models change.
struct Setup {
    size: [u32; 2],
    edition: u32,
    renderer: Renderer,
    /// Drawn to and then copied, where the canvas cannot be sRGB, as on WebGPU. An sRGB view of the
    /// canvas would not do: on SwiftShader, resolving samples into one comes out dark.
    picture: Option<wgpu::TextureView>,
}

#[wasm_bindgen]
impl Screen {
    pub async fn open(canvas: HtmlCanvasElement) -> Outcome<Screen> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::util::new_instance_with_webgpu_detection(descriptor).await;
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await?;
        let required_limits =
            wgpu::Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits());
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let is_lost = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        Ok(Self { surface, adapter, device, queue, setup: None, is_lost })
    }

    /// Whether its device or its canvas has gone, so that only a new one can draw.
    #[wasm_bindgen(js_name = isLost)]
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    pub fn describe(&self) -> Outcome<JsValue> {
        let adapter = self.adapter.get_info();
        record(&json!({
            "api": if adapter.backend == wgpu::Backend::Gl { "WebGL 2" } else { "WebGPU" },
            "software_adapter": adapter.device_type == wgpu::DeviceType::Cpu,
        }))
    }
}

impl Screen {
    /// `edition` changes whenever the street has other models.
    pub fn draw(
        &mut self,
        street: &mut Street,
        edition: u32,
        camera: Camera,
        size: [u32; 2],
    ) -> Result<()> {
        let size = size.map(|side| side.clamp(1, self.device.limits().max_texture_dimension_2d));
        let mut setup = match self.setup.take() {
            Some(setup) if (setup.size, setup.edition) == (size, edition) => setup,
            _ => self.configure(street, edition, size)?,
        };
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                let canvas = frame.texture.create_view(&Default::default());
                let target = setup.picture.as_ref().unwrap_or(&canvas);
                setup.renderer.draw(&mut street.game, camera, target)?;
                if let Some(picture) = &setup.picture {
                    self.copy(picture.texture(), &frame.texture);
                }
                self.queue.present(frame);
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => return Ok(()),
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                self.is_lost.store(true, Ordering::Relaxed);
            }
        }
        self.setup = Some(setup);
        Ok(())
    }

    fn copy(&self, from: &wgpu::Texture, to: &wgpu::Texture) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
        self.queue.submit([encoder.finish()]);
    }

    fn configure(&self, street: &Street, edition: u32, size: [u32; 2]) -> Result<Setup> {
        let config = self.surface.get_default_config(&self.adapter, size[0], size[1]);
        let mut config = config.context("the adapter cannot draw to the canvas")?;
        let formats = self.surface.get_capabilities(&self.adapter).formats;
        match formats.into_iter().find(TextureFormat::is_srgb) {
            Some(format) => config.format = format,
            None => config.usage |= TextureUsages::COPY_DST,
        }
        self.surface.configure(&self.device, &config);
        let format = config.format.add_srgb_suffix();
        let renderer =
            Renderer::new((&self.device, &self.queue), None, &street.models, size, format)?;
        let picture = (format != config.format)
            .then(|| attachment(&self.device, size, format, 1, TextureUsages::COPY_SRC));
        Ok(Setup { size, edition, renderer, picture })
    }
}
