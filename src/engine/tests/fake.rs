//! A device that runs on the CPU, answers late, and fails when it is told to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::fake_rubble::FakeRubble;
use crate::backend::cpu::Cpu;
use crate::backend::cpu::stress::SimdKernels;
use crate::backend::reference::islands;
use crate::backend::{
    Blocking, Delivery, Device, FamilySums, HostSums, Lane, LateStage, Report, Reports,
};
use crate::backend::{RubbleAnswer, RubbleWork};
use crate::damage::Families;
use crate::graph::{GraphLayout, Word};
use crate::handles::FamilyId;
use crate::islands::Labelled;
use crate::plan::Job;
use crate::stress::{Answer, Scratch, SolveTask};
use crate::threads::lock;
use crate::{Backend, Config, DeviceStats, Engine, Fault, Hits, ObjectId, Result, Threads};

/// What a test tells the device, and what it learns of it.
#[derive(Debug, Default)]
pub(super) struct Script {
    /// The calls that succeed before one gives this fault.
    pub fails_after: Option<(usize, Fault)>,
    /// Work on a graph of more bonds is too large.
    pub max_bonds: Option<usize>,
    pub loses_a_break: bool,
    /// Which list of each object's islands lacks its last entry.
    pub cuts_short: Option<usize>,
    pub adds_a_unit: bool,
    pub loses_a_reach: bool,
    pub bends_a_force: bool,
    pub declines_solves: bool,
    pub moves_a_piece: bool,
    /// As in a browser.
    pub cannot_wait: bool,
    /// The polls that find a step unfinished.
    pub latency: usize,
    /// The stages that are not compiled yet, and those that have been asked for.
    pub compiling: Vec<LateStage>,
    pub prepared: BTreeSet<LateStage>,
    /// How long a step's damage takes.
    pub step_time: Duration,
    pub calls: usize,
    pub waits: usize,
    pub steps: usize,
    pub uploads: usize,
    pub rubble_uploads: usize,
    pub max_bonds_read_back: usize,
    pub resident: usize,
}

impl Script {
    fn wait_if(&mut self, must_wait: bool) -> Result<(), Fault> {
        if must_wait && self.cannot_wait {
            return Err(Fault::WouldBlock);
        }
        self.waits += usize::from(must_wait);
        Ok(())
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Remote(Arc<Mutex<Script>>);

impl Remote {
    pub(super) fn get(&self) -> MutexGuard<'_, Script> {
        lock(&self.0)
    }

    /// An engine on a new fake device. On [`Backend::Auto`] it routes by cost.
    pub(super) fn engine(&self, config: impl Into<Config>) -> Engine {
        let config: Config = config.into();
        let round_trip = (config.backend == Backend::Auto).then_some(Duration::ZERO);
        let fake = Fake {
            script: self.clone(),
            cpu: Cpu::new(config.simd, Threads::new(1)),
            sums: Families::default(),
            graphs: BTreeMap::new(),
            touched: Vec::new(),
            targets: Vec::new(),
            reports: Vec::new(),
            read_back: Vec::new(),
            polls_left: BTreeMap::new(),
            rubble: FakeRubble::default(),
        };
        let adopt = |engine: &mut Engine| {
            engine.offload.adopt(Box::new(fake), round_trip);
            Ok(())
        };
        Engine::build(config, adopt).unwrap()
    }
}

#[derive(Debug)]
struct Fake {
    script: Remote,
    cpu: Cpu,
    sums: Families,
    graphs: BTreeMap<FamilyId, Arc<GraphLayout>>,
    /// By the step that it has.
    touched: Vec<FamilyId>,
    targets: Vec<u32>,
    reports: Vec<Word>,
    read_back: Vec<FamilyId>,
    polls_left: BTreeMap<Lane, usize>,
    rubble: FakeRubble,
}

impl Fake {
    fn call(&self) -> Result<MutexGuard<'_, Script>, Fault> {
        let mut script = self.script.get();
        script.calls += 1;
        match script.fails_after.take() {
            Some((0, fault)) => return Err(fault),
            later => script.fails_after = later.map(|(calls, fault)| (calls - 1, fault)),
        }
        Ok(script)
    }

    /// A step that fails leaves some of its sums damaged and the others ruined.
    fn step_call(&mut self, fits: Result<(), Fault>) -> Result<MutexGuard<'_, Script>, Fault> {
        if let Err(fault) = fits.and_then(|()| self.call().map(drop)) {
            self.touched.iter().step_by(2).for_each(|&family| self.sums.clear(family));
            return Err(fault);
        }
        Ok(self.script.get())
    }

    fn require_fit<'a>(
        &self,
        mut graphs: impl Iterator<Item = &'a Arc<GraphLayout>>,
    ) -> Result<(), Fault> {
        let most = self.script.get().max_bonds.unwrap_or(usize::MAX);
        if graphs.any(|graph| graph.bonds.len() > most) { Err(Fault::TooLarge) } else { Ok(()) }
    }

    /// Out of order as on hardware, and with the islands of large graphs left to the host.
    fn report(&self, job: &Job, mut filled: BTreeMap<ObjectId, BTreeSet<u32>>) -> Vec<Word> {
        let (script, mut words) = (self.script.get(), Vec::new());
        for (at, (shard, target)) in Vec::from_iter(job.damage_targets()).iter().enumerate().rev() {
            let (graph, anchors) = (&*shard.graph_of(target).layout, shard.anchors_of(target));
            let (subgraph, mut broken) =
                (target.subgraph_of(graph), filled.remove(&target.id).unwrap());
            broken.retain(|&bond| subgraph.is_intact(bond));
            if script.loses_a_break {
                broken.pop_first();
            }
            if !broken.is_empty() {
                let label = || islands::label(graph, subgraph, anchors, &broken);
                let mut lists = (graph.fragments.len() <= 200).then(label);
                if let Some((lists, short)) = lists.as_mut().zip(script.cuts_short) {
                    lists[short].pop();
                }
                let labelled =
                    lists.as_ref().map(|lists| Labelled::new(lists.each_ref().map(Vec::as_slice)));
                Report { broken: &islands::words_of(&broken), islands: labelled }
                    .write(at as u32, &mut words);
            }
        }
        words
    }

    fn sums_of(&self, families: &[FamilyId]) -> Vec<FamilySums> {
        let read = |&family| {
            let graph: &GraphLayout = &self.graphs[&family];
            let mut by_id = vec![0; graph.bonds.len()];
            self.sums.get(family).sums.write_by_id(graph, &mut by_id);
            by_id[0] += u32::from(self.script.get().adds_a_unit);
            (family, by_id)
        };
        families.iter().map(read).collect()
    }
}

fn one_submission() -> DeviceStats {
    DeviceStats { submissions: 1, ..DeviceStats::default() }
}

impl Device for Fake {
    fn can_wait(&self) -> bool {
        !self.script.get().cannot_wait
    }

    fn prepare(&mut self, stage: LateStage) -> bool {
        let mut script = self.script.get();
        script.prepared.insert(stage);
        !script.compiling.contains(&stage)
    }

    fn start_hits(&mut self, _: usize, job: &Job, _: Delivery) -> Result<(), Fault> {
        self.call().map(drop)?;
        self.require_fit(job.targets.iter().map(|target| &target.graph))
    }

    fn poll(&mut self, lane: Lane, blocking: Blocking) -> Result<bool, Fault> {
        let polls_left = self.polls_left.entry(lane).or_default();
        let is_late = std::mem::replace(polls_left, polls_left.saturating_sub(1)) > 0;
        let mut script = if lane == Lane::Damage { self.step_call(Ok(()))? } else { self.call()? };
        script.wait_if(is_late && blocking == Blocking::Yes)?;
        Ok(!is_late || blocking == Blocking::Yes)
    }

    fn take_hits(
        &mut self,
        _: usize,
        job: &Job,
        hits: &mut Hits,
    ) -> Result<Result<DeviceStats>, Fault> {
        self.call()?.waits += 1;
        let outcome = self.cpu.run(job, hits).map(|()| one_submission());
        if self.script.get().loses_a_reach {
            hits.spans.pop();
            hits.finish();
        }
        Ok(outcome)
    }

    fn release(&mut self, _: Lane, _: Blocking) -> Result<bool, Fault> {
        Ok(true)
    }

    fn start_damage(
        &mut self,
        job: &Job,
        on_host: &mut HostSums,
        read_back: &[FamilyId],
    ) -> Result<(), Fault> {
        for (family, graph) in job.families() {
            if self.graphs.insert(family, Arc::clone(graph)).is_none() {
                let mut by_id = vec![0; graph.bonds.len()];
                self.script.get().uploads += usize::from(on_host(family, &mut by_id));
                self.sums.edit(family, graph, |sums| sums.set_all(graph, &by_id));
            }
        }
        let filled = Mutex::new(BTreeMap::<_, BTreeSet<u32>>::new());
        let note = |id, bonds: &mut dyn Iterator<Item = u32>| {
            _ = lock(&filled).insert(id, bonds.collect())
        };
        self.cpu.deal(job, &mut self.sums, |_| true, note);
        self.reports = self.report(job, filled.into_inner().unwrap());
        self.targets = (0..job.damage_target_count() as u32).collect();
        self.read_back = read_back.to_vec();
        self.touched = job.families().map(|(family, _)| family).collect();
        let (fits, resident) =
            (self.require_fit(job.families().map(|(_, graph)| graph)), self.graphs.len());
        let bonds = read_back.iter().map(|family| self.graphs[family].bonds.len()).sum();
        let mut script = self.step_call(fits)?;
        (script.steps, script.resident) = (script.steps + 1, resident);
        script.max_bonds_read_back = script.max_bonds_read_back.max(bonds);
        let latency = script.latency;
        drop(script);
        self.polls_left.insert(Lane::Damage, latency);
        Ok(())
    }

    fn take_damage(
        &mut self,
        reports: &mut Reports,
    ) -> Result<(Vec<FamilySums>, DeviceStats), Fault> {
        std::thread::sleep(self.script.get().step_time);
        reports.add(&self.targets, &self.reports).unwrap();
        let sums = self.sums_of(&self.read_back);
        self.step_call(Ok(())).map(|_| (sums, one_submission()))
    }

    fn read_sums(&mut self, families: &[FamilyId]) -> Result<Vec<FamilySums>, Fault> {
        self.call()?.waits += 1;
        Ok(self.sums_of(families))
    }

    fn start_stress(&mut self, _: &[SolveTask], _: &crate::Threads) -> Result<(), Fault> {
        let latency = self.call()?.latency;
        self.polls_left.insert(Lane::Stress, latency);
        Ok(())
    }

    fn take_stress(
        &mut self,
        tasks: &[SolveTask],
    ) -> Result<(Vec<Option<Answer>>, DeviceStats), Fault> {
        let (script, kernels) = (self.call()?, SimdKernels(self.cpu.simd.level));
        let answer = |(at, task): (usize, &SolveTask)| {
            let mut answer = task.run(&kernels, &mut None, &mut Scratch::default());
            if let Some([_, down, ..]) = answer.forces.first_mut().filter(|_| script.bends_a_force)
            {
                down.0[0] = down.0[0].next_up();
            }
            Some(answer).filter(|_| !script.declines_solves || at % 2 == 0)
        };
        Ok((tasks.iter().enumerate().map(answer).collect(), one_submission()))
    }

    fn start_rubble(&mut self, work: RubbleWork) -> Result<(), Fault> {
        let latency = self.call()?.latency;
        self.polls_left.insert(Lane::Rubble, latency);
        self.script.get().rubble_uploads += usize::from(work.field.is_some());
        self.rubble.start(work);
        Ok(())
    }

    fn take_rubble(&mut self) -> Result<RubbleAnswer, Fault> {
        let moves_a_piece = self.call()?.moves_a_piece;
        let mut answer = std::mem::take(&mut self.rubble.answer);
        if let Some(pieces) = &mut answer.pieces {
            pieces[0].position[0] += i32::from(moves_a_piece);
        }
        Ok(answer)
    }

    fn evict(&mut self, family: FamilyId) {
        self.graphs.remove(&family);
        self.sums.clear(family);
        self.script.get().resident = self.graphs.len();
    }

    fn close(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}
