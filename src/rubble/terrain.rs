//! The objects as rubble last saw them, and the tiles that have been cut from their solids.
//!
//! It is a copy of the scene's, since a device may ask for a tile after the game has moved on.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;

use fearless_simd::Level;

use super::RubbleSpace;
use super::fixed::CELL;
use super::grid::{TILE, Tile, TileKey};
use super::raster::{HalfSpace, Raster};
use super::space::rotate;
use crate::graph::Solids;
use crate::math::bounds::{Aabb, Bound, EightBoxes};
use crate::math::tree::{BoxTree, Descent, Probe};
use crate::math::vector::{Vec3, per_axis};
use crate::math::wide::{self, Wide, widen};
use crate::scene::{FEW_FRAGMENTS, FragmentSet, Object};
use crate::{Graph, ObjectId, Placement, RubbleSettings, Scene};

/// An object at one moment.
#[derive(Debug, Clone)]
pub(crate) struct Body {
    pub id: ObjectId,
    pub object: Object,
    graph: Graph,
}

impl Body {
    pub(crate) fn at(scene: &Scene, slot: u32) -> Option<Self> {
        let (key, object) = scene.objects.at(slot)?;
        let graph = scene.graph(object.graph).ok()?.clone();
        Some(Self { id: ObjectId(key), object: object.clone(), graph })
    }

    /// Round the solids that it has and `later` has not, if that is the same object in the same place.
    fn lost_since(&self, later: &Self) -> Option<Aabb> {
        let pose = |body: &Self| (body.id, body.object.placement, body.object.layers);
        let solids = self.graph.solids.as_ref().filter(|_| pose(self) == pose(later))?;
        let (before, after) = (&self.object.fragment_set, &later.object.fragment_set);
        let is_same = match (before, after) {
            (FragmentSet::Subgraph(a), FragmentSet::Subgraph(b)) => Arc::ptr_eq(a, b),
            (FragmentSet::Whole, FragmentSet::Whole) => true,
            _ => false,
        };
        let all = before.fragment_ids(&self.graph.layout).take_while(|_| !is_same);
        let lost = all.filter(|&fragment| !after.has_fragment(fragment));
        Some(lost.map(|id| solids.fragment_bounds[id as usize]).fold(Aabb::EMPTY, Aabb::union))
    }
}

/// From a graph's space to cells.
struct Transform {
    /// Of the rotation alone.
    columns: [Wide; 3],
    scale: f64,
    origin: Wide,
}

impl Transform {
    fn new(placement: &Placement, space: &RubbleSpace) -> Self {
        let (turn, cell) = (space.orientation(placement.rotation), f64::from(CELL));
        Self {
            columns: per_axis(|axis| rotate(turn, per_axis(|at| f64::from(u8::from(at == axis))))),
            scale: f64::from(placement.scale) / (space.unit() * cell),
            origin: space.vector(widen(placement.translation)).map(|part| part / cell),
        }
    }

    #[inline]
    fn turn(&self, v: Vec3) -> Wide {
        let ([a, b, c], [x, y, z]) = (self.columns, widen(v));
        per_axis(|axis| (a[axis] * x + b[axis] * y) + c[axis] * z)
    }

    #[inline]
    fn point(&self, point: Vec3) -> Vec3 {
        wide::advance(self.origin, self.turn(point), self.scale).map(finite)
    }

    fn back(&self, point: Vec3) -> Vec3 {
        let offset = wide::sub(widen(point), self.origin);
        self.columns.map(|column| finite(wide::dot(column, offset) / self.scale))
    }
}

fn finite(value: f64) -> f32 {
    value.clamp(-1e30, 1e30) as f32
}

/// Round a box's corners once they are moved, with room for rounding.
fn moved_box(bounds: Aabb, to: impl Fn(Vec3) -> Vec3) -> Aabb {
    let ends = [bounds.min, bounds.max];
    let moved = Aabb::around((0..8).map(|at| to(per_axis(|axis| ends[at >> axis & 1][axis]))));
    let size = moved.min.into_iter().chain(moved.max).map(f32::abs).fold(0.0, f32::max);
    moved.grown(size * 1e-6)
}

#[derive(Debug, Clone)]
pub(super) struct Terrain {
    space: RubbleSpace,
    ground: Option<i32>,
    layers: u32,
    /// By the scene's slot.
    bodies: Vec<Option<Body>>,
    /// In cells.
    tree: BoxTree,
    tiles: HashMap<TileKey, Tile>,
    /// The tiles under objects that have changed.
    stale: BTreeSet<TileKey>,
    raster: Raster,
}

impl Terrain {
    pub(super) fn new(
        settings: &RubbleSettings,
        space: RubbleSpace,
        bodies: impl IntoIterator<Item = Body>,
    ) -> Self {
        let mut new = Self {
            space,
            ground: settings.ground.map(|height| space.height(height)),
            layers: settings.layers,
            bodies: Vec::new(),
            tree: BoxTree::default(),
            tiles: HashMap::new(),
            stale: BTreeSet::new(),
            raster: Raster::default(),
        };
        bodies.into_iter().for_each(|body| new.update(body.id.0.index, Some(body)));
        new
    }

    pub(super) fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.bodies.iter().flatten()
    }

    pub(super) fn body(&self, id: ObjectId) -> Option<&Body> {
        self.bodies.get(id.index())?.as_ref().filter(|body| body.id == id)
    }

    pub(super) fn update(&mut self, slot: u32, after: Option<Body>) {
        self.bodies.resize(self.bodies.len().max(slot as usize + 1), None);
        let before = self.bodies[slot as usize].take();
        let whole = |body: &Body| self.in_cells(body, body.object.solid_bounds(&body.graph)?);
        let bounds = after.as_ref().and_then(whole);
        let lost = before
            .as_ref()
            .zip(after.as_ref())
            .and_then(|(before, after)| Some(self.in_cells(before, before.lost_since(after)?)));
        let changed = match lost {
            _ if self.tiles.is_empty() => [None; 2],
            Some(lost) => [lost, None],
            None => [before.as_ref().and_then(whole), bounds],
        };
        changed.into_iter().flatten().for_each(|bounds| self.mark(bounds));
        match bounds {
            Some(bounds) => self.tree.place(slot, bounds, 1),
            None => self.tree.remove(slot),
        }
        self.bodies[slot as usize] = after;
    }

    /// `None` if the box is empty, or rubble passes through the body.
    fn in_cells(&self, body: &Body, bounds: Aabb) -> Option<Aabb> {
        (body.object.layers & self.layers != 0 && bounds != Aabb::EMPTY).then(|| {
            let transform = Transform::new(&body.object.placement, &self.space);
            moved_box(bounds, |point| transform.point(point)).grown(0.01)
        })
    }

    fn mark(&mut self, bounds: Aabb) {
        let tile = |cells: f32| ((cells / TILE as f32).floor() as i32).clamp(-0x7fff, 0x7fff);
        let [xs, zs] = [0, 2].map(|axis| tile(bounds.min[axis])..tile(bounds.max[axis]) + 1);
        if xs.len() as u64 * zs.len() as u64 <= self.tiles.len() as u64 {
            let keys = zs.flat_map(|z| xs.clone().map(move |x| TileKey::new([x, z])));
            self.stale.extend(keys.filter(|key| self.tiles.contains_key(key)));
        } else {
            let is_under = |[x, z]: [i32; 2]| xs.contains(&x) && zs.contains(&z);
            self.stale.extend(self.tiles.keys().filter(|key| is_under(key.coordinates())));
        }
    }

    /// Cuts the stale tiles again, and returns those that differ.
    pub(super) fn refresh(&mut self) -> Vec<(TileKey, Tile)> {
        let stale = std::mem::take(&mut self.stale);
        let cut_again = |key| {
            let tile = self.cut(key);
            let known = self.tiles.get_mut(&key).filter(|known| **known != tile)?;
            *known = tile.clone();
            Some((key, tile))
        };
        stale.into_iter().filter_map(cut_again).collect()
    }

    pub(super) fn tiles(&self) -> &HashMap<TileKey, Tile> {
        &self.tiles
    }

    pub(super) fn keep_tiles(&mut self, wanted: &BTreeSet<TileKey>) {
        self.tiles.retain(|key, _| wanted.contains(key));
        self.tiles.shrink_to_fit();
    }

    /// It is kept from now on.
    pub(super) fn load(&mut self, key: TileKey) -> Tile {
        let tile = self.tiles.get(&key).cloned().unwrap_or_else(|| self.cut(key));
        self.tiles.insert(key, tile.clone());
        tile
    }

    fn cut(&mut self, key: TileKey) -> Tile {
        let [x, z] = key.coordinates().map(|part| (part * TILE) as f32);
        let core =
            Aabb { min: [x, f32::MIN, z], max: [x + TILE as f32, f32::MAX, z + TILE as f32] };
        let (probe, level) = (Probe { bound: Bound::new(core, 0.0), layers: 1 }, Level::new());
        if self.tree.is_stale() {
            self.tree.refresh();
        }
        self.raster.begin(self.ground);
        self.tree.search(level, &[probe], &mut Descent::default(), |_, slot| {
            if let Some(body) = &self.bodies[slot as usize]
                && let Some(solids) = &body.graph.solids
            {
                let mut transform = Transform::new(&body.object.placement, &self.space);
                let [_, base, _] = transform.origin;
                transform.origin = wide::sub(transform.origin, [x.into(), base, z.into()]);
                add_body(&mut self.raster, body, solids, &transform, base * f64::from(CELL));
            }
        });
        self.raster.finish()
    }
}

/// `transform` gives cells from the tile's corner, at the height `base`.
fn add_body(raster: &mut Raster, body: &Body, solids: &Solids, transform: &Transform, base: f64) {
    let (hulls, fragments) = (solids.hulls(), &body.object.fragment_set);
    let mut add = |place: u32| {
        let hull = hulls.at(place);
        let points = &body.graph.solids()[hull.solid as usize].points;
        raster.add(Aabb::around(points.iter().map(|&point| transform.point(point))), base, || {
            hulls.planes(hull).lanes().map(|(eight, lane)| {
                let normal = transform.turn(eight.normal(lane));
                let offset = f64::from(eight.offsets[lane]) * transform.scale;
                let offset = finite(offset - wide::dot(normal, transform.origin));
                HalfSpace { normal: normal.map(finite), offset }
            })
        });
    };
    let subgraph = fragments.subgraph(&body.graph.layout);
    if subgraph.is_none_or(|subgraph| subgraph.fragment_count() <= FEW_FRAGMENTS) {
        let places =
            fragments.fragment_ids(&body.graph.layout).flat_map(|id| hulls.of_fragment(id));
        return places.copied().for_each(add);
    }
    let mut shaft = moved_box(solids.bounds, |point| transform.point(point));
    for axis in [0, 2] {
        (shaft.min[axis], shaft.max[axis]) = (-0.1, TILE as f32 + 0.1);
    }
    let bound = Bound::new(moved_box(shaft, |point| transform.back(point)), 0.0);
    let touched = |boxes: &EightBoxes| {
        (0..8).fold(0, |bits, lane| bits | u32::from(bound.touches(&boxes.get(lane))) << lane)
    };
    _ = hulls.tree.search(touched, |place| {
        if fragments.has_fragment(hulls.at(place).fragment) {
            add(place);
        }
        ControlFlow::Continue(())
    });
}
