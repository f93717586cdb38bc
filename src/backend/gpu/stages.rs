//! The order of a batch's dispatches.

use wgpu::{BindGroup, CommandEncoder, ComputePass, ComputePipeline};

use super::heap::Heap;
use super::input::Input;
use super::layout::TILE;
use super::runner::Shared;
use super::timer::Timer;

pub(super) struct Stages<'a> {
    pub shared: &'a Shared,
    pub input: &'a Input,
    pub bindings: &'a BindGroup,
    pub encoder: &'a mut CommandEncoder,
    pub timer: Option<&'a mut Timer>,
    pub dispatches: &'a mut usize,
}

impl Stages<'_> {
    /// Leaves each hit's mask bit and severity in the scratch buffers.
    pub fn find_hits(&mut self, walk_rounds: u32) {
        let (pipelines, input) = (self.shared.gpu.pipelines(), self.input);
        if input.pairs.is_empty() {
            return;
        }
        if !input.walks.is_empty() {
            let runs = input.fragment_runs.len() as u32;
            let start = [(&pipelines.measure, runs), (&pipelines.choose, runs)];
            let rounds = (0..walk_rounds).map(|_| (&pipelines.walk, input.walks.len() as u32));
            self.on_each_page("spread", start.into_iter().chain(rounds));
        }
        let integer = [(&pipelines.mark_integer, input.tile_count())];
        match &pipelines.mark_fenced {
            Some(fenced) => {
                self.on_each_page("mark", [(fenced, input.tile_count())]);
                self.on_each_page("redo", integer);
            }
            None => self.on_each_page("mark", integer),
        }
    }

    /// Packs the hits in order.
    pub fn emit_hits(&mut self) {
        let (pipelines, tiles) = (self.shared.gpu.pipelines(), self.input.tile_count());
        self.once("scan", [(&pipelines.count, tiles.div_ceil(TILE)), (&pipelines.scan, 1)]);
        self.once("emit", [(&pipelines.emit, tiles)]);
    }

    /// Adds the hits, or the direct blows, to `sums`, and lists the bonds that break.
    pub fn deal_damage(&mut self, sums: &Heap) {
        let (pipelines, graphs, input) =
            (self.shared.gpu.pipelines(), &self.shared.graphs.heap, self.input);
        let (pipeline, workgroups) = match input.blow_count {
            0 => (&pipelines.damage, input.tile_count()),
            blows => (&pipelines.direct, blows.div_ceil(TILE)),
        };
        *self.dispatches += input.damage_pages.len();
        let mut pass = self.pass("damage");
        pass.set_pipeline(pipeline);
        for &(graph_page, sums_page) in &input.damage_pages {
            pass.set_bind_group(2, graph_page.map(|page| &graphs.page(page).bindings), &[]);
            pass.set_bind_group(3, &sums.page(sums_page).bindings, &[]);
            pass.dispatch_workgroups(workgroups, 1, 1);
        }
    }

    fn once<const N: usize>(&mut self, stage: &'static str, steps: [(&ComputePipeline, u32); N]) {
        *self.dispatches += N;
        let mut pass = self.pass(stage);
        for (pipeline, workgroups) in steps {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(workgroups, 1, 1);
        }
    }

    fn on_each_page<'p>(
        &mut self,
        stage: &'static str,
        steps: impl IntoIterator<Item = (&'p ComputePipeline, u32)>,
    ) {
        let (heap, pages) = (&self.shared.graphs.heap, &self.input.pages);
        let mut pass = self.pass(stage);
        let mut dispatches = 0;
        for (pipeline, workgroups) in steps {
            pass.set_pipeline(pipeline);
            for &page in pages {
                pass.set_bind_group(2, &heap.page(page).bindings, &[]);
                pass.dispatch_workgroups(workgroups, 1, 1);
                dispatches += 1;
            }
        }
        drop(pass);
        *self.dispatches += dispatches;
    }

    fn pass(&mut self, stage: &'static str) -> ComputePass<'_> {
        let mut pass = self.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(stage),
            timestamp_writes: self.timer.as_mut().map(|timer| timer.time(stage)),
        });
        pass.set_bind_group(0, self.bindings, &[]);
        pass.set_bind_group(1, &self.shared.scratch.bindings, &[]);
        pass
    }
}
