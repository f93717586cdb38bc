//! Keeps two frames in flight on the game's own device, which is lost half way through.
//! Every frame's hits still arrive, and are the CPU's to the bit.
//!
//!     cargo run --example game_loop

use std::collections::VecDeque;
use std::error::Error;

use shockfront::author::Fracture;
use shockfront::gpu::wgpu30::wgpu;
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Engine, Placement, Query, Scene};

const FRAMES: u32 = 40;
const IN_FLIGHT: usize = 2;

/// The device that a game would draw with, and an engine that shares it.
fn open_gpu() -> Result<(Option<wgpu::Device>, Engine), Box<dyn Error>> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let gpu = Gpu::from_wgpu30(device.clone(), queue, &GpuOptions::default())?;
    Ok((Some(device), Engine::with_gpu(Backend::Gpu, gpu)?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (device, mut engine) = open_gpu().or_else(|error| {
        println!("no GPU: {error}");
        Engine::new(Backend::Cpu).map(|engine| (None, engine))
    })?;
    println!("starting on {}", engine.description());
    let mut checker = Engine::new(Backend::Cpu)?;

    let mut scene = Scene::new();
    let cells = Fracture::cuboid([2.0, 1.0, 1.0]).with_pieces(200).build()?;
    let graph = scene.add_graph(cells.graph().clone())?;
    let wagon = scene.add_object(graph, Placement::IDENTITY)?;

    let mut in_flight = VecDeque::new();
    for frame in 0..FRAMES {
        // A submitted frame keeps the scene as it was, so objects are free to move.
        scene.move_object(wagon, Placement::at([0.05 * frame as f32, 0.0, 0.0]))?;
        let queries = [Query::radial([1.0, 0.0, 0.0], 0.5, 2.0)];
        let expected = checker.evaluate(&scene, &queries)?.clone();
        in_flight.push_back((engine.submit(&scene, &queries)?, expected));

        if let Some(device) = device.as_ref().filter(|_| frame == FRAMES / 2) {
            device.destroy();
        }

        let keep = if frame + 1 < FRAMES { IN_FLIGHT } else { 0 };
        for (ticket, expected) in in_flight.drain(..in_flight.len().saturating_sub(keep)) {
            let hits = engine.wait(ticket)?;
            assert!(!hits.is_empty() && *hits == expected, "a frame's hits are wrong");
        }
        for incident in engine.take_incidents() {
            println!("{incident}");
        }
    }
    assert_eq!(engine.backend(), Backend::Cpu, "the loss went unnoticed");
    println!("all {FRAMES} frames were right; ending on {}", engine.description());
    Ok(())
}
