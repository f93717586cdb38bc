//! All that can be read of a world without changing it, in a form that can be compared.

use shockfront::{DamagedBond, Island, Link, LinkId, Material, ObjectId, Placement, Result, World};

/// Objects whose every fragment and bond is read. The others' outlines are.
const OBJECTS_IN_DETAIL: usize = 6;

/// What a late joiner and a copy that has followed by packets must agree on.
#[derive(Debug, PartialEq)]
pub struct Shared {
    frame: u64,
    gravity: Option<[f32; 3]>,
    structure: u64,
    pieces: usize,
    links: Vec<(LinkId, Link)>,
    objects: Vec<ObjectReads>,
}

#[derive(Debug, PartialEq)]
struct ObjectReads {
    id: ObjectId,
    placement: Placement,
    layers: u32,
    user_data: u64,
    is_invulnerable: bool,
    islands: Vec<Island>,
    material: Material,
    bonds: Vec<(Material, Option<ObjectId>)>,
}

/// That, and what only the owner knows.
#[derive(Debug, PartialEq)]
pub struct Everything {
    shared: Shared,
    is_at_rest: bool,
    events: usize,
    damage: Vec<Vec<DamagedBond>>,
    utilisations: Vec<Result<Option<f32>>>,
}

pub fn shared(world: &World) -> Shared {
    let scene = world.scene();
    let read = |(at, id)| {
        let bonds = scene.graph(scene.graph_of(id)?)?.bonds().len() as u32;
        let bonds = (0..bonds).filter(|_| at < OBJECTS_IN_DETAIL);
        let bond = |bond| Ok((world.bond_material(id, bond)?, world.bond_holder(id, bond)?));
        Ok(ObjectReads {
            id,
            placement: scene.placement(id)?,
            layers: scene.layers(id)?,
            user_data: world.user_data(id)?,
            is_invulnerable: world.is_invulnerable(id)?,
            islands: world.islands(id)?,
            material: world.material(id)?,
            bonds: bonds.map(bond).collect::<Result<_>>()?,
        })
    };
    Shared {
        frame: world.frame(),
        gravity: world.gravity(),
        structure: world.structure_hash(),
        pieces: world.piece_count(),
        links: world.links().collect(),
        objects: scene.objects().enumerate().map(read).collect::<Result<_>>().unwrap(),
    }
}

pub fn everything(world: &World) -> Everything {
    let objects = || world.scene().objects();
    Everything {
        shared: shared(world),
        is_at_rest: world.is_at_rest(),
        events: world.events().len(),
        damage: objects().map(|id| world.damaged_bonds(id).unwrap()).collect(),
        utilisations: objects().map(|id| world.utilisation(id)).collect(),
    }
}
