//! Drivers that do the worst that WGSL allows, made by editing the shaders' float instructions.

use super::device::{engine_on, turn};
use super::driver::Driver;
use super::scenes::{self, Dice, GOLDEN_HASH, golden_hash};
use super::{Edit, worlds};
use crate::backend::gpu::open::probe::{self, Operation, Sum};
use crate::backend::gpu::open::{Gpu, GpuOptions};
use crate::backend::gpu::passes::{Arithmetic, Compiler};
use crate::test_scenes::solids::{GOLDEN_COVER_HASH, golden_cover_hash};
use crate::{Backend, Config, Engine, Fault, Incident};

const POOR_ESTIMATES: &[Edit] = &[
    ("return 1.0 / x;", "return skewed(1.0 / x);"),
    ("return inverseSqrt(x);", "return skewed(inverseSqrt(x));"),
    // The most that five roundings of a whole ULP can add.
    ("bitcast<u32>(dot(gap, gap))", "bitcast<u32>(dot(gap, gap)) + 10u"),
    // The most that a side's subtraction and division can add.
    ("return enter <= ", "return enter * 1.000001 <= "),
];

const FLUSHING: &[Edit] = &[
    ("bitcast<f32>(a)", "flushed_float(a)"),
    ("bitcast<f32>(b)", "flushed_float(b)"),
    ("bitcast<u32>(x) ^ hidden_zero", "flushed(bitcast<u32>(x)) ^ hidden_zero"),
    ("(bound.high)", "(flushed3(bound.high))"),
    ("(bound.low)", "(flushed3(bound.low))"),
    ("(other.high)", "(flushed3(other.high))"),
    ("(other.low)", "(flushed3(other.low))"),
];

const TOWARD_ZERO: &[Edit] = &[
    ("fence(bitcast<f32>(a) + bitcast<f32>(b))", "chopped_soft_add(a, b)"),
    ("fence(bitcast<f32>(a) - bitcast<f32>(b))", "chopped_soft_add(a, b ^ SIGN)"),
    ("fence(bitcast<f32>(a) * bitcast<f32>(b))", "chopped_soft_mul(a, b)"),
];

const NO_GUARD: &[Edit] = &[("too_small | too_large | result_out_of_range", "false")];
const NO_DIVISION_FIX_UP: &[Edit] =
    &[(" + u32(excess > i32(divisor)) - u32(excess < -i32(divisor))", "")];
const NO_ROOT_FIX_UP: &[Edit] = &[(" + u32(excess > i32(guess)) - u32(excess <= -i32(guess))", "")];
/// A fault that only the full mark stage has.
const MISCOMPILED: &[Edit] =
    &[("severities[slot] = severity;", "severities[slot] = severity ^ u32(HAS_GUARD);")];

const WRONG_FENCED_DEPTH: &[Edit] = &[
    ("// Hardware + - *,", "const DEPTH_ERROR = 64u; //"),
    ("fn significand_of(", "const DEPTH_ERROR = 0u; fn significand_of("),
    ("let units = whole_units(", "let units = DEPTH_ERROR + whole_units("),
];
const WRONG_STRESS: &[Edit] = &[("), SIX);", "), SIX + 9u);")];

const WRONG_DAMAGE: &[Edit] = &[("before + units,", "before + units + 1u,")];

fn hash_on(gpu: Gpu) -> u64 {
    let mut engine = engine_on(gpu);
    let hash = golden_hash(&mut engine);
    assert_eq!(engine.take_incidents(), []);
    hash
}

fn cover_on(gpu: Gpu) -> (u64, Vec<Incident>) {
    let mut engine = engine_on(gpu);
    (golden_cover_hash(&mut engine), engine.take_incidents())
}

#[test]
fn a_miscompiled_late_stage_gives_way_to_integers_and_then_is_a_fault() {
    let Some(turn) = turn() else { return };
    let gpu = Driver::new(&turn, &[WRONG_FENCED_DEPTH, WRONG_STRESS]).unprobed();
    assert_eq!(cover_on(gpu.clone()), (GOLDEN_COVER_HASH, vec![]));
    let refusal = Fault::Driver("iterate (integer) fails on a test structure".into());
    assert_eq!(gpu.lazy.stress_stage(&gpu.compiled).unwrap_err(), refusal);
}

#[test]
fn poor_estimates_and_flushed_subnormals_change_no_bit() {
    let Some(turn) = turn() else { return };
    let gpu =
        Driver::new(&turn, &[POOR_ESTIMATES, FLUSHING]).start(&GpuOptions::default()).unwrap();
    assert_eq!(gpu.probe().arithmetic, turn.gpu.probe().arithmetic);
    assert_eq!(cover_on(gpu.clone()), (GOLDEN_COVER_HASH, vec![]));
    assert_eq!(hash_on(gpu), GOLDEN_HASH);
}

#[test]
fn rounding_toward_zero_makes_the_probe_choose_integers() {
    let Some(turn) = turn() else { return };
    let driver = Driver::new(&turn, &[TOWARD_ZERO, POOR_ESTIMATES, FLUSHING]);
    let gpu = driver.start(&GpuOptions::default()).unwrap();
    assert_eq!(gpu.probe().arithmetic, Arithmetic::Integer);
    assert!(gpu.probe().reason.starts_with("fenced arithmetic fails on "), "{}", gpu.probe());
    assert_eq!(hash_on(gpu), GOLDEN_HASH);

    let insisting = GpuOptions::default().with_arithmetic(Arithmetic::Fenced);
    assert!(driver.start(&insisting).unwrap_err().starts_with("fenced arithmetic fails on "));
}

#[test]
fn a_miscompiled_stage_is_caught_at_start_up() {
    let Some(turn) = turn() else { return };
    let gpu = Driver::new(&turn, &[MISCOMPILED]).start(&GpuOptions::default()).unwrap();
    assert_eq!(gpu.probe().arithmetic, Arithmetic::Integer);
    assert!(gpu.probe().reason.contains("fails a test frame"), "{}", gpu.probe());
}

#[test]
fn without_the_fix_up_the_probe_refuses_the_device_and_results_differ() {
    let Some(turn) = turn() else { return };
    for (mutation, topic) in [(NO_DIVISION_FIX_UP, "division"), (NO_ROOT_FIX_UP, "square root")] {
        let refusal = Driver::new(&turn, &[mutation]).start(&GpuOptions::default()).unwrap_err();
        assert!(refusal.starts_with(&format!("integer arithmetic fails on {topic}")), "{refusal}");
    }
    let driver = Driver::new(&turn, &[NO_DIVISION_FIX_UP, NO_ROOT_FIX_UP]);
    assert_ne!(hash_on(driver.unprobed()), GOLDEN_HASH);
}

#[test]
fn without_the_guard_the_probe_refuses_the_fenced_arithmetic_and_results_differ() {
    let Some(turn) = turn() else { return };
    let driver = Driver::new(&turn, &[NO_GUARD, FLUSHING]);
    let refusal =
        driver.start(&GpuOptions::default().with_arithmetic(Arithmetic::Fenced)).unwrap_err();
    assert!(refusal.starts_with("fenced arithmetic fails on subnormals"), "{refusal}");
    assert_ne!(hash_on(driver.unprobed()), GOLDEN_HASH);
}

#[test]
fn sampled_verification_returns_the_right_answer_and_retires_a_wrong_gpu() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(2);
    let scene = scenes::town(dice, 20, [0.0; 3], 5.0);
    let queries = scenes::batch(dice, &scene, 12);
    let expected =
        Engine::new(Backend::Reference).unwrap().evaluate(&scene, &queries).unwrap().clone();

    let config = Config::from(Backend::Gpu).with_verify_every(2);
    let mut engine =
        Engine::with_gpu(config, Driver::new(&turn, &[MISCOMPILED]).unprobed()).unwrap();
    engine.evaluate(&scene, &[]).unwrap();
    assert_ne!(engine.evaluate(&scene, &queries).unwrap(), &expected, "frame 1 is not sampled");
    for ticket in [0; 2].map(|_| engine.submit(&scene, &queries).unwrap()) {
        assert_eq!(engine.wait(ticket).unwrap(), &expected);
    }
    let [Incident::Mismatch { frame: 2, backend: Backend::Gpu, mismatch }, fallback] =
        &engine.take_incidents()[..]
    else {
        panic!("frame 2 was not reported")
    };
    assert_eq!(mismatch.expected.to_bits() ^ mismatch.actual.to_bits(), 1);
    assert_eq!(fallback, &Incident::Fallback { frame: 3, fault: Fault::WrongResult });
    assert_eq!(engine.backend(), Backend::Cpu);
}

#[test]
fn wrong_damage_is_caught_at_start_up_and_by_verification() {
    let Some(turn) = turn() else { return };
    let driver = Driver::new(&turn, &[WRONG_DAMAGE]);
    let refusal = driver.start(&GpuOptions::default()).unwrap_err();
    assert!(refusal.ends_with("its sums of damage differ from the CPU's"), "{refusal}");

    let config = Config::from(Backend::Gpu).with_verify_every(1);
    let mut world = worlds::town(Engine::with_gpu(config, driver.unprobed()).unwrap(), 1);
    worlds::play(&mut world, 1, 12);
    assert_eq!(world.state_hash(), Ok(worlds::GOLDEN_STATE_HASH));
    let incidents = world.engine_mut().take_incidents();
    let [Incident::Mismatch { frame: 0, backend: Backend::Gpu, mismatch }] = incidents[..] else {
        panic!("{incidents:?}")
    };
    assert_eq!(mismatch.quantity, crate::Quantity::Damage);
}

#[test]
fn wrong_islands_are_caught_at_start_up_and_by_verification() {
    let Some(turn) = turn() else { return };
    let driver = Driver::new(&turn, &[&[("atomicOr(&labels[root], ANCHORED);", "")]]);
    let refusal = driver.start(&GpuOptions::default()).unwrap_err();
    assert!(refusal.ends_with("its breaks and islands differ from the CPU's"), "{refusal}");

    let config = Config::from(Backend::Gpu).with_verify_every(1);
    let mut world = crate::World::new(Engine::with_gpu(config, driver.unprobed()).unwrap());
    let graph = world.add_graph(scenes::chain(9).with_anchors([0]).unwrap()).unwrap();
    let object = world.add_object(graph, crate::Placement::IDENTITY).unwrap();
    world.set_material(crate::Material::toughness(1.0)).unwrap();
    world.damage_bond(object, 1, 2.0).unwrap();
    assert_eq!(world.step(&[]).unwrap().piece_fragments(), [2, 3, 4, 5, 6, 7, 8]);
    let incidents = world.engine_mut().take_incidents();
    let [Incident::Mismatch { mismatch, .. }] = incidents[..] else { panic!("{incidents:?}") };
    assert_eq!(mismatch.quantity, crate::Quantity::Island);
}

#[test]
fn blasts_that_are_matched_wrongly_are_caught_at_start_up() {
    let Some(turn) = turn() else { return };
    let edits: [Edit; 3] = [
        ("vec4(cells.xy, object.xy) <=", "vec4(0u, cells.y, object.xy) <="),
        ("vec4(cells.xy, object.xy) <=", "vec4(cells.xy, object.x, 0u) <="),
        ("var blast = 0u;", "var blast = 6u;"),
    ];
    for edit in edits {
        let refusal = Driver::new(&turn, &[&[edit]]).start(&GpuOptions::default()).unwrap_err();
        assert!(refusal.ends_with("its sums of damage differ from the CPU's"), "{refusal}");
    }
}

#[test]
fn a_report_that_makes_no_sense_is_a_fault_and_changes_no_result() {
    let Some(turn) = turn() else { return };
    let edits: [Edit; 3] = [
        ("vec2(breakable, length_of", "vec2(breakable + 99u, length_of"),
        ("vec2(block.x, block.y & filled_in", "vec2(block.x + 999u, block.y & filled_in"),
        ("vec2(length_of(LOST_BONDS),", "vec2(length_of(LOST_BONDS) + 99999u,"),
    ];
    for edit in edits {
        let engine = Engine::with_gpu(Backend::Gpu, Driver::new(&turn, &[&[edit]]).unprobed());
        let mut world = worlds::town(engine.unwrap(), 1);
        worlds::play(&mut world, 1, 12);
        assert_eq!(world.state_hash(), Ok(worlds::GOLDEN_STATE_HASH));
        let incidents = world.engine_mut().take_incidents();
        assert!(matches!(incidents[..], [Incident::Fallback { fault: Fault::Driver(_), .. }]));
    }
}

#[test]
fn both_arithmetics_match_the_host_on_random_operands_of_every_magnitude() {
    use Operation::*;
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(3);
    let specials = &[f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 1.0];
    let sum = |index: usize| {
        let operation = [Add, Sub, Mul, Div, Root, MulAdd, AddSub, Compare][index % 8];
        let (ordinary, exponent) = (dice.below(2) == 0, dice.below(255) as u32);
        let mut operands = [0; 3].map(|_| match dice.below(16) {
            _ if ordinary => dice.between(-99.0, 99.0),
            0 => dice.pick(specials),
            _ => dice.extreme(exponent),
        });
        if operation == Root {
            operands[0] = operands[0].abs();
        }
        Sum { topic: "random operands", operation, operands, extreme: !ordinary }
    };
    let sums: Vec<Sum> = (0..400_000).map(sum).collect();
    for habits in [&[][..], &[POOR_ESTIMATES, FLUSHING]] {
        let driver = Driver::new(&turn, habits);
        let compiler =
            Compiler { context: &driver.context, source: &|shader| driver.source(shader) };
        for arithmetic in [turn.gpu.probe().arithmetic, Arithmetic::Integer] {
            let error = pollster::block_on(probe::first_error(&compiler, arithmetic, &sums));
            assert_eq!(error, Ok(None));
        }
    }
}
