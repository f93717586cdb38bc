//! What a step works on.

use shockfront::{Backend, Force, Material, ObjectId, Placement, StressSettings, World};

use crate::support::engine;
use crate::support::scenes::Dice;
use crate::support::structures::{roughened, strength, tower};
use crate::{fallen, overloads, settle, world_of};

fn set_budget(world: &mut World, budget: u64) {
    world.set_stress_settings(StressSettings::default().with_budget(budget)).unwrap();
}

#[test]
fn a_small_budget_breaks_the_same_bonds_later_and_none_before_convergence() {
    let graph = roughened(&tower([5, 12, 5]), &mut Dice::new(1));
    let [(quick, few), (slow, many)] = [u64::MAX, 1].map(|budget| {
        let (mut world, _) = world_of(graph.clone(), strength(600.0));
        set_budget(&mut world, budget);
        (overloads(&settle(&mut world)), world.frame())
    });
    assert!(!quick.is_empty() && quick == slow);
    assert!(many > 4 * few, "{many} steps against {few}");
}

#[test]
fn structures_take_turns_and_one_that_is_always_changing_starves_none() {
    let (mut world, restless) = world_of(tower([3, 6, 3]), strength(1e6));
    let graph = world.scene().graph_of(restless).unwrap();
    for scale in 2..8 {
        world.add_object(graph, Placement::IDENTITY.with_scale(scale as f32)).unwrap();
    }
    // Two whole turns, and the reviews.
    set_budget(&mut world, 2 * 47 * tower([3, 6, 3]).bonds().len() as u64 + 1000);
    for bond in 0..6 {
        world.sever(restless, 10 * bond).unwrap();
        world.step(&[]).unwrap();
        assert!((1..=3).contains(&world.engine().stats().solves));
    }
    assert!(world.scene().objects().all(|id| world.utilisation(id).unwrap().is_some()));
}

#[test]
fn intact_copies_share_a_solution_and_at_rest_nothing_is_solved() {
    let (mut world, first) = world_of(tower([3, 6, 3]), strength(1e6));
    let graph = world.scene().graph_of(first).unwrap();
    let copy = |world: &mut World, turn: f32| {
        let at = Placement::at([turn * 9.0, 0.0, 0.0]).with_rotation([0.0, turn, 0.0, 1.0]);
        world.add_object(graph, at).unwrap()
    };
    (0..50).for_each(|turn| _ = copy(&mut world, turn as f32));
    assert_eq!(world.step(&[]).unwrap().solved().len(), 51);
    assert_eq!(world.engine().stats().solves, 1);

    let late = copy(&mut world, -3.0);
    world.move_object(first, Placement::at([5.0; 3]).with_rotation([0.0, 1.0, 0.0, 1.0])).unwrap();
    let expected = world.stress(late).unwrap().utilisation;
    assert_eq!(world.step(&[]).unwrap().solved(), [(late, Ok(expected))]);
    assert!(world.is_at_rest() && world.engine().stats().solves == 0);
}

/// A tower that is cut more than half through, on a budget that makes each solve span steps.
fn undercut_tower() -> (World, ObjectId, Vec<u32>) {
    let graph = tower([8, 40, 8]);
    let (mut world, object) = world_of(graph.clone(), strength(1e5).with_tension(1000.0));
    set_budget(&mut world, 9 * graph.bonds().len() as u64);
    assert_eq!(settle(&mut world), []);
    let mut high = Vec::new();
    for (id, &shockfront::Bond { centroid: [x, y, _], .. }) in (0..).zip(graph.bonds()) {
        if y == 3.5 && x > 1.5 {
            world.sever(object, id).unwrap();
        }
        high.extend((y > 20.0 && id % 7 == 0).then_some(id));
    }
    (world, object, high)
}

#[test]
fn a_tower_that_loses_a_bond_in_every_step_falls_as_soon_as_one_left_alone() {
    let [alone, chipped] = [false, true].map(|is_chipped| {
        let (mut world, object, high) = undercut_tower();
        let falls = |bond: u32| {
            if is_chipped {
                world.sever(object, bond).unwrap();
            }
            fallen(world.step(&[]).unwrap()) > 2000
        };
        high.into_iter().position(falls).unwrap()
    });
    assert!(alone > 12 && chipped <= alone * 5 / 4, "{chipped} against {alone}");
}

#[test]
fn a_solve_that_damage_has_overtaken_survives_a_save_and_a_rollback_at_any_step() {
    let (mut world, object, high) = undercut_tower();
    let mut other = World::new(engine(Backend::Cpu));
    for (step, bond) in high.into_iter().take(24).enumerate() {
        let push = Force::at([0.0, 39.0, (step % 8) as f32], [900.0, 0.0, 0.0]);
        other.load(&world.save().unwrap()).unwrap();
        let before = world.snapshot().unwrap();
        (0..3).for_each(|_| _ = world.step(&[]).unwrap());
        world.restore(&before);
        let outcomes = [&mut world, &mut other].map(|world| {
            world.sever(object, bond).unwrap();
            world.apply_force(object, push).unwrap();
            (world.step(&[]).unwrap().to_vec(), world.state_hash().unwrap())
        });
        assert_eq!(outcomes[0], outcomes[1], "step {step}");
    }
}

#[test]
fn setting_a_large_structure_up_is_spread_over_steps_within_the_budget() {
    let graph = tower([6, 30, 6]);
    let (mut world, object) = world_of(graph.clone(), strength(1e6));
    let budget = 3 * graph.bonds().len() as u64 + 500;
    set_budget(&mut world, budget);
    while !world.is_at_rest() {
        world.step(&[]).unwrap();
        assert!((budget / 2..=budget).contains(&world.engine().stats().solver_work));
    }
    assert!(world.frame() > 6 && world.utilisation(object).unwrap().is_some());
}

#[test]
fn first_gravity_on_a_crowd_is_spread_over_steps_and_misses_none() {
    let (mut world, first) = world_of(tower([1, 3, 1]), strength(1e6));
    let graph = world.scene().graph_of(first).unwrap();
    (1..20_000).for_each(|_| _ = world.add_object(graph, Placement::IDENTITY).unwrap());
    let mut solved = Vec::new();
    while !world.is_at_rest() {
        solved.push(world.step(&[]).unwrap().solved().len());
    }
    assert_eq!(solved.iter().sum::<usize>(), 20_000);
    assert!(solved.len() <= 8 && solved.iter().all(|&count| count <= 1 << 13), "{solved:?}");
}

#[test]
fn a_change_of_material_that_stress_does_not_read_starts_no_solve() {
    let (mut world, object) = world_of(tower([3, 6, 3]), strength(1e6));
    let (graph, other) =
        (world.scene().graph_of(object).unwrap(), Material::toughness(5.0).with_id(7));
    settle(&mut world);
    world.set_material(strength(1e6).with_id(3).with_crush(9.0)).unwrap();
    world.set_graph_material(graph, other).unwrap();
    world.set_object_material(object, other).unwrap();
    world.set_bond_material(object, 4, other).unwrap();
    world.set_invulnerable(object, false).unwrap();
    assert!(world.is_at_rest());
    world.set_bond_material(object, 4, other.with_friction(0.3)).unwrap();
    assert!(!world.is_at_rest());
}

#[test]
fn a_load_that_crosses_while_no_solve_can_run_is_felt_afterwards() {
    let deck = crate::support::structures::cubes([41, 1, 1], |_| true, |[x, ..]| x % 40 == 0);
    let breaks = [u64::MAX, 0].map(|budget| {
        [250.0, 350.0].map(|weight| {
            let (mut world, bridge) = world_of(deck.clone(), strength(10_000.0).with_density(0.0));
            set_budget(&mut world, budget);
            let mut events = Vec::new();
            for step in 0..240 {
                let truck = Force::at([step as f32 / 6.0, 0.0, 0.0], [0.0, -weight, 0.0]);
                world.apply_force(bridge, truck).unwrap();
                events.extend_from_slice(world.step(&[]).unwrap());
            }
            (0..120).for_each(|_| _ = world.step(&[]).unwrap());
            set_budget(&mut world, u64::MAX);
            !(events.is_empty() && settle(&mut world).is_empty())
        })
    });
    assert_eq!(breaks, [[false, true]; 2]);
}
