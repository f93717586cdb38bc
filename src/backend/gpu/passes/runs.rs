//! The lists from which the device makes a batch's pairs.

use crate::Query;
use crate::backend::gpu::layout::{self, BondOrder, Kind, NONE, append_slice};

/// A pair names its query in 16 bits.
pub const MAX_QUERIES: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct RunLists {
    /// A bit for each kind of pair whose pipeline is needed.
    kinds: u32,
    runs: Vec<layout::Run>,
    queries: Vec<layout::Query>,
    /// By pair, a position in `queries`.
    pair_queries: Vec<u16>,
    /// By a job's query, its position in `queries` or `NONE`, and the queries that have one.
    positions: Vec<u32>,
    numbered: Vec<u32>,
}

/// Where the lists are in a batch's words.
pub struct RunPlaces {
    pub queries: u32,
    pub runs: u32,
    pub pair_queries: u32,
}

impl RunLists {
    pub fn clear(&mut self) {
        self.numbered.drain(..).for_each(|query| self.positions[query as usize] = NONE);
        self.runs.clear();
        self.queries.clear();
        self.pair_queries.clear();
        self.kinds = 0;
    }

    #[inline]
    pub fn pair_count(&self) -> u32 {
        self.pair_queries.len() as u32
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

    /// At least the size of the lists, with one more run of so many pairs.
    #[inline]
    pub fn bytes_with(&self, pairs: usize) -> usize {
        (self.runs.len() + 2) * size_of::<layout::Run>()
            + (self.queries.len() + pairs) * size_of::<layout::Query>()
            + (self.pair_queries.len() + pairs + 1) * size_of::<u16>()
    }

    /// Starts a run, to which at least one pair must be added.
    #[inline]
    pub fn begin(&mut self, first_block: u32, object: u32, order: BondOrder, members: u32) {
        let (first_pair, object_and_order) = (self.pair_count(), object << 2 | order as u32);
        self.runs.push(layout::Run { first_pair, first_block, object_and_order, members });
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
    }

    /// Adds a pair with a query of its own.
    pub fn add_local(&mut self, query: layout::Query) {
        let position = self.send(query);
        self.pair_queries.push(position as u16);
    }

    /// Appends the lists. The last run ends at `block_count`.
    pub fn write(&self, words: &mut Vec<u32>, block_count: u32) -> RunPlaces {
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
        RunPlaces { queries, runs, pair_queries }
    }

    fn send(&mut self, query: layout::Query) -> u32 {
        // A short capsule becomes a radial query, and any pipeline copies a shot's hits.
        let needs_radial = [Kind::Capsule as u32, Kind::Shot as u32].contains(&query.kind);
        self.kinds |= 1 << query.kind | u32::from(needs_radial) << Kind::Radial as u32;
        self.queries.push(query);
        self.queries.len() as u32 - 1
    }
}
