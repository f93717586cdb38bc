//! Queries that do no damage

use std::mem::MaybeUninit;

use shockfront::{Error, Exposure, Falloff, Hit, Hitbox, Query, Ray, RayHit, Region, World};

use crate::boundary::Outcome;
use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{Buffer, array, variant};
use crate::world::{StoredWorld, with_stored_world, with_world};
use crate::{
    ShockMaterial, ShockObject, ShockOptionalFloat, ShockOptionalObject, ShockOptionalUint,
    ShockStatus, ShockVec3, ShockWorld,
};

/// The shape of a query.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockRegion {
    /// A blast, which falls off with the distance from `a`.
    Radial = 0,
    /// A beam, which falls off with the distance from the segment `a` to `b`.
    Capsule = 1,
    /// A shaped charge at `a`, weighted by how squarely a bond faces the direction `b`.
    Directional = 2,
    /// A blade: the triangle `a`, `b`, `c`.
    SweptTriangle = 3,
    /// A blade's sweep: the corners `a`, `b`, `c`, `d` in order round it.
    SweptQuad = 4,
    /// An impact that travels along the bonds of `object`, from the fragment nearest to `a`.
    Spread = 5,
    /// A bullet from `a` to `b`, which needs a `penetration`.
    Shot = 6,
}

/// A region in world space, and what it does there.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockQuery {
    /// Its shape, which says what the next four are.
    pub region: MaybeUninit<ShockRegion>,
    /// The first point.
    pub a: ShockVec3,
    /// The second point, or the direction.
    pub b: ShockVec3,
    /// A blade's third corner.
    pub c: ShockVec3,
    /// A blade's fourth corner.
    pub d: ShockVec3,
    /// Severity is 1 at this distance and nearer.
    pub min_radius: f32,
    /// Severity is 0 at this distance and further.
    pub max_radius: f32,
    /// What a hit of severity 1 deals.
    pub damage: f32,
    /// A blast's impulse on a unit of frontal area, or a shot's momentum. With it, a step lists pushes.
    pub impulse: f32,
    /// The depth of solids that stops it. With one, a blast respects cover.
    pub penetration: ShockOptionalFloat,
    /// Hits of a lower severity are dropped.
    pub above: f32,
    /// The only object that it may touch.
    pub object: ShockOptionalObject,
    /// It touches objects whose layers share a bit with this mask: all by default.
    pub layers: ShockOptionalUint,
    /// Whether it hits fragments as well as bonds, and so can crush them. A shot always does.
    pub fragments: bool,
    /// Makes a spread neither walk nor hit broken bonds.
    pub stop_at_broken: bool,
    /// A number of your own, which comes back with whatever the query breaks.
    pub tag: u64,
}

impl ShockQuery {
    #[inline]
    unsafe fn get(&self) -> Outcome<Query> {
        let Self { a, b, c, d, min_radius, max_radius, stop_at_broken, .. } = *self;
        let mut query = match variant(&self.region, ShockRegion::Shot, "region")? {
            ShockRegion::Radial => Query::radial(a, min_radius, max_radius),
            ShockRegion::Capsule => Query::capsule(a, b, min_radius, max_radius),
            ShockRegion::Directional => Query::directional(a, b, min_radius, max_radius),
            ShockRegion::SweptTriangle => Query::swept_triangle([a, b, c]),
            ShockRegion::SweptQuad => Query::swept_quad([a, b, c, d]),
            ShockRegion::Spread => Query::from(Region::Spread {
                point: a.into(),
                falloff: Falloff { min_radius, max_radius },
                stop_at_broken,
            }),
            ShockRegion::Shot => Query::from(Region::Shot { a: a.into(), b: b.into() }),
        };
        query.object = self.object.get();
        query.penetration = self.penetration.get();
        query.layers = self.layers.get().unwrap_or(query.layers);
        query.fragments = self.fragments;
        Ok(query
            .with_damage(self.damage)
            .with_impulse(self.impulse)
            .above(self.above)
            .with_tag(self.tag))
    }
}

impl From<&Query> for ShockQuery {
    fn from(query: &Query) -> Self {
        let (zero, none) = ([0.0; 3], Falloff { min_radius: 0.0, max_radius: 0.0 });
        let (region, [a, b, c, d], falloff) = match query.region {
            Region::Radial { center, falloff } => {
                (ShockRegion::Radial, [center, zero, zero, zero], falloff)
            }
            Region::Capsule { a, b, falloff } => {
                (ShockRegion::Capsule, [a, b, zero, zero], falloff)
            }
            Region::Directional { origin, direction, falloff } => {
                (ShockRegion::Directional, [origin, direction, zero, zero], falloff)
            }
            Region::SweptTriangle { corners: [a, b, c] } => {
                (ShockRegion::SweptTriangle, [a, b, c, zero], none)
            }
            Region::SweptQuad { corners } => (ShockRegion::SweptQuad, corners, none),
            Region::Spread { point, falloff, .. } => {
                (ShockRegion::Spread, [point, zero, zero, zero], falloff)
            }
            Region::Shot { a, b } => (ShockRegion::Shot, [a, b, zero, zero], none),
            other => unreachable!("the header has no region for {other:?}"),
        };
        Self {
            region: MaybeUninit::new(region),
            a: a.into(),
            b: b.into(),
            c: c.into(),
            d: d.into(),
            min_radius: falloff.min_radius,
            max_radius: falloff.max_radius,
            damage: query.damage,
            impulse: query.impulse,
            penetration: query.penetration.into(),
            above: query.above,
            object: query.object.into(),
            layers: Some(query.layers).into(),
            fragments: query.fragments,
            stop_at_broken: matches!(query.region, Region::Spread { stop_at_broken: true, .. }),
            tag: query.tag,
        }
    }
}

/// Refuses too long a list before memory is taken for its conversion.
pub(crate) fn require_few_queries(world: &World, count: usize) -> Outcome {
    let limit = world.scene().limits().queries;
    if count > limit { Err(Error::Limit { name: "queries", limit }.into()) } else { Ok(()) }
}

impl StoredWorld {
    /// Converts a call's queries, into memory that the next call reuses.
    pub(crate) unsafe fn with_queries(
        &mut self,
        queries: *const ShockQuery,
        count: usize,
    ) -> Outcome<(&mut World, &[Query])> {
        require_few_queries(&self.world, count)?;
        self.queries.clear();
        for (at, query) in array(queries, count, "queries")?.iter().enumerate() {
            self.queries.push(query.get().map_err(|why| why.within("query", at))?);
        }
        Ok((&mut self.world, &self.queries))
    }
}

/// One bond or fragment that one query reached.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ShockHit {
    /// The query's position in its array.
    pub query: usize,
    /// The object that was hit.
    pub object: ShockObject,
    /// The id of the bond or the fragment.
    pub id: u32,
    /// Above 0, and at most 1.
    pub severity: f32,
}

impl From<Hit> for ShockHit {
    fn from(Hit { query, object, bond, severity, .. }: Hit) -> Self {
        Self { query, object: object.into(), id: bond, severity }
    }
}

/// Fills a buffer with the bonds that the queries reach, by (query, object, bond).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_bond_hits(
    world: ShockWorld,
    queries: *const ShockQuery,
    query_count: usize,
    items: *mut ShockHit,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (world, queries) = stored.with_queries(queries, query_count)?;
        Buffer::new(items, capacity, count)?.fill(world.evaluate(queries)?.iter().map(Into::into))
    })
}

/// The same for fragments: those of shots, and of queries with `fragments` or an impulse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_fragment_hits(
    world: ShockWorld,
    queries: *const ShockQuery,
    query_count: usize,
    items: *mut ShockHit,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (world, queries) = stored.with_queries(queries, query_count)?;
        Buffer::new(items, capacity, count)?.fill(world.evaluate(queries)?.fragments().map(|hit| {
            let (query, severity) = (hit.query, hit.severity);
            ShockHit { query, object: hit.object.into(), id: hit.fragment, severity }
        }))
    })
}

/// A segment to find the first solid along.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRay {
    /// Where it starts, in world space.
    pub a: ShockVec3,
    /// Where it ends.
    pub b: ShockVec3,
    /// It meets objects whose layers share a bit with this mask: all by default.
    pub layers: ShockOptionalUint,
    /// An object that it passes through.
    pub except: ShockOptionalObject,
}

/// A point where a ray or a shot meets a solid.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRayHit {
    /// The object that has the solid.
    pub object: ShockObject,
    /// The solid's fragment.
    pub fragment: u32,
    /// In world space.
    pub point: ShockVec3,
    /// The outward unit normal there.
    pub normal: ShockVec3,
    /// From the start of the line.
    pub distance: f32,
    /// The material that the fragment has in effect.
    pub material: ShockMaterial,
}

mirror!(ShockRayHit = RayHit { object, fragment, point, normal, distance, material });

/// The first solid that one ray met.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRayResult {
    /// The ray's position in its array.
    pub ray: usize,
    /// What it met.
    pub hit: ShockRayHit,
}

/// Fills a buffer with a result for each ray that meets a solid, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_cast_rays(
    world: ShockWorld,
    rays: *const ShockRay,
    ray_count: usize,
    items: *mut ShockRayResult,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        require_few_queries(world, ray_count)?;
        let rays = Vec::from_iter(array(rays, ray_count, "rays")?.iter().map(|given| {
            let mut ray = Ray::new(given.a, given.b);
            take_if_set!(given => ray: layers);
            ray.except = given.except.get();
            ray
        }));
        let buffer = Buffer::new(items, capacity, count)?;
        let hits = world.cast_rays(&rays)?.iter().enumerate();
        buffer.fill(
            hits.filter_map(|(ray, hit)| {
                Some(ShockRayResult { ray, hit: Mirror::of(hit.as_ref()?) })
            }),
        )
    })
}

/// A capsule in world space, such as a player. With `a` and `b` equal it is a sphere.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockHitbox {
    /// One end of its axis.
    pub a: ShockVec3,
    /// The other end.
    pub b: ShockVec3,
    /// It may be 0.
    pub radius: f32,
}

/// How much of one blast reaches one hitbox.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockExposure {
    /// The blast's position in its array.
    pub query: usize,
    /// The hitbox's position in its array.
    pub hitbox: usize,
    /// Above 0, and at most 1.
    pub severity: f32,
}

mirror!(ShockExposure = Exposure { query, hitbox, severity });

/// Fills a buffer with how much of each blast reaches each hitbox through cover, by (query, hitbox).
/// Ask before the step that deals the blasts, or while it is in flight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_exposures(
    world: ShockWorld,
    blasts: *const ShockQuery,
    blast_count: usize,
    hitboxes: *const ShockHitbox,
    hitbox_count: usize,
    items: *mut ShockExposure,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (world, blasts) = stored.with_queries(blasts, blast_count)?;
        let limit = world.scene().limits().pairs;
        if hitbox_count > limit {
            return Err(Error::Limit { name: "pairs", limit }.into());
        }
        let hitboxes = array(hitboxes, hitbox_count, "hitboxes")?.iter();
        let hitboxes = Vec::from_iter(hitboxes.map(|at| Hitbox::capsule(at.a, at.b, at.radius)));
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.copy(Mirror::of_list(world.exposures(blasts, &hitboxes)?))
    })
}
