//! Where `auto` sends steps that solve, and work whose shaders are not compiled yet.

use std::time::Duration;

use super::fake::Remote;
use super::favour;
use crate::backend::LateStage;
use crate::engine::router::Side;
use crate::test_scenes::scenes::Dice;
use crate::test_scenes::{solids, structures};
use crate::{Backend, Force, Material, Query};

#[test]
fn auto_leaves_a_slow_device_although_every_step_has_a_solve() {
    let remote = Remote::default();
    remote.get().step_time = Duration::from_millis(200);
    let material = structures::strength(1e9).or(Material::toughness(1e9));
    let (mut world, _) =
        structures::standing(remote.engine(Backend::Auto), structures::tower([2, 4, 2]), material);
    for step in 0..30 {
        world.set_gravity(Some([step as f32, -10.0, 0.0])).unwrap();
        world.step(&[Query::radial([0.0; 3], 9.0, 9.0)]).unwrap();
        assert_eq!(world.engine().stats().solves, 1);
    }
    assert_eq!(remote.get().steps, 2);
}

#[test]
fn auto_stays_on_the_cpu_until_a_stage_is_compiled_and_asks_only_for_those_it_would_use() {
    let remote = Remote::default();
    remote.get().compiling = vec![LateStage::Cover, LateStage::Stress];
    let (tower, material) = (structures::tower([2, 4, 2]), structures::strength(1e9));
    let (mut world, tower) = structures::standing(remote.engine(Backend::Auto), tower, material);
    let dice = &mut Dice::new(7);
    let yard = solids::yard(dice, 6, [0.0; 3], 3.0);
    let covered = [Query::radial([0.0; 3], 1.0, 9.0).with_penetration(1.0)];
    let mut sides = |side| {
        favour(world.engine_mut(), side);
        world.apply_force(tower, Force::at([0.0; 3], dice.near([0.0; 3], 9.0))).unwrap();
        world.stress(tower).unwrap();
        let of_stress = world.engine().stats().backend;
        world.engine_mut().evaluate(&yard, &covered).unwrap();
        [world.engine().stats().backend, of_stress]
    };
    assert_eq!((sides(Side::Cpu), remote.get().prepared.len()), ([Backend::Cpu; 2], 0));
    assert_eq!((sides(Side::Gpu), remote.get().prepared.len()), ([Backend::Cpu; 2], 2));
    remote.get().compiling = vec![LateStage::Cover];
    assert_eq!(sides(Side::Gpu), [Backend::Cpu, Backend::Gpu]);
    remote.get().compiling.clear();
    assert_eq!(sides(Side::Gpu), [Backend::Gpu; 2]);
}
