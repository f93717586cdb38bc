//! Plays the script to image files.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result};
use sandbox::game::RATE;
use sandbox::render::{Renderer, attachment};
use sandbox::street::{Level, Street};

use crate::animation;
use crate::device::SharedDevice;

/// A row must fill whole blocks of 256 bytes to be copied out of a texture.
const SIZE: [u32; 2] = [768, 352];
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const FRAME_RATE: u32 = 15;

/// Writes one GIF if `output` is named as one, and otherwise a folder of PNGs.
pub fn run(output: &Path, level: Level, frames: u32, on_cpu: bool) -> Result<()> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let shared = SharedDevice::open(&wgpu::Instance::new(descriptor), None, on_cpu)?;
    let mut street = Street::new(level, shared.engine()?)?;
    let mut renderer = Renderer::new(
        (&shared.device, &shared.queue),
        shared.gpu.as_ref(),
        &street.models,
        SIZE,
        FORMAT,
    )?;
    let target = attachment(&shared.device, SIZE, FORMAT, 1, wgpu::TextureUsages::COPY_SRC);

    let mut images = (0..frames).map(|_| {
        renderer.draw(&mut street.game, level.camera(), &target)?;
        (0..RATE / FRAME_RATE).try_for_each(|_| street.step())?;
        read_pixels(&shared, target.texture())
    });
    let failure = || format!("cannot write {}", output.display());
    if output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif")) {
        // A bad path is refused at once, and an older animation stays until there is a new one.
        File::options().append(true).create(true).open(output).with_context(failure)?;
        let gif = animation::encode(SIZE, FRAME_RATE, &images.collect::<Result<Vec<_>>>()?)?;
        std::fs::write(output, gif).with_context(failure)?;
    } else {
        std::fs::create_dir_all(output).with_context(failure)?;
        for (index, image) in images.by_ref().enumerate() {
            write_png(&output.join(format!("{index:03}.png")), &image?).with_context(failure)?;
        }
    }
    let world = &street.game.world;
    let (pieces, engine) = (world.piece_count(), world.engine().description());
    let (rubble, output) =
        (world.rubble_slots().map_or(0, |slots| slots.count()), output.display());
    println!(
        "{frames} frames in {output}: {pieces} bodies and {rubble} pieces of rubble, on {engine}"
    );
    Ok(())
}

fn read_pixels(shared: &SharedDevice, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    let row = 4 * texture.width();
    let buffer = shared.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(row * texture.height()),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    let mut encoder = shared.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
    shared.queue.submit([encoder.finish()]);
    // A failure to map shows when the range is asked for.
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    shared.device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer.get_mapped_range(..)?.to_vec())
}

fn write_png(path: &Path, pixels: &[u8]) -> Result<()> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}
