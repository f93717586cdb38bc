//! A first pass that stores nothing: it reads the version, and counts what the file would allocate.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::json;
use crate::limits::require_within;
use crate::{Error, Graph, Limits, Result};

pub(super) fn check(text: &str, limits: &Limits) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(expecting = "a level: an object with a `version`")]
    struct Header {
        version: Option<serde_json::Number>,
    }
    // Another version may have another shape, so its number is read on its own.
    let counts = json::parse::<Counts>(text);
    let version = match &counts {
        Ok(counts) => counts.version.clone(),
        Err(error) => json::parse::<Header>(text).map_err(|_| error.clone())?.version,
    };
    match version {
        Some(version) if version.as_f64() == Some(1.0) => {}
        Some(other) => {
            return Err(Error::invalid("version", format!("{other} is unknown: this reads 1")));
        }
        None => return Err(Error::invalid("version", "it is missing: a level has \"version\": 1")),
    }
    let Counts { graphs, objects, frames, .. } = counts?;
    let [graphs, objects, frames] = [graphs, objects, frames].map(Option::unwrap_or_default);
    require_within("graphs", graphs.len, limits.graphs)?;
    require_within("objects", objects.len, limits.objects)?;
    require_within("frames", frames.len, limits.frames)?;
    require_within("queries", frames.max_queries, limits.queries)?;
    graphs.totals.require_within(limits)?;
    objects.totals.require_within(limits)
}

/// What a level's graphs hold together, of the things that have a limit.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    fragments: usize,
    bonds: usize,
    solids: usize,
    solid_points: usize,
    /// An assembly copies its parts' names, so these can outgrow the file.
    name_bytes: usize,
}

impl Totals {
    /// Counts a graph once it is built, since the census cannot see into models or assemblies.
    pub fn add_graph(&mut self, graph: &Graph, limits: &Limits) -> Result<()> {
        for graph in graph.levels() {
            self.add(Self {
                fragments: graph.fragments().len(),
                bonds: graph.bonds().len(),
                solids: graph.solids().len(),
                solid_points: graph.solids().iter().map(|solid| solid.points.len()).sum(),
                name_bytes: graph.names().into_iter().flatten().map(String::len).sum(),
            });
        }
        self.require_within(limits)
    }

    fn add(&mut self, other: Self) {
        self.fragments += other.fragments;
        self.bonds += other.bonds;
        self.solids += other.solids;
        self.solid_points += other.solid_points;
        self.name_bytes += other.name_bytes;
    }

    pub fn require_within(&self, limits: &Limits) -> Result<()> {
        require_within("fragments", self.fragments, limits.fragments)?;
        require_within("bonds", self.bonds, limits.bonds)?;
        require_within("solids", self.solids, limits.solids)?;
        require_within("solid_points", self.solid_points, limits.solid_points)?;
        require_within("file_bytes", self.name_bytes, limits.file_bytes)
    }
}

#[derive(Deserialize, Default)]
#[serde(default, expecting = "a level: an object with a `version`")]
struct Counts {
    version: Option<serde_json::Number>,
    graphs: Option<Tally>,
    objects: Option<Tally>,
    frames: Option<Tally>,
}

/// A list of a zero-sized type, which has a length and no memory.
type Counted = Option<Vec<IgnoredAny>>;

/// The lists that a graph, a solid, an object or a frame may have.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Lists {
    fragments: Counted,
    volumes: Counted,
    names: Counted,
    anchors: Counted,
    fragment_materials: Counted,
    bonds: Counted,
    bond_materials: Counted,
    queries: Counted,
    solids: Option<Tally>,
    points: Counted,
    assembly: Option<AssemblyCounts>,
    parents: Counted,
    finer: Option<Box<Self>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an assembly")]
struct AssemblyCounts {
    parts: Counted,
}

impl Lists {
    pub fn totals(self) -> Totals {
        let longest = |lists: &[Counted]| lists.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let Self { fragments, volumes, names, anchors, fragment_materials, .. } = self;
        // Each part has a fragment at least.
        let parts = self.assembly.and_then(|assembly| assembly.parts);
        let solids = self.solids.unwrap_or_default();
        let of_fragments =
            [fragments, volumes, names, anchors, fragment_materials, parts, self.parents];
        let mut totals = Totals {
            fragments: longest(&of_fragments),
            bonds: longest(&[self.bonds, self.bond_materials]),
            solids: solids.len,
            solid_points: solids.totals.solid_points + longest(&[self.points]),
            name_bytes: 0,
        };
        totals.add(self.finer.map_or_else(Totals::default, |finer| finer.totals()));
        totals
    }
}

/// A list of graphs, solids, objects or frames, summed as it is read.
#[derive(Default, Clone, Copy)]
struct Tally {
    len: usize,
    totals: Totals,
    max_queries: usize,
}

impl<'de> Deserialize<'de> for Tally {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Tally {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(lists) = list.next_element::<Lists>()? {
            self.len += 1;
            self.max_queries = self.max_queries.max(lists.queries.as_ref().map_or(0, Vec::len));
            self.totals.add(lists.totals());
        }
        Ok(self)
    }
}
