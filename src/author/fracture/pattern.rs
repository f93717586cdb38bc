//! The ways to tile a shape with convex cells.

use std::str::FromStr;

use glam::DVec3;

use super::shape::Shape;
use super::voronoi::Voronoi;
use super::{bricks, web};
use crate::author::checks::{finite_points, require_piece_count, require_positive};
use crate::geometry::{Bounds, Convex, Plane, widen};
use crate::math::random::Random;
use crate::{Error, Result};

/// A splinter is about this many times as long as it is wide.
const SPLINTER: f64 = 8.0;

/// How a shape breaks. Each is parsed from its name in lower case and its numbers, as in `web:0,1,0`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pattern {
    /// Chunks of about one size, as of stone or concrete.
    Voronoi,
    /// Chunks, three in four of them near a point, and the smallest nearest to it.
    Cluster {
        /// In the shape's space.
        point: [f32; 3],
        /// How far from it they lie.
        radius: f32,
    },
    /// Cracks that run out from a point and round it, straight through a pane.
    Web {
        /// In the shape's space.
        point: [f32; 3],
    },
    /// Long, thin pieces, as of wood.
    Splinters {
        /// The direction of their length.
        grain: [f32; 3],
    },
    /// Running bond: courses run along x and stack along y. The size of a brick decides their number.
    Bricks {
        /// A brick's whole length, height and depth, adjusted so that a whole number fits the shape's box.
        size: [f32; 3],
    },
    /// Parallel slabs of uneven thickness, as of slate or planks.
    Slices {
        /// The direction across them.
        normal: [f32; 3],
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Amount {
    Pieces(usize),
    Size(f32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Recipe {
    pub pattern: Pattern,
    pub amount: Amount,
}

/// Cells that are each worked out when they are asked for.
pub(super) enum Tiling {
    Voronoi(Box<Voronoi>),
    /// Boxes, each less what is above its own planes and those that all share.
    Boxes(Vec<(Bounds, Vec<Plane>)>, Vec<Plane>),
}

impl Tiling {
    pub fn len(&self) -> usize {
        match self {
            Self::Voronoi(voronoi) => voronoi.sites.len(),
            Self::Boxes(boxes, _) => boxes.len(),
        }
    }

    pub fn cell(&self, id: usize) -> Convex<Plane> {
        match self {
            Self::Voronoi(voronoi) => voronoi.cell(id),
            Self::Boxes(boxes, shared) => {
                Convex::below(boxes[id].0, boxes[id].1.iter().chain(shared).copied())
            }
        }
    }
}

impl Pattern {
    /// Whether each cell has some of the shape in it.
    pub(super) fn fills_every_cell(self) -> bool {
        !matches!(self, Self::Web { .. } | Self::Bricks { .. })
    }
}

fn unit(field: &str, direction: [f32; 3]) -> Result<DVec3> {
    let cause = || format!("{direction:?} is not a direction");
    widen(direction).try_normalize().ok_or_else(|| Error::invalid(field, cause()))
}

impl Recipe {
    pub fn validate(&self) -> Result<()> {
        match self.amount {
            Amount::Pieces(pieces) => require_piece_count("fracture", pieces as f64)?,
            Amount::Size(size) => require_positive("piece size", &[size])?,
        }
        match self.pattern {
            Pattern::Voronoi => Ok(()),
            Pattern::Cluster { point, radius } => {
                finite_points("cluster", [point])?;
                require_positive("cluster radius", &[radius])
            }
            Pattern::Web { point } => finite_points("web", [point]).map(drop),
            Pattern::Splinters { grain } => unit("grain", grain).map(drop),
            Pattern::Bricks { size } => require_positive("brick size", &size),
            Pattern::Slices { normal } => unit("normal", normal).map(drop),
        }
    }

    fn count(&self, shape: &Shape) -> Result<usize> {
        let size = match self.amount {
            Amount::Pieces(pieces) => return Ok(pieces),
            Amount::Size(size) => f64::from(size),
        };
        // A piece of a plate is no thicker than the plate, whatever its size.
        let (volume, faces) = (shape.volume(), shape.area() / 2.0);
        let chunks = (volume / (size * size * size)).max(faces / (size * size));
        let count = match self.pattern {
            Pattern::Web { .. } => faces / (size * size),
            Pattern::Splinters { .. } => chunks / SPLINTER,
            Pattern::Slices { normal } => {
                let [low, high] = shape.extent(unit("normal", normal)?);
                (high - low) / size
            }
            _ => chunks,
        };
        let count = count.round().max(1.0);
        require_piece_count("fracture", count).map(|()| count as usize)
    }

    pub fn tiling(&self, shape: &Shape, seed: u64) -> Result<Tiling> {
        let random = &mut Random::new(seed);
        let outside = |item| move || Error::invalid(item, "it lies outside the shape");
        let voronoi = match self.pattern {
            Pattern::Bricks { size } => {
                let bricks = bricks::fill(shape.bounds, widen(size))?.into_iter();
                return Ok(Tiling::Boxes(
                    bricks.map(|brick| (brick, Vec::new())).collect(),
                    shape.planes(),
                ));
            }
            Pattern::Slices { normal } => {
                return Ok(slices(shape, unit("normal", normal)?, self.count(shape)?, random));
            }
            Pattern::Web { point } => {
                let sites = web::sites(shape, widen(point), self.count(shape)?, random);
                Voronoi::new(shape, sites.ok_or_else(outside("web"))?)
            }
            Pattern::Splinters { grain } => Voronoi::stretched(
                shape,
                &self.sites(shape, random)?,
                unit("grain", grain)?,
                SPLINTER,
            ),
            Pattern::Voronoi | Pattern::Cluster { .. } => {
                Voronoi::new(shape, self.sites(shape, random)?)
            }
        };
        Ok(Tiling::Voronoi(Box::new(voronoi)))
    }

    fn sites(&self, shape: &Shape, random: &mut Random) -> Result<Vec<DVec3>> {
        let count = self.count(shape)?;
        let sampler = shape.sampler(count, random);
        let site = |id: usize| match self.pattern {
            Pattern::Cluster { point, radius } if !id.is_multiple_of(4) => shape
                .point_near(widen(point), radius.into(), random)
                .ok_or_else(|| Error::invalid("cluster", "it lies outside the shape")),
            _ => sampler.point(random).ok_or_else(|| Error::invalid("shape", "it has no volume")),
        };
        (0..count).map(site).collect()
    }
}

fn slices(shape: &Shape, normal: DVec3, count: usize, random: &mut Random) -> Tiling {
    let [low, high] = shape.extent(normal);
    let cut = |id: usize| {
        let share = (id as f64 + (random.unit() - 0.5) / 2.0) / count as f64;
        Plane { normal, point: normal * (low + (high - low) * share) }
    };
    let cuts: Vec<Plane> = (1..count).map(cut).collect();
    let slab = |id: usize| {
        let floor = id.checked_sub(1).map(|below| cuts[below].flipped());
        (shape.bounds, floor.into_iter().chain(cuts.get(id).copied()).collect())
    };
    Tiling::Boxes((0..count).map(slab).collect(), shape.planes())
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, numbers) = text.split_once(':').unwrap_or((text, ""));
        let numbers = numbers.split_terminator(',').map(|number| number.trim().parse().ok());
        match (name, numbers.collect::<Option<Vec<f32>>>().as_deref()) {
            ("voronoi", Some([])) => Ok(Self::Voronoi),
            ("cluster", Some(&[x, y, z, radius])) => Ok(Self::Cluster { point: [x, y, z], radius }),
            ("web", Some(&[x, y, z])) => Ok(Self::Web { point: [x, y, z] }),
            ("splinters", Some(&[x, y, z])) => Ok(Self::Splinters { grain: [x, y, z] }),
            ("bricks", Some(&[x, y, z])) => Ok(Self::Bricks { size: [x, y, z] }),
            ("slices", Some(&[x, y, z])) => Ok(Self::Slices { normal: [x, y, z] }),
            _ => Err(Error::invalid(
                "pattern",
                "it must be `voronoi`, `cluster:X,Y,Z,RADIUS`, `web:X,Y,Z`, `splinters:X,Y,Z`, \
                 `bricks:X,Y,Z` or `slices:X,Y,Z`",
            )),
        }
    }
}
