//! Packets that someone has altered and sealed again. The fuzzer shares this file.

use shockfront::{
    Attachment, Backend, Bond, Budget, Config, Engine, Graph, Joint, Link, Material, ObjectId,
    Placement, Query, Snapshot, StressSettings, World,
};

pub fn empty_world() -> World {
    World::new(Engine::new(Config::from(Backend::Cpu).with_threads(1)).unwrap())
}

/// Two rails of 20 fragments with a rung at each, anchored at both ends.
fn ladder() -> Graph {
    let centre = |id: u32| [(id / 2) as f32, (id % 2) as f32, 0.0];
    let ends = (0..38).map(|id| (id, id + 2)).chain((0..20).map(|rung| (2 * rung, 2 * rung + 1)));
    let bonds = ends.map(|(a, b)| {
        let centroid = [0, 1, 2].map(|axis| centre(a)[axis].midpoint(centre(b)[axis]));
        Bond { a, b, centroid, normal: [1.0, 0.0, 0.0], area: 1.0 }
    });
    Graph::new((0..40).map(centre), Vec::from_iter(bonds)).unwrap().with_anchors([0, 39]).unwrap()
}

/// The state before each of a few steps, and that step's packet. Together they use every field.
pub fn history() -> Vec<(Snapshot, Vec<u8>)> {
    let mut world = empty_world();
    let graph = world.add_graph(ladder()).unwrap();
    let object = world.add_object(graph, Placement::IDENTITY).unwrap();
    world.set_material(Material::toughness(4.0).with_max_force(1.0).with_crush(9.0)).unwrap();
    world.set_budget(Budget::default().with_pieces_per_frame(3)).unwrap();
    world.record_packets(true).unwrap();
    let end = |fragment| Attachment { object, fragment };
    let step = |frame| {
        let before = world.snapshot().unwrap();
        let last = world.scene().objects().last().unwrap();
        match frame {
            0 => {
                world.add_link(Link::to_world(end(1), 5.0)).unwrap();
                world.add_link(Link::between(end(2), end(37), 5.0)).unwrap();
                world.add_object(graph, Placement::at([0.0, 0.0, 1.0])).unwrap();
            }
            1 => {
                let links = Vec::from_iter(world.links().map(|own| own.0));
                world.remove_link(links[0]).unwrap();
                world.report_force(Joint::Link(links[1]), 9.0).unwrap();
                world.report_force(Joint::Bond(object, 0), 2.0).unwrap();
                world.remove_fragment(object, 3).unwrap();
            }
            2 | 3 => world.remove_object(last).unwrap(),
            _ => set_everything(&mut world, object),
        }
        let blast = Query::radial([16.0 - 4.0 * frame as f32, 0.0, 0.0], 0.2, 3.0);
        let tag = if frame < 4 { 0 } else { 1 << 40 };
        world.step(&[blast.with_damage(10.0).with_fragments().with_tag(tag)]).unwrap();
        (before, world.packet_with_cracks().unwrap())
    };
    (0..5).map(step).collect()
}

fn set_everything(world: &mut World, object: ObjectId) {
    let material = world.material(object).unwrap().with_id(3);
    world.set_material(material).unwrap();
    world.set_graph_material(world.scene().graph_of(object).unwrap(), material).unwrap();
    world.set_object_material(object, material).unwrap();
    world.set_bond_material(object, 4, material).unwrap();
    world.set_budget(Budget::default()).unwrap();
    world.set_gravity(Some([0.0; 3])).unwrap();
    world.set_stress_settings(StressSettings::default()).unwrap();
    world.set_anchors(object, [4, 5]).unwrap();
    world.set_layers(object, 3).unwrap();
    world.set_invulnerable(object, false).unwrap();
    world.set_user_data(object, 9).unwrap();
}

/// Appends the checksum.
pub fn seal(mut body: Vec<u8>) -> Vec<u8> {
    body.extend((xxhash_rust::xxh3::xxh3_64(&body) as u32).to_le_bytes());
    body
}

/// Seals a packet's body and applies it. If it is refused the world must be as it was, and
/// otherwise it must be sound. Returns whether it was applied.
pub fn try_forged(world: &mut World, before: &Snapshot, body: Vec<u8>) -> bool {
    world.restore(before);
    let hash = world.state_hash();
    if world.apply_packet(&seal(body)).is_err() {
        assert_eq!(world.state_hash(), hash, "a refused packet changed the world");
        return false;
    }
    let changes = world.changes();
    assert_eq!(changes.breaks().len(), changes.broken_bond_count());
    assert_eq!(changes.pieces().len(), changes.piece_count());
    let (save, hash) = (world.save().unwrap(), world.state_hash());
    world.step(&[Query::radial([0.0; 3], 99.0, 99.0).with_damage(5.0)]).unwrap();
    world.load(&save).unwrap();
    assert_eq!(world.state_hash(), hash, "the save is not the world that the packet left");
    true
}
