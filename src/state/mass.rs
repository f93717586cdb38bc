//! What fragments weigh.

use crate::graph::Resolver;
use crate::material::Property;
use crate::math::vector::{Vec3, per_axis};
use crate::{Graph, Material};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Weight {
    /// `None` if the graph has no volumes.
    pub mass: Option<f32>,
    /// In the graph's space.
    pub center_of_mass: Vec3,
}

#[derive(Clone, Copy)]
struct Density(f32);

impl Property for Density {
    #[inline]
    fn with(self, narrower: &Material) -> Self {
        narrower.density.map_or(self, Self)
    }

    /// A bond weighs nothing.
    fn between(_: [Self; 2], _: f32) -> Self {
        Self(0.0)
    }
}

/// That of these fragments in an object of these materials and this scale.
#[inline(always)]
pub(crate) fn weigh(graph: &Graph, fragments: &[u32], materials: &Resolver, scale: f32) -> Weight {
    let Some(volumes) = graph.volumes() else {
        return Weight { mass: None, center_of_mass: centre(graph, fragments, |_| 1.0).1 };
    };
    let volume = |id: u32| f64::from(volumes[id as usize]);
    let object = Density(1.0).with(&materials.object);
    let (mass, center_of_mass) = if graph.materials.as_ref().is_some_and(|all| all.has_densities) {
        let density = |id| f64::from(materials.fragment_property(graph, object, id).0);
        let (mass, centre) = centre(graph, fragments, |id| volume(id) * density(id));
        (mass * cube(scale), centre)
    } else {
        let (volume, centre) = centre(graph, fragments, volume);
        (volume * (f64::from(object.0) * cube(scale)), centre)
    };
    Weight { mass: Some(mass.min(f32::MAX.into()) as f32), center_of_mass }
}

/// In world space, in an object of this scale.
#[inline]
pub(crate) fn volume_of(graph: &Graph, fragments: &[u32], scale: f32) -> Option<f64> {
    let volumes = graph.volumes()?;
    Some(fragments.iter().map(|&id| f64::from(volumes[id as usize])).sum::<f64>() * cube(scale))
}

#[inline]
fn cube(scale: f32) -> f64 {
    f64::from(scale) * f64::from(scale) * f64::from(scale)
}

/// The total weight, and the weighted mean of the centres: the plain mean if nothing has weight.
#[inline(always)]
fn centre(graph: &Graph, fragments: &[u32], weight: impl Fn(u32) -> f64) -> (f64, Vec3) {
    if let &[only] = fragments {
        return (weight(only), graph.fragments()[only as usize]);
    }
    let total: f64 = fragments.iter().map(|&id| weight(id)).sum();
    let mut moment = [0.0; 3];
    for &id in fragments {
        let weight = if total > 0.0 { weight(id) } else { 1.0 };
        let centre = graph.fragments()[id as usize];
        moment = per_axis(|axis| moment[axis] + f64::from(centre[axis]) * weight);
    }
    let divisor = if total > 0.0 { total } else { fragments.len().max(1) as f64 };
    (total, per_axis(|axis| (moment[axis] / divisor) as f32))
}
