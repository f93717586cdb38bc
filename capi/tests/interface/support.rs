use std::ffi::CStr;
use std::mem::MaybeUninit;

use shockfront::author::{Fracture, Fractured};
use shockfront::{Backend, Engine, Material, ObjectId, Placement, Query, World};
use shockfront_c::*;

/// Makes a call that must succeed.
macro_rules! ok {
    ($call:expr) => {{
        #[allow(unused_unsafe)]
        let status = unsafe { $call };
        assert_eq!(status, ShockStatus::Ok, "{}", $crate::support::message());
    }};
}

/// The same for one whose last argument is its output.
macro_rules! get {
    ($call:ident($($argument:expr),*)) => {{
        let mut output = std::mem::MaybeUninit::uninit();
        ok!($call($($argument,)* output.as_mut_ptr()));
        #[allow(unused_unsafe)]
        let output = unsafe { output.assume_init() };
        output
    }};
}

/// The same for one that lends a list.
macro_rules! lent {
    ($call:ident($($argument:expr),*)) => {{
        let (mut items, mut count) = (std::ptr::null(), 0);
        ok!($call($($argument,)* &mut items, &mut count));
        $crate::support::list(items, count)
    }};
}

/// The same for one that fills a buffer. On the way, it checks that one item too few is refused.
macro_rules! filled {
    ($call:ident($($argument:expr),*)) => {
        $crate::support::fill(|items, capacity, count| unsafe {
            $call($($argument,)* items, capacity, count)
        })
    };
}

pub fn fill<T>(mut call: impl FnMut(*mut T, usize, *mut usize) -> ShockStatus) -> Vec<T> {
    let mut count = usize::MAX;
    let status = call(std::ptr::null_mut(), 0, &mut count);
    if count == 0 && status == ShockStatus::Ok {
        return Vec::new();
    }
    assert_eq!(status, ShockStatus::ShortBuffer, "{}", message());
    let (needed, mut items) = (count, Vec::<T>::with_capacity(count));
    let last = unsafe { items.as_mut_ptr().add(needed - 1) };
    unsafe { last.write_bytes(0xa5, 1) };
    assert_eq!(call(items.as_mut_ptr(), needed - 1, &mut count), ShockStatus::ShortBuffer);
    assert!(
        count == needed && list(last.cast::<u8>(), size_of::<T>()).iter().all(|&at| at == 0xa5)
    );
    ok!(call(items.as_mut_ptr(), needed, &mut count));
    unsafe { items.set_len(count) };
    items
}

pub fn list<'a, T>(items: *const T, count: usize) -> &'a [T] {
    assert_eq!(items.is_null(), count == 0);
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(items, count) } }
}

pub fn text(text: *const std::ffi::c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_str().unwrap().into()
}

pub fn message() -> String {
    let mut message = std::ptr::null();
    assert_eq!(unsafe { shock_last_error(&mut message) }, ShockStatus::Ok);
    text(message)
}

pub fn zeroed<T>() -> T {
    unsafe { std::mem::zeroed() }
}

/// The value of one of the header's optionals.
macro_rules! value {
    ($optional:expr) => {
        ($optional.is_set == 1).then(|| unsafe { $optional.value.assume_init() })
    };
}

pub fn at(translation: [f32; 3]) -> ShockPlacement {
    let rotation = ShockQuat { w: 1.0, ..Default::default() };
    ShockPlacement { translation: translation.into(), rotation, scale: 1.0 }
}

pub fn converted(queries: &[Query]) -> Vec<ShockQuery> {
    queries.iter().map(Into::into).collect()
}

pub fn step(world: ShockWorld, queries: &[Query]) {
    ok!(shock_world_step(world, converted(queries).as_ptr(), queries.len()));
}

pub fn cpu() -> ShockWorldDef {
    ShockWorldDef { backend: MaybeUninit::new(ShockBackend::Cpu), threads: 1, ..zeroed() }
}

const HALF_EXTENTS: [f32; 3] = [2.0, 1.5, 0.15];

pub fn fractured_wall() -> Fractured {
    let wall = Fracture::cuboid(HALF_EXTENTS).with_pieces(40).build().unwrap();
    wall.with_anchors_below(-1.5).unwrap()
}

pub fn wall_asset() -> ShockAsset {
    let def = ShockFractureDef { pieces: 40, anchors_below: Some(-1.5).into(), ..zeroed() };
    get!(shock_fracture_box(HALF_EXTENTS.into(), &def))
}

/// A concrete wall under gravity.
pub fn wall_in_c(def: &ShockWorldDef, asset: ShockAsset) -> (ShockWorld, ShockObject) {
    let world = get!(shock_world_create(def));
    let graph = get!(shock_graph_add(world, asset));
    let concrete = get!(shock_material_preset(c"concrete".as_ptr()));
    ok!(shock_world_set_material(world, &concrete));
    ok!(shock_world_set_gravity(world, &[0.0, -9.81, 0.0].into()));
    (world, get!(shock_object_add(world, graph, &at([0.0, 1.5, 0.0]))))
}

/// The same through the Rust API.
pub fn wall_in_rust() -> (World, ObjectId) {
    let mut world = World::new(Engine::new(Backend::Cpu).unwrap());
    let graph = world.add_graph(fractured_wall().graph().clone()).unwrap();
    world.set_material(Material::CONCRETE).unwrap();
    world.set_gravity(Some([0.0, -9.81, 0.0])).unwrap();
    let wall = world.add_object(graph, Placement::at([0.0, 1.5, 0.0])).unwrap();
    (world, wall)
}

pub fn grenade() -> Query {
    Query::radial([0.0, 1.5, 0.3], 0.5, 1.4).with_damage(2000.0).with_impulse(500.0).with_tag(7)
}
