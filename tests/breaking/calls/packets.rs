//! Copies that follow by packets.

use shockfront::{Backend, Config, Engine, Error, Event, PacketError, World};

use super::call::{Call, Effect};
use super::reads;
use crate::support::scenes::Dice;

pub struct Copies {
    /// Makes the owner's calls too, so that packets only repeat its edits.
    twin: World,
    /// Is told only the seed and the graphs: all else comes by packet, but for moves.
    bare: World,
    /// Follows the bare one's own packets.
    relayed: World,
    /// Loads a save after every step.
    joiner: World,
    /// Loads the shortest save, and follows the packets.
    light: World,
}

/// What must be the same wherever a copy's objects are.
fn outline(event: &Event) -> String {
    match event {
        Event::ObjectSplit(split) => {
            let pieces = split.pieces.iter().map(|own| {
                (own.object, own.island.fragments(), own.island.anchored, own.burst_velocity)
            });
            format!("{:?}", (split.object, split.anchored, split.seed, Vec::from_iter(pieces)))
        }
        Event::FragmentRemoved(own) => {
            format!(
                "{:?}",
                (own.object, own.fragment, own.cause, own.was_last, own.tag, own.material_id)
            )
        }
        other => format!("{other:?}"),
    }
}

impl Copies {
    pub fn new(world_on: impl Fn(Engine) -> World) -> Self {
        let world = || world_on(Engine::new(Config::from(Backend::Cpu).with_threads(1)).unwrap());
        let mut copies = Self {
            twin: world(),
            bare: world(),
            relayed: world(),
            joiner: world(),
            light: world(),
        };
        copies.bare.record_packets(true).unwrap();
        copies
    }

    /// Passes on a call that `owner` has just made.
    pub fn share(&mut self, call: &Call, owner: &mut World) {
        if call.effect() == Effect::Shared || matches!(call, Call::SetSeed(_)) {
            call.make(&mut self.twin).unwrap();
        }
        for world in [&mut self.bare, &mut self.relayed, &mut self.light] {
            match call {
                Call::SetSeed(_) | Call::AddGraph(_) => _ = call.make(world).unwrap(),
                // Objects that the next packet removes may still use it.
                Call::RemoveGraph(_) => world.load(&owner.save().unwrap()).unwrap(),
                _ => {}
            }
        }
    }

    /// Each joins late, in the middle of a frame's edits, by a save with no graphs.
    pub fn join(&mut self, owner: &mut World) {
        let (save, scene) = (owner.save_without_graphs(|_| true).unwrap(), owner.scene().clone());
        for world in [&mut self.twin, &mut self.bare, &mut self.relayed] {
            world
                .load_with_graphs(&save, scene.graphs().map(|id| scene.graph(id).unwrap()))
                .unwrap();
            assert_eq!(world.state_hash(), owner.state_hash());
        }
        let light = owner.save_for_copy(|_| true).unwrap();
        let graphs = scene.graphs().map(|id| scene.graph(id).unwrap());
        self.light.load_with_graphs(&light, graphs).unwrap();
        assert!(light.len() <= save.len());
    }

    /// Applies the packet of the step that `owner` has just taken.
    pub fn follow(&mut self, owner: &mut World, dice: &mut Dice) {
        let has_cracks = dice.below(2) == 0;
        let packet = if has_cracks { owner.packet_with_cracks() } else { owner.packet() }.unwrap();
        assert!(
            self.twin.apply_packet(&packet).unwrap() == owner.events(),
            "the twin's events differ"
        );
        self.bare.apply_packet(&packet).unwrap();
        self.light.apply_packet(&packet).unwrap();
        assert_eq!(self.light.structure_hash(), owner.structure_hash());
        self.relayed.apply_packet(&self.bare.packet().unwrap()).unwrap();
        self.joiner.load(&owner.save().unwrap()).unwrap();
        let expected = reads::shared(&self.joiner);
        for world in [&mut self.twin, &mut self.bare, &mut self.relayed] {
            assert!(world.events().iter().map(outline).eq(owner.events().iter().map(outline)));
            for id in owner.scene().objects() {
                world.move_object(id, owner.scene().placement(id).unwrap()).unwrap();
            }
            assert!(reads::shared(world) == expected, "a copy is not what a late joiner would be");
        }
        let (expected, found) = (owner.frame(), owner.frame() - 1);
        let repeated = Error::Packet(PacketError::Repeated { expected, found });
        assert_eq!(self.twin.apply_packet(&packet), Err(repeated));
        if has_cracks {
            self.compare_cracks(owner);
        }
    }

    fn compare_cracks(&self, owner: &World) {
        let [own, theirs] = [&self.twin, owner].map(|world| {
            let cracks = world.changes().cracks().iter();
            Vec::from_iter(cracks.map(|crack| (crack.object, crack.bond, crack.position)))
        });
        assert!(own == theirs, "the twin's cracks differ");
        for cracks in own.chunk_by(|a, b| a.0 == b.0) {
            let damaged =
                [&self.twin, owner].map(|world| world.damaged_bonds(cracks[0].0).unwrap());
            for &(_, bond, _) in cracks {
                let [own, theirs] = damaged.each_ref().map(|all| {
                    all[all.binary_search_by_key(&bond, |own| own.bond).unwrap()].fraction
                });
                assert!((own - theirs).abs() <= 1.001 / 512.0, "{own} is not {theirs}");
            }
        }
    }
}
