//! The lists from which the device makes a batch's pairs.

use crate::Query;
use crate::backend::gpu::layout::{self, BondOrder, Kind, MATCHED, NONE, append_slice};
use crate::plan::{GridPlace, Job};

/// A pair names its query in 16 bits.
pub const MAX_QUERIES: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct RunLists {
    /// A bit for each kind of pair whose pipeline is needed.
    kinds: u32,
    runs: Vec<layout::Run>,
    queries: Vec<layout::Query>,
    pair_count: u32,
    /// For each pair that the host lists, a position in `queries`.
    pair_queries: Vec<u16>,
    /// Those of the grid's blasts, if any run needs them, and where those begin in `queries`.
    blast_cells: Vec<u32>,
    first_blast: u32,
    /// By a job's query, its position in `queries` or `NONE`, and the queries that have one.
    positions: Vec<u32>,
    numbered: Vec<u32>,
}

impl RunLists {
    pub fn clear(&mut self) {
        self.numbered.drain(..).for_each(|query| self.positions[query as usize] = NONE);
        self.runs.clear();
        self.queries.clear();
        self.pair_queries.clear();
        self.blast_cells.clear();
        (self.kinds, self.pair_count) = (0, 0);
    }

    #[inline]
    pub fn pair_count(&self) -> u32 {
        self.pair_count
    }

    /// Whether the device has blasts to match.
    #[inline]
    pub fn has_grid(&self) -> bool {
        !self.blast_cells.is_empty()
    }

    pub fn run_count(&self) -> u32 {
        self.runs.len() as u32
    }

    #[inline]
    pub fn query_count(&self) -> usize {
        self.queries.len()
    }

    /// The kinds of pair whose pipelines are needed.
    pub fn kinds(&self) -> impl Iterator<Item = usize> {
        (0..Kind::Shot as usize).filter(|kind| self.kinds & (1 << kind) != 0)
    }

    /// At least the size of the lists, with one more run that sends so many queries.
    #[inline]
    pub fn bytes_with(&self, queries: usize) -> usize {
        (self.runs.len() + 2) * size_of::<layout::Run>()
            + (self.queries.len() + queries) * size_of::<layout::Query>()
            + (self.pair_queries.len() + 1) * size_of::<u16>()
            + (self.blast_cells.len() + queries) * size_of::<u32>()
    }

    /// Starts a run, to which at least one pair must be added.
    #[inline]
    pub fn begin(&mut self, first_block: u32, object: u32, order: BondOrder, members: u32) {
        let (first_pair, object_and_order) = (self.pair_count, object << 2 | order as u32);
        let queries = self.pair_queries.len() as u32;
        self.runs.push(layout::Run { first_pair, first_block, object_and_order, members, queries });
    }

    /// Makes the run that of an object under the job's grid. It can have no other pair.
    #[inline]
    pub fn add_matched(&mut self, job: &Job, place: GridPlace) {
        if !self.has_grid() {
            self.first_blast = self.queries.len() as u32;
            for &query in &job.grid.queries {
                self.send(layout::Query::in_world(&job.queries[query as usize]));
            }
            self.blast_cells.extend(job.grid.cells.iter().map(|cells| cells.to_bits()));
        }
        if let Some(run) = self.runs.last_mut() {
            run.queries = MATCHED | place.cells.to_bits();
        }
        self.pair_count += place.blasts;
    }

    /// Adds a pair for each of these positions in `all`. A query is sent once, whatever it hits.
    #[inline]
    pub fn add_blasts(&mut self, all: &[Query], chosen: &[u32]) {
        if self.positions.len() < all.len() {
            self.positions.resize(all.len(), NONE);
        }
        for &query in chosen {
            if self.positions[query as usize] == NONE {
                self.positions[query as usize] =
                    self.send(layout::Query::in_world(&all[query as usize]));
                self.numbered.push(query);
            }
            self.pair_queries.push(self.positions[query as usize] as u16);
        }
        self.pair_count += chosen.len() as u32;
    }

    /// Adds a pair with a query of its own.
    pub fn add_local(&mut self, query: layout::Query) {
        let position = self.send(query);
        self.pair_queries.push(position as u16);
        self.pair_count += 1;
    }

    /// Appends the lists, and returns their share of the header. The last run ends at `block_count`.
    pub fn write(&self, words: &mut Vec<u32>, block_count: u32) -> layout::Batch {
        let end = layout::Run {
            first_pair: self.pair_count(),
            first_block: block_count,
            ..Default::default()
        };
        let (queries, runs) = (append_slice(words, &self.queries), append_slice(words, &self.runs));
        layout::append(words, self.runs.first().map(|_| end));
        let pair_queries = words.len() as u32;
        let (twos, odd) = self.pair_queries.as_chunks();
        words.extend(twos.iter().map(|&[low, high]| u32::from(low) | u32::from(high) << 16));
        words.extend(odd.iter().map(|&last| u32::from(last)));
        layout::Batch {
            pair_count: self.pair_count,
            run_count: self.run_count(),
            block_count,
            first_blast: self.first_blast,
            blast_count: self.blast_cells.len() as u32,
            queries,
            runs,
            pair_queries,
            blast_cells: append_slice(words, &self.blast_cells),
            ..Default::default()
        }
    }

    fn send(&mut self, query: layout::Query) -> u32 {
        // A short capsule becomes a radial query, and any pipeline copies a shot's hits.
        let needs_radial = [Kind::Capsule as u32, Kind::Shot as u32].contains(&query.kind);
        self.kinds |= 1 << query.kind | u32::from(needs_radial) << Kind::Radial as u32;
        self.queries.push(query);
        self.queries.len() as u32 - 1
    }
}
