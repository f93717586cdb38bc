//! Links: hangers, hinges and ropes

use std::mem::MaybeUninit;

use shockfront::{Attachment, Joint, Link};

use crate::boundary::layout::{Mirror, word};
use crate::boundary::pointers::{Buffer, input};
use crate::values::SAMPLE_OBJECT;
use crate::world::with_world;
use crate::{ShockLink, ShockObject, ShockStatus, ShockVec3, ShockWorld};

/// Where a link is fastened. It follows its fragment into whichever piece takes that.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockAttachment {
    /// The object that has the fragment now.
    pub object: ShockObject,
    /// The fragment's id.
    pub fragment: u32,
}

mirror!(ShockAttachment = Attachment { object, fragment });

impl From<ShockAttachment> for Attachment {
    fn from(ShockAttachment { object, fragment }: ShockAttachment) -> Self {
        Self { object: object.into(), fragment }
    }
}

/// An attachment that may be unset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockOptionalAttachment {
    /// 1 if it has a value, and 0 if not.
    pub is_set: u32,
    /// It means nothing while unset.
    pub value: MaybeUninit<ShockAttachment>,
}

mirror!(ShockOptionalAttachment = Option<Attachment> {});
const _: () = {
    let some = Some(Attachment { object: SAMPLE_OBJECT, fragment: 7 });
    assert!(word(&None::<Attachment>, 0) == 0 && word(&some, 0) == 1 && word(&some, 3) == 7);
};

/// A rated joint. Your physics engine holds its ends together, and the world decides when that ends.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockLinkDef {
    /// One end.
    pub a: ShockAttachment,
    /// The other end, or unset for the world.
    pub b: ShockOptionalAttachment,
    /// It snaps above this.
    pub max_force: f32,
}

mirror!(ShockLinkDef = Link { a, b, max_force });

/// Gives the object's fragment whose centre is nearest to a world-space point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_attachment_near(
    world: ShockWorld,
    object: ShockObject,
    point: ShockVec3,
    attachment: *mut ShockAttachment,
) -> ShockStatus {
    with_world(world, |world| {
        output!(attachment, Mirror::of(&world.attachment_near(object.into(), point)?))
    })
}

/// Adds a link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_link_add(
    world: ShockWorld,
    def: *const ShockLinkDef,
    link: *mut ShockLink,
) -> ShockStatus {
    with_world(world, |world| {
        let ShockLinkDef { a, b, max_force } = *input(def, "def")?;
        let def = match b.is_set {
            0 => Link::to_world(a.into(), max_force),
            _ => Link::between(a.into(), b.value.assume_init().into(), max_force),
        };
        output!(link, world.add_link(def)?.into())
    })
}

/// Removes a link. No step lists it as broken.
#[unsafe(no_mangle)]
pub extern "C" fn shock_link_remove(world: ShockWorld, link: ShockLink) -> ShockStatus {
    with_world(world, |world| Ok(world.remove_link(link.into()).map(drop)?))
}

/// Describes a link, with the objects that its ends are on now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_link_info(
    world: ShockWorld,
    link: ShockLink,
    def: *mut ShockLinkDef,
) -> ShockStatus {
    with_world(world, |world| output!(def, Mirror::of(&world.link(link.into())?)))
}

/// Fills a buffer with a world's links, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_links(
    world: ShockWorld,
    items: *mut ShockLink,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        Buffer::new(items, capacity, count)?.fill(world.links().map(|(link, _)| link.into()))
    })
}

/// Reports the size of the force on a link. Above its rating, it snaps in the next step.
#[unsafe(no_mangle)]
pub extern "C" fn shock_link_report_force(
    world: ShockWorld,
    link: ShockLink,
    force: f32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.report_force(Joint::Link(link.into()), force)?))
}

/// The same for a bond, whose rating is its material's `max_force`.
#[unsafe(no_mangle)]
pub extern "C" fn shock_bond_report_force(
    world: ShockWorld,
    object: ShockObject,
    bond: u32,
    force: f32,
) -> ShockStatus {
    with_world(world, |world| Ok(world.report_force(Joint::Bond(object.into(), bond), force)?))
}
