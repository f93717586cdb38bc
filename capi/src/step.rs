//! Steps

use std::ffi::c_void;

use crate::boundary::{Failure, call_back};
use crate::world::{with_stored_world, with_world};
use crate::{ShockHit, ShockQuery, ShockStatus, ShockWorld};

/// Deals each query's damage, and carries out what was asked for since the last step. The
/// `shock_changes` calls then say what happened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_step(
    world: ShockWorld,
    queries: *const ShockQuery,
    count: usize,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (world, queries) = stored.with_queries(queries, count)?;
        Ok(world.step(queries).map(drop)?)
    })
}

/// Returns the damage that one hit on a bond deals. The hit lasts until it returns.
pub type ShockDamageFn =
    Option<unsafe extern "C" fn(user: *mut c_void, hit: *const ShockHit) -> f32>;

/// A step in which `policy` says what each hit on a bond deals. It is called on this thread, during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_step_with(
    world: ShockWorld,
    queries: *const ShockQuery,
    count: usize,
    policy: ShockDamageFn,
    user: *mut c_void,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let missing = || Failure::new(ShockStatus::NullPointer, "policy: the pointer is null");
        let policy = policy.ok_or_else(missing)?;
        let (world, queries) = stored.with_queries(queries, count)?;
        Ok(world.step_with(queries, |hit| call_back(|| policy(user, &hit.into()))).map(drop)?)
    })
}

/// Starts a step on the GPU or another thread, and returns. It gives exactly what a blocking step would.
/// Until it is finished, the world and the last step's changes read as before, and every call counts as
/// made straight after it. Moves, forces, queries and drawing do not wait for it; most other changes do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_submit_step(
    world: ShockWorld,
    queries: *const ShockQuery,
    count: usize,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (world, queries) = stored.with_queries(queries, count)?;
        Ok(world.submit_step(queries)?)
    })
}

/// Moves a submitted step on, and says whether it can be finished without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_poll_step(
    world: ShockWorld,
    is_ready: *mut bool,
) -> ShockStatus {
    with_world(world, |world| output!(is_ready, world.poll_step()))
}

/// Waits for the submitted step, and makes its changes the ones that are read.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_finish_step(world: ShockWorld) -> ShockStatus {
    with_world(world, |world| Ok(world.finish_step().map(drop)?))
}
