//! A device and its queue, used so that no fault becomes a panic.

use crate::clock::Instant;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wgpu::{Buffer, BufferUsages, ErrorFilter, MapMode, PollType, SubmissionIndex};

use crate::Fault;
use crate::backend::Blocking;

/// Offsets into a binding are 32-bit numbers of words, with room to spare for sums.
const LARGEST_BINDING: u64 = 1 << 30;

#[derive(Debug)]
pub(super) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The most bytes in one storage buffer.
    pub binding_limit: u64,
    /// The most workgroups in one dispatch.
    pub workgroup_limit: u32,
    /// How long the device may take to answer.
    pub time_limit: Duration,
    /// Buffers and bind groups made so far.
    created: AtomicUsize,
    #[cfg(test)]
    pub sabotage: super::tests::Sabotage,
}

/// A buffer on its way into host memory.
#[derive(Debug)]
pub(super) struct Mapping {
    succeeded: Arc<OnceLock<bool>>,
    requested: Instant,
}

impl Mapping {
    pub fn request(buffer: &Buffer, mode: MapMode, bytes: u64) -> Self {
        let succeeded = Arc::new(OnceLock::new());
        let sender = Arc::clone(&succeeded);
        buffer.map_async(mode, ..bytes, move |result| _ = sender.set(result.is_ok()));
        Self { succeeded, requested: Instant::now() }
    }
}

impl Context {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue, time_limit: Duration) -> Self {
        let limits = device.limits();
        // A readback buffer holds a full binding of hits and a summary as well.
        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2);
        Self {
            binding_limit: binding.min(LARGEST_BINDING) / 256 * 256,
            workgroup_limit: limits.max_compute_workgroups_per_dimension,
            device,
            queue,
            time_limit,
            created: AtomicUsize::new(0),
            #[cfg(test)]
            sabotage: Default::default(),
        }
    }

    /// The same device with counts of its own.
    pub fn fork(&self, time_limit: Duration) -> Self {
        Self::new(self.device.clone(), self.queue.clone(), time_limit)
    }

    pub fn resources_created(&self) -> usize {
        self.created.load(Ordering::Relaxed)
    }

    /// Runs `work`, and reports whatever wgpu objects to as a fault.
    ///
    /// Error scopes belong to the thread, so the handlers of a game's device stay untouched. A lost
    /// device raises no error here: it shows as a mapping that fails.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let [invalid, internal, memory] =
            [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
                .map(|filter| self.device.push_error_scope(filter));
        // `Device::poll` panics if the driver loses the device during the call.
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Fault::DeviceLost));
        let errors = [memory, internal, invalid].map(|scope| pollster::block_on(scope.pop()));
        match errors.into_iter().flatten().next() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Fault::OutOfMemory),
            // Objects made on a lost device are invalid, and using them is an error of its own.
            Some(_) if self.is_lost() => Err(Fault::DeviceLost),
            Some(error) => Err(Fault::Driver(error.to_string())),
        }
    }

    fn is_lost(&self) -> bool {
        let _invalid = self.device.push_error_scope(ErrorFilter::Validation);
        let _memory = self.device.push_error_scope(ErrorFilter::OutOfMemory);
        self.staging("canary", 4).get_mapped_range_mut(..).is_err()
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

    /// Whether `mapping`, requested after `submission`, has completed.
    pub fn is_mapped(
        &self,
        mapping: &Mapping,
        submission: &SubmissionIndex,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        // On a shared device another thread may be the one that runs the callback, hence the loop.
        while !self.has_completed(mapping)? {
            let left = self.time_limit.saturating_sub(mapping.requested.elapsed());
            _ = self.device.poll(match blocking {
                Blocking::No => PollType::Poll,
                Blocking::Yes => PollType::Wait {
                    submission_index: Some(submission.clone()),
                    // GL takes its timeout as 31 bits of nanoseconds.
                    timeout: Some(left.min(Duration::from_secs(1))),
                },
            });
            if self.has_completed(mapping)? {
                break;
            } else if left.is_zero() {
                return Err(Fault::TimedOut);
            } else if blocking == Blocking::No {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_completed(&self, mapping: &Mapping) -> Result<bool, Fault> {
        #[cfg(test)]
        if self.sabotage.is_silent() {
            return Ok(false);
        }
        match mapping.succeeded.get() {
            Some(false) => Err(Fault::DeviceLost),
            outcome => Ok(outcome.is_some()),
        }
    }

    /// A size for a buffer of at least `bytes`, so that slowly growing frames seldom replace it.
    pub fn roomy(&self, bytes: u64) -> u64 {
        bytes.max(256).next_power_of_two().min(self.binding_limit).max(bytes)
    }

    /// Replaces `buffer` if it holds less than `bytes`, losing its contents. Says whether it did.
    pub fn reserve(&self, buffer: &mut Buffer, label: &str, bytes: u64) -> bool {
        let too_small = buffer.size() < bytes;
        if too_small {
            *buffer = self.buffer(label, self.roomy(bytes), buffer.usage());
        }
        too_small
    }

    /// Submits `encoder`, then waits for the first `bytes` of `readback` and shows them to `read`.
    pub fn finish_and_read(
        &self,
        encoder: wgpu::CommandEncoder,
        readback: &Buffer,
        bytes: u64,
        read: impl FnOnce(&[u32]),
    ) -> Result<(), Fault> {
        let submission = self.queue.submit([encoder.finish()]);
        let mapping = Mapping::request(readback, MapMode::Read, bytes);
        self.is_mapped(&mapping, &submission, Blocking::Yes)?;
        read_mapped(readback, bytes, read)?;
        readback.unmap();
        Ok(())
    }
}

/// Shows the first `bytes` of a mapped buffer to `read`.
pub(super) fn read_mapped<T>(
    buffer: &Buffer,
    bytes: u64,
    read: impl FnOnce(&[u32]) -> T,
) -> Result<T, Fault> {
    let view = buffer.get_mapped_range(..bytes).map_err(|_| Fault::DeviceLost)?;
    Ok(read(bytemuck::cast_slice(&view)))
}
