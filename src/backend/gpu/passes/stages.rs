//! The order of a batch's dispatches.

use wgpu::{BindGroup, ComputePipeline};

use super::input::{Goal, Input};
use super::pipelines::{CoverStage, Pipelines, StressStage};
use super::stress::solves::Solves;
use crate::backend::gpu::layout::TILE;
use crate::backend::gpu::memory::Heap;

/// A round may take tens of milliseconds, and a watchdog times a whole submission.
pub const ROUNDS_PER_SUBMISSION: u32 = 4;

pub struct Dispatch<'a> {
    pub stage: &'static str,
    /// Counted from the batch's first.
    pub submission: u32,
    pub pipeline: &'a ComputePipeline,
    /// Bind group 0, where it is not the batch's usual one.
    pub batch: Option<&'a BindGroup>,
    /// Bind groups 2 and 3.
    pub groups: [Option<&'a BindGroup>; 2],
    pub workgroups: u32,
}

pub struct Stages<'a> {
    pub pipelines: &'a Pipelines,
    pub cover: Option<&'a CoverStage>,
    pub input: &'a Input,
    pub graphs: &'a Heap,
    pub stress: Option<&'a StressStage>,
    pub sums: &'a Heap,
    pub solves: &'a Solves,
    pub summary: &'a BindGroup,
    /// Whether the batch has run before, so that its solves go on where they are.
    pub is_rerun: bool,
    /// The batch's bindings with its pairs in place of its results.
    pub new_pairs: &'a BindGroup,
    /// The batch's bindings with tables that can be written.
    pub islands: &'a BindGroup,
}

impl<'a> Stages<'a> {
    /// `rounds` are those of spreads or of solves. `redo` adds the integer pass after the fenced one.
    pub fn dispatches(&self, rounds: u32, redo: bool) -> Vec<Dispatch<'a>> {
        let mut list = DispatchList { dispatches: Vec::new(), submission: 0 };
        self.make_pairs(&mut list);
        self.walk(&mut list, rounds);
        self.mark(&mut list, redo);
        self.read_solids(&mut list);
        match self.input.goal {
            Goal::HitsToHost | Goal::HitsOnDevice => self.emit_hits(&mut list),
            Goal::Breaks => {
                self.deal_damage(&mut list);
                self.report_breaks(&mut list);
            }
            Goal::Stress => self.solve(&mut list, rounds),
        }
        list.dispatches
    }

    fn make_pairs(&self, list: &mut DispatchList<'a>) {
        let runs = &self.input.runs;
        if runs.has_grid() {
            let workgroups = runs.run_count().div_ceil(TILE);
            list.push("match", &self.pipelines.match_blasts, [None; 2], workgroups);
        }
        let workgroups = runs.pair_count().div_ceil(TILE);
        if workgroups > 0 {
            list.push("pairs", &self.pipelines.make_pairs, [None; 2], workgroups).batch =
                Some(self.new_pairs);
        }
    }

    fn walk(&self, list: &mut DispatchList<'a>, rounds: u32) {
        let Self { pipelines, input, .. } = self;
        if input.walks.is_empty() {
            return;
        }
        for start in [&pipelines.measure, &pipelines.choose] {
            self.on_each_page(list, "spread", start, input.fragment_runs.len() as u32);
        }
        for round in 0..rounds {
            list.submission = round / ROUNDS_PER_SUBMISSION;
            self.on_each_page(list, "spread", &pipelines.walk, input.walks.len() as u32);
        }
    }

    /// Leaves each hit's mask bit and severity in the scratch buffers.
    fn mark(&self, list: &mut DispatchList<'a>, redo: bool) {
        let (pipelines, tiles) = (self.pipelines, self.input.tile_count());
        let integer_stage = match &pipelines.mark_fenced {
            Some(fenced) => {
                self.on_each_page(list, "mark", fenced, tiles);
                redo.then_some("redo")
            }
            None => Some("mark"),
        };
        if let Some(stage) = integer_stage {
            for kind in self.input.runs.kinds() {
                self.on_each_page(list, stage, &pipelines.mark_integer[kind], tiles);
            }
        }
    }

    /// Lowers the severities of the hits on surfaces and under cover.
    fn read_solids(&self, list: &mut DispatchList<'a>) {
        let (input, Some(CoverStage { surfaces, cover })) = (self.input, self.cover) else {
            return;
        };
        if input.surface_blocks() > 0 {
            self.on_each_page(list, "cover", surfaces, input.surface_blocks());
        }
        if !input.occluders.is_empty() {
            self.on_each_page(list, "cover", cover, input.cover_workgroups());
        }
    }

    /// Packs the hits in order.
    fn emit_hits(&self, list: &mut DispatchList<'a>) {
        let (pipelines, tiles) = (self.pipelines, self.input.tile_count());
        let groups = [Some(self.summary), None];
        if tiles > 0 {
            list.push("scan", &pipelines.count, groups, tiles);
            list.push("scan", &pipelines.scan, groups, 1);
            list.push("emit", &pipelines.emit, groups, tiles);
        }
    }

    /// Adds the hits and the direct damage to `sums`, and marks the sums that fill.
    fn deal_damage(&self, list: &mut DispatchList<'a>) {
        let Self { pipelines, input, graphs, sums, .. } = self;
        for &(graph_page, sums_page) in &input.damage_pages {
            let pages = [graphs.page(graph_page), sums.page(sums_page)];
            let groups = pages.map(|page| Some(&page.bindings));
            list.push("damage", &pipelines.damage, groups, input.tile_count());
        }
        let workgroups = (input.direct.len() as u32).div_ceil(TILE);
        for &page in &input.direct_pages {
            let groups = [Some(self.summary), Some(&sums.page(page).bindings)];
            list.push("damage", &pipelines.direct, groups, workgroups);
        }
    }

    /// Lists the bonds that have broken, and the islands that this makes.
    fn report_breaks(&self, list: &mut DispatchList<'a>) {
        let Self { pipelines, input, graphs, sums, .. } = self;
        for &(graph_page, sums_page) in &input.breakables.pages {
            let pages = [graphs.page(graph_page), sums.page(sums_page)];
            let groups = pages.map(|page| Some(&page.bindings));
            list.push("islands", &pipelines.islands, groups, input.breakables.list.len() as u32)
                .batch = Some(self.islands);
        }
    }

    /// Takes every solve through up to so many iterations, and lists what they find.
    fn solve(&self, list: &mut DispatchList<'a>, rounds: u32) {
        let (input, solves, Some(stage)) = (&self.input.solves, self.solves, self.stress) else {
            return;
        };
        let on_each_page = |list: &mut DispatchList<'a>, name, pipeline| {
            for &(models, states) in &input.pages {
                let pages = [solves.models.page(models), solves.states.page(states)];
                list.push(name, pipeline, pages.map(|page| Some(&page.bindings)), input.workgroups);
            }
        };
        if !self.is_rerun && input.set_up_length > 0 {
            on_each_page(list, "set-up", &stage.begin);
            for pipeline in (0..input.set_up_length).flat_map(|_| &stage.by_level) {
                on_each_page(list, "set-up", pipeline);
            }
        }
        for round in 0..rounds.min(input.max_rounds) {
            list.submission = round / input.rounds_per_submission();
            (0..input.round_length()).for_each(|_| on_each_page(list, "stress", &stage.iterate));
        }
        stage.overloads.iter().for_each(|pipeline| on_each_page(list, "overloads", pipeline));
    }

    fn on_each_page(
        &self,
        list: &mut DispatchList<'a>,
        stage: &'static str,
        pipeline: &'a ComputePipeline,
        workgroups: u32,
    ) {
        for &page in &self.input.pages {
            list.push(stage, pipeline, [Some(&self.graphs.page(page).bindings), None], workgroups);
        }
    }
}

struct DispatchList<'a> {
    dispatches: Vec<Dispatch<'a>>,
    submission: u32,
}

impl<'a> DispatchList<'a> {
    fn push(
        &mut self,
        stage: &'static str,
        pipeline: &'a ComputePipeline,
        groups: [Option<&'a BindGroup>; 2],
        workgroups: u32,
    ) -> &mut Dispatch<'a> {
        let (submission, at) = (self.submission, self.dispatches.len());
        self.dispatches.push(Dispatch {
            stage,
            submission,
            pipeline,
            batch: None,
            groups,
            workgroups,
        });
        &mut self.dispatches[at]
    }
}
