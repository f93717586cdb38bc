//! What a step works on.

use shockfront::{Placement, StressSettings, World};

use crate::support::scenes::Dice;
use crate::support::structures::{roughened, strength, tower};
use crate::{overloads, settle, world_of};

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
    // Two whole turns.
    set_budget(&mut world, 2 * 44 * tower([3, 6, 3]).bonds().len() as u64);
    for bond in 0..4 {
        world.sever(restless, 10 * bond).unwrap();
        world.step(&[]).unwrap();
        assert_eq!(world.engine().stats().solves, 2);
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
