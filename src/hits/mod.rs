//! What a frame's queries reached.

mod mismatch;
mod reach;
mod solids;
mod store;

use std::fmt;

pub use mismatch::{Element, Mismatch, Quantity};
pub use reach::Reach;
pub use solids::{Exposure, FragmentHit, RayHit, ShotPath};
pub(crate) use store::{Span, Store};
use xxhash_rust::xxh3::Xxh3;

use crate::ObjectId;

/// One bond that one query reached.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The query's position in its batch.
    pub query: usize,
    /// The object that has the bond.
    pub object: ObjectId,
    /// The bond's id in the object's graph.
    pub bond: u32,
    /// Above 0, and at most 1 but for the rounding of a unit normal.
    pub severity: f32,
}

/// A frame's hits, in ascending (query, object, bond) order on every backend.
///
/// ```
/// # use shockfront::{Backend, Bond, Engine, Graph, Placement, Query, Scene};
/// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
/// # let (mut scene, mut engine) = (Scene::new(), Engine::new(Backend::Cpu)?);
/// # let pair = scene.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
/// # scene.add_object(pair, Placement::IDENTITY)?;
/// let hits = engine.evaluate(&scene, &[Query::radial([0.0, 0.0, 0.0], 0.0, 1.0)])?;
/// for reach in hits.reaches() {
///     for (bond, severity) in reach {
///         println!("{}, bond {bond}: {severity}", reach.object());
///     }
/// }
/// assert_eq!(hits.iter().map(|hit| hit.severity).collect::<Vec<_>>(), [0.5]);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Hits {
    /// The hits on bonds, ascending by (query, object). No span is empty.
    pub(crate) spans: Vec<Span>,
    /// The same for fragments.
    pub(crate) fragment_spans: Vec<Span>,
    pub(crate) shots: Vec<ShotPath>,
    /// One for each thread that wrote hits, so that nothing is copied to join them.
    pub(crate) stores: Vec<Store>,
    /// 0, 1, 2, ...: the ids of the spans that store none.
    counting: Vec<u32>,
    len: usize,
}

impl Hits {
    /// The number of hits on bonds.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no bond was hit.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Every hit on a bond.
    pub fn iter(&self) -> impl Iterator<Item = Hit> {
        self.reaches().flat_map(|reach| {
            let (query, object) = (reach.query(), reach.object());
            reach.iter().map(move |(bond, severity)| Hit { query, object, bond, severity })
        })
    }

    /// The reach of each (query, object) pair that has a hit.
    pub fn reaches(&self) -> impl ExactSizeIterator<Item = Reach<'_>> {
        self.spans.iter().map(|span| self.reach_of(span))
    }

    /// The reach of one query on one object, which is empty if it touched nothing there.
    pub fn reach(&self, query: usize, object: ObjectId) -> Reach<'_> {
        let key = |span: &Span| (span.query as usize, span.object);
        match self.spans.binary_search_by_key(&(query, object), key) {
            Ok(found) => self.reach_of(&self.spans[found]),
            Err(_) => Reach { query, object, bonds: &[], severities: &[] },
        }
    }

    /// Every hit on a fragment, in ascending (query, object, fragment) order: those of shots, and of
    /// queries [with fragments](crate::Query::with_fragments) or an impulse.
    pub fn fragments(&self) -> impl Iterator<Item = FragmentHit> {
        self.fragment_reaches().flat_map(|reach| {
            let (query, object) = (reach.query(), reach.object());
            reach.iter().map(move |(fragment, severity)| FragmentHit {
                query,
                object,
                fragment,
                severity,
            })
        })
    }

    /// How each shot went, in the order of the queries.
    pub fn shots(&self) -> &[ShotPath] {
        &self.shots
    }

    /// A hash of every hit's ids and bits, the same on every machine.
    pub fn hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for reach in self.reaches().chain(self.fragment_reaches()) {
            for number in [reach.query as u64, reach.object.to_bits(), reach.len() as u64] {
                hasher.update(&number.to_le_bytes());
            }
            for words in [reach.bonds, bytemuck::cast_slice(reach.severities)] {
                if cfg!(target_endian = "little") {
                    hasher.update(bytemuck::cast_slice(words));
                } else {
                    words.iter().for_each(|word| hasher.update(&word.to_le_bytes()));
                }
            }
        }
        hasher.digest()
    }

    /// Reaches whose ids are those of fragments.
    pub(crate) fn fragment_reaches(&self) -> impl Iterator<Item = Reach<'_>> {
        self.fragment_spans.iter().map(|span| self.reach_of(span))
    }

    /// Backends report the fragments that query `i` of a batch of `count` hits as the bonds of query
    /// `count + i`. This sets those of [finished](Self::finish) hits apart.
    pub(crate) fn separate_fragments(&mut self, count: usize) {
        let first = self.spans.partition_point(|span| (span.query as usize) < count);
        for span in self.spans.drain(first..) {
            self.len -= span.len as usize;
            self.fragment_spans.push(Span { query: span.query - count as u32, ..span });
        }
    }

    #[inline]
    pub(crate) fn reach_of(&self, span: &Span) -> Reach<'_> {
        let (store, len) = (&self.stores[span.store as usize], span.len as usize);
        Reach {
            query: span.query as usize,
            object: span.object,
            bonds: match span.first_bond {
                Span::COUNTING => &self.counting[..len],
                first => &store.bonds[first as usize..][..len],
            },
            severities: &store.severities[span.first_severity as usize..][..len],
        }
    }

    /// Empties the hits, keeping their memory, and makes sure of at least `stores` stores.
    pub(crate) fn begin(&mut self, stores: usize) {
        self.spans.clear();
        self.fragment_spans.clear();
        self.shots.clear();
        self.len = 0;
        while self.stores.len() < stores {
            self.stores.push(Store::new(self.stores.len() as u32));
        }
        self.stores.iter_mut().for_each(Store::clear);
    }

    /// Makes the spans pushed since [`Self::begin`] readable, dropping the empty ones.
    pub(crate) fn finish(&mut self) {
        self.spans.retain(|span| span.len > 0);
        self.len = self.spans.iter().map(|span| span.len as usize).sum();
        let counted = self.spans.iter().filter(|span| span.first_bond == Span::COUNTING);
        let longest = counted.map(|span| span.len).max().unwrap_or(0);
        self.counting.extend(self.counting.len() as u32..longest);
    }
}

impl PartialEq for Hits {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len
            && self.reaches().eq(other.reaches())
            && self.fragment_reaches().eq(other.fragment_reaches())
            && self.shots == other.shots
    }
}

impl fmt::Debug for Hits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hits")
            .field("len", &self.len)
            .field("reaches", &self.spans.len())
            .finish_non_exhaustive()
    }
}
