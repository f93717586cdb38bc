//! Every shader, with its invocations permuted and its workgroups reversed.
//!
//! A software driver runs both in order, which hides a missing barrier after an earlier invocation's
//! write, and any reliance on an earlier workgroup. Results must not change in another order.

use super::device::{engine_on, turn};
use super::driver::Driver;
use super::scenes::{GOLDEN_HASH, golden_hash};
use super::{parse, worlds};
use crate::backend::gpu::open::GpuOptions;
use crate::backend::gpu::shaders;
use crate::test_scenes::rubble::{GOLDEN_RUBBLE_HASH, golden_rubble_hash};
use crate::test_scenes::solids::{GOLDEN_COVER_HASH, golden_cover_hash};
use crate::test_scenes::structures::{collapse, site};
use crate::{Backend, Budget, Config, Engine, Limits};

const REAL_IDS: &str = "@builtin(local_invocation_index) real_thread: u32, \
    @builtin(workgroup_id) real_group: vec3<u32>, @builtin(num_workgroups) group_count: vec3<u32>";

/// Gives each entry point other ids than the driver's.
fn permuted(source: String) -> String {
    // Each batch and each workgroup has its own order: backwards, or in strides of a prime.
    let seed = if source.contains("var<uniform> batch") { "batch.serial" } else { "1u" };
    let mut parts = source.split("@workgroup_size(");
    let mut whole = parts.next().unwrap().to_owned();
    for entry in parts {
        let (size, rest) =
            entry.split_once(")\nfn ").expect("a size, on the line before its function");
        let (name, rest) = rest.split_once('(').unwrap();
        let (parameters, body) = rest.split_once(") {").unwrap();
        whole += &format!(
            "@workgroup_size({size}) fn {name}({REAL_IDS}) {{
                let permuted_size = u32({size});
                let permuted_group = group_count - 1u - real_group;
                let permutation = ({seed} + real_group.x) % 3u;
                let permuted_stride = select(select(37u, 53u, permutation == 2u), permuted_size - 1u, permutation == 1u);
                let permuted_thread = (real_thread + 1u) * permuted_stride % permuted_size;"
        );
        for parameter in parameters.split("@builtin(").skip(1) {
            let (builtin, name) = parameter.split_once(':').unwrap().0.split_once(')').unwrap();
            let value = match builtin {
                "local_invocation_index" => "permuted_thread",
                "local_invocation_id" => "vec3(permuted_thread, 0u, 0u)",
                "workgroup_id" => "permuted_group",
                "num_workgroups" => "group_count",
                "global_invocation_id" => {
                    "vec3(permuted_group.x * permuted_size + permuted_thread, permuted_group.yz)"
                }
                other => panic!("`{other}` cannot be permuted yet"),
            };
            whole += &format!("let {name} = {value};");
        }
        whole += &format!("{{{}", body.replacen("\n}", "\n}}", 1));
    }
    whole
}

#[test]
fn every_entry_point_is_permuted() {
    for shader in shaders::ALL {
        for entry in parse(&permuted(shader.source())).0.entry_points {
            let first = entry.function.arguments[0].name.as_deref();
            assert_eq!(first, Some("real_thread"), "{}", entry.name);
            let [size, 1, 1] = entry.workgroup_size else { panic!("{} is not a row", entry.name) };
            assert!(size % 37 != 0 && size % 53 != 0, "{}", entry.name);
        }
    }
}

#[test]
fn no_result_depends_on_the_order_of_invocations_or_workgroups() {
    let Some(turn) = turn() else { return };
    let gpu = Driver::new(&turn, &[]).rewriting(permuted).start(&GpuOptions::default()).unwrap();
    assert_eq!(gpu.probe().arithmetic, turn.gpu.probe().arithmetic, "{}", gpu.probe());
    let mut engine = engine_on(gpu.clone());
    assert_eq!(golden_hash(&mut engine), GOLDEN_HASH);
    assert_eq!(golden_cover_hash(&mut engine), GOLDEN_COVER_HASH);
    assert_eq!(engine.take_incidents(), []);

    // A fault would leave the work to the CPU, whose results are right, so there must be none.
    let [on_gpu, on_cpu] = [engine, Engine::new(Backend::Cpu).unwrap()].map(|engine| {
        let mut world = site(engine, 1);
        let events = collapse(&mut world, 1, 20);
        assert_eq!(world.engine_mut().take_incidents(), []);
        (events, world.state_hash())
    });
    assert!(on_gpu == on_cpu);

    assert_eq!(golden_rubble_hash(engine_on(gpu.clone())), GOLDEN_RUBBLE_HASH);

    for min_fragments in [0, 2] {
        let verified = Config::from(Backend::Gpu).with_verify_every(4);
        let engines = [Engine::with_gpu(verified, gpu.clone()), Engine::new(Backend::Cpu)];
        let [on_gpu, on_cpu] = engines.map(|engine| {
            let mut world = worlds::town(engine.unwrap(), 2);
            world.set_budget(Budget::default().with_min_fragments(min_fragments)).unwrap();
            let events = worlds::play(&mut world, 2, 12);
            assert_eq!(world.engine_mut().take_incidents(), []);
            (events, world.state_hash())
        });
        assert!(on_gpu == on_cpu);
    }

    let [on_gpu, on_cpu] = [engine_on(gpu), Engine::new(Backend::Cpu).unwrap()].map(|engine| {
        let mut world = worlds::field(engine, Limits::default());
        let changes = worlds::shell(&mut world);
        assert_eq!(world.engine_mut().take_incidents(), []);
        changes
    });
    assert!(on_gpu == on_cpu);
}

#[test]
fn a_missing_barrier_shows_in_another_order() {
    // Hardware may win the race in any order.
    let Some(turn) = turn().filter(|turn| turn.gpu.adapter().is_software) else { return };
    let no_barrier =
        ("run_totals[thread] = total;\n    workgroupBarrier();", "run_totals[thread] = total;");
    let driver = Driver::new(&turn, &[&[no_barrier]]).rewriting(permuted);
    let mut engine = engine_on(driver.unprobed());
    assert!(golden_hash(&mut engine) != GOLDEN_HASH || !engine.take_incidents().is_empty());
}
