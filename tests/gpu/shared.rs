//! A device that belongs to the game.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use shockfront::gpu::wgpu30::{DeviceHits, wgpu};
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Fault, Incident};

use crate::device::{engine_on, turn};
use crate::frames::frames;
use crate::support::engine;

/// A game's own pass: a checksum of each pair's hits.
const CHECKSUMS: &str = "
struct Summary { count: u32, reserved: array<u32, 2>, starts: array<u32> }
struct Hit { bond: u32, severity: f32 }
@group(0) @binding(0) var<storage> summary: Summary;
@group(0) @binding(1) var<storage> hits: array<Hit>;
@group(0) @binding(2) var<storage, read_write> sums: array<u32>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) pair: vec3<u32>) {
    for (var at = summary.starts[pair.x]; at < summary.starts[pair.x + 1u]; at++) {
        sums[pair.x] = 31u * sums[pair.x] + hits[at].bond + bitcast<u32>(hits[at].severity);
    }
}";

fn checksums(device: &wgpu::Device, queue: &wgpu::Queue, hits: &DeviceHits) -> Vec<u32> {
    let source = wgpu::ShaderSource::Wgsl(CHECKSUMS.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let sums = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4 * hits.pairs.len() as u64,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    });
    let entries = [(0, &hits.summary), (1, &hits.hits), (2, &sums)].map(|(binding, buffer)| {
        wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(hits.pairs.len() as u32, 1, 1);
    drop(pass);
    queue.submit([encoder.finish()]);

    let (sender, receiver) = std::sync::mpsc::channel();
    wgpu::util::DownloadBuffer::read_buffer(device, queue, &sums.slice(..), move |bytes| {
        sender.send(bytemuck::pod_collect_to_vec(&bytes.unwrap())).unwrap();
    });
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    receiver.recv().unwrap()
}

#[test]
fn a_game_reads_the_hits_in_its_own_pass() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(Default::default());
    let gpu = Gpu::from_wgpu30(device.clone(), queue.clone(), &GpuOptions::default()).unwrap();
    let ((scene, frames), mut on_gpu) = (frames(3), engine_on(gpu));
    for (index, (queries, expected)) in frames.iter().enumerate() {
        let (ticket, batches) = on_gpu.submit_to_wgpu30(&scene, queries).unwrap();
        let [batch] = &batches.unwrap()[..] else { panic!("a small frame is one batch") };
        let reaches = batch.pairs.iter().map(|&(query, object)| expected.reach(query, object));
        assert_eq!(reaches.clone().map(|reach| reach.len()).sum::<usize>(), expected.len());
        let wanted = reaches.map(|reach| {
            reach.iter().fold(0_u32, |sum, (bond, severity)| {
                sum.wrapping_mul(31).wrapping_add(bond).wrapping_add(severity.to_bits())
            })
        });
        assert_eq!(checksums(&device, &queue, batch), wanted.collect::<Vec<_>>());
        if index == 1 {
            assert_eq!(on_gpu.wait(ticket).unwrap(), expected);
        }
    }

    let mut on_cpu = engine(Backend::Cpu);
    let (ticket, batches) = on_cpu.submit_to_wgpu30(&scene, &frames[0].0).unwrap();
    assert!(batches.is_none());
    assert_eq!(on_cpu.wait(ticket).unwrap(), &frames[0].1);
}

#[test]
fn a_lost_device_costs_no_frame_spares_the_games_handlers_and_can_be_replaced() {
    let Some(turn) = turn() else { return };
    let (device, queue) = turn.game_device(Default::default());
    let [errors, losses] = [0; 2].map(|_| Arc::new(AtomicUsize::new(0)));
    let (error_count, loss_count) = (errors.clone(), losses.clone());
    device.on_uncaptured_error(Arc::new(move |_| _ = error_count.fetch_add(1, Ordering::SeqCst)));
    device.set_device_lost_callback(move |_, _| _ = loss_count.fetch_add(1, Ordering::SeqCst));
    let gpu = Gpu::from_wgpu30(device.clone(), queue.clone(), &GpuOptions::default()).unwrap();

    let (scene, frames) = frames(4);
    let (mut in_flight, mut idle) = (engine_on(gpu.clone()), engine_on(gpu));
    idle.evaluate(&scene, &frames[0].0).unwrap();
    let tickets = [0, 1].map(|at| in_flight.submit(&scene, &frames[at].0).unwrap());
    device.destroy();

    let lost = |frame| Incident::Fallback { frame, fault: Fault::DeviceLost };
    for (ticket, (_, expected)) in tickets.into_iter().zip(&frames) {
        assert_eq!(in_flight.wait(ticket).unwrap(), expected);
    }
    assert_eq!(in_flight.take_incidents(), [lost(0), lost(1)]);
    assert_eq!(idle.evaluate(&scene, &frames[2].0).unwrap(), &frames[2].1);
    assert_eq!(idle.take_incidents(), [lost(1)]);
    assert_eq!((idle.backend(), idle.stats().backend), (Backend::Cpu, Backend::Cpu));
    assert!(idle.description().ends_with("the GPU was retired: the device was lost"));

    _ = device.poll(wgpu::PollType::wait_indefinitely());
    assert_eq!([&errors, &losses].map(|count| count.load(Ordering::SeqCst)), [0, 1]);
    let refusal = Gpu::from_wgpu30(device, queue, &GpuOptions::default()).unwrap_err();
    assert!(refusal.to_string().ends_with("the device was lost"), "{refusal}");

    idle.set_gpu(turn.gpu.clone()).unwrap();
    in_flight.revive_gpu().unwrap();
    for mut engine in [idle, in_flight] {
        assert_eq!(engine.evaluate(&scene, &frames[3].0).unwrap(), &frames[3].1);
        assert_eq!((engine.stats().backend, engine.take_incidents()), (Backend::Gpu, vec![]));
    }
}
