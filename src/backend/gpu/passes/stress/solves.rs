//! The models and the unfinished solves that live on the device.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::list::SolveList;
use super::program::{Program, RESIDUAL_ROW};
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{Solve, bytes_of};
use crate::backend::gpu::memory::{Allocation, Heap, Transfers};
use crate::backend::gpu::passes::Pipelines;
use crate::stress::layout::Row;
use crate::stress::{Model, Problem, SolveTask};

/// Past this, models that are not needed now are dropped, and then tasks are left to the host.
const MAX_BYTES: u64 = 1 << 30;
/// The shaders read a state four words at a time, and a row is two of those.
const ENTRY_WORDS: u32 = 4;
pub const ROW_WORDS: u32 = 2 * ENTRY_WORDS;

#[derive(Debug)]
struct Resident {
    allocation: Allocation,
    solve: Solve,
    row_count: u32,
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
    pub solve: Solve,
}

impl Started {
    pub fn forces(&self) -> Allocation {
        let start = self.solve.state * ENTRY_WORDS + self.solve.forces * ROW_WORDS;
        Allocation {
            page: self.state.page,
            words: start..start + self.solve.spring_count * ROW_WORDS,
        }
    }
}

#[derive(Debug)]
struct Paused {
    problem: Weak<Problem>,
    /// With its iterations so far. `None` if its numbers went out of the shaders' range.
    state: Option<(Allocation, u32)>,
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
    pub fn begin(&mut self, context: &Context, transfers: &mut Transfers, tasks: &[SolveTask]) {
        for started in self.started.drain(..).flatten() {
            self.states.free(&started.state);
        }
        for (_, dead) in self.by_problem.extract_if(|_, paused| paused.problem.strong_count() == 0)
        {
            if let Some((state, _)) = &dead.state {
                self.states.free(state);
            }
        }
        self.call += 1;
        for task in tasks {
            if let Some(model) = self.by_model.get_mut(&task.problem.model.stamp) {
                model.last_call = self.call;
            }
        }
        self.drop_models(|entry| entry.model.strong_count() == 0);
        for (index, task) in (0..).zip(tasks) {
            let started = self.start(context, transfers, index, task);
            self.started.push(started);
        }
    }

    /// Ends the flight's part in a solve, which may go on from so many iterations.
    pub fn pause(&mut self, problem: &Arc<Problem>, started: Started, iterations: u32) {
        self.remember(problem, Some((started.state, iterations)));
    }

    pub fn end(&mut self, started: Started) {
        self.states.free(&started.state);
    }

    /// Leaves the problem to the host from now on.
    pub fn give_up(&mut self, problem: &Arc<Problem>, started: Started) {
        self.end(started);
        self.remember(problem, None);
    }

    fn remember(&mut self, problem: &Arc<Problem>, state: Option<(Allocation, u32)>) {
        let paused = Paused { problem: Arc::downgrade(problem), state };
        if let Some((twin, _)) =
            self.by_problem.insert(problem.stamp, paused).and_then(|paused| paused.state)
        {
            self.states.free(&twin);
        }
    }

    fn drop_models(&mut self, is_unwanted: impl Fn(&KnownModel) -> bool) {
        for (_, entry) in self.by_model.extract_if(|_, entry| is_unwanted(entry)) {
            if let Some(resident) = &entry.resident {
                self.models.free(&resident.allocation);
            }
        }
    }

    fn has_room(&mut self) -> bool {
        let (call, is_full) =
            (self.call, |solves: &Self| solves.models.used() + solves.states.used() > MAX_BYTES);
        if is_full(self) {
            self.drop_models(|entry| entry.last_call != call);
        }
        !is_full(self)
    }

    fn start(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        index: u32,
        task: &SolveTask,
    ) -> Option<Started> {
        let SolveTask { problem, iterations, .. } = task;
        let paused = self.by_problem.get(&problem.stamp).map(|paused| paused.state.is_some());
        if paused == Some(false) || (paused.is_none() && !self.has_room()) {
            return None;
        }
        let (solve, row_count) = self.model(context, transfers, &problem.model)?;
        let (state, first_iteration) =
            match self.by_problem.remove(&problem.stamp).and_then(|paused| paused.state) {
                Some((state, done)) if done <= *iterations => (state, done),
                too_far => {
                    if let Some((state, _)) = &too_far {
                        self.states.free(state);
                    }
                    (self.new_state(context, transfers, problem, row_count)?, 0)
                }
            };
        let solve = Solve {
            task: index,
            state_page: state.page,
            state: state.words.start.div_ceil(ENTRY_WORDS),
            first_iteration,
            iterations: *iterations,
            stress_unit: problem.stress_unit,
            ..solve
        };
        Some(Started { state, solve })
    }

    /// Uploads the model if it is new.
    fn model(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        model: &Arc<Model>,
    ) -> Option<(Solve, u32)> {
        let mut upload = || {
            let Program { words, row_count, solve } = Program::new(model)
                .filter(|program| SolveList::default().has_room(context, &program.solve))
                .filter(|program| {
                    bytes_of::<Row>(program.row_count + 1) <= context.binding_limit
                })?;
            let size = u32::try_from(words.len()).ok()?;
            let allocation = self.models.allocate(context, transfers, size).ok()?;
            self.models.write(transfers, &allocation, &words);
            let solve =
                Solve { model_page: allocation.page, model: allocation.words.start, ..solve };
            Some(Resident { allocation, solve, row_count })
        };
        let entry = self.by_model.entry(model.stamp).or_insert_with(|| KnownModel {
            model: Arc::downgrade(model),
            resident: upload(),
            last_call: self.call,
        });
        entry.resident.as_ref().map(|resident| (resident.solve, resident.row_count))
    }

    /// Allocates a solve's rows: all zero, but for the residual.
    fn new_state(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        problem: &Problem,
        rows: u32,
    ) -> Option<Allocation> {
        let words = rows * ROW_WORDS + ENTRY_WORDS;
        let state = self.states.allocate(context, transfers, words).ok()?;
        let (buffer, nodes) =
            (&self.states.page(state.page).buffer, problem.model.hierarchy.node_counts().next());
        transfers.clear(buffer, state.bytes());
        let loads = problem.loads.iter().take(nodes.unwrap_or(0)).map(Row::six);
        let loads: Vec<_> = loads.map(|[a, b, c, d, e, f]| [a, b, c, 0.0, d, e, f, 0.0]).collect();
        let residual = state.words.start.next_multiple_of(ENTRY_WORDS) + RESIDUAL_ROW * ROW_WORDS;
        transfers.write(buffer, bytes_of::<u32>(residual), bytemuck::cast_slice(&loads));
        Some(state)
    }
}
