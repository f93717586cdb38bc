//! Draws broken destructibles with Bevy's materials, whose vertex shader it replaces.

mod material;
mod palette;
mod primer;

use bevy::asset::uuid_handle;
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::{Extract, ExtractSchedule, RenderApp};
pub use material::PosedMaterialPlugin;

use crate::draw::{self, PoseTable};
use crate::plugin::DestructionSystems;

const SHADER: Handle<Shader> = uuid_handle!("7b0e6c1a-52d4-4f0b-9a63-3c8d1e5f27b4");
/// In bytes. Each new buffer has every material prepared again.
const MIN_SIZE: u64 = 1 << 20;

/// The table on Bevy's device.
#[derive(Resource, Default)]
struct TableBuffer {
    buffer: Option<Buffer>,
    is_new: bool,
}

/// It waits for the other plugins, so that their order does not matter.
pub(crate) fn finish(app: &mut App) {
    if !app.is_plugin_added::<bevy::pbr::PbrPlugin>() {
        return;
    }
    let Some(renderer) = app.get_sub_app_mut(RenderApp) else { return };
    renderer.add_systems(ExtractSchedule, upload);
    let source = [include_str!("posed.wgsl"), shockfront::drawing::WGSL].concat();
    let shader = Shader::from_wgsl(source, "bevy_shockfront/posed.wgsl");
    _ = app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader);
    let systems = (fit_buffer, palette::give_materials).after(draw::follow_drawing);
    app.init_resource::<TableBuffer>()
        .init_resource::<palette::Palettes>()
        .add_systems(PostUpdate, systems.in_set(DestructionSystems::Draw));
    material::add_late::<StandardMaterial>(app);
}

fn fit_buffer(
    mut on_device: ResMut<TableBuffer>,
    table: Res<PoseTable>,
    device: Res<RenderDevice>,
) {
    let needed = (size_of_val(table.words()) as u64).next_power_of_two().max(MIN_SIZE);
    let size = needed.min(device.limits().max_storage_buffer_binding_size & !3);
    on_device.is_new =
        device.is_changed() || on_device.buffer.as_ref().is_none_or(|it| it.size() < size);
    if on_device.is_new && size > 0 {
        let (label, usage) = (Some("pose table"), BufferUsages::STORAGE | BufferUsages::COPY_DST);
        let description = BufferDescriptor { label, size, usage, mapped_at_creation: false };
        on_device.buffer = Some(device.create_buffer(&description));
    }
}

/// During extraction no frame is being recorded, so the words reach the frame that they are for.
fn upload(
    on_device: Extract<Res<TableBuffer>>,
    table: Extract<Res<PoseTable>>,
    queue: Res<RenderQueue>,
) {
    let Some(buffer) = &on_device.buffer else { return };
    let all = 0..table.words().len().min(buffer.size() as usize / 4);
    for range in if on_device.is_new { std::slice::from_ref(&all) } else { table.changed() } {
        if let Some(words) = table.words().get(range.start..range.end.min(all.end)) {
            queue.write_buffer(buffer, 4 * range.start as u64, bytemuck::cast_slice(words));
        }
    }
}
