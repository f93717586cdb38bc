//! The objects whose breaks and islands a batch reports.

use std::sync::Arc;

use crate::backend::REPORT_HEADER;
use crate::backend::gpu::layout::{self, NONE};
use crate::backend::gpu::memory::{Allocation, MaskForm, Residence, Shape, Tables};

/// An object that the step may damage.
pub struct BreakableInput<'a> {
    /// Its position among the job's targets.
    pub target: u32,
    pub shape: Shape<'a>,
    pub anchors: &'a Arc<[u32]>,
    pub sums: &'a Allocation,
}

#[derive(Debug, Default)]
pub struct Breakables {
    pub list: Vec<layout::Breakable>,
    /// The pages of graphs and of sums that they need together.
    pub pages: Vec<(u32, u32)>,
    /// The length of their reports at the most.
    pub max_results: u32,
}

impl BreakableInput<'_> {
    fn may_be_labelled(&self) -> bool {
        self.shape.graph.fragments.len() <= layout::MAX_LABELS as usize
    }

    /// The length of its longest report.
    pub fn max_results(&self) -> u32 {
        let (graph, blocks) = (self.shape.graph, self.shape.block_count());
        let fragments = graph.fragments.len();
        let labelled = match self.may_be_labelled() {
            true => fragments.div_ceil(32) + fragments + blocks + graph.by_id.len(),
            false => 0,
        };
        (REPORT_HEADER + blocks + labelled) as u32
    }

    /// The most that it adds to the tables.
    pub fn table_words(&self) -> usize {
        let anchors = self.anchors.last().map_or(0, |&last| 2 + last as usize / 32);
        let places = if self.may_be_labelled() { self.shape.graph.bonds.len() } else { 0 };
        anchors + places + self.shape.subgraph.map_or(0, |_| self.shape.graph.by_id.len())
    }
}

impl Breakables {
    pub fn clear(&mut self) {
        self.list.clear();
        self.pages.clear();
        self.max_results = 0;
    }

    /// The tables must have room for it.
    pub fn push(&mut self, tables: &mut Tables, entry: &BreakableInput, graph: Residence) {
        let BreakableInput { target, shape, anchors, sums } = *entry;
        let (form, listed) = match shape.is_sparse() {
            true => (MaskForm::BondList { intact_only: true }, shape.block_count() as u32),
            false => (MaskForm::BondBits { intact_only: true }, NONE),
        };
        self.list.push(layout::Breakable {
            id: target,
            page: graph.page,
            graph: graph.header,
            sums_page: sums.page,
            sums: sums.words.start,
            intact: tables.mask(shape, form),
            listed,
            anchors: tables.anchors(anchors),
            ids_by_place: if entry.may_be_labelled() { tables.places(shape.graph) } else { NONE },
        });
        if !self.pages.contains(&(graph.page, sums.page)) {
            self.pages.push((graph.page, sums.page));
        }
        self.max_results += entry.max_results();
    }
}
