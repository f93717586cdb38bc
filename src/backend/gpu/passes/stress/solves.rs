//! The models and the unfinished solves that live on the device.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::list::{SolveJob, SolveList};
use super::program::Program;
use super::tables::{ModelTables, sag_table};
use super::words::{ENTRY_WORDS, ROW_WORDS};
use crate::Threads;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::Solve;
use crate::backend::gpu::memory::{Allocation, Heap, Transfers};
use crate::backend::gpu::passes::Pipelines;
use crate::stress::{Model, Problem, SolveTask, Start};

/// Waking a thread takes about as long as writing so many programs.
const PROGRAMS_PER_THREAD: usize = 4;

#[derive(Debug)]
struct Resident {
    allocation: Allocation,
    tables: ModelTables,
    /// By axis.
    has_sag: [bool; 3],
}

#[derive(Debug)]
struct KnownModel {
    model: Weak<Model>,
    /// `None` if it does not fit the device.
    resident: Option<Resident>,
    last_call: u64,
}

/// A task that the device has been given.
#[derive(Debug)]
pub struct Started {
    state: Allocation,
    pub job: SolveJob,
}

impl Started {
    pub fn forces(&self) -> Allocation {
        let solve = &self.job.solve;
        let start = solve.state * ENTRY_WORDS + solve.forces * ROW_WORDS;
        Allocation { page: self.state.page, words: start..start + solve.spring_count * ROW_WORDS }
    }
}

#[derive(Debug)]
struct Paused {
    problem: Weak<Problem>,
    /// With its iterations so far. `None` if its numbers went out of the shaders' range.
    state: Option<(Started, u32)>,
}

/// One runner's models and solves. They serve one flight at a time.
#[derive(Debug)]
pub struct Solves {
    pub models: Heap,
    pub states: Heap,
    /// By the flight's task. `None` where the task is left to the host.
    pub started: Vec<Option<Started>>,
    by_model: HashMap<u64, KnownModel>,
    by_problem: HashMap<u64, Paused>,
    call: u64,
}

impl Solves {
    pub fn new(pipelines: &Pipelines) -> Self {
        Self {
            models: Heap::new("models", &pipelines.read_group),
            states: Heap::new("solves", &pipelines.write_group),
            started: Vec::new(),
            by_model: HashMap::new(),
            by_problem: HashMap::new(),
            call: 0,
        }
    }

    /// Gives up the last flight's tasks, and puts on the device what these need.
    pub fn begin(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        tasks: &[SolveTask],
        threads: &Threads,
    ) {
        for started in self.started.drain(..).flatten() {
            self.states.free(&started.state);
        }
        for (_, dead) in self.by_problem.extract_if(|_, paused| paused.problem.strong_count() == 0)
        {
            if let Some((started, _)) = &dead.state {
                self.states.free(&started.state);
            }
        }
        self.call += 1;
        for task in tasks {
            if let Some(model) = self.by_model.get_mut(&task.problem.model().stamp) {
                model.last_call = self.call;
            }
        }
        self.drop_models(|entry| entry.model.strong_count() == 0);
        let programs = self.write_ahead(context, tasks, threads);
        for ((index, task), program) in (0..).zip(tasks).zip(programs) {
            let started = self.start(context, transfers, index, task, program);
            self.started.push(started);
        }
    }

    /// The programs of the new solves whose models are on the device already.
    fn write_ahead(
        &self,
        context: &Context,
        tasks: &[SolveTask],
        threads: &Threads,
    ) -> Vec<Option<Program>> {
        let mut programs = Vec::from_iter(tasks.iter().map(|_| None));
        let due =
            tasks.iter().zip(&mut programs).filter_map(|(SolveTask { problem, .. }, program)| {
                let resident = self.by_model.get(&problem.model().stamp)?.resident.as_ref()?;
                (!self.by_problem.contains_key(&problem.stamp)).then_some((
                    &resident.tables,
                    problem,
                    program,
                ))
            });
        let (due, is_coherent) = (Vec::from_iter(due), context.is_coherent);
        let members = 0..due.len().div_ceil(PROGRAMS_PER_THREAD);
        threads.share_all(members, due.into_iter(), |_, (tables, problem, program)| {
            *program = Program::new(tables, problem, is_coherent);
        });
        programs
    }

    /// Ends the flight's part in a solve, which may go on from so many iterations.
    pub fn pause(&mut self, problem: &Arc<Problem>, started: Started, iterations: u32) {
        self.remember(problem, Some((started, iterations)));
    }

    pub fn end(&mut self, started: Started) {
        self.states.free(&started.state);
    }

    /// Leaves the problem to the host from now on.
    pub fn give_up(&mut self, problem: &Arc<Problem>, started: Started) {
        self.end(started);
        self.remember(problem, None);
    }

    fn remember(&mut self, problem: &Arc<Problem>, state: Option<(Started, u32)>) {
        let paused = Paused { problem: Arc::downgrade(problem), state };
        if let Some((twin, _)) =
            self.by_problem.insert(problem.stamp, paused).and_then(|paused| paused.state)
        {
            self.end(twin);
        }
    }

    fn drop_models(&mut self, is_unwanted: impl Fn(&KnownModel) -> bool) {
        for (_, entry) in self.by_model.extract_if(|_, entry| is_unwanted(entry)) {
            if let Some(resident) = &entry.resident {
                self.models.free(&resident.allocation);
            }
        }
    }

    /// Past its bytes, the models that are not needed now are dropped, and then tasks are left to the host.
    fn has_room(&mut self, context: &Context, words: usize) -> bool {
        let (call, left) = (self.call, context.stress_bytes.checked_sub(4 * words as u64));
        let fits = |solves: &Self| Some(solves.models.used() + solves.states.used()) <= left;
        if !fits(self) {
            self.drop_models(|entry| entry.last_call != call);
        }
        fits(self)
    }

    fn start(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        index: u32,
        task: &SolveTask,
        program: Option<Program>,
    ) -> Option<Started> {
        let SolveTask { problem, iterations, .. } = task;
        if self.by_problem.get(&problem.stamp).is_some_and(|paused| paused.state.is_none()) {
            return None;
        }
        let model = self.model(context, transfers, &problem.patch.model)?;
        let (mut started, first_iteration) =
            match self.by_problem.remove(&problem.stamp).and_then(|paused| paused.state) {
                Some((started, done)) if done <= *iterations => (started, done),
                too_far => {
                    if let Some((started, _)) = too_far {
                        self.end(started);
                    }
                    (self.new_solve(context, transfers, problem, program)?, 0)
                }
            };
        started.job.solve = Solve {
            task: index,
            model_page: model.page,
            model: first_entry(&model),
            state_page: started.state.page,
            state: first_entry(&started.state),
            first_iteration,
            iterations: *iterations,
            ..started.job.solve
        };
        Some(started)
    }

    /// Uploads the model if it is new.
    fn model(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        model: &Arc<Model>,
    ) -> Option<Allocation> {
        if !self.by_model.contains_key(&model.stamp) {
            // The springs alone show when there is no room, without the work of laying the rest out.
            self.has_room(context, size_of_val(&model.springs[..]) / 4).then_some(())?;
            let (tables, words) = ModelTables::new(model);
            // One more entry, so that the first can be aligned.
            let size = tables.size + ENTRY_WORDS as usize;
            let can_fit = 4 * (size as u64) < context.binding_limit.min(context.stress_bytes);
            if can_fit && !self.has_room(context, size) {
                return None;
            }
            let allocation =
                can_fit.then(|| self.models.allocate(context, transfers, size as u32).ok());
            let resident = allocation.flatten().map(|allocation| {
                self.models.write(transfers, &from_address(&allocation, 0), &words);
                Resident { allocation, tables, has_sag: [false; 3] }
            });
            let known = KnownModel { model: Arc::downgrade(model), resident, last_call: self.call };
            self.by_model.insert(model.stamp, known);
        }
        Some(self.by_model.get(&model.stamp)?.resident.as_ref()?.allocation.clone())
    }

    /// Writes a problem's program if it has none yet, and allocates its rows and its patch. The device fills them.
    fn new_solve(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        problem: &Problem,
        program: Option<Program>,
    ) -> Option<Started> {
        let Resident { allocation, tables, has_sag } =
            self.by_model.get_mut(&problem.model().stamp)?.resident.as_mut()?;
        if let Some(Start { axis, sag, .. }) = &problem.start
            && !std::mem::replace(&mut has_sag[*axis], true)
        {
            let (address, nodes) = (tables.sags[*axis], problem.model().nodes.len());
            let place = from_address(allocation, address);
            self.models.write(transfers, &place, &sag_table(address, &sag.motions[..nodes]));
        }
        let Program { words, solve, turns } =
            program.or_else(|| Program::new(tables, problem, context.is_coherent))?;
        let job = SolveJob { solve, turns, upload: words };
        // One more entry, so that the first can be aligned.
        let words = (solve.row_entries + solve.upload_entries + 1).checked_mul(ENTRY_WORDS)?;
        let fits =
            SolveList::default().has_room(context, &job) && self.has_room(context, words as usize);
        let state = fits.then(|| self.states.allocate(context, transfers, words).ok())??;
        Some(Started { state, job })
    }
}

fn first_entry(allocation: &Allocation) -> u32 {
    allocation.words.start.div_ceil(ENTRY_WORDS)
}

/// The rest of a model's allocation, from one of its addresses.
fn from_address(model: &Allocation, address: u32) -> Allocation {
    Allocation {
        page: model.page,
        words: first_entry(model) * ENTRY_WORDS + address..model.words.end,
    }
}
