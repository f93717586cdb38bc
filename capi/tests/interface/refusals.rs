//! Bad input, given to every call.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use shockfront::Query;
use shockfront_c::*;

use crate::support::*;

/// Live handles of every kind.
struct Fixture {
    world: ShockWorld,
    object: ShockObject,
    link: ShockLink,
    asset: ShockAsset,
    mesh: ShockMesh,
    colliders: ShockColliders,
    snapshot: ShockSnapshot,
    /// A zeroed block for each pointer.
    memory: Vec<Vec<u64>>,
}

impl Fixture {
    fn new() -> Self {
        let bond = ShockBond { b: 1, normal: [1.0, 0.0, 0.0].into(), area: 1.0, ..zeroed() };
        let corners = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Into::into);
        let def = ShockGraphDef {
            centers: corners.as_ptr(),
            volumes: [1.0; 2].as_ptr(),
            fragment_count: 2,
            bonds: &bond,
            bond_count: 1,
            solids: &ShockSolid { fragment: 0, points: corners.as_ptr(), point_count: 4 },
            solid_count: 1,
            ..zeroed()
        };
        let asset = get!(shock_asset_from_arrays(&def));
        let (world, object) = wall_in_c(&cpu(), asset);
        ok!(shock_world_record_packets(world, true));
        step(world, &[]);
        Self {
            world,
            object,
            link: get!(shock_link_add(world, &zeroed())),
            asset,
            mesh: get!(shock_mesh_create(asset, false)),
            colliders: get!(shock_colliders_create(asset)),
            snapshot: get!(shock_world_snapshot(world)),
            memory: Vec::new(),
        }
    }
}

trait Argument: Copy {
    fn good(fixture: &mut Fixture) -> Self;

    /// A value that must be refused, and with what.
    fn bad() -> Option<(Self, ShockStatus)> {
        None
    }
}

macro_rules! arguments {
    ($($type:ty: |$fixture:pat_param| $good:expr $(, stale $bad:expr)?;)*) => {$(
        impl Argument for $type {
            fn good($fixture: &mut Fixture) -> Self {
                $good
            }
            $(fn bad() -> Option<(Self, ShockStatus)> {
                Some(($bad, ShockStatus::StaleHandle))
            })?
        }
    )*};
}

unsafe extern "C" fn no_damage(_: *mut c_void, _: *const ShockHit) -> f32 {
    0.0
}

arguments! {
    bool: |_| false;
    u32: |_| 0;
    u64: |_| 0;
    usize: |_| 1;
    f32: |_| 1.0;
    ShockVec3: |_| [1.0; 3].into();
    ShockLogFn: |_| None;
    ShockDamageFn: |_| Some(no_damage);
    ShockWorld: |fixture| fixture.world, stale zeroed();
    ShockAsset: |fixture| fixture.asset, stale zeroed();
    ShockMesh: |fixture| fixture.mesh, stale zeroed();
    ShockColliders: |fixture| fixture.colliders, stale zeroed();
    ShockSnapshot: |fixture| fixture.snapshot, stale zeroed();
    ShockTask: |_| zeroed(), stale zeroed();
    ShockObject: |fixture| fixture.object, stale ShockObject { index: 0, generation: 1 };
    ShockGraph: |_| zeroed(), stale ShockGraph { index: u32::MAX, generation: 0 };
    ShockLink: |fixture| fixture.link, stale ShockLink { index: 9, generation: 0 };
}

impl<T> Argument for *mut T {
    fn good(fixture: &mut Fixture) -> Self {
        fixture.memory.push(vec![0; size_of::<T>()]);
        fixture.memory.last_mut().unwrap().as_mut_ptr().cast()
    }

    fn bad() -> Option<(Self, ShockStatus)> {
        let is_user_data = std::any::type_name::<T>() == std::any::type_name::<c_void>();
        (!is_user_data).then_some((null_mut(), ShockStatus::NullPointer))
    }
}

impl<T> Argument for *const T {
    fn good(fixture: &mut Fixture) -> Self {
        <*mut T>::good(fixture)
    }

    fn bad() -> Option<(Self, ShockStatus)> {
        Some((null(), ShockStatus::NullPointer))
    }
}

trait Call {
    /// Calls with good arguments, but for the one at `spoilt`. Returns the status, and what that one deserves.
    fn make(&self, spoilt: usize) -> (ShockStatus, Option<ShockStatus>);
}

macro_rules! calls_of_arity {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Argument, $($rest: Argument),*> Call
            for unsafe extern "C" fn($first, $($rest),*) -> ShockStatus
        {
            fn make(&self, spoilt: usize) -> (ShockStatus, Option<ShockStatus>) {
                let mut fixture = Fixture::new();
                let mut picks = Picks { fixture: &mut fixture, spoilt, at: 0, deserved: None };
                let status = unsafe { self(picks.next::<$first>(), $(picks.next::<$rest>()),*) };
                (status, picks.deserved)
            }
        }
        calls_of_arity!($($rest)*);
    };
}

const MAX_ARITY: usize = 8;
calls_of_arity!(A B C D E F G H);

struct Picks<'a> {
    fixture: &'a mut Fixture,
    spoilt: usize,
    at: usize,
    deserved: Option<ShockStatus>,
}

impl Picks<'_> {
    fn next<T: Argument>(&mut self) -> T {
        self.at += 1;
        match T::bad().filter(|_| self.at - 1 == self.spoilt) {
            Some((bad, deserved)) => {
                self.deserved = Some(deserved);
                bad
            }
            None => T::good(self.fixture),
        }
    }
}

macro_rules! calls {
    ($($holes:tt: $($name:ident)*;)*) => {
        vec![$($((stringify!($name), Box::new($name as unsafe extern "C" fn $holes -> _) as Box<dyn Call>)),*),*]
    };
}

fn every_call() -> Vec<(&'static str, Box<dyn Call>)> {
    calls! {
        (_): shock_check_version shock_last_error shock_asset_destroy shock_asset_prepare_cover
            shock_mesh_destroy shock_task_run shock_task_drop shock_world_destroy
            shock_world_revive_gpu shock_world_finish_step shock_snapshot_destroy
            shock_colliders_destroy;
        (_, _): shock_set_log shock_material_preset shock_world_set_material shock_asset_from_arrays
            shock_asset_info shock_asset_hash shock_asset_weld shock_world_create shock_world_info
            shock_world_set_seed shock_world_set_time_step shock_world_set_budget shock_graph_remove
            shock_object_remove shock_world_poll_step shock_changes_counts shock_world_set_gravity
            shock_world_set_stress_settings shock_link_remove shock_world_set_rubble
            shock_rubble_counts shock_rubble_poll shock_world_set_cracks_drawn
            shock_world_state_hash shock_world_structure_hash shock_world_snapshot
            shock_world_restore shock_world_record_packets shock_asset_finer
            shock_contacts_set_settings shock_contacts_thaw shock_colliders_create
            shock_colliders_hull_count;
        (_, _, _): shock_graph_set_material shock_object_set_material shock_object_material
            shock_fracture_box shock_fracture_file shock_mesh_create shock_mesh_vertices
            shock_mesh_indices shock_graph_add shock_graph_to_asset shock_object_set_layers
            shock_object_set_invulnerable shock_object_set_user_data shock_object_info
            shock_object_contents shock_bond_sever shock_fragment_remove shock_world_step
            shock_world_submit_step shock_changes_breaks shock_changes_pieces
            shock_changes_piece_fragments shock_changes_changed_objects
            shock_changes_removed_fragments shock_changes_cracks shock_changes_pushes
            shock_changes_shot_points shock_changes_broken_links shock_changes_solved
            shock_changes_edits shock_object_apply_force shock_object_apply_impulse
            shock_object_utilisation shock_link_add shock_link_info shock_link_report_force
            shock_rubble_heap_height shock_world_drawing shock_world_apply_packet
            shock_graph_levels shock_fragment_crush shock_contacts_thaw_disturbed
            shock_contacts_is_frozen;
        (_, _, _, _): shock_bond_set_material shock_fragment_material shock_bond_material
            shock_asset_from_baked shock_asset_bake shock_asset_bonds shock_asset_solids
            shock_fracture_hull shock_fracture_mesh shock_mesh_parts
            shock_world_describe_backend shock_world_graphs shock_world_objects shock_object_add
            shock_objects_move shock_object_set_anchors shock_fragment_holder shock_bond_holder
            shock_bond_damage shock_changes_broken_bonds shock_changes_new_objects
            shock_object_set_safety_factor shock_object_attachment_near shock_world_links
            shock_bond_report_force shock_rubble_pieces shock_rubble_landings;
        (_, _, _, _, _): shock_object_fragments shock_object_damaged_bonds shock_world_step_with
            shock_object_stress shock_world_load shock_world_packet shock_asset_import;
        (_, _, _, _, _, _): shock_world_bond_hits shock_world_fragment_hits shock_world_cast_rays
            shock_world_save shock_world_save_for_copy shock_contacts_resolve
            shock_colliders_hull_points shock_colliders_groups;
        (_, _, _, _, _, _, _, _): shock_world_exposures;
    }
}

/// The (call, argument) pairs whose comments allow null.
const MAY_BE_NULL: [(&str, usize); 4] = [
    ("shock_asset_from_baked", 2),
    ("shock_world_create", 0),
    ("shock_world_set_gravity", 1),
    ("shock_world_set_rubble", 1),
];

#[test]
fn every_call_refuses_each_null_pointer_and_each_stale_handle() {
    let calls = every_call();
    let header = include_str!("../../include/shockfront.h").lines();
    let declared = header.filter_map(|line| line.strip_prefix("ShockStatus ")?.split('(').next());
    assert_eq!(BTreeSet::from_iter(calls.iter().map(|call| call.0)), declared.collect());

    let mut faults = Vec::new();
    for (name, call) in calls {
        let (usual, _) = call.make(MAX_ARITY);
        assert_ne!(usual, ShockStatus::Panic, "{name}: {}", message());
        for spoilt in (0..MAX_ARITY).filter(|&spoilt| !MAY_BE_NULL.contains(&(name, spoilt))) {
            let (status, Some(deserved)) = call.make(spoilt) else { continue };
            // Zeroed input may be refused first, as a scale of 0 is.
            if status != deserved && (status, usual) != (ShockStatus::Invalid, ShockStatus::Invalid)
            {
                faults.push(format!("{name}, argument {spoilt}: {status:?}"));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn a_handle_is_stale_once_it_has_ended_and_as_any_other_kind() {
    let Fixture { world, object, asset, mesh, colliders, snapshot, .. } = Fixture::new();
    assert_eq!(shock_asset_destroy(ShockAsset { id: world.id }), ShockStatus::StaleHandle);
    ok!(shock_object_remove(world, object));
    assert_eq!(shock_object_remove(world, object), ShockStatus::StaleHandle);
    assert_eq!(message(), "object 0 is not in the scene: the handle is stale");
    for expected in [ShockStatus::Ok, ShockStatus::StaleHandle] {
        assert_eq!(shock_world_destroy(world), expected);
        assert_eq!(shock_asset_destroy(asset), expected);
        assert_eq!(shock_mesh_destroy(mesh), expected);
        assert_eq!(shock_colliders_destroy(colliders), expected);
        assert_eq!(shock_snapshot_destroy(snapshot), expected);
        Fixture::new();
    }
}

#[test]
fn a_refused_call_names_its_cause_and_changes_nothing() {
    let limits = ShockLimits { queries: 2, ..zeroed() };
    let (world, _) = wall_in_c(&ShockWorldDef { limits, ..cpu() }, wall_asset());
    let before = get!(shock_world_state_hash(world));
    let expect = |status, expected, text: &str| {
        assert_eq!(status, expected);
        assert!(message().contains(text), "{}", message());
    };
    let mut queries = converted(&[grenade(), Query::radial([f32::NAN; 3], 0.0, 1.0)]);
    let step = |queries, count| unsafe { shock_world_step(world, queries, count) };
    expect(step(queries.as_ptr(), 2), ShockStatus::Invalid, "query 1");
    unsafe { queries[1].region.as_mut_ptr().cast::<u32>().write(7) };
    expect(step(queries.as_ptr(), 2), ShockStatus::Invalid, "query 1: region: 7 is not one");
    expect(step(queries.as_ptr(), usize::MAX), ShockStatus::Limit, "`queries` limit of 2");
    expect(step(queries.as_ptr().wrapping_byte_add(1), 1), ShockStatus::Invalid, "not aligned");
    expect(shock_world_finish_step(world), ShockStatus::NoStepInFlight, "no step");
    expect(shock_graph_remove(world, zeroed()), ShockStatus::GraphInUse, "1 objects");
    expect(shock_check_version(SHOCK_ABI_VERSION + 1), ShockStatus::Unavailable, "version");
    unsafe {
        let status = shock_object_add(world, zeroed(), &at([0.0; 3]), null_mut());
        expect(status, ShockStatus::NullPointer, "object: the pointer is null");
        let status = shock_object_set_anchors(world, zeroed(), &0, usize::MAX);
        expect(status, ShockStatus::Invalid, "no array has");
        let status = shock_material_preset(c"\xff".as_ptr(), &mut zeroed());
        expect(status, ShockStatus::Invalid, "not UTF-8");
        let status = shock_world_apply_packet(world, [2; 20].as_ptr(), 20);
        expect(status, ShockStatus::PacketCorrupt, "corrupt");
        let mut def = ShockWorldDef { backend: MaybeUninit::uninit(), ..cpu() };
        def.backend.as_mut_ptr().cast::<u32>().write(4);
        expect(shock_world_create(&def, &mut zeroed()), ShockStatus::Invalid, "backend");
    }
    assert_eq!(get!(shock_world_state_hash(world)), before);
    assert_eq!(std::thread::spawn(message).join().unwrap(), "");
}
