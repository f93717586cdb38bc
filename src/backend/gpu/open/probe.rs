//! Known-answer questions that decide which arithmetic a driver can be trusted with.

use wgpu::{BufferUsages, MapMode};

use crate::Fault;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{ANSWERED, Answer, DECLINED, Question};
use crate::backend::gpu::memory::{Mapping, Transfers, until_answered, view};
use crate::backend::gpu::passes::{Arithmetic, Compiler};
use crate::backend::gpu::shaders;

const WORKGROUP: usize = 64;

/// The operations of `probe.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Not zero, which is what a question that was never uploaded holds.
    Add = 1,
    Sub,
    Mul,
    Div,
    Root,
    MulAdd,
    AddSub,
    Compare,
}

/// An operation with its operands, and what it finds out about the driver.
#[derive(Clone, Copy, Debug)]
pub struct Sum {
    pub topic: &'static str,
    pub operation: Operation,
    pub operands: [f32; 3],
    /// Whether the guard may decline to answer.
    pub extreme: bool,
}

impl Sum {
    fn expected(&self) -> f32 {
        let [a, b, c] = self.operands;
        match self.operation {
            Operation::Add => a + b,
            Operation::Sub => a - b,
            Operation::Mul => a * b,
            Operation::Div => a / b,
            Operation::Root => a.sqrt(),
            Operation::MulAdd => b * c + a,
            Operation::AddSub => (b + c) - b,
            Operation::Compare => f32::from_bits(u32::from(a < b) + 2 * u32::from(a <= b)),
        }
    }

    fn accepts(&self, answer: Answer) -> bool {
        if answer.outcome == DECLINED {
            return self.extreme;
        }
        let expected = self.expected();
        expected.to_bits() == answer.value
            || expected.is_nan() && f32::from_bits(answer.value).is_nan()
    }
}

/// The sums of the start-up probe.
pub fn sums() -> Vec<Sum> {
    use Operation::*;
    let mut sums = Vec::new();
    let mut ask = |topic, operation, operands, extreme| {
        sums.push(Sum { topic, operation, operands, extreme });
    };
    let half_ulp = f32::EPSILON / 2.0;
    for step in 0..256_u32 {
        // Three numbers in [1, 2), spread out by odd multipliers.
        let [x, y, z] = [0x9e37_79b1_u32, 0x85eb_ca6b, 0xc2b2_ae35]
            .map(|odd| f32::from_bits(0x3f80_0000 | (step.wrapping_mul(odd) >> 9)));
        ask("ties", Add, [x, half_ulp, 0.0], false);
        ask("ties", Sub, [-x, half_ulp, 0.0], false);
        ask("ties", Mul, [x, 1.5, 0.0], false);
        ask("rounding", Add, [x, y * 0.01, 0.0], false);
        ask("rounding", Mul, [x, -y, 0.0], false);
        ask("fusion", MulAdd, [-(x * y), x, y], false);
        ask("reordering", AddSub, [0.0, x * 4096.0, y], false);
        ask("division", Div, [x, y, 0.0], false);
        ask("division", Div, [-1.0, z * 1e-9, 0.0], false);
        ask("square root", Root, [x, 0.0, 0.0], false);
        ask("square root", Root, [y * y * 1e9, 0.0, 0.0], false);
        ask("comparison", Compare, [x - 1.5, y - 1.5, 0.0], false);
        let least = f32::MIN_POSITIVE;
        ask("subnormals", Sub, [x * least, y * least, 0.0], true);
        ask("subnormals", Mul, [x * 1e-20, y * 1e-20, 0.0], true);
        ask("subnormals", Div, [x * 1e-20, y * 1e20, 0.0], true);
        ask("subnormals", Root, [z * 1e-40, 0.0, 0.0], true);
        ask("subnormals", Compare, [x * 1e-40, y * 1e-40, 0.0], true);
        ask("overflow", Mul, [x * 1e19, y * 2e19, 0.0], true);
    }
    sums
}

/// Has the device work out `sums`, and describes the first wrong answer.
pub async fn first_error(
    compiler: &Compiler<'_>,
    arithmetic: Arithmetic,
    sums: &[Sum],
) -> Result<Option<String>, Fault> {
    let shader = match arithmetic {
        Arithmetic::Fenced => shaders::PROBE_FENCED,
        Arithmetic::Integer => shaders::PROBE_INTEGER,
    };
    let context = compiler.context;
    let pipeline = context.compiled(|| compiler.pipeline(shader, &[])).await?;
    let most = (context.binding_limit as usize / size_of::<Question>())
        .min(context.workgroup_limit as usize * WORKGROUP);
    let mut answers = Vec::new();
    for sums in sums.chunks(most) {
        answers.extend(ask(context, &pipeline, sums).await?);
    }
    let wrong = sums.iter().zip(answers).find(|(sum, answer)| !sum.accepts(*answer));
    Ok(wrong.map(|(sum, answer)| {
        format!(
            "{arithmetic} arithmetic fails on {}: {:?} of {:?} gave {:?} instead of {:?}",
            sum.topic,
            sum.operation,
            sum.operands,
            f32::from_bits(answer.value),
            sum.expected()
        )
    }))
}

async fn ask(
    context: &Context,
    pipeline: &wgpu::ComputePipeline,
    sums: &[Sum],
) -> Result<Vec<Answer>, Fault> {
    let (commands, readback) = context.guarded(|| record(context, pipeline, sums))?;
    let (submission, bytes) = (context.submit(commands)?, readback.size());
    let mapping =
        context.guarded(|| Ok(Mapping::request(&readback, MapMode::Read, bytes, submission)))?;
    until_answered(&context.queue, |blocking| mapping.is_complete(context, blocking)).await?;
    let answers: Vec<Answer> = bytemuck::cast_slice(&view(&readback, 0..bytes)?).to_vec();
    let all_ran = answers.iter().all(|answer| matches!(answer.outcome, ANSWERED | DECLINED));
    if all_ran { Ok(answers) } else { Err(Fault::Skipped) }
}

/// The commands, and the new buffer that they leave the answers in.
fn record(
    context: &Context,
    pipeline: &wgpu::ComputePipeline,
    sums: &[Sum],
) -> Result<(wgpu::CommandBuffer, wgpu::Buffer), Fault> {
    let question = |&Sum { operation, operands: [a, b, c], .. }| Question {
        operation: operation as u32,
        a,
        b,
        c,
    };
    let questions: Vec<_> = sums.iter().map(question).collect();
    let bytes = (sums.len() * size_of::<Answer>()) as u64;
    let zeros = context.buffer("zeros", 16, BufferUsages::UNIFORM);
    let input = context.storage("questions", size_of_val(&questions[..]) as u64);
    let output = context.storage("answers", bytes);
    let readback = context.readback("answers", bytes);
    let bindings = context.bind(&pipeline.get_bind_group_layout(0), &[&zeros, &input, &output]);

    let (mut encoder, mut transfers) = (context.encoder(), Transfers::default());
    transfers.write(&input, 0, bytemuck::cast_slice(&questions));
    transfers.record_apart(context, &mut encoder)?;
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(sums.len().div_ceil(WORKGROUP) as u32, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&output, 0, &readback, 0, bytes);
    Ok((encoder.finish(), readback))
}
