//! What a device says of the objects that a step's damage broke.
//!
//! A report is a header and five lists, all of [`Word`]s: the bonds that broke, and then those of
//! [`Labelled`]. The header has the object's position among those reported on, and the lists' lengths.

use bytemuck::cast_slice;

use crate::graph::Word;
use crate::islands::Labelled;
use crate::math::bits::ids_below;
use crate::math::stamp::next_stamps;
use crate::plan::Job;

/// In [`Word`]s.
pub(crate) const REPORT_HEADER: usize = 3;
/// In place of the second length if the islands are left to the host, and of a report's start.
const NONE: u32 = u32::MAX;

/// One broken object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Report<'a> {
    /// The bonds that were intact and whose sums are full.
    pub broken: &'a [Word],
    /// `None` if the host is to search for them.
    pub islands: Option<Labelled<'a>>,
}

/// One step's reports.
#[derive(Debug, Default)]
pub(crate) struct Reports {
    words: Vec<Word>,
    /// By target, where its report begins.
    starts: Vec<u32>,
    /// By target, the bonds and the fragments of its graph. Reports come in any order, and these stay in the cache.
    sizes: Vec<[u32; 2]>,
    /// By shard, the position of its first target.
    first_targets: Vec<u32>,
    /// The first of a [stamp](Self::stamp_of) for each target.
    pub first_stamp: u64,
}

impl<'a> Report<'a> {
    /// The position and the report that `words` begin with, and the words after it.
    #[inline]
    fn parse(words: &'a [Word]) -> Option<(u32, Self, &'a [Word])> {
        let (header, mut rest) = words.split_first_chunk::<REPORT_HEADER>()?;
        let [target, broken, lone, grouped, bonds, places] = *cast_slice(header).first_chunk()?;
        let mut list = |len: u32| rest.split_off(..len as usize);
        let broken = list(broken)?;
        let islands = match lone {
            NONE => None,
            _ => Some(Labelled::new([list(lone)?, list(grouped)?, list(bonds)?, list(places)?])),
        };
        Some((target, Self { broken, islands }, rest))
    }

    /// Appends it as a device would.
    #[cfg(test)]
    pub(crate) fn write(&self, target: u32, words: &mut Vec<Word>) {
        let lists = self.islands.map_or([&[][..]; 4], |islands| islands.lists());
        let [lone, grouped, bonds, places] = lists.map(|list| list.len() as u32);
        let lone = self.islands.map_or(NONE, |_| lone);
        let header = [target, self.broken.len() as u32, lone, grouped, bonds, places];
        words.extend_from_slice(cast_slice(&header));
        words.extend(self.broken.iter().chain(lists.into_iter().flatten()));
    }

    /// Whether its lists ascend, and name only bonds and fragments that a graph of this size has.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    #[inline]
    fn fits(&self, size: [u32; 2]) -> bool {
        let [bonds, fragments] = size.map(|count| count as usize);
        let ascends = |list: &[Word]| {
            list.windows(2).fold(true, |ascends, two| ascends & (two[0].index < two[1].index))
        };
        let is_below = |list: &[Word], count: usize| {
            let fits = |last: &Word| {
                (last.index as usize) < count.div_ceil(32)
                    && last.members & !ids_below(count, last.index as usize) == 0
            };
            ascends(list) && list.last().is_none_or(fits)
        };
        // The lost bonds and places only clear bits that an object has.
        is_below(self.broken, bonds)
            && self.islands.is_none_or(|Labelled { lone, grouped, .. }| {
                is_below(lone, fragments)
                    && ascends(grouped)
                    && grouped.last().is_none_or(|last| (last.index as usize) < fragments)
            })
    }
}

impl Reports {
    /// Leaves none, ready for those of this job.
    pub(crate) fn reset(&mut self, job: &Job) {
        self.words.clear();
        self.starts.clear();
        self.sizes.clear();
        self.first_targets.clear();
        self.first_stamp = next_stamps(job.damage_target_count());
        for shard in &job.shards {
            self.first_targets.push(self.starts.len() as u32);
            self.starts.resize(self.starts.len() + shard.targets.len(), NONE);
            let graphs = shard.targets.iter().map(|target| &shard.graph_of(target).layout);
            self.sizes.extend(
                graphs.map(|graph| [graph.bonds.len() as u32, graph.fragments.len() as u32]),
            );
        }
    }

    /// Takes in whole reports, in any order, on some of these of the job's targets. `None` if one of them makes no sense.
    #[cfg(any(test, feature = "gpu"))]
    pub(crate) fn add(&mut self, targets: &[u32], words: &[Word]) -> Option<()> {
        let first = self.words.len();
        self.words.extend_from_slice(words);
        let mut rest = &self.words[first..];
        while !rest.is_empty() {
            let start = u32::try_from(self.words.len() - rest.len()).ok()?;
            let (position, report, later) = Report::parse(rest)?;
            let target = *targets.get(position as usize)?;
            let slot = self.starts.get_mut(target as usize).filter(|slot| **slot == NONE)?;
            (*slot, rest) = report.fits(self.sizes[target as usize]).then_some((start, later))?;
        }
        Some(())
    }

    /// The stamp for the subgraph that a report's islands leave of a shard's target, and for no other.
    /// By it a device knows that it has that subgraph's mask.
    #[inline]
    pub(crate) fn stamp_of(&self, shard: usize, index: u32) -> u64 {
        self.first_stamp + u64::from(self.first_targets[shard] + index)
    }

    /// The report on a shard's target, if a bond of it broke.
    #[inline]
    pub(crate) fn of(&self, shard: usize, index: u32) -> Option<Report<'_>> {
        let start = self.starts[(self.first_targets[shard] + index) as usize];
        Some(Report::parse(self.words.get(start as usize..)?)?.1)
    }
}
