//! A level's solids as parry holds them: a tree of objects, and a tree of hulls for each graph.

use std::cell::Cell;

use parry3d::bounding_volume::Aabb;
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::ConvexPolyhedron;
use shockfront::level::Level;
use shockfront::{Graph, Placement, Solid};

use crate::Result;

/// How the stretch of a line inside one hull is found.
#[derive(Debug, Clone, Copy)]
pub enum Method {
    /// Parry's own ray cast, once from each end.
    Cast,
    /// Clipping by the planes of parry's faces, which it leaves to its users.
    Clip,
}

pub struct Solids {
    tree: Bvh,
    objects: Vec<Object>,
    graphs: Vec<Hulls>,
}

struct Object {
    graph: usize,
    to_local: Pose,
    inverse_scale: f32,
    layers: u32,
    resistance: f32,
}

struct Hulls {
    tree: Bvh,
    hulls: Vec<Hull>,
}

struct Hull {
    shape: ConvexPolyhedron,
    /// Each face's normal, and how far along it the face is.
    planes: Vec<(Vector, f32)>,
    resistance: Option<f32>,
}

impl Solids {
    pub fn new(level: &Level) -> Result<Self> {
        let graphs: Vec<Hulls> =
            level.graphs.iter().map(|entry| Hulls::new(&entry.graph)).collect::<Result<_>>()?;
        let (mut objects, mut boxes) = (Vec::new(), Vec::new());
        for object in level.objects.iter().filter(|object| !graphs[object.graph].hulls.is_empty()) {
            let Placement { translation, rotation, scale } = object.placement;
            let pose = Pose::from_parts(translation.into(), Rotation::from_array(rotation));
            let local = graphs[object.graph].tree.root_aabb();
            boxes.push(Aabb::new(local.mins * scale, local.maxs * scale).transform_by(&pose));
            let materials = [object.material, level.graphs[object.graph].material, level.material];
            objects.push(Object {
                graph: object.graph,
                to_local: pose.inverse(),
                inverse_scale: 1.0 / scale,
                layers: object.layers,
                resistance: materials
                    .iter()
                    .find_map(|material| material.resistance)
                    .unwrap_or(1.0),
            });
        }
        Ok(Self { tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), objects, graphs })
    }

    /// What cover leaves of a severity of 1 at the ray's time 1.
    ///
    /// `Bvh::cast_ray` tests boxes with SIMD and goes to the nearer child first. It goes on until a
    /// leaf reports a hit, which one does here once the line is spent.
    pub fn left(&self, method: Method, ray: &Ray, penetration: f32, layers: u32) -> f32 {
        let (left, loss) = (Cell::new(1.0), ray.dir.length() / penetration);
        let end_if_spent = || (left.get() <= 0.0).then_some(0.0);
        self.tree.cast_ray(ray, 1.0, |object, _| {
            let object = Some(&self.objects[object as usize]).filter(|o| o.layers & layers != 0)?;
            let (turned, graph) = (ray.transform_by(&object.to_local), &self.graphs[object.graph]);
            let local =
                Ray::new(turned.origin * object.inverse_scale, turned.dir * object.inverse_scale);
            graph.tree.cast_ray(&local, 1.0, |hull, _| {
                let hull = &graph.hulls[hull as usize];
                let share = match method {
                    Method::Cast => hull.cast(&local)?,
                    Method::Clip => hull.clip(&local)?,
                };
                left.set(left.get() - share * loss * hull.resistance.unwrap_or(object.resistance));
                end_if_spent()
            });
            end_if_spent()
        });
        left.get().max(0.0)
    }
}

impl Hulls {
    fn new(graph: &Graph) -> Result<Self> {
        let hulls: Option<Vec<_>> =
            graph.solids().iter().map(|solid| Hull::new(graph, solid)).collect();
        let hulls = hulls.ok_or("parry finds no hull for a solid")?;
        let boxes: Vec<_> = hulls.iter().map(|hull| hull.shape.local_aabb()).collect();
        Ok(Self { tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), hulls })
    }
}

impl Hull {
    fn new(graph: &Graph, solid: &Solid) -> Option<Self> {
        let points: Vec<Vector> = solid.points.iter().map(|&point| point.into()).collect();
        let shape = ConvexPolyhedron::from_convex_hull(&points)?;
        let furthest =
            |normal: Vector| points.iter().map(|p| p.dot(normal)).fold(f32::MIN, f32::max);
        let planes =
            shape.faces().iter().map(|face| (face.normal, furthest(face.normal))).collect();
        let resistance =
            graph.fragment_material(solid.fragment).and_then(|material| material.resistance);
        Some(Self { shape, planes, resistance })
    }

    /// The share of the line that is inside the hull, by [`Method::Cast`].
    fn cast(&self, ray: &Ray) -> Option<f32> {
        let before = self.shape.cast_local_ray(ray, 1.0, true)?;
        let back = Ray::new(ray.point_at(1.0), -ray.dir);
        Some((1.0 - before - self.shape.cast_local_ray(&back, 1.0, true)?).max(0.0))
    }

    /// The share of the line that is inside the hull, by [`Method::Clip`].
    fn clip(&self, ray: &Ray) -> Option<f32> {
        let (mut enter, mut leave) = (0.0_f32, 1.0_f32);
        for &(normal, distance) in &self.planes {
            let rate = normal.dot(ray.dir);
            let at = (distance - normal.dot(ray.origin)) / rate;
            let faces_it = rate.is_sign_negative();
            enter = if faces_it & (at > enter) { at } else { enter };
            leave = if !faces_it & (at < leave) { at } else { leave };
        }
        (enter < leave).then_some(leave - enter)
    }
}
