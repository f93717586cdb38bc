//! A step's lists, read as a C caller would: through plain structs of the same layout.

use shockfront::{
    Attachment, Event, Joint, Link, Material, ObjectId, Placement, Query, Toughness, Unsolved,
};

use crate::{cubes, hit, world_of};

/// How Rust lays out an `Option` of plain numbers. The language leaves that open, so this holds it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Optional<Flag: Copy, T: Copy> {
    is_set: Flag,
    value: std::mem::MaybeUninit<T>,
}

impl<Flag: Copy + PartialEq + From<u8>, T: Copy> Optional<Flag, T> {
    fn get(&self) -> Option<T> {
        // SAFETY: a flag of 1 comes with a value.
        (self.is_set == 1.into()).then(|| unsafe { self.value.assume_init() })
    }
}

type Handle = [u32; 2];
type Unread<const WORDS: usize> = std::mem::MaybeUninit<[u32; WORDS]>;

#[repr(C)]
struct CMaterial {
    /// 0 for each bond, 1 for each unit of area, 2 if it is not set.
    toughness: Optional<u32, f32>,
    threshold_to_crush: [Optional<u32, f32>; 5],
    id: Optional<u32, u32>,
    stiffness_to_friction: [Optional<u32, f32>; 6],
}

#[repr(C)]
struct CCause {
    kind: u32,
    query: std::mem::MaybeUninit<usize>,
}

#[repr(C)]
struct CBreak {
    object: Handle,
    bond: u32,
    position_normal_area: [f32; 7],
    material: CMaterial,
    cause: CCause,
    tag: u64,
}

#[repr(C)]
struct CPiece {
    object: Optional<u32, Handle>,
    parent: Handle,
    graph: Handle,
    placement: [f32; 8],
    fragments: [u32; 2],
    anchored: bool,
    mass: Optional<u32, f32>,
    centre_and_burst: [f32; 6],
    material_id: Optional<u32, u32>,
    cause: CCause,
    tag: u64,
}

#[repr(C)]
struct CPush {
    object: Optional<u32, Handle>,
    parent: Handle,
    piece: Optional<usize, usize>,
    centre_linear_angular: [[f32; 3]; 3],
}

#[repr(C)]
struct CRemoved {
    object: Handle,
    fragment: u32,
    cause: u32,
    position: [f32; 3],
    material_id: Optional<u32, u32>,
    was_last: bool,
    tag: u64,
}

#[repr(C)]
struct CLink {
    _link: Handle,
    force: Optional<u32, f32>,
}

#[repr(C)]
struct CSolved {
    object: Handle,
    /// 0 to 3 are the reasons of `Unsolved`, and 4 means that a utilisation follows.
    outcome: u32,
    utilisation: Unread<1>,
}

fn as_c<C, T>(list: &[T]) -> &[C] {
    assert_eq!((size_of::<C>(), align_of::<C>()), (size_of::<T>(), align_of::<T>()));
    assert!(!list.is_empty());
    // SAFETY: the sizes agree, and whatever may be unset is `MaybeUninit` in `C`.
    unsafe { std::slice::from_raw_parts(list.as_ptr().cast(), list.len()) }
}

fn handle([index, generation]: Handle) -> ObjectId {
    ObjectId::from_bits(u64::from(generation) << 32 | u64::from(index))
}

#[test]
fn a_step_s_lists_can_be_read_from_c() {
    let (mut world, object) = world_of(cubes(9).with_anchors([0]).unwrap());
    world.set_material(Material::GLASS).unwrap();
    world.set_gravity(Some([0.0, -1.0, 0.0])).unwrap();
    let link = world.add_link(Link::to_world(Attachment { object, fragment: 1 }, 1.0)).unwrap();
    world.report_force(Joint::Link(link), 2.0).unwrap();
    world.add_link(Link::to_world(Attachment { object, fragment: 6 }, 1.0)).unwrap();
    world.add_object(world.scene().graph_of(object).unwrap(), Placement::at([99.0; 3])).unwrap();
    let shot = Query::shot([6.0, 3.0, 0.0], [6.0, -3.0, 0.0], 0.5).with_damage(2000.0).with_tag(22);
    let blast = hit(2, 5000.0).with_tag(11);
    let push = Query::radial([0.0, 2.0, 0.0], 9.0, 9.0).with_impulse(1.0).with_damage(0.0);
    let changes = world.step(&[shot, blast, push]).unwrap();

    let first = &as_c::<CBreak, _>(changes.breaks())[0];
    assert_eq!((handle(first.object), first.bond, first.tag), (object, 2, 11));
    assert_eq!(first.position_normal_area, [2.5, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    // SAFETY: the fifth kind of cause is a query, which has a position.
    assert_eq!((first.cause.kind, unsafe { first.cause.query.assume_init() }), (4, 1));
    let CMaterial { toughness, threshold_to_crush, id, stiffness_to_friction } = &first.material;
    assert_eq!(toughness.get().map(Toughness::PerArea), Material::GLASS.toughness);
    assert_eq!([1, 2].map(|at| threshold_to_crush[at].get()), [None, Some(2500.0)]);
    assert_eq!((id.get(), stiffness_to_friction[0].get()), (Material::GLASS.id, Some(70e9)));

    for (c, piece) in as_c::<CPiece, _>(changes.pieces()).iter().zip(changes.pieces()) {
        assert_eq!((c.object.get().map(handle), handle(c.parent)), (piece.object, object));
        assert_eq!(c.graph[0] as usize, piece.graph.index());
        assert_eq!(
            (c.placement[7], c.fragments),
            (1.0, [piece.first_fragment, piece.fragment_count])
        );
        assert_eq!((c.anchored, c.mass.get(), c.tag), (false, piece.mass, piece.tag));
        assert_eq!(c.centre_and_burst, [piece.center_of_mass, piece.burst_velocity].as_flattened());
        assert!(c.material_id.get() == piece.material_id && [0, 4].contains(&c.cause.kind));
    }
    for (c, push) in as_c::<CPush, _>(changes.pushes()).iter().zip(changes.pushes()) {
        assert_eq!((c.object.get().map(handle), handle(c.parent)), (push.object, object));
        assert_eq!((c.piece.get(), c.centre_linear_angular[1]), (push.piece, push.linear));
    }
    let gone = &as_c::<CRemoved, _>(changes.removed_fragments())[0];
    assert_eq!(
        (handle(gone.object), gone.fragment, gone.cause, gone.position[0]),
        (object, 6, 1, 6.0)
    );
    assert_eq!((gone.material_id.get(), gone.was_last, gone.tag), (Material::GLASS.id, false, 22));
    let links = as_c::<CLink, _>(changes.broken_links());
    assert_eq!([0, 1].map(|at| links[at].force.get()), [Some(2.0), None]);
    assert!(changes.iter().any(|event| matches!(event, Event::LinkLost { .. })));

    let solved = [changes.solved()[0], (object, Err(Unsolved::OutOfRange))];
    let [ok, failed] = as_c::<CSolved, _>(&solved) else { unreachable!() };
    // SAFETY: the utilisation is there, as the assertion before it shows.
    let utilisation = || f32::from_bits(unsafe { ok.utilisation.assume_init()[0] });
    assert_eq!((handle(ok.object), ok.outcome, failed.outcome), (object, 4, 2));
    assert_eq!(Ok(utilisation()), solved[0].1);
}
