//! Runs a flight of stress tasks, of which only the overloads come back.

use super::flight::Flight;
use super::reads::HeapRead;
use super::runner::Runner;
use super::shared::Shared;
use crate::backend::Blocking;
use crate::backend::gpu::layout::{NONE, Solve, StressResult};
use crate::backend::gpu::passes::stress::list::SolveJob;
use crate::backend::gpu::passes::{Goal, ROW_WORDS, StressStage};
use crate::stress::layout::{blocks_for, set_item};
use crate::stress::{Answer, Failure, Overload, SolveTask, Status};
use crate::{DeviceStats, Fault, Threads};

/// By the number that the shaders give them. The last stands for a number out of their range.
const STATUSES: [Option<Status>; 4] =
    [Some(Status::Running), Some(Status::Converged), Some(Status::Failed), None];

impl Runner {
    /// Starts the tasks that fit, gives up any earlier ones, and does not wait.
    pub fn start_stress(
        &mut self,
        tasks: &[SolveTask],
        stage: StressStage,
        threads: &Threads,
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        self.shared.stress_stage = Some(stage);
        self.start(flight, Goal::Stress, |runner, flight| {
            let Shared { context, transfers, solves, .. } = &mut runner.shared;
            solves.begin(context, transfers, tasks, threads);
            let mut forces = Vec::new();
            for (index, task) in tasks.iter().enumerate() {
                let Some(started) = &mut runner.shared.solves.started[index] else { continue };
                forces.extend(task.wants_forces.then(|| (index as u32, started.forces())));
                let job =
                    SolveJob { upload: std::mem::take(&mut started.job.upload), ..started.job };
                runner.push_solve(flight, job);
            }
            flight.reads = runner.reads(forces);
            Ok(())
        })
    }

    /// Waits for the tasks. Those with no answer are left to the host.
    pub fn take_stress(
        &mut self,
        tasks: &[SolveTask],
        flight: &mut Flight,
    ) -> Result<(Vec<Option<Answer>>, DeviceStats), Fault> {
        self.advance(flight, Blocking::Yes)?;
        let mut results: Vec<StressResult> = Vec::new();
        for batch in &flight.batches {
            batch.read(|_, found| results.extend_from_slice(found))?;
        }
        results.sort_unstable_by_key(|result| (result.task, result.spring));
        let mut runs = results.chunk_by(|a, b| a.task == b.task);
        let (solves, mut answers) = (&mut self.shared.solves, vec![None; tasks.len()]);
        for ((task, answer), started) in
            tasks.iter().zip(&mut answers).zip(std::mem::take(&mut solves.started))
        {
            let Some(started) = started else { continue };
            *answer = answer_of(&started.job.solve, runs.next().unwrap_or(&[]))?;
            match answer {
                Some(Answer { status: Status::Running, iterations, .. }) => {
                    solves.pause(&task.problem, started, *iterations);
                }
                Some(_) => solves.end(started),
                None => solves.give_up(&task.problem, started),
            }
        }
        flight.reads.iter().try_for_each(|read| read_forces(read, &mut answers))?;
        Ok((answers, self.conclude(flight)))
    }

    /// Adds the solve to the last batch or a new one. It must fit an empty batch.
    fn push_solve(&mut self, flight: &mut Flight, job: SolveJob) {
        let last = flight.batches.last();
        if !last.is_some_and(|last| last.input.solves.has_room(&self.shared.context, &job)) {
            self.open_batch(flight);
        }
        if let Some(last) = flight.batches.last_mut() {
            last.input.solves.push(job);
        }
    }
}

/// From one solve's results, ascending. `None` if its numbers went out of range.
fn answer_of(solve: &Solve, results: &[StressResult]) -> Result<Option<Answer>, Fault> {
    let nonsense = || Fault::Driver("the device's stresses make no sense".into());
    let is_report = |(last, _): &(&StressResult, _)| (last.task, last.spring) == (solve.task, NONE);
    let (report, springs) = results.split_last().filter(is_report).ok_or_else(nonsense)?;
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
        let Some(answer) = answer.filter(|answer| answer.status == Status::Converged) else {
            return;
        };
        let rows: &[[f32; ROW_WORDS as usize]] = bytemuck::cast_slice(words);
        answer.forces = blocks_for(rows.len());
        for (spring, &[a, b, c, _, d, e, f, _]) in rows.iter().enumerate() {
            set_item(&mut answer.forces, spring, [a, b, c, d, e, f]);
        }
    })
}
