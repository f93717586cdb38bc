//! Runs a flight of stress tasks, of which only the overloads come back.

use super::solves::{ROW_WORDS, Solves};
use crate::backend::Blocking;
use crate::backend::gpu::batch::Goal;
use crate::backend::gpu::forecast::Output;
use crate::backend::gpu::layout::{Hit, NONE, Solve, StressResult};
use crate::backend::gpu::reads::HeapRead;
use crate::backend::gpu::{Flight, Runner};
use crate::stress::layout::{blocks_for, set_item};
use crate::stress::{Answer, Failure, Overload, Status, Task};
use crate::{DeviceStats, Fault};

/// By the number that the shaders give them. The last stands for a number out of their range.
const STATUSES: [Option<Status>; 4] =
    [Some(Status::Running), Some(Status::Converged), Some(Status::Failed), None];

impl Runner {
    /// The first call on a [`Gpu`](crate::backend::gpu::Gpu) waits for the shaders.
    pub fn new_solves(&self) -> Result<Solves, Fault> {
        Ok(Solves::new(&self.shared, self.gpu().stress_stage()?))
    }

    /// Starts the tasks that fit, gives up any earlier ones, and does not wait.
    pub fn start_stress(
        &mut self,
        tasks: &[Task],
        solves: &mut Solves,
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        flight.stats = DeviceStats::default();
        self.call(flight, |runner, flight| {
            let filled = runner.guarded(|runner| {
                solves.begin(&mut runner.shared, tasks);
                let started = solves.started.iter().flatten();
                started.clone().for_each(|own| runner.push_solve(flight, own.solve));
                let wanted = started.filter(|own| tasks[own.solve.task as usize].wants_forces);
                flight.reads =
                    runner.reads(wanted.map(|own| (own.solve.task, own.forces())).collect());
                Ok(())
            });
            runner.launch(flight, filled, Goal::Stress(solves), Output::Findings)
        })
    }

    /// Moves the tasks on, and says whether they can be [taken](Self::take_stress) without waiting.
    pub fn advance_stress(
        &mut self,
        solves: &Solves,
        flight: &mut Flight,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        self.call(flight, |runner, flight| {
            flight.advance(&mut runner.shared, Goal::Stress(solves), usize::MAX, blocking)
        })
    }

    /// Waits for the tasks. Those with no answer are left to the host.
    pub fn take_stress(
        &mut self,
        tasks: &[Task],
        solves: &mut Solves,
        flight: &mut Flight,
    ) -> Result<(Vec<Option<Answer>>, DeviceStats), Fault> {
        self.advance_stress(solves, flight, Blocking::Yes)?;
        let mut findings: Vec<StressResult> = Vec::new();
        for batch in &flight.batches {
            batch.read(|_, hits: &[Hit]| {
                findings.extend(bytemuck::try_cast_slice(hits).unwrap_or(&[]))
            })?;
        }
        findings.sort_unstable_by_key(|own| (own.task, own.spring));
        let (mut runs, mut answers) =
            (findings.chunk_by(|a, b| a.task == b.task), vec![None; tasks.len()]);
        for ((task, answer), started) in
            tasks.iter().zip(&mut answers).zip(std::mem::take(&mut solves.started))
        {
            let Some(started) = started else { continue };
            *answer = answer_of(&started.solve, runs.next().unwrap_or(&[]))?;
            match answer {
                Some(Answer { status: Status::Running, iterations, .. }) => {
                    solves.pause(&task.problem, started, *iterations);
                }
                Some(_) => solves.end(started),
                None => solves.give_up(&task.problem, started),
            }
        }
        flight.reads.iter().try_for_each(|read| read_forces(read, &mut answers))?;
        let mut stats = self.conclude(flight);
        stats.bytes_held += solves.models.bytes() + solves.states.bytes();
        Ok((answers, stats))
    }

    /// An empty batch must have room for it.
    fn push_solve(&mut self, flight: &mut Flight, solve: Solve) {
        let last = flight.batches.last();
        if !last.is_some_and(|last| last.input.solves.has_room(&self.shared.context, &solve)) {
            self.open_batch(flight);
        }
        flight.batches.last_mut().into_iter().for_each(|last| last.input.solves.push(solve));
    }
}

/// From one solve's findings, ascending. `None` if its numbers went out of range.
fn answer_of(solve: &Solve, findings: &[StressResult]) -> Result<Option<Answer>, Fault> {
    let nonsense = || Fault::Driver("the device's stresses make no sense".into());
    let is_own = |(last, _): &(&StressResult, _)| (last.task, last.spring) == (solve.task, NONE);
    let (report, springs) = findings.split_last().filter(is_own).ok_or_else(nonsense)?;
    let Some(status) = STATUSES[report.detail as usize % 4] else { return Ok(None) };
    let mut answer = Answer { status, iterations: report.detail / 4, ..Answer::default() };
    let least = if status == Status::Running { solve.iterations } else { solve.first_iteration };
    if !(least..=solve.iterations).contains(&answer.iterations) {
        return Err(nonsense());
    }
    let overload = |&StressResult { spring, utilisation, detail, .. }: &StressResult| {
        let failure = *Failure::ALL.get(detail as usize).filter(|_| spring < solve.spring_count)?;
        Some(Overload { index: spring, utilisation, failure })
    };
    answer.overloads.worst = report.utilisation;
    answer.overloads.springs =
        springs.iter().map(overload).collect::<Option<_>>().ok_or_else(nonsense)?;
    Ok(Some(answer))
}

fn read_forces(read: &HeapRead, answers: &mut [Option<Answer>]) -> Result<(), Fault> {
    read.read(&mut |task, words| {
        let answer = answers.get_mut(task as usize).and_then(Option::as_mut);
        let Some(answer) = answer.filter(|own| own.status == Status::Converged) else { return };
        let rows: &[[f32; ROW_WORDS as usize]] = bytemuck::cast_slice(words);
        answer.forces = blocks_for(rows.len());
        for (spring, &[a, b, c, _, d, e, f, _]) in rows.iter().enumerate() {
            set_item(&mut answer.forces, spring, [a, b, c, d, e, f]);
        }
    })
}
