//! What breaks does not depend on how long a step is.

use shockfront::{Backend, Force, Material, ObjectId, Query, Solid, World};

use crate::support::engine;
use crate::support::scenes::Dice;
use crate::support::structures::{roughened, strength, tower};
use crate::{assert_near, cantilever, fallen, overloads, settle, world_of};

const RATES: [u32; 3] = [30, 60, 240];

/// A weightless beam, whose root fails under a force of 100 across its tip.
fn beam(rate: u32) -> (World, ObjectId) {
    let tip = Solid::cuboid(2, [1.5, -0.5, -0.5], [2.5, 0.5, 0.5]);
    let material = strength(1e9).with_tension(900.0).with_density(0.0);
    let (mut world, beam) = world_of(cantilever(2).with_solids([tip]).unwrap(), material);
    world.set_time_step(1.0 / rate as f32).unwrap();
    settle(&mut world);
    (world, beam)
}

fn at_tip(size: f32) -> Force {
    Force::at([2.0, 0.0, 0.0], [0.0, -size, 0.0])
}

/// It stops in the tip, which takes all of its impulse.
fn bullet(impulse: f32) -> Query {
    Query::shot([2.0, 5.0, 0.0], [2.0, -5.0, 0.0], 0.1).with_impulse(impulse)
}

/// Requires that the beam stands 3% under this size of an action, and breaks 3% over, at every rate.
#[track_caller]
fn assert_breaks_at(
    size: f32,
    seconds: f32,
    act: impl Fn(&mut World, ObjectId, f32) -> Option<Query>,
) {
    for (rate, share) in RATES.into_iter().flat_map(|rate| [(rate, 0.97), (rate, 1.03)]) {
        let ((mut world, beam), mut breaks) = (beam(rate), 0);
        for _ in 0..((seconds * rate as f32) as u32).max(1) {
            let query = act(&mut world, beam, size * share);
            breaks += overloads(world.step(query.as_slice()).unwrap()).len();
        }
        breaks += overloads(&settle(&mut world)).len();
        assert_eq!(breaks, usize::from(share > 1.0), "{share} at {rate}");
    }
}

#[test]
fn one_contact_or_push_is_felt_as_its_impulse_over_the_push_time() {
    assert_breaks_at(25.0, 0.0, |world, beam, impulse| {
        world.apply_impulse(beam, at_tip(impulse)).map(|()| None).unwrap()
    });
    assert_breaks_at(25.0, 0.0, |world, beam, impulse| {
        world.apply_force(beam, at_tip(impulse / world.time_step())).map(|()| None).unwrap()
    });
    assert_breaks_at(25.0, 0.0, |_, _, impulse| Some(bullet(impulse)));
}

#[test]
fn a_weight_or_a_steady_jet_is_felt_as_its_force() {
    assert_breaks_at(100.0, 2.0, |world, beam, force| {
        world.apply_force(beam, at_tip(force)).map(|()| None).unwrap()
    });
    assert_breaks_at(100.0, 2.0, |world, _, force| Some(bullet(force * world.time_step())));
}

#[test]
fn a_blow_breaks_the_same_bonds_at_any_rate_and_a_jet_brings_as_much_down() {
    let wall = roughened(&tower([12, 8, 2]), &mut Dice::new(5));
    for (seconds, impulse) in
        [(0.0, 300.0), (0.0, 3000.0), (1.0, 1500.0), (1.0, 3000.0), (2.0, 20000.0), (0.1, 1000.0)]
    {
        let outcomes = RATES.map(|rate| {
            let (mut world, object) =
                world_of(wall.clone(), strength(1e5).with_tension(4000.0).with_density(0.1));
            world.set_time_step(1.0 / rate as f32).unwrap();
            let mut events = settle(&mut world);
            let steps = ((seconds * rate as f32) as u32).max(1);
            for _ in 0..steps {
                for x in [4, 5, 6, 7] {
                    let each =
                        Force::at([x as f32, 6.0, 0.0], [0.0, 0.0, impulse / (4 * steps) as f32]);
                    world.apply_impulse(object, each.on_fragment(72 + x)).unwrap();
                }
                events.extend_from_slice(world.step(&[]).unwrap());
            }
            events.extend(settle(&mut world));
            (overloads(&events), fallen(&events))
        });
        for (breaks, fallen) in &outcomes {
            assert!(*fallen > 100 && (seconds > 0.0 || *breaks == outcomes[0].0), "{impulse}");
            assert_near(*fallen as f32, outcomes[0].1 as f32, 0.25);
        }
    }
}

#[test]
fn the_time_step_is_in_snapshots_saves_and_packets() {
    let (mut world, mut copy) = (beam(60).0, World::new(engine(Backend::Cpu)));
    copy.load(&world.save().unwrap()).unwrap();
    let (before, hash) = (world.snapshot().unwrap(), world.state_hash().unwrap());
    world.record_packets(true).unwrap();
    world.set_time_step(0.005).unwrap();
    assert_ne!(world.state_hash().unwrap(), hash);
    world.step(&[]).unwrap();
    let packet = world.packet().unwrap();
    copy.apply_packet(&packet).unwrap();
    assert_eq!(copy.time_step(), 0.005);

    let mut bare = World::new(engine(Backend::Cpu));
    bare.set_time_step(0.25).unwrap();
    bare.set_material(Material::CONCRETE).unwrap();
    copy.load(&bare.save().unwrap()).unwrap();
    world.restore(&before);
    assert_eq!([copy.time_step(), world.time_step()], [0.25, 1.0 / 60.0]);
}
