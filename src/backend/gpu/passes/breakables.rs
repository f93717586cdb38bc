//! The objects whose breaks and islands a batch reports.

use super::target::{Damaging, TargetInput, TargetPlace};
use crate::backend::REPORT_HEADER;
use crate::backend::gpu::layout;
use crate::backend::gpu::memory::Tables;

#[derive(Debug, Default)]
pub struct Breakables {
    pub list: Vec<layout::Breakable>,
    /// Each one's position among the job's targets.
    pub targets: Vec<u32>,
    /// The pages of graphs and of sums that they need together.
    pub pages: Vec<(u32, u32)>,
    /// The length of their reports at the most.
    pub max_results: u32,
}

/// The length of a target's longest report.
#[inline]
pub fn max_results(target: &TargetInput) -> u32 {
    let (graph, blocks) = (target.object.graph, target.shape().block_count());
    let fragments = graph.fragments.len();
    let labelled = match target.may_be_labelled() {
        true => fragments.div_ceil(32) + fragments + blocks + graph.by_id.len(),
        false => 0,
    };
    (REPORT_HEADER + blocks + labelled) as u32
}

impl Breakables {
    pub fn clear(&mut self) {
        self.list.clear();
        self.targets.clear();
        self.pages.clear();
        self.max_results = 0;
    }

    /// Adds a target, if it takes damage. The tables must have room for it.
    #[inline]
    pub fn push(&mut self, tables: &mut Tables, target: &TargetInput, place: &mut TargetPlace) {
        let (Some(Damaging { sums, next_stamp, .. }), shape) = (target.damage(), target.shape())
        else {
            return;
        };
        let record = target.record(tables, place);
        let slot = target.object.id.index();
        let intact = tables.intact_bonds(slot, shape);
        let kept = tables.kept_bonds(slot, shape, target.may_be_labelled().then_some(next_stamp));
        self.list.push(layout::Breakable { record, intact, kept });
        self.targets.push(target.index);
        if !self.pages.contains(&(place.graph.page, sums.page)) {
            self.pages.push((place.graph.page, sums.page));
        }
        self.max_results += max_results(target);
    }
}
