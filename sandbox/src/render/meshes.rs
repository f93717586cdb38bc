//! The meshes of the models and of the scenery, on the device.

use anyhow::Result;
use rapier3d::math::glamx::{Vec3, vec3};
use shockfront::drawing::{Mesh, MeshPart};
use shockfront::{Graph, Solid};
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

/// Colours are sRGB.
#[derive(Clone, Copy)]
pub struct Paint {
    pub outer: u32,
    pub inner: u32,
    /// How much the brightness differs between fragments, from 0 to 1.
    pub mottle: f32,
}

/// A graph's solids, with a paint for each fragment. Inner faces are a part of their own, which
/// unbroken objects then skip.
pub fn painted(graph: &Graph, paints: &[Paint]) -> Result<Mesh> {
    let mut mesh = Mesh::from_solids(graph, |_, is_inner| is_inner.into())?.with_cracks()?;
    for vertex in &mut mesh.vertices {
        let Paint { outer, inner, mottle } = paints[vertex.fragment as usize];
        let is_outer = vertex.bond == shockfront::drawing::Vertex::NO_BOND;
        let shade = 1.0 - mottle * scatter(vertex.fragment);
        vertex.color = (linear(if is_outer { outer } else { inner }) * shade).extend(1.0).into();
    }
    Ok(mesh)
}

pub struct DeviceMesh {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    parts: Vec<MeshPart>,
}

impl DeviceMesh {
    pub fn new(device: &wgpu::Device, mesh: &Mesh) -> Self {
        Self {
            vertices: buffer(device, &mesh.vertices, BufferUsages::VERTEX),
            indices: buffer(device, &mesh.indices, BufferUsages::INDEX),
            parts: mesh.parts.clone(),
        }
    }

    /// A cube from -1 to 1, and a faceted ball of radius 1.
    pub fn cube_and_ball(device: &wgpu::Device) -> Result<[Self; 2]> {
        let mesh_of = |solid| -> Result<Self> {
            let graph = Graph::new([[0.0; 3]], [])?.with_solids([solid])?;
            Ok(Self::new(device, &Mesh::from_solids(&graph, |_, _| 0)?))
        };
        let ball = Solid::new(0, (0..48).map(|index| on_sphere(index, 48)));
        Ok([mesh_of(Solid::cuboid(0, [-1.0; 3], [1.0; 3]))?, mesh_of(ball)?])
    }

    /// One draw for each part.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        instances_of: impl Fn(&MeshPart) -> std::ops::Range<u32>,
    ) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        for part in self.parts.iter().filter(|part| !instances_of(part).is_empty()) {
            pass.draw_indexed(part.indices.clone(), 0, instances_of(part));
        }
    }
}

pub fn buffer(
    device: &wgpu::Device,
    items: &[impl bytemuck::Pod],
    usage: BufferUsages,
) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(items);
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// One of `count` points spread evenly along a spiral.
pub fn on_sphere(index: u32, count: u32) -> Vec3 {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let y = 1.0 - (2 * index + 1) as f32 / count as f32;
    let (sin, cos) = (GOLDEN_ANGLE * index as f32).sin_cos();
    (vec3(cos, 0.0, sin) * (1.0 - y * y).sqrt()).with_y(y)
}

/// A number from 0 to 1 that shows no pattern from one index to the next.
pub fn scatter(index: u32) -> f32 {
    let mixed = (index + 1).wrapping_mul(0x9e37_79b9);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 24) as f32 / 255.0
}

pub fn linear(srgb: u32) -> Vec3 {
    let [_, red, green, blue] = srgb.to_be_bytes().map(f32::from);
    (vec3(red, green, blue) / 255.0).powf(2.2)
}
