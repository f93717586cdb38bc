//! Draws the game: a shadow map, then the view.

mod camera;
mod meshes;
mod pipelines;
mod scenery;

use std::collections::BTreeMap;

use anyhow::Result;
pub use camera::Camera;
use meshes::{DeviceMesh, buffer, linear};
pub use meshes::{Paint, painted};
pub use pipelines::attachment;
use pipelines::{DEPTH, MODEL_BUFFERS, SAMPLES, SCENERY_BUFFERS, pipeline, view_layout};
use rapier3d::math::glamx::{Vec3, vec3};
use scenery::Scenery;
use shockfront::GraphId;
use shockfront::drawing::Mesh;
use shockfront::gpu::Gpu;
use shockfront::gpu::wgpu30::DeviceDrawing;
use wgpu::{BindingResource, BufferUsages, TextureUsages};

use crate::game::Game;

const SUN: Vec3 = vec3(-0.6, 0.62, 0.5);
const HAZE: u32 = 0xc4dcf0;
const SHADOW_SIZE: u32 = 2048;

/// `View` in the shader.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct View {
    to_clip: [f32; 16],
    to_shadow: [f32; 16],
    eye: [f32; 4],
    sun: [f32; 4],
    haze: [f32; 4],
    flash: [f32; 4],
}

struct Pass {
    models: wgpu::RenderPipeline,
    scenery: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
    depth: wgpu::TextureView,
}

impl Pass {
    fn new(
        device: &wgpu::Device,
        (module, drawing): (&wgpu::ShaderModule, &DeviceDrawing),
        format: Option<wgpu::TextureFormat>,
        resources: &[BindingResource],
        depth: wgpu::TextureView,
    ) -> Self {
        let of_view = view_layout(device, format.is_some());
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&of_view), Some(drawing.layout())],
            ..Default::default()
        });
        let pipeline = |name: &str, buffers| {
            let name = format!("{}_{name}", if format.is_some() { "project" } else { "shadow" });
            let (entry_point, compilation_options) = (Some(&*name), Default::default());
            let vertex = wgpu::VertexState { module, entry_point, compilation_options, buffers };
            pipeline(device, &layout, vertex, format)
        };
        let entries = (0..).zip(resources.iter().cloned());
        let entries = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &of_view,
            entries: &entries.collect::<Vec<_>>(),
        });
        let models = pipeline("model", MODEL_BUFFERS);
        Self { models, scenery: pipeline("scenery", SCENERY_BUFFERS), bindings, depth }
    }

    fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        colors: &[Option<wgpu::RenderPassColorAttachment>],
    ) -> wgpu::RenderPass<'a> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: colors,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(cleared(1.0)),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.bindings, &[]);
        pass
    }
}

fn cleared<T>(value: T) -> wgpu::Operations<T> {
    wgpu::Operations { load: wgpu::LoadOp::Clear(value), store: wgpu::StoreOp::Store }
}

pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    size: [u32; 2],
    drawing: DeviceDrawing,
    models: BTreeMap<GraphId, DeviceMesh>,
    cube_and_ball: [DeviceMesh; 2],
    view: wgpu::Buffer,
    samples: wgpu::TextureView,
    shadows: Pass,
    shading: Pass,
}

impl Renderer {
    /// For targets of this size and sRGB format. `gpu` is the library's, if it runs on the same device.
    pub fn new(
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        gpu: Option<&Gpu>,
        models: &BTreeMap<GraphId, Mesh>,
        size: [u32; 2],
        format: wgpu::TextureFormat,
    ) -> Result<Self> {
        let drawing = gpu.map_or_else(|| DeviceDrawing::new(device, queue), DeviceDrawing::sharing);
        let source =
            wgpu::ShaderSource::Wgsl((drawing.wgsl(1) + include_str!("street.wgsl")).into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let view = buffer(
            device,
            &[0u8; size_of::<View>()],
            BufferUsages::UNIFORM | BufferUsages::COPY_DST,
        );
        let shadow_map =
            attachment(device, [SHADOW_SIZE; 2], DEPTH, 1, TextureUsages::TEXTURE_BINDING);
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        });
        let resources = [
            view.as_entire_binding(),
            BindingResource::TextureView(&shadow_map),
            BindingResource::Sampler(&sampler),
        ];
        let [samples, depth] = [format, DEPTH]
            .map(|format| attachment(device, size, format, SAMPLES, TextureUsages::empty()));
        let shader = (&module, &drawing);
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            size,
            models: models.iter().map(|(&id, mesh)| (id, DeviceMesh::new(device, mesh))).collect(),
            cube_and_ball: DeviceMesh::cube_and_ball(device)?,
            samples,
            shadows: Pass::new(device, shader, None, &resources[..1], shadow_map.clone()),
            shading: Pass::new(device, shader, Some(format), &resources, depth),
            drawing,
            view,
        })
    }

    /// Each pass has up to two draws for each model, however many are placed and broken, and two more.
    pub fn draw(
        &mut self,
        game: &mut Game,
        camera: Camera,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        let (scenery, haze) = (Scenery::of(game), linear(HAZE));
        let drawing = game.world.draw_to_wgpu30(&mut self.drawing)?;
        let view = View {
            to_clip: camera.to_clip(self.size).to_cols_array(),
            to_shadow: camera.to_shadow(SUN).to_cols_array(),
            eye: camera.eye().extend(1.0).into(),
            sun: SUN.normalize().extend(0.0).into(),
            haze: haze.extend(1.0).into(),
            flash: scenery.flash,
        };
        self.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));
        let cubes = scenery.cubes.len() as u32;
        let props = [scenery.cubes, scenery.balls].concat();
        let instances = buffer(&self.device, &props, BufferUsages::VERTEX);

        let [r, g, b] = haze.to_array().map(f64::from);
        let color = Some(wgpu::RenderPassColorAttachment {
            view: &self.samples,
            depth_slice: None,
            resolve_target: Some(target),
            ops: cleared(wgpu::Color { r, g, b, a: 1.0 }),
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for (of_pass, colors) in [(&self.shadows, &[][..]), (&self.shading, &[color])] {
            let mut pass = of_pass.begin(&mut encoder, colors);
            pass.set_bind_group(1, self.drawing.bind_group(), &[]);
            pass.set_pipeline(&of_pass.models);
            for batch in drawing.batches() {
                self.models[&batch.graph].draw(&mut pass, |part| batch.instances_of(part));
            }
            pass.set_pipeline(&of_pass.scenery);
            pass.set_vertex_buffer(1, instances.slice(..));
            self.cube_and_ball[0].draw(&mut pass, |_| 0..cubes);
            self.cube_and_ball[1].draw(&mut pass, |_| cubes..props.len() as u32);
        }
        self.queue.submit([encoder.finish()]);
        Ok(())
    }
}
