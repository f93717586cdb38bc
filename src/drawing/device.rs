//! A copy of a drawing's table on a game's device.

use std::ops::Range;
use std::sync::Arc;

use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureUsages};

use super::{Drawing, WGSL};
use crate::Result;
use crate::backend::gpu::Gpu;
use crate::limits::require_within;

/// The words in a row of the texture: the widest that WebGL 2 promises. `texture.wgsl` has it too.
const ROW: usize = 2048;
/// Ranges with fewer words between them are written as one, as each write has a cost of its own.
const MAX_GAP: usize = 512;

const BUFFER_WGSL: &str = concat!(
    include_str!("../../shaders/rubble/packed.wgsl"),
    include_str!("../../shaders/rubble/pose.wgsl"),
    include_str!("../../shaders/drawing/drawing.wgsl"),
    include_str!("../../shaders/drawing/buffer.wgsl"),
);
const TEXTURE_WGSL: &str = include_str!("../../shaders/drawing/texture.wgsl");

#[derive(Debug)]
enum Memory {
    Buffer(wgpu::Buffer),
    /// For a device with no storage buffers, such as WebGL 2's.
    Texture(wgpu::TextureView),
}

/// A world's [`Drawing`] as one bind group on a game's device, which
/// [`World::draw_to_wgpu30`](crate::World::draw_to_wgpu30) keeps up to date. The world may run on
/// any backend. What wgpu objects to goes to the device's own error handler.
#[derive(Debug)]
pub struct DeviceDrawing {
    device: wgpu::Device,
    queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    memory: Memory,
    /// The words that it has room for.
    room: usize,
    bind_group: wgpu::BindGroup,
    version: u64,
    /// The library's GPU, if this is its device. Devices of two instances may compare as equal.
    shared: Option<Gpu>,
    /// The rubble that the bind group has, if that is not in the table.
    pieces: Option<wgpu::Buffer>,
}

impl DeviceDrawing {
    /// An empty one, on a device that the world does not use. It is a texture if the device has no
    /// storage buffers.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let ty = if has_storage(device) {
            let ty = wgpu::BufferBindingType::Storage { read_only: true };
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
        } else {
            wgpu::BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Uint,
                view_dimension: wgpu::TextureViewDimension::D2,
                multisampled: false,
            }
        };
        let visibility = ShaderStages::VERTEX;
        let entry = |binding| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("drawing"),
            entries: &[entry(0), entry(1)][..if has_storage(device) { 2 } else { 1 }],
        });
        let memory = Memory::new(device, ROW);
        let bind_group = bind(device, &layout, &memory, None);
        let (device, queue) = (device.clone(), queue.clone());
        Self {
            device,
            queue,
            layout,
            memory,
            room: ROW,
            bind_group,
            version: 0,
            shared: None,
            pieces: None,
        }
    }

    /// An empty one on this GPU's device. While a world moves its rubble on the same GPU, shaders read
    /// the pieces where they are, and none is read back.
    pub fn sharing(gpu: &Gpu) -> Self {
        let context = &gpu.compiled.context;
        Self { shared: Some(gpu.clone()), ..Self::new(&context.device, &context.queue) }
    }

    /// The text for a shader to include: [`WGSL`], and the bindings that it reads as this group.
    pub fn wgsl(&self, group: u32) -> String {
        let parts =
            if has_storage(&self.device) { [BUFFER_WGSL, ""] } else { [WGSL, TEXTURE_WGSL] };
        format!("const DRAWING_GROUP = {group}u;\n{}", parts.concat())
    }

    /// For a pipeline's layout. It never changes.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// For a render pass. An update may replace it.
    pub fn bind_group(&self) -> &wgpu::BindGroup {
        &self.bind_group
    }

    pub(crate) fn shares(&self, gpu: &Gpu) -> bool {
        self.shared.as_ref().is_some_and(|shared| Arc::ptr_eq(&shared.lazy, &gpu.lazy))
    }

    /// `pieces` has the rubble, unless the table does.
    pub(crate) fn update(&mut self, drawing: &Drawing, pieces: Option<wgpu::Buffer>) -> Result<()> {
        let words = drawing.words();
        let is_outgrown = words.len() > self.room;
        if is_outgrown {
            let most = max_words(&self.device);
            require_within("drawing words on the device", words.len(), most)?;
            self.room = words.len().next_power_of_two().min(most);
            (self.memory, self.version) = (Memory::new(&self.device, self.room), 0);
        }
        if is_outgrown || pieces != self.pieces {
            self.bind_group = bind(&self.device, &self.layout, &self.memory, pieces.as_ref());
            self.pieces = pieces;
        }
        let mut ranges = drawing.changed_since(self.version).peekable();
        while let Some(mut range) = ranges.next() {
            while let Some(next) = ranges.next_if(|next| next.start < range.end + MAX_GAP) {
                range.end = next.end;
            }
            self.memory.write(&self.queue, words, range);
        }
        self.version = drawing.version();
        Ok(())
    }
}

impl Memory {
    fn new(device: &wgpu::Device, words: usize) -> Self {
        if has_storage(device) {
            return Self::Buffer(device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("drawing"),
                size: 4 * words as u64,
                usage: BufferUsages::STORAGE | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }));
        }
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("drawing"),
            size: extent(ROW, words / ROW),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::R32Uint,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        Self::Texture(texture.create_view(&Default::default()))
    }

    fn write(&self, queue: &wgpu::Queue, words: &[u32], Range { mut start, end }: Range<usize>) {
        let view = match self {
            Self::Buffer(buffer) => {
                let bytes = bytemuck::cast_slice(&words[start..end]);
                return queue.write_buffer(buffer, 4 * start as u64, bytes);
            }
            Self::Texture(view) => view,
        };
        // The end of a row, then whole rows, then the start of one.
        while start < end {
            let (x, y) = (start % ROW, start / ROW);
            let width = (end - start).min(ROW - x);
            let height = if width == ROW { (end - start) / ROW } else { 1 };
            let origin = wgpu::Origin3d { x: x as u32, y: y as u32, z: 0 };
            let bytes_per_row = Some(4 * width as u32);
            queue.write_texture(
                wgpu::TexelCopyTextureInfo { origin, ..view.texture().as_image_copy() },
                bytemuck::cast_slice(&words[start..start + width * height]),
                wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
                extent(width, height),
            );
            start += width * height;
        }
    }
}

fn has_storage(device: &wgpu::Device) -> bool {
    device.limits().max_storage_buffers_per_shader_stage > 0
}

fn max_words(device: &wgpu::Device) -> usize {
    let limits = device.limits();
    if has_storage(device) {
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        usize::try_from(bytes / 4).unwrap_or(usize::MAX)
    } else {
        ROW * limits.max_texture_dimension_2d as usize
    }
}

fn extent(width: usize, height: usize) -> wgpu::Extent3d {
    wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 }
}

fn bind(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    table: &Memory,
    pieces: Option<&wgpu::Buffer>,
) -> wgpu::BindGroup {
    let resources = match table {
        Memory::Buffer(table) => {
            [table, pieces.unwrap_or(table)].map(wgpu::Buffer::as_entire_binding).into()
        }
        Memory::Texture(table) => vec![BindingResource::TextureView(table)],
    };
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries = &Vec::from_iter((0..).zip(resources).map(entry));
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("drawing"), layout, entries })
}
