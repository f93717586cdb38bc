//! A game's render pass, with the shipped WGSL.

use shockfront::drawing::{Mesh, Vertex};
use shockfront::gpu::wgpu30::{DeviceDrawing, wgpu};
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Budget, Error, Placement, Query, RubbleSettings, World};
use wgpu::util::DeviceExt;

use crate::device::{engine_on, tiny_limits, turn};
use crate::support::engine;
use crate::{cubes, rows_of};

const SIZE: u32 = 64;

/// Looks down z at x and y from -8 to 8, with depth added to x so that faces across x show. Red is a
/// fragment's id plus one, green marks an inner face, and blue is the damage at the triangle's edge.
const SHADER: &str = "
struct Shaded { @builtin(position) clip: vec4<f32>, @location(0) color: vec3<f32> }

@vertex
fn place(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3<f32>,
    @location(4) fragment: u32,
    @location(5) bond: u32,
    @location(6) crack_bond: u32,
) -> Shaded {
    let at = drawing_to_world(drawing_pose(instance, fragment, bond), position);
    let inner = f32(bond != DRAWING_NO_BOND);
    let color = vec3(f32(fragment + 1u) / 255.0, inner, drawing_damage(instance, crack_bond));
    return Shaded(vec4(vec2(at.x - at.z, at.y) / 8.0, 0.5, 1.0), color);
}

@fragment
fn shade(shaded: Shaded) -> @location(0) vec4<f32> {
    return vec4(shaded.color, 1.0);
}";

struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    drawing: DeviceDrawing,
    pipeline: wgpu::RenderPipeline,
    mesh: Mesh,
}

struct Picture(Vec<[u8; 4]>);

impl Picture {
    fn at(&self, x: f32, y: f32) -> [u8; 3] {
        let [column, row] = [8.0 + x, 8.0 - y].map(|at| (at * SIZE as f32 / 16.0) as usize);
        *self.0[row * SIZE as usize + column].first_chunk().unwrap()
    }
}

impl Renderer {
    /// With no test of depth, an inner face that was not hidden would cover the outer ones.
    fn new((device, queue): (wgpu::Device, wgpu::Queue), gpu: Option<&Gpu>, mesh: Mesh) -> Self {
        let drawing =
            gpu.map_or_else(|| DeviceDrawing::new(&device, &queue), DeviceDrawing::sharing);
        let source = wgpu::ShaderSource::Wgsl((drawing.wgsl(0) + SHADER).into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(drawing.layout())],
            ..Default::default()
        });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(Vertex::WGPU30_LAYOUT)],
            },
            primitive: wgpu::PrimitiveState {
                cull_mode: Some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(wgpu::TextureFormat::Rgba8Unorm.into())],
            }),
            multiview_mask: None,
            cache: None,
        });
        Self { device, queue, drawing, pipeline, mesh }
    }

    fn draw(&mut self, world: &mut World) -> Picture {
        let Self { device, queue, drawing, pipeline, mesh } = self;
        let buffer = |contents, usage| {
            let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
            device.create_buffer_init(&descriptor)
        };
        let vertices = buffer(bytemuck::cast_slice(&mesh.vertices), wgpu::BufferUsages::VERTEX);
        let indices = buffer(bytemuck::cast_slice(&mesh.indices), wgpu::BufferUsages::INDEX);
        let blank = [0; (4 * SIZE * SIZE) as usize];
        let pixels = buffer(&blank, wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIZE, height: SIZE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });

        let batches = world.draw_to_wgpu30(drawing).unwrap().batches();
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, drawing.bind_group(), &[]);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for batch in batches {
            for part in &mesh.parts {
                pass.draw_indexed(part.indices.clone(), 0, batch.instances_of(part));
            }
        }
        drop(pass);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &pixels, layout };
        encoder.copy_texture_to_buffer(target.as_image_copy(), destination, target.size());
        queue.submit([encoder.finish()]);
        pixels.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        Picture(bytemuck::pod_collect_to_vec(&pixels.get_mapped_range(..).unwrap()))
    }
}

fn mesh_of_cubes(count: u32) -> Mesh {
    let mesh = Mesh::from_solids(&cubes(count), |_, is_inner| is_inner.into());
    mesh.unwrap().with_cracks().unwrap()
}

#[test]
fn a_buffer_and_a_texture_both_show_cracks_breaks_and_moves() {
    let Some(turn) = turn() else { return };
    for limits in [wgpu::Limits::default(), wgpu::Limits::downlevel_webgl2_defaults()] {
        let mut renderer = Renderer::new(turn.game_device(limits), None, mesh_of_cubes(4));
        let (mut world, rows) = rows_of(engine(Backend::Cpu), cubes(4), 2);
        let whole = renderer.draw(&mut world);
        let fronts = |picture: &Picture, y| [0.0, 1.0, 2.0, 3.0].map(|x| picture.at(x - 0.5, y)[0]);
        assert_eq!([fronts(&whole, 0.0), fronts(&whole, 2.0)], [[1, 2, 3, 4]; 2]);
        assert!(whole.0.iter().all(|pixel| pixel[1] == 0 && pixel[2] == 0));

        // Enough to outgrow the device's first table, and to fill several rows of a texture.
        let graph = world.scene().graph_of(rows[0]).unwrap();
        (0..900).for_each(|_| _ = world.add_object(graph, Placement::at([0.0, 99.0, 0.0])));
        world.remove_fragment(rows[1], 3).unwrap();
        world.sever(rows[0], 2).unwrap();
        let chip = Query::radial([0.5, 2.0, 0.0], 0.1, 0.2).with_damage(5.0);
        let piece = world.step(&[chip]).unwrap().pieces()[0].object.unwrap();
        let broken = renderer.draw(&mut world);
        assert!([-0.1, 0.1].iter().all(|&x| matches!(broken.at(x, 2.0)[2], 127 | 128)));
        assert_eq!([broken.at(2.6, 2.0), broken.at(3.6, 2.0)], [[3, 255, 0], [0; 3]]);
        assert_eq!([broken.at(0.6, 0.0), broken.at(1.4, 0.0)].map(|pixel| pixel[1]), [0; 2]);

        // A half turn about z, at twice the size, puts its centre at (-4, -4).
        let placement = Placement::at([2.0, -4.0, 0.0]).with_rotation([0.0, 0.0, 1.0, 0.0]);
        world.move_object(piece, placement.with_scale(2.0)).unwrap();
        world.remove_object(rows[1]).unwrap();
        let moved = renderer.draw(&mut world);
        assert_eq!([moved.at(-5.8, -4.8), moved.at(-2.2, -3.2)], [[4, 0, 255], [4, 255, 0]]);
        assert_eq!([fronts(&moved, 0.0), fronts(&moved, 2.0)], [[1, 2, 3, 3], [0; 4]]);
    }
}

#[test]
fn a_table_that_the_device_cannot_bind_is_an_error() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(tiny_limits());
    let (mut world, _) = rows_of(engine(Backend::Cpu), cubes(2), 1000);
    let error = world.draw_to_wgpu30(&mut DeviceDrawing::new(&device, &queue)).unwrap_err();
    assert!(matches!(error, Error::Limit { limit: 4096, .. }), "{error}");
}

#[test]
fn rubble_shows_where_the_world_has_it_and_is_not_read_back_from_a_shared_device() {
    let Some(turn) = turn() else { return };
    let shared = turn.game_device(Default::default());
    let gpu = Gpu::from_wgpu30(shared.0.clone(), shared.1.clone(), &GpuOptions::default()).unwrap();
    let webgl = turn.game_device(wgpu::Limits::downlevel_webgl2_defaults());
    let ways = [
        (engine(Backend::Cpu), webgl, None),
        (turn.engine(), shared.clone(), Some(&gpu)),
        (engine_on(gpu.clone()), shared, Some(&gpu)),
    ];
    let [in_texture, read_back, on_device] = ways.map(|(engine, device, gpu)| {
        let mut renderer = Renderer::new(device, gpu, mesh_of_cubes(4));
        let (mut world, rows) = rows_of(engine, cubes(4), 1);
        world.move_object(rows[0], Placement::at([-5.0, 5.0, 0.0]).with_scale(2.0)).unwrap();
        world.set_budget(Budget::default().with_pieces_alive(0)).unwrap();
        // Gravity at a slant gives rubble a space of its own.
        let settings = RubbleSettings::default().with_cell(0.5).with_gravity([5.0, -9.0, 0.0]);
        world.set_rubble(Some(settings.with_burst(0.5))).unwrap();
        world.sever(rows[0], 2).unwrap();
        world.step(&[]).unwrap();
        world.remove_object(rows[0]).unwrap();
        for _ in 0..60 {
            world.step(&[]).unwrap();
            world.draw_to_wgpu30(&mut renderer.drawing).unwrap();
        }
        world.rubble_in_motion().unwrap();
        let picture = renderer.draw(&mut world);
        let words = world.draw_to_wgpu30(&mut renderer.drawing).unwrap().words().len();

        // An object in the piece's place looks the same.
        let piece = world.rubble().unwrap().unwrap().pieces().next().unwrap();
        assert!(piece.position[1] < 2.0 && piece.rotation[3] < 0.999);
        let (mut twin, rows) = rows_of(crate::support::engine(Backend::Cpu), cubes(4), 1);
        (0..3).for_each(|fragment| twin.remove_fragment(rows[0], fragment).unwrap());
        twin.step(&[]).unwrap();
        let turned = Placement::at(piece.position).with_rotation(piece.rotation).with_scale(2.0);
        let placement = Placement { translation: turned.to_world([-3.0, 0.0, 0.0]), ..turned };
        twin.move_object(rows[0], placement).unwrap();
        let expected = renderer.draw(&mut twin);
        assert!(expected.0.iter().filter(|pixel| pixel[0] == 4).count() > 60);
        assert!(picture.0.iter().zip(expected.0).filter(|(a, b)| *a != b).count() < 3);
        words
    });
    assert!(in_texture == read_back && on_device + 256 * 13 <= read_back);
}
