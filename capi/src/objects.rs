//! Graphs and objects in a world

use shockfront::{DamagedBond, Placement};

use crate::boundary::Failure;
use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{Buffer, array, input};
use crate::world::with_world;
use crate::{
    ShockAsset, ShockGraph, ShockObject, ShockOptionalFloat, ShockOptionalGraph,
    ShockOptionalObject, ShockPlacement, ShockStatus, ShockVec3, ShockWorld,
};

/// Adds an asset's graph to a world, for objects to share, and with it each finer graph. The asset may be
/// destroyed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_graph_add(
    world: ShockWorld,
    asset: ShockAsset,
    graph: *mut ShockGraph,
) -> ShockStatus {
    with_world(world, |world| output!(graph, world.add_graph(asset.get()?.graph.clone())?.into()))
}

/// Removes a graph that no object uses, and its finer graphs.
#[unsafe(no_mangle)]
pub extern "C" fn shock_graph_remove(world: ShockWorld, graph: ShockGraph) -> ShockStatus {
    with_world(world, |world| Ok(world.remove_graph(graph.into()).map(drop)?))
}

/// Makes a new asset of a world's graph, such as one from a save. It has no meshes but its solids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_graph_to_asset(
    world: ShockWorld,
    graph: ShockGraph,
    asset: *mut ShockAsset,
) -> ShockStatus {
    with_world(world, |world| {
        output!(asset, ShockAsset::of_graph(world.scene().graph(graph.into())?.clone()))
    })
}

/// A graph's neighbours among the levels of one asset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockGraphLevels {
    /// The graph of the pieces that take the place of its crushed fragments.
    pub finer: ShockOptionalGraph,
    /// The graph whose finer graph it is.
    pub coarser: ShockOptionalGraph,
}

/// Gives the next finer and the next coarser graph. The asset of the finer is `shock_asset_finer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_graph_levels(
    world: ShockWorld,
    graph: ShockGraph,
    levels: *mut ShockGraphLevels,
) -> ShockStatus {
    with_world(world, |world| {
        let (scene, graph) = (world.scene(), graph.into());
        scene.graph(graph)?;
        let (finer, coarser) = (scene.finer_of(graph).into(), scene.coarser_of(graph).into());
        output!(levels, ShockGraphLevels { finer, coarser })
    })
}

/// Fills a buffer with a world's graphs, the finer ones included, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_graphs(
    world: ShockWorld,
    items: *mut ShockGraph,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        Buffer::new(items, capacity, count)?.fill(world.scene().graphs().map(Into::into))
    })
}

/// Fills a buffer with a world's objects, pieces included, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_objects(
    world: ShockWorld,
    items: *mut ShockObject,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        Buffer::new(items, capacity, count)?.fill(world.scene().objects().map(Into::into))
    })
}

/// Places a graph in the world, whole and undamaged, on the layer mask 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_add(
    world: ShockWorld,
    graph: ShockGraph,
    placement: *const ShockPlacement,
    object: *mut ShockObject,
) -> ShockStatus {
    with_world(world, |world| {
        let placement = input(placement, "placement")?.into();
        output!(object, world.add_object(graph.into(), placement)?.into())
    })
}

/// Removes an object or a piece, and its links.
#[unsafe(no_mangle)]
pub extern "C" fn shock_object_remove(world: ShockWorld, object: ShockObject) -> ShockStatus {
    with_world(world, |world| Ok(world.remove_object(object.into())?))
}

/// Gives each of some objects a new placement. A piece keeps its graph's origin. If one is refused,
/// those before it have moved, and the message has its position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_objects_move(
    world: ShockWorld,
    objects: *const ShockObject,
    placements: *const ShockPlacement,
    count: usize,
) -> ShockStatus {
    with_world(world, |world| {
        let moves = array(objects, count, "objects")?.iter();
        let mut moves = moves.zip(array(placements, count, "placements")?).enumerate();
        moves.try_for_each(|(at, (&object, placement))| {
            let moved = world.move_object(object.into(), Placement::from(placement));
            moved.map_err(|error| Failure::from(error).within("move", at))
        })
    })
}

/// Sets an object's layer mask, which its later pieces inherit.
#[unsafe(no_mangle)]
pub extern "C" fn shock_object_set_layers(
    world: ShockWorld,
    object: ShockObject,
    layers: u32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.set_layers(object.into(), layers)?))
}

/// Fixes these fragments of one object to the world, in place of its graph's anchors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_set_anchors(
    world: ShockWorld,
    object: ShockObject,
    fragments: *const u32,
    count: usize,
) -> ShockStatus {
    with_world(world, |world| {
        Ok(world
            .set_anchors(object.into(), array(fragments, count, "fragments")?.iter().copied())?)
    })
}

/// Makes an object proof against damage, crushing and loads, or undoes that. Its later pieces inherit this.
#[unsafe(no_mangle)]
pub extern "C" fn shock_object_set_invulnerable(
    world: ShockWorld,
    object: ShockObject,
    is_on: bool,
) -> ShockStatus {
    with_world(world, |world| Ok(world.set_invulnerable(object.into(), is_on)?))
}

/// Gives an object a number of your own, which its later pieces inherit. It is in saves, packets and the
/// state hash, so it must not be a pointer.
#[unsafe(no_mangle)]
pub extern "C" fn shock_object_set_user_data(
    world: ShockWorld,
    object: ShockObject,
    data: u64,
) -> ShockStatus {
    with_world(world, |world| Ok(world.set_user_data(object.into(), data)?))
}

/// What has been set on an object.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockObjectInfo {
    /// The graph that it places.
    pub graph: ShockGraph,
    /// With its rotation normalised.
    pub placement: ShockPlacement,
    /// Its layer mask.
    pub layers: u32,
    /// Whether it is proof against damage.
    pub is_invulnerable: bool,
    /// 0 by default.
    pub user_data: u64,
}

/// Describes an object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_info(
    world: ShockWorld,
    object: ShockObject,
    info: *mut ShockObjectInfo,
) -> ShockStatus {
    with_world(world, |world| {
        let (scene, object) = (world.scene(), object.into());
        let described = ShockObjectInfo {
            graph: scene.graph_of(object)?.into(),
            placement: Mirror::of(&scene.placement(object)?),
            layers: scene.layers(object)?,
            is_invulnerable: world.is_invulnerable(object)?,
            user_data: world.user_data(object)?,
        };
        output!(info, described)
    })
}

/// What an object's rigid body needs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockContents {
    /// Whether one of its fragments is fixed to the world.
    pub anchored: bool,
    /// Unset if its graph has no volumes.
    pub mass: ShockOptionalFloat,
    /// In the graph's space.
    pub center_of_mass: ShockVec3,
    /// How many fragments it has.
    pub fragment_count: usize,
}

/// Weighs all that an object has now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_contents(
    world: ShockWorld,
    object: ShockObject,
    contents: *mut ShockContents,
) -> ShockStatus {
    with_world(world, |world| {
        let island = world.contents(object.into())?;
        let weighed = ShockContents {
            anchored: island.anchored,
            mass: island.mass.into(),
            center_of_mass: island.center_of_mass.into(),
            fragment_count: island.fragments().len(),
        };
        output!(contents, weighed)
    })
}

/// Fills a buffer with the fragments that an object has now, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_fragments(
    world: ShockWorld,
    object: ShockObject,
    items: *mut u32,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        Buffer::new(items, capacity, count)?.copy(world.contents(object.into())?.fragments())
    })
}

/// An intact bond that has damage.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockDamagedBond {
    /// Its id in the object's graph.
    pub bond: u32,
    /// All the damage that it has accumulated.
    pub damage: f32,
    /// That damage over its toughness, at most 1.
    pub fraction: f32,
}

mirror!(ShockDamagedBond = DamagedBond { bond, damage, fraction });

/// Fills a buffer with an object's intact bonds that have damage, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_damaged_bonds(
    world: ShockWorld,
    object: ShockObject,
    items: *mut ShockDamagedBond,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.copy(Mirror::of_list(&world.damaged_bonds(object.into())?))
    })
}

/// Gives the object that has a fragment now: this one, or another from the same original. It is unset
/// if the fragment is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_fragment_holder(
    world: ShockWorld,
    object: ShockObject,
    fragment: u32,
    holder: *mut ShockOptionalObject,
) -> ShockStatus {
    with_world(world, |world| {
        output!(holder, world.fragment_holder(object.into(), fragment)?.into())
    })
}

/// The same for a bond. It is also unset if the bond is broken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_bond_holder(
    world: ShockWorld,
    object: ShockObject,
    bond: u32,
    holder: *mut ShockOptionalObject,
) -> ShockStatus {
    with_world(world, |world| output!(holder, world.bond_holder(object.into(), bond)?.into()))
}

/// Deals one bond this much damage in the next step, in whichever piece has it.
#[unsafe(no_mangle)]
pub extern "C" fn shock_bond_damage(
    world: ShockWorld,
    object: ShockObject,
    bond: u32,
    damage: f32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.damage_bond(object.into(), bond, damage)?))
}

/// Breaks one bond in the next step, however tough it is, in whichever piece has it.
#[unsafe(no_mangle)]
pub extern "C" fn shock_bond_sever(
    world: ShockWorld,
    object: ShockObject,
    bond: u32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.sever(object.into(), bond)?))
}

/// Removes one fragment in the next step. An object that loses its last is removed.
#[unsafe(no_mangle)]
pub extern "C" fn shock_fragment_remove(
    world: ShockWorld,
    object: ShockObject,
    fragment: u32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.remove_fragment(object.into(), fragment)?))
}

/// The same, but as a hit would crush it: any finer fragments take its place.
#[unsafe(no_mangle)]
pub extern "C" fn shock_fragment_crush(
    world: ShockWorld,
    object: ShockObject,
    fragment: u32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.crush_fragment(object.into(), fragment)?))
}
