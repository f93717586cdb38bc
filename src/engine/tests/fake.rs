//! A device that runs on the CPU, answers late, and fails when it is told to.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use crate::backend::cpu::Cpu;
use crate::backend::cpu::stress::SimdKernels;
use crate::backend::{Blocking, Break, DamageOutput, Delivery, Device};
use crate::damage::{DamageJob, Families, FamilyId};
use crate::graph::GraphLayout;
use crate::plan::Job;
use crate::stress::{Answer, Scratch, Task};
use crate::threads::lock;
use crate::{Backend, Config, DeviceStats, Engine, Fault, Hits, Result, Threads};

/// What a test tells the device, and what it learns of it.
#[derive(Debug, Default)]
pub(super) struct Script {
    /// The calls that succeed before one gives this fault.
    pub fails_after: Option<(usize, Fault)>,
    /// Work on a graph of more bonds is too large.
    pub most_bonds: Option<usize>,
    pub loses_a_break: bool,
    pub adds_a_unit: bool,
    pub loses_a_reach: bool,
    pub bends_a_force: bool,
    pub declines_solves: bool,
    /// As in a browser.
    pub cannot_wait: bool,
    /// The polls that find a step unfinished.
    pub latency: usize,
    pub calls: usize,
    pub waits: usize,
    pub steps: usize,
    pub uploads: usize,
    pub most_bonds_read_back: usize,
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
            breaks: Vec::new(),
            read_back: Vec::new(),
            polls_left: 0,
            stress_polls_left: 0,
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
    breaks: Vec<Break>,
    read_back: Vec<FamilyId>,
    polls_left: usize,
    stress_polls_left: usize,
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
        let most = self.script.get().most_bonds.unwrap_or(usize::MAX);
        if graphs.any(|graph| graph.bonds.len() > most) { Err(Fault::TooLarge) } else { Ok(()) }
    }

    fn show(&self, families: &[FamilyId], take: &mut dyn FnMut(FamilyId, &[u32])) {
        for &family in families {
            let graph = &self.graphs[&family];
            let mut by_id = vec![0; graph.bonds.len()];
            self.sums.get(family).sums.write_by_id(graph, &mut by_id);
            by_id[0] += u32::from(self.script.get().adds_a_unit);
            take(family, &by_id);
        }
    }
}

impl Device for Fake {
    fn can_wait(&self) -> bool {
        !self.script.get().cannot_wait
    }

    fn start_hits(&mut self, _: usize, job: &Job, _: Delivery) -> Result<(), Fault> {
        self.call().map(drop)?;
        self.require_fit(job.targets.iter().map(|target| &target.graph))
    }

    fn poll_hits(&mut self, _: usize, _: &Job) -> Result<bool, Fault> {
        self.call().map(|_| true)
    }

    fn take_hits(
        &mut self,
        _: usize,
        job: &Job,
        hits: &mut Hits,
    ) -> Result<Result<DeviceStats>, Fault> {
        self.call()?.waits += 1;
        let outcome = self.cpu.run(job, hits).map(|()| DeviceStats::default());
        if self.script.get().loses_a_reach {
            hits.spans.pop();
            hits.finish();
        }
        Ok(outcome)
    }

    fn release(&mut self, _: usize, _: Blocking) -> Result<bool, Fault> {
        Ok(true)
    }

    fn start_damage(
        &mut self,
        job: &DamageJob,
        on_host: &mut dyn FnMut(FamilyId, &mut [u32]) -> bool,
        read_back: &[FamilyId],
    ) -> Result<(), Fault> {
        for (family, graph) in job.families() {
            if self.graphs.insert(family, Arc::clone(graph)).is_none() {
                let mut by_id = vec![0; graph.bonds.len()];
                self.script.get().uploads += usize::from(on_host(family, &mut by_id));
                self.sums.edit(family, graph, |sums| sums.set_all(graph, &by_id));
            }
        }
        let positions: BTreeMap<_, _> = job.targets().map(|(_, own)| own.id).zip(0..).collect();
        let breaks = Mutex::new(Vec::new());
        self.cpu.deal(
            job,
            &mut self.sums,
            |_| true,
            |object, bonds| {
                lock(&breaks)
                    .extend(bonds.iter().map(|&bond| Break { bond, target: positions[&object] }));
            },
        );
        self.breaks = breaks.into_inner().unwrap();
        // Interleaved, as on hardware.
        self.breaks.sort_by_key(|found| found.bond % 3);
        self.read_back = read_back.to_vec();
        self.touched = job.families().map(|(family, _)| family).collect();
        let (fits, resident) =
            (self.require_fit(job.families().map(|own| own.1)), self.graphs.len());
        let bonds = read_back.iter().map(|family| self.graphs[family].bonds.len()).sum();
        let mut script = self.step_call(fits)?;
        (script.steps, script.resident) = (script.steps + 1, resident);
        script.most_bonds_read_back = script.most_bonds_read_back.max(bonds);
        let latency = script.latency;
        drop(script);
        self.polls_left = latency;
        Ok(())
    }

    fn poll_damage(&mut self, blocking: Blocking) -> Result<bool, Fault> {
        let is_late = self.polls_left > 0;
        self.step_call(Ok(()))?.wait_if(is_late && blocking == Blocking::Yes)?;
        self.polls_left = self.polls_left.saturating_sub(1);
        Ok(!is_late || blocking == Blocking::Yes)
    }

    fn take_damage(&mut self, _: &DamageJob, out: DamageOutput) -> Result<DeviceStats, Fault> {
        let lost = usize::from(self.script.get().loses_a_break).min(self.breaks.len());
        (out.breaks)(&self.breaks[lost..]);
        self.show(&self.read_back, out.sums);
        self.step_call(Ok(())).map(|_| DeviceStats::default())
    }

    fn read_sums(
        &mut self,
        families: &[FamilyId],
        take: &mut dyn FnMut(FamilyId, &[u32]),
    ) -> Result<(), Fault> {
        self.show(families, take);
        self.call().map(|mut script| script.waits += 1)
    }

    fn start_stress(&mut self, _: &[Task]) -> Result<(), Fault> {
        let latency = self.call()?.latency;
        self.stress_polls_left = latency;
        Ok(())
    }

    fn poll_stress(&mut self, blocking: Blocking) -> Result<bool, Fault> {
        let is_late = self.stress_polls_left > 0;
        self.stress_polls_left = self.stress_polls_left.saturating_sub(1);
        self.call()?.wait_if(is_late && blocking == Blocking::Yes)?;
        Ok(!is_late || blocking == Blocking::Yes)
    }

    fn take_stress(&mut self, tasks: &[Task]) -> Result<Vec<Option<Answer>>, Fault> {
        let (script, kernels) = (self.call()?, SimdKernels(self.cpu.simd.level));
        let answer = |(at, task): (usize, &Task)| {
            let mut answer = task.run(&kernels, &mut None, &mut Scratch::default());
            if let Some([_, down, ..]) = answer.forces.first_mut().filter(|_| script.bends_a_force)
            {
                down.0[0] = down.0[0].next_up();
            }
            Some(answer).filter(|_| !script.declines_solves || at % 2 == 0)
        };
        Ok(tasks.iter().enumerate().map(answer).collect())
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
