//! Colliders

use std::sync::Arc;

use shockfront::physics::Colliders;

use crate::boundary::pointers::{Buffer, array};
use crate::boundary::registry::Registry;
use crate::boundary::{Failure, call};
use crate::{ShockAsset, ShockStatus, ShockVec3};

/// The convex hulls that a physics engine needs for any object or piece of one asset: its solids, merged
/// wherever their union is convex. End it with `shock_colliders_destroy`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockColliders {
    /// Never 0.
    pub id: u64,
}

static COLLIDERS: Registry<Arc<Colliders>> = Registry::new("set of colliders");

/// Works out an asset's colliders, which takes about as long as fracturing did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_colliders_create(
    asset: ShockAsset,
    colliders: *mut ShockColliders,
) -> ShockStatus {
    call(|| {
        output!(colliders, {
            ShockColliders { id: COLLIDERS.insert(Arc::new(Colliders::new(&asset.get()?.graph)?)) }
        })
    })
}

/// Ends their handle.
#[unsafe(no_mangle)]
pub extern "C" fn shock_colliders_destroy(colliders: ShockColliders) -> ShockStatus {
    call(|| COLLIDERS.remove(colliders.id).map(drop))
}

/// Gives the number of hulls, whose ids count from 0. Make a shape for each, once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_colliders_hull_count(
    colliders: ShockColliders,
    count: *mut usize,
) -> ShockStatus {
    call(|| output!(count, COLLIDERS.get(colliders.id)?.hulls().len()))
}

/// Fills a buffer with a hull's corners, in the graph's space. `is_loose` draws them in a little, for a
/// loose piece, which would otherwise jam in the hole that it leaves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_colliders_hull_points(
    colliders: ShockColliders,
    hull: u32,
    is_loose: bool,
    items: *mut ShockVec3,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    call(|| {
        let (buffer, colliders) =
            (Buffer::new(items, capacity, count)?, COLLIDERS.get(colliders.id)?);
        let hulls = colliders.hulls();
        let missing = || Failure::invalid("hull", format!("{hull} is not below {}", hulls.len()));
        let hull = hulls.get(hull as usize).ok_or_else(missing)?;
        if is_loose {
            buffer.fill(hull.loose_points().map(Into::into))
        } else {
            buffer.fill(hull.points().iter().map(|&point| point.into()))
        }
    })
}

/// One hull of one compound collider.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShockGroupedHull {
    /// The compound. It names the same part of the graph in every object.
    pub group: u32,
    /// The hull's id.
    pub hull: u32,
}

/// Fills a buffer with the hulls that fill exactly these fragments, by group. After a chip most groups are as
/// they were: rebuild only those that differ. There are never more than the asset has solids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_colliders_groups(
    colliders: ShockColliders,
    fragments: *const u32,
    fragment_count: usize,
    items: *mut ShockGroupedHull,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    call(|| {
        let fragments = array(fragments, fragment_count, "fragments")?;
        let groups = COLLIDERS.get(colliders.id)?.groups(fragments)?;
        Buffer::new(items, capacity, count)?.fill(groups.iter().flat_map(|group| {
            group.hulls.iter().map(|&hull| ShockGroupedHull { group: group.id, hull })
        }))
    })
}
