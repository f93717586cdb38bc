//! One graph from kit parts, bonded wherever they meet.

mod anchor;
mod gaps;
mod layout;
mod merge;
mod openings;
mod part;
mod seams;
mod solid;
mod warnings;
mod welded;

use anchor::Anchor;
use layout::Layout;
use merge::Merged;
pub use part::Part;
pub use welded::{Origin, PlacedPart, Welded};

use super::{Warning, workers};
use crate::error::require_non_negative;
use crate::limits::require_within;
use crate::{Error, Limits, Material, Placement, Result};

/// Placed parts, to be welded wherever they touch, sink into each other or stand within a tolerance.
///
/// The same assembly gives the same bits on every machine and at every thread count.
///
/// ```
/// use shockfront::author::{Assembly, Part};
/// use shockfront::{Material, Placement};
///
/// let post = Part::block([0.2, 1.0, 0.2], 6, Material::CONCRETE)?;
/// let mut gate = Assembly::new().with_anchors_below(0.0);
/// gate.add_grid(&post, &[-1.0, 1.0], &[1.0], &[0.0]);
/// let beam = Part::block([1.2, 0.1, 0.2], 4, Material::TIMBER)?;
/// gate.add(&beam, Placement::at([0.0, 2.1, 0.0]));
///
/// let welded = gate.weld()?;
/// assert_eq!((welded.graph.islands().len(), welded.warnings.len()), (1, 0));
/// assert_eq!(welded.origin(12).map(|origin| origin.part), Some(2));
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Assembly {
    parts: Vec<(Part, Placement)>,
    anchors: Vec<Anchor>,
    seam: Option<Material>,
    tolerance: Option<f32>,
    limits: Limits,
}

impl Assembly {
    /// An assembly with no parts and no anchors.
    pub fn new() -> Self {
        Self::default()
    }

    /// Welds surfaces that are up to this far apart, and extends solids across the gap. The default is 1/1000 of the median part's diagonal.
    pub fn with_tolerance(self, tolerance: f32) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Gives the bonds between parts a material. Without one, each has the weaker of its two fragments'.
    pub fn with_seam(self, material: Material) -> Self {
        Self { seam: Some(material), ..self }
    }

    /// Also anchors the fragments that reach down to `height` along y.
    pub fn with_anchors_below(self, height: f32) -> Self {
        self.with_anchors_behind([0.0, height, 0.0], [0.0, 1.0, 0.0])
    }

    /// Also anchors the fragments that reach a plane, whose normal points out of the ground.
    pub fn with_anchors_behind(
        mut self,
        point: impl Into<[f32; 3]>,
        normal: impl Into<[f32; 3]>,
    ) -> Self {
        self.anchors.push(Anchor::Behind { point: point.into(), normal: normal.into() });
        self
    }

    /// Also anchors the fragments that reach the axis-aligned box between two opposite corners.
    pub fn with_anchors_within(
        mut self,
        corner: impl Into<[f32; 3]>,
        opposite: impl Into<[f32; 3]>,
    ) -> Self {
        self.anchors.push(Anchor::Within([corner.into(), opposite.into()]));
        self
    }

    /// Bounds the graph by these limits in place of the defaults. `pairs` counts solids that are near
    /// each other.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Places a part, and returns its position among the parts. A negative scale mirrors it through
    /// its origin, which with half a turn about an axis is a mirror across that axis.
    pub fn add(&mut self, part: &Part, placement: Placement) -> usize {
        self.parts.push((part.clone(), placement));
        self.parts.len() - 1
    }

    /// Places a part at every combination of these coordinates: x changes fastest, then z, then y.
    pub fn add_grid(&mut self, part: &Part, xs: &[f32], ys: &[f32], zs: &[f32]) {
        for &y in ys {
            for &z in zs {
                self.parts.extend(xs.iter().map(|&x| (part.clone(), Placement::at([x, y, z]))));
            }
        }
    }

    /// Makes one graph of the parts, with a bond for each two fragments of different parts that meet.
    ///
    /// # Errors
    /// There are no parts, a part has no solids, a placement, material, anchor or the tolerance is
    /// invalid, or the graph would be past a limit. The message names the part.
    pub fn weld(&self) -> Result<Welded> {
        require_non_negative("tolerance", self.tolerance.unwrap_or(0.0))?;
        self.seam.unwrap_or_default().validate().map_err(|error| error.within("seam"))?;
        self.anchors.iter().try_for_each(Anchor::validate)?;
        workers::checked(|| self.weld_placed(self.placed_parts()?))
    }

    fn placed_parts(&self) -> Result<Vec<PlacedPart>> {
        if self.parts.is_empty() {
            return Err(Error::invalid("assembly", "it has no parts"));
        }
        self.numbered(&self.parts, |_, _| ())?;
        let prepare = |(index, (part, placement)): (usize, &(Part, Placement))| {
            let prepared = || {
                part.validate()?;
                let upright =
                    Placement { scale: placement.scale.abs(), ..*placement }.validated()?;
                Ok((if placement.scale < 0.0 { part.mirrored()? } else { part.clone() }, upright))
            };
            prepared().map_err(|error: Error| error.within(part.label(index)))
        };
        let mut parts: Vec<_> =
            self.parts.iter().enumerate().map(prepare).collect::<Result<_>>()?;
        openings::cut(&mut parts)?;
        self.numbered(&parts, |(part, placement), [fragments, bonds]| PlacedPart {
            part: part.clone(),
            placement: *placement,
            fragments,
            bonds,
            is_supported: true,
        })
    }

    /// Each part with the ids of its fragments and of its bonds, if all are within the limits.
    fn numbered<T>(
        &self,
        parts: &[(Part, Placement)],
        make: impl Fn(&(Part, Placement), [std::ops::Range<u32>; 2]) -> T,
    ) -> Result<Vec<T>> {
        let (mut fragments, mut bonds, mut solids, mut points) = (0, 0, 0, 0);
        let mut all_fragments = 0;
        let number = |placed @ (part, _): &(Part, Placement)| {
            let first = [fragments as u32, bonds as u32];
            fragments += part.graph.fragments().len();
            bonds += part.graph.bonds().len();
            for level in part.graph.levels() {
                all_fragments += level.fragments().len();
                solids += level.solids().len();
                points += level.solids().iter().map(|solid| solid.points.len()).sum::<usize>();
            }
            require_within("solids", solids, self.limits.solids)?;
            require_within("solid_points", points, self.limits.solid_points)?;
            require_within("fragments", all_fragments, self.limits.fragments)?;
            require_within("bonds", bonds, self.limits.bonds)?;
            Ok(make(placed, [first[0]..fragments as u32, first[1]..bonds as u32]))
        };
        parts.iter().map(number).collect()
    }

    fn weld_placed(&self, mut parts: Vec<PlacedPart>) -> Result<Welded> {
        let label = |index: usize| self.parts[index].0.label(index);
        let mut merged = Merged::default();
        let layout = Layout::new(&parts, self.tolerance, self.limits.pairs)?;
        for (index, placed) in parts.iter().enumerate() {
            merged.add_part(placed, index, &layout).map_err(|error| error.within(label(index)))?;
        }
        let seams = seams::find(&layout);
        let first_seam = parts.last().map_or(0, |placed| placed.bonds.end);
        let bonds = first_seam as usize + seams.iter().map(|seam| seam.bonds.len()).sum::<usize>();
        require_within("bonds", bonds, self.limits.bonds)?;
        merged.close_gaps(seams.iter().flat_map(|seam| &seam.gaps), &layout);
        for seam in seams {
            let [earlier, later] = seam.parts.map(|index| parts[index].part.seam);
            merged.add_seam(seam, later.or(earlier).or(self.seam));
        }
        self.anchors.iter().for_each(|anchor| merged.add_anchors(anchor, &layout));
        let graph = merged.into_graph()?;

        let is_supported = warnings::supported(&graph, !self.anchors.is_empty());
        for placed in &mut parts {
            placed.is_supported = placed.fragments.clone().all(|id| is_supported[id as usize]);
        }
        let unsupported = (0..parts.len()).filter(|&index| !parts[index].is_supported);
        let unsupported: Vec<String> = unsupported.map(label).collect();
        let overlaps: Vec<_> = warnings::overlaps(&layout).iter().map(|p| p.map(label)).collect();
        let mut warnings = Vec::new();
        warnings.extend((!unsupported.is_empty()).then_some(Warning::Unsupported(unsupported)));
        warnings.extend((!overlaps.is_empty()).then_some(Warning::Overlap(overlaps)));
        let (seams, tolerance) = (first_seam..bonds as u32, layout.tolerance as f32);
        Ok(Welded { graph, parts, seams, tolerance, warnings })
    }
}
