//! Seeded fights among graphs with finer fragments. Worlds that take each step in a different way are
//! held against the reference, and so is a remote copy.

use shockfront::{Backend, Engine, Material, Placement, World};

use super::run::Tally;
use crate::support::engine;
use crate::support::finer::{attack, hall, pillar};
use crate::support::scenes::Dice;

const STEPS: u64 = 48;

fn call_between(world: &mut World, dice: &mut Dice) {
    let id = dice.pick(&Vec::from_iter(world.scene().objects()));
    let fragment = dice.pick(world.contents(id).unwrap().fragments());
    match dice.below(10) {
        0..3 => world.crush_fragment(id, fragment).unwrap(),
        3 => world.remove_fragment(id, fragment).unwrap(),
        4 => world.remove_object(id).unwrap(),
        5 => world.set_object_material(id, Material::default().with_density(3.0)).unwrap(),
        6 => {
            let graph = world.add_graph(pillar(4)).unwrap();
            world.set_graph_material(graph, Material::default().with_density(5.0)).unwrap();
            world.add_object(graph, Placement::at([-2.0, 0.0, 0.0])).unwrap();
        }
        _ => {}
    }
}

pub fn play(seed: u64, engines: Vec<Engine>, tally: &mut Tally) {
    let mut worlds = Vec::from_iter(engines.into_iter().map(|engine| hall(engine, seed)));
    let (mut owner, mut copy) =
        (hall(engine(Backend::Reference), seed), hall(engine(Backend::Cpu), 0));
    owner.record_packets(true).unwrap();
    let ways = &mut Dice::new(!seed);
    for step in 0..STEPS {
        if step % 10 == 0 {
            copy.load(&owner.save_without_graphs(|_| true).unwrap()).unwrap();
        }
        let dice = || Dice::new(seed << 16 | step);
        call_between(&mut owner, &mut dice());
        let queries = attack(&owner, ways);
        let changes = owner.step(&queries).unwrap().clone();
        assert_eq!(*copy.apply_packet(&owner.packet().unwrap()).unwrap(), changes, "step {step}");
        assert_eq!(copy.structure_hash(), owner.structure_hash());
        for id in owner.scene().objects() {
            assert_eq!(
                (copy.material(id), copy.user_data(id)),
                (owner.material(id), owner.user_data(id))
            );
        }

        for world in &mut worlds {
            call_between(world, &mut dice());
            let (save, before) = (world.save().unwrap(), world.snapshot().unwrap());
            match ways.below(3) {
                0 => world.load(&save).unwrap(),
                1 => {
                    world.step(&queries).unwrap();
                    world.restore(&before);
                }
                _ => {}
            }
            world.submit_step(&queries).unwrap();
            let actual = world.finish_step().unwrap();
            assert_eq!((actual.pieces(), actual.pushes()), (changes.pieces(), changes.pushes()));
            assert_eq!(world.state_hash(), owner.state_hash(), "step {step}");
            assert!(world.save() == owner.save(), "step {step}: the rubble differs");
            assert_eq!(world.engine_mut().take_incidents(), []);
        }
        let landings = owner.rubble_landings().unwrap().to_vec();
        let shattering =
            landings.iter().filter(|it| owner.scene().finer_of(it.source.graph).is_some());
        *tally.entry("landings that shatter".into()).or_default() += shattering.count();
        for split in changes.splits().filter(|split| split.crushed.is_some()) {
            let level =
                if owner.scene().finer_of(split.graph).is_some() { "finer" } else { "finest" };
            *tally.entry(format!("{level} objects")).or_default() += split.objects().count();
            *tally.entry(format!("{level} debris")).or_default() +=
                split.pieces().len() - split.objects().count();
        }
    }
}
