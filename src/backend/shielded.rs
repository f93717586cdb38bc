use crate::cover::{Lines, Occluders, units_per_length};
use crate::graph::GraphLayout;
use crate::{Placement, Query, Region};

/// One query's lines to one object, with the solids that may be in their way.
#[derive(Clone, Copy)]
pub(crate) struct Shielded<'a> {
    pub occluders: Occluders<'a>,
    /// The query's, in world space.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub region: &'a Region,
    pub lines: Lines,
    pub units_per_length: f32,
    pub graph: &'a GraphLayout,
}

impl<'a> Shielded<'a> {
    /// `local` is the query's region in the object's space. `None` if nothing can shield the pair.
    #[inline]
    pub(crate) fn new(
        occluders: Option<Occluders<'a>>,
        query: &'a Query,
        local: &Region,
        graph: &'a GraphLayout,
        placement: &Placement,
    ) -> Option<Self> {
        Some(Self {
            occluders: occluders?,
            region: &query.region,
            lines: Lines::new(&query.region, local, placement)?,
            units_per_length: units_per_length(query.penetration?),
            graph,
        })
    }
}
