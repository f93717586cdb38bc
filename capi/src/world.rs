//! Worlds

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use shockfront::physics::Contacts;
use shockfront::{Backend, Budget, Config, Engine, Limits, Query, Scene, World};

use crate::boundary::pointers::{Buffer, UserData, input, optional, variant};
use crate::boundary::registry::{Exclusive, Registry};
use crate::boundary::{Outcome, c_text, call};
use crate::contacts::ContactLists;
use crate::drawing::DrawingLists;
use crate::threads::game_threads;
use crate::{ShockOptionalFloat, ShockOptionalUint, ShockSpawnFn, ShockStatus};

/// Objects that take damage, break and come apart. End it with `shock_world_destroy`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockWorld {
    /// Never 0.
    pub id: u64,
}

/// A world, its contact rules, and the lists that its calls reuse.
pub(crate) struct StoredWorld {
    pub world: World,
    pub contacts: Contacts,
    pub queries: Vec<Query>,
    pub contact_lists: ContactLists,
    pub drawing: DrawingLists,
}

static WORLDS: Registry<Exclusive<StoredWorld>> = Registry::new("world");

pub(crate) fn with_stored_world(
    world: ShockWorld,
    body: impl FnOnce(&mut StoredWorld) -> Outcome,
) -> ShockStatus {
    call(|| WORLDS.with(world.id, body))
}

pub(crate) fn with_world(
    world: ShockWorld,
    body: impl FnOnce(&mut World) -> Outcome,
) -> ShockStatus {
    with_stored_world(world, |stored| body(&mut stored.world))
}

/// Where steps run. Every backend gives the same bits.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockBackend {
    /// For each frame, whichever of the CPU and a hardware GPU has been faster.
    Auto = 0,
    /// Compute shaders, on a device that the library opens for itself.
    Gpu = 1,
    /// SIMD kernels and threads.
    Cpu = 2,
    /// Slow and plain, to check the others.
    Reference = 3,
}

/// The most that a world or a file may hold. A field of 0 has its default.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default)]
pub struct ShockLimits {
    /// Bytes in a save or a baked asset: 256 MiB.
    pub file_bytes: usize,
    /// Graphs: 100,000.
    pub graphs: usize,
    /// Fragments in all graphs: 4 million.
    pub fragments: usize,
    /// Bonds in all graphs: 4 million.
    pub bonds: usize,
    /// Solids in all graphs: 4 million.
    pub solids: usize,
    /// Points in all solids: 64 million.
    pub solid_points: usize,
    /// Objects: 2 million.
    pub objects: usize,
    /// Queries or rays in a call: 1 million.
    pub queries: usize,
    /// (query, object) pairs in a call: 8 million.
    pub pairs: usize,
    /// Hits in a call: 100 million.
    pub hits: usize,
    /// Bonds in all the breakable objects that one step hits: 2 billion.
    pub step_bonds: usize,
    /// Bytes in a packet: 4 MiB.
    pub packet_bytes: usize,
}

impl ShockLimits {
    pub(crate) fn get(&self) -> Limits {
        let mut limits = Limits::default();
        macro_rules! take_unless_zero {
            ($($field:ident),*) => { $(if self.$field != 0 { limits.$field = self.$field })* };
        }
        take_unless_zero!(file_bytes, graphs, fragments, bonds, solids, solid_points, objects);
        take_unless_zero!(queries, pairs, hits, step_bonds, packet_bytes);
        limits
    }
}

/// How to make a world.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockWorldDef {
    /// Where steps run.
    pub backend: MaybeUninit<ShockBackend>,
    /// Starts on the CPU at once, and moves to the GPU when that has opened, if it does.
    pub opens_gpu_in_background: bool,
    /// Checks one step in this many against the reference; 0 checks none.
    pub verify_every: u32,
    /// How many threads may work on one call, the caller's included; 0 means one for each core.
    pub threads: u32,
    /// With this, those threads are yours. If it is null, the world starts its own.
    pub spawn: ShockSpawnFn,
    /// Handed to `spawn`, and kept until `shock_world_destroy` returns.
    pub user: *mut c_void,
    /// The world's limits.
    pub limits: ShockLimits,
}

impl ShockWorldDef {
    unsafe fn build(&self) -> Outcome<World> {
        let backend = match variant(&self.backend, ShockBackend::Reference, "backend")? {
            ShockBackend::Auto => Backend::Auto,
            ShockBackend::Gpu => Backend::Gpu,
            ShockBackend::Cpu => Backend::Cpu,
            ShockBackend::Reference => Backend::Reference,
        };
        let threads = self.threads as usize;
        let mut config =
            Config::from(backend).with_threads(threads).with_verify_every(self.verify_every);
        config.pool = self.spawn.map(|spawn| game_threads(threads, spawn, UserData(self.user)));
        #[cfg(feature = "gpu")]
        let config = config.with_gpu_opened_in_background(self.opens_gpu_in_background);
        Ok(World::from_scene(Engine::new(config)?, Scene::with_limits(self.limits.get())))
    }
}

/// Makes an empty world. `def` may be null. Only `SHOCK_BACKEND_GPU` fails for want of a GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_create(
    def: *const ShockWorldDef,
    world: *mut ShockWorld,
) -> ShockStatus {
    call(|| {
        output!(world, {
            let world = optional(def, "def")?.unwrap_or(&std::mem::zeroed()).build()?;
            let stored = StoredWorld {
                world,
                contacts: Contacts::default(),
                queries: Vec::new(),
                contact_lists: Default::default(),
                drawing: Default::default(),
            };
            ShockWorld { id: WORLDS.insert_exclusive(stored) }
        })
    })
}

/// Waits for any step in flight, and ends a world's handle, its own threads and all its pointers.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_destroy(world: ShockWorld) -> ShockStatus {
    call(|| {
        let mut stored = WORLDS.take(world.id)?;
        // A step that was left running would call `spawn` after the game has freed its `user`.
        _ = stored.world.finish_step();
        Ok(())
    })
}

/// A world at this moment.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockWorldInfo {
    /// The steps taken so far.
    pub frame: u64,
    /// The objects, pieces included.
    pub object_count: usize,
    /// The pieces that are objects.
    pub piece_count: usize,
    /// The backend in use: the CPU if a GPU is missing or has failed.
    pub backend: ShockBackend,
    /// Whether a step has been submitted and not finished.
    pub has_step_in_flight: bool,
    /// Whether a step with no query would do nothing, rubble aside.
    pub is_at_rest: bool,
}

/// Describes a world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_info(
    world: ShockWorld,
    info: *mut ShockWorldInfo,
) -> ShockStatus {
    with_world(world, |world| {
        let described = ShockWorldInfo {
            frame: world.frame(),
            object_count: world.scene().object_count(),
            piece_count: world.piece_count(),
            backend: match world.engine().backend() {
                Backend::Gpu => ShockBackend::Gpu,
                Backend::Cpu => ShockBackend::Cpu,
                Backend::Reference => ShockBackend::Reference,
                _ => ShockBackend::Auto,
            },
            has_step_in_flight: world.has_step_in_flight(),
            is_at_rest: world.is_at_rest(),
        };
        output!(info, described)
    })
}

/// Fills a buffer with one line for a log: the backend in use, its hardware, and why it was chosen.
/// The count includes the zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_describe_backend(
    world: ShockWorld,
    items: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let line = c_text(world.engine().description());
        Buffer::new(items.cast::<u8>(), capacity, count)?.copy(line.as_bytes_with_nul())
    })
}

/// Opens a GPU again, after a failure has sent the world to the CPU.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_revive_gpu(world: ShockWorld) -> ShockStatus {
    #[cfg(feature = "gpu")]
    let revive = |world: &mut World| Ok(world.engine_mut().revive_gpu()?);
    #[cfg(not(feature = "gpu"))]
    let revive = |_: &mut World| {
        Err(shockfront::Error::Unavailable("built without the `gpu` feature".into()).into())
    };
    with_world(world, revive)
}

/// Sets the seed of the pieces' bursts: 0 by default. An owner and its copies must agree on it.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_set_seed(world: ShockWorld, seed: u64) -> ShockStatus {
    with_world(world, |world| {
        world.set_seed(seed);
        Ok(())
    })
}

/// Says how long later steps are, in seconds: 1/60 by default.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_set_time_step(world: ShockWorld, seconds: f32) -> ShockStatus {
    with_world(world, |world| Ok(world.set_time_step(seconds)?))
}

/// Bounds on how many pieces become objects. The rest are debris. An unset field refuses nothing.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockBudget {
    /// The most new objects from one object in one step.
    pub pieces_per_split: ShockOptionalUint,
    /// The most new objects in one step.
    pub pieces_per_frame: ShockOptionalUint,
    /// The most pieces in the world at once.
    pub pieces_alive: ShockOptionalUint,
    /// The fewest fragments that a piece may have.
    pub min_fragments: ShockOptionalUint,
    /// The least volume that a piece may have.
    pub min_volume: ShockOptionalFloat,
}

/// Bounds the pieces of later steps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_set_budget(
    world: ShockWorld,
    budget: *const ShockBudget,
) -> ShockStatus {
    with_world(world, |world| {
        let (given, mut budget) = (input(budget, "budget")?, Budget::default());
        take_if_set!(given => budget: pieces_per_split, pieces_per_frame, pieces_alive);
        take_if_set!(given => budget: min_fragments, min_volume);
        Ok(world.set_budget(budget)?)
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;
    use crate::boundary::last_error;

    #[test]
    fn a_panic_is_a_status_and_leaves_its_world_good_only_for_destroying() {
        let [spoilt, other] = [0; 2].map(|_| {
            let mut world = ShockWorld::default();
            // SAFETY: a zeroed definition is the default, and both pointers are to locals.
            let status = unsafe {
                let backend = MaybeUninit::new(ShockBackend::Cpu);
                shock_world_create(&ShockWorldDef { backend, ..std::mem::zeroed() }, &mut world)
            };
            assert_eq!(status, ShockStatus::Ok);
            world
        });
        assert_eq!(with_world(spoilt, |_| panic!("slot {}", 7)), ShockStatus::Panic);
        // SAFETY: no other call has failed on this thread since.
        assert_eq!(unsafe { CStr::from_ptr(last_error()) }, c"a fault in shockfront: slot 7");
        assert_eq!(shock_world_set_seed(spoilt, 1), ShockStatus::Panic);
        assert_eq!(shock_world_set_seed(other, 1), ShockStatus::Ok);
        assert_eq!([spoilt, other].map(|world| shock_world_destroy(world)), [ShockStatus::Ok; 2]);
        assert_eq!(shock_world_set_seed(spoilt, 1), ShockStatus::StaleHandle);
    }
}
