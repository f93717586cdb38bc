//! The self-test of the rubble stage: one tick of pieces in every phase, against the reference.

use crate::backend::gpu::memory::until_answered;
use crate::backend::gpu::passes::RubblePipelines;
use crate::backend::gpu::submit::{Compiled, DeviceRubble};
use crate::backend::reference::rubble::PlainMover;
use crate::backend::{RubbleRead, RubbleStage, RubbleWork};
use crate::graph::Resolver;
use crate::math::random::Random;
use crate::rubble::{Blast, Debris, Field, Report, Rubble, StepInput, Tick};
use crate::{Fault, Graph, Material, Placement, Query, Result, RubbleSettings, Scene, Solid};

const STEPS: u32 = 90;

pub async fn moves_rubble(gpu: &Compiled, pipelines: RubblePipelines) -> Result<bool, Fault> {
    let (before, tick, after, report) = last_tick().map_err(|it| Fault::Driver(it.to_string()))?;
    let mut device = DeviceRubble::new(gpu, pipelines)?;
    let (stage, read) = (RubbleStage::Begin(&tick), RubbleRead::Pieces);
    device.start(RubbleWork { field: Some(&before), shapes: after.shapes(), stage, read })?;
    until_answered(&gpu.context.queue, |blocking| device.poll(blocking)).await?;
    let answer = device.take()?;
    let expected = after.field.pieces.iter().take(tick.slots).map(|(_, &piece)| piece);
    Ok(answer.report == Some(report)
        && answer.pieces.is_some_and(|all| all.into_iter().eq(expected)))
}

/// Pieces rain on a ramp and the ground, past the capacity, and a blast ends it.
fn last_tick() -> Result<(Field, Tick, Rubble, Report)> {
    let (mut scene, mut random) = (Scene::new(), Random::new(1));
    let centres = Vec::from_iter((0..4).map(|at| [at as f32 * 0.3, 0.0, 0.0]));
    let graph = Graph::new(centres, [])?.with_volumes([0.02, 0.004, 0.0002, 0.05])?;
    let graph = graph.with_solids([Solid::cuboid(0, [-0.5, -0.1, -0.4], [0.5, 0.1, 0.4])])?;
    let graph_id = scene.add_graph(graph.clone())?;
    let ramp = Placement::at([-0.3, 0.4, 0.2]).with_rotation([0.2, 0.1, 0.15, 1.0]);
    let parent = scene.add_object(graph_id, ramp)?;
    let settings = RubbleSettings::default().with_ground(0.0).with_capacity(4 * STEPS - 12);
    let (mut rubble, mut last) = (Rubble::new(settings, None, &scene), None);
    let materials = &Resolver::of(Material::default().with_density(2000.0));
    let blast = Query::radial([0.6, 0.3, 0.0], 0.3, 1.5).with_impulse(900.0).with_penetration(1.0);
    for seed in 1..=STEPS {
        let placement = Placement::at([3.0, 1.0, 3.0].map(|most| random.between(0.1, most) - 0.1));
        let (graph, fragments) = (&graph, &[0, 1, 2, 3][..]);
        let push = Some([[random.between(-400.0, 0.0), -300.0, -150.0], [5.0, 0.0, 9.0]]);
        let debris =
            Debris { parent, graph_id, graph, materials, placement, fragments, seed, push };
        let blasts = Blast::among(&[blast][..usize::from(seed == STEPS)]);
        // So long a step makes the parent's own motion negligible.
        let input = StepInput { bodies: Vec::new(), blasts, time_step: 1e6 };
        let mut tick = rubble.begin_step(input, [debris].into_iter(), &scene);
        rubble.open(&mut tick, 1.0 / 60.0);
        let (before, report) = (rubble.field.clone(), rubble.run(&mut tick, &PlainMover));
        rubble.conclude(&tick, &report);
        last = Some((before, tick, report));
    }
    let (before, tick, report) = last.ok_or(crate::Error::NoStepInFlight)?;
    Ok((before, tick, rubble, report))
}
