//! A device, its limits, and the resources made on it.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use wgpu::{Buffer, BufferUsages};

use crate::clock::Instant;
use crate::threads::lock;

/// Offsets into a binding are 32-bit numbers of words, with room to spare for sums.
const MAX_BINDING: u64 = 1 << 30;
pub(super) const MIN_BUFFER: u64 = 256;
/// A browser's barriers order a workgroup's writes. Elsewhere a shader must ask for coherent memory.
pub(super) const BARRIERS_ARE_COHERENT: bool = cfg!(target_family = "wasm");

/// Who made a device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Library,
    /// Polling or submitting may run the game's callbacks.
    Game,
}

#[derive(Debug)]
pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub owner: Owner,
    /// The most bytes in one storage buffer.
    pub binding_limit: u64,
    /// The most workgroups in one dispatch.
    pub workgroup_limit: u32,
    /// How long the device may take to answer.
    pub time_limit: Duration,
    /// The most device memory for the stress solver's models and solves.
    pub stress_bytes: u64,
    /// Whether a barrier makes a workgroup's invocations see each other's writes to a solve.
    pub is_coherent: bool,
    /// When the device last ended one of a batch's several submissions.
    last_progress: Arc<Mutex<Instant>>,
    /// From a game's callback, held until the work that it interrupted is in order.
    pub game_panic: Mutex<Option<Box<dyn Any + Send>>>,
    /// Buffers and bind groups made so far.
    created: AtomicUsize,
}

impl Context {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        owner: Owner,
        time_limit: Duration,
        stress_bytes: u64,
    ) -> Self {
        let limits = device.limits();
        // A readback buffer holds a full binding of hits and a summary as well.
        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2);
        Self {
            binding_limit: binding.min(MAX_BINDING) / 256 * 256,
            workgroup_limit: limits.max_compute_workgroups_per_dimension,
            stress_bytes,
            is_coherent: BARRIERS_ARE_COHERENT
                || device.features().contains(wgpu::Features::MEMORY_DECORATION_COHERENT),
            last_progress: Arc::new(Mutex::new(Instant::now())),
            device,
            queue,
            owner,
            time_limit,
            game_panic: Mutex::new(None),
            created: AtomicUsize::new(0),
        }
    }

    /// The same device, with a separate count of resources created.
    pub fn fork(&self) -> Self {
        let (device, queue) = (self.device.clone(), self.queue.clone());
        let new = Self::new(device, queue, self.owner, self.time_limit, self.stress_bytes);
        Self { is_coherent: self.is_coherent, ..new }
    }

    /// Starts the time limit again when the work that has been submitted ends, so that it bounds each submission.
    pub fn note_progress_so_far(&self) {
        let progress = Arc::clone(&self.last_progress);
        self.queue.on_submitted_work_done(move || *lock(&progress) = Instant::now());
    }

    /// When the time limit began for an answer that was requested then.
    pub fn silent_since(&self, requested: Instant) -> Instant {
        requested.max(*lock(&self.last_progress))
    }

    pub fn resources_created(&self) -> usize {
        self.created.load(Ordering::Relaxed)
    }

    pub fn buffer(&self, label: &str, size: u64, usage: BufferUsages) -> Buffer {
        self.created.fetch_add(1, Ordering::Relaxed);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
        })
    }

    /// A buffer that shaders use and that can be copied both ways.
    pub fn storage(&self, label: &str, size: u64) -> Buffer {
        let copies = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.buffer(label, size, BufferUsages::STORAGE | copies)
    }

    /// A buffer for uploads, which starts out mapped.
    pub fn staging(&self, label: &str, size: u64) -> Buffer {
        self.buffer(label, size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)
    }

    pub fn readback(&self, label: &str, size: u64) -> Buffer {
        self.buffer(label, size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// Binds whole buffers to bindings 0, 1, 2 and so on.
    pub fn bind(&self, layout: &wgpu::BindGroupLayout, buffers: &[&Buffer]) -> wgpu::BindGroup {
        self.created.fetch_add(1, Ordering::Relaxed);
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("shockfront"),
            layout,
            entries: &entries,
        })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        let descriptor = wgpu::CommandEncoderDescriptor { label: Some("shockfront") };
        self.device.create_command_encoder(&descriptor)
    }

    /// A size for a buffer of at least `bytes`, so that slowly growing frames seldom replace it.
    pub fn roomy(&self, bytes: u64) -> u64 {
        bytes.max(MIN_BUFFER).next_power_of_two().min(self.binding_limit).max(bytes)
    }

    /// Replaces `buffer` if it holds less than `bytes`, losing its contents. Says whether it did.
    pub fn reserve(&self, buffer: &mut Buffer, label: &str, bytes: u64) -> bool {
        let too_small = buffer.size() < bytes;
        if too_small {
            *buffer = self.buffer(label, self.roomy(bytes), buffer.usage());
        }
        too_small
    }
}
