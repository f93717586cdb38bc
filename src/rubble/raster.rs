//! Cuts convex solids into a tile's columns. A column has every solid that so much as touches it.

use super::fixed::{CELL, WORLD_EDGE};
use super::grid::{COLUMNS, Columns, OPEN, SLOPE_BITS, Span, TILE, Tile};
use crate::math::bounds::Aabb;
use crate::math::vector::Vec3;

/// Half a column, and enough for rounding, in cells.
const HALF_WIDTH: f32 = 0.501;
/// Spans nearer than this are one.
const MIN_GAP: i32 = CELL / 2;
/// A plane is upright if its normal has less than this of y.
const UPRIGHT: f32 = 1e-5;
/// A piece can lie on a slope up to this.
const MAX_SLOPE: f32 = 1.9;

/// The points with `dot(normal, p) + offset <= 0`, in cells from the tile's corner.
#[derive(Debug, Clone, Copy)]
pub(super) struct HalfSpace {
    pub normal: Vec3,
    pub offset: f32,
}

/// A bound on y that is linear in x and z.
#[derive(Debug, Clone, Copy)]
struct Sheet {
    slope: [f32; 2],
    height: f32,
    /// How much it rises or falls from a column's middle to its corners.
    spread: f32,
}

impl Sheet {
    fn new(slope: [f32; 2], height: f32) -> Self {
        Self { slope, height, spread: (slope[0].abs() + slope[1].abs()) * HALF_WIDTH }
    }

    #[inline]
    fn at(&self, [x, z]: [f32; 2]) -> f32 {
        (self.slope[0] * x + self.slope[1] * z) + self.height
    }
}

/// What some solids fill of one column.
#[derive(Debug, Clone, Copy)]
struct Run {
    bottom: i32,
    peak: i32,
    /// The top at the column's middle and its slope, if that is in a solid and not too steep.
    surface: Option<(i32, [i8; 2])>,
}

impl Run {
    fn span(self) -> Span {
        let reach = |slope: [i8; 2]| {
            (i32::from(slope[0]).abs() + i32::from(slope[1]).abs() + 4) * (CELL >> (SLOPE_BITS + 1))
        };
        match self.surface.filter(|&(top, slope)| self.peak - top <= reach(slope) + CELL / 16) {
            Some((top, slope)) => Span { bottom: self.bottom, top, slope, is_edge: false },
            None => Span { bottom: self.bottom, top: self.peak, slope: [0; 2], is_edge: true },
        }
    }
}

/// A tile in the making. The order in which it is given solids makes no difference.
#[derive(Debug, Default)]
pub(super) struct Raster {
    columns: Vec<Vec<Run>>,
    tops: Vec<Sheet>,
    bottoms: Vec<Sheet>,
    /// Heights here are distances outside the plane.
    walls: Vec<Sheet>,
    /// The last tile whose columns were all alike. Level ground makes many, which share it.
    uniform: Tile,
}

/// A copy needs none of its scratch memory.
impl Clone for Raster {
    fn clone(&self) -> Self {
        Self { uniform: self.uniform.clone(), ..Self::default() }
    }
}

impl Raster {
    pub(super) fn begin(&mut self, ground: Option<i32>) {
        let ground =
            ground.map(|top| Run { bottom: 1 - OPEN, peak: top, surface: Some((top, [0; 2])) });
        self.columns.resize_with(COLUMNS, Vec::new);
        for column in &mut self.columns {
            column.clear();
            column.extend(ground);
        }
    }

    /// Adds the solid that is within `bounds` and the planes. Their y counts from `base`, in 1,024ths.
    pub(super) fn add<P: Iterator<Item = HalfSpace>>(
        &mut self,
        bounds: Aabb,
        base: f64,
        planes: impl FnOnce() -> P,
    ) {
        let [along_x, along_z] = [0, 2].map(|axis| {
            let first = ((bounds.min[axis] - 0.001).floor() as i32).max(0);
            first..((bounds.max[axis] + 0.001).floor() as i32).min(TILE - 1) + 1
        });
        if along_x.is_empty() || along_z.is_empty() {
            return;
        }
        self.sort_planes(bounds, planes());
        let fixed = |y: f32| {
            let height = (f64::from(y) * f64::from(CELL) + base).round() as i32;
            height.clamp(-WORLD_EDGE - CELL, WORLD_EDGE + CELL)
        };
        for z in along_z {
            for x in along_x.clone() {
                if let Some(run) = self.run_at([x as f32 + 0.5, z as f32 + 0.5], fixed) {
                    merge(&mut self.columns[(z * TILE + x) as usize], run);
                }
            }
        }
    }

    fn sort_planes(&mut self, bounds: Aabb, planes: impl Iterator<Item = HalfSpace>) {
        let Self { tops, bottoms, walls, .. } = self;
        [&mut *tops, bottoms, walls].into_iter().for_each(Vec::clear);
        for HalfSpace { normal: [x, y, z], offset } in planes {
            let bound = || Sheet::new([-x / y, -z / y], -offset / y);
            match y {
                _ if y.abs() < UPRIGHT => walls.push(Sheet::new([x, z], offset)),
                0.0.. => tops.push(bound()),
                _ => bottoms.push(bound()),
            }
        }
        tops.push(Sheet::new([0.0; 2], bounds.max[1]));
        bottoms.push(Sheet::new([0.0; 2], bounds.min[1]));
    }

    #[inline]
    fn run_at(&self, middle: [f32; 2], fixed: impl Fn(f32) -> i32) -> Option<Run> {
        let mut has_middle = true;
        for wall in &self.walls {
            let outside = wall.at(middle);
            if outside > wall.spread {
                return None;
            }
            has_middle &= outside <= 0.01;
        }
        let (mut peak, mut top, mut slope) = (f32::INFINITY, f32::INFINITY, [0.0; 2]);
        for sheet in &self.tops {
            let height = sheet.at(middle);
            peak = peak.min(height + sheet.spread);
            if height < top {
                (top, slope) = (height, sheet.slope);
            }
        }
        let (mut bottom, mut under) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
        for sheet in &self.bottoms {
            let height = sheet.at(middle);
            (bottom, under) = (bottom.max(height - sheet.spread), under.max(height));
        }
        let is_surface = has_middle && under <= top && slope.iter().all(|it| it.abs() <= MAX_SLOPE);
        let surface = is_surface.then(|| {
            (fixed(top), slope.map(|part| (part * f32::from(1_u8 << SLOPE_BITS)).round() as i8))
        });
        // Even a sheet is thick enough for a centre not to climb through it.
        (bottom <= peak).then(|| Run {
            bottom: fixed(bottom) - CELL / 8,
            peak: fixed(peak),
            surface,
        })
    }

    pub(super) fn finish(&mut self) -> Tile {
        let depth = self.columns.iter().map(Vec::len).max().unwrap_or(0);
        let tile =
            Columns::new(depth, self.columns.iter().map(|runs| runs.iter().map(|it| it.span())));
        if !tile.is_uniform() {
            return tile.into();
        }
        if *self.uniform != tile {
            self.uniform = tile.into();
        }
        self.uniform.clone()
    }
}

/// Keeps a column's runs apart and in order.
#[inline]
fn merge(column: &mut Vec<Run>, mut run: Run) {
    let first = column.partition_point(|other| other.peak + MIN_GAP < run.bottom);
    let count = column[first..].partition_point(|other| other.bottom - MIN_GAP <= run.peak);
    for other in &column[first..first + count] {
        run.bottom = run.bottom.min(other.bottom);
        (run.peak, run.surface) = (run.peak.max(other.peak), run.surface.max(other.surface));
    }
    match count {
        0 => column.insert(first, run),
        _ => {
            column[first] = run;
            column.drain(first + 1..first + count);
        }
    }
}
