//! Places skinned vertices by their bones, as these stand in the scene.

use glam::{DAffine3, DMat4};

use super::accessor::Reader;
use super::entry;
use super::primitive::Influences;
use crate::{Error, Result};

pub(super) struct Skin {
    id: usize,
    /// Each joint's node, and the transform of a vertex that follows it alone.
    joints: Vec<(usize, DAffine3)>,
}

impl Skin {
    pub fn new(reader: &Reader, id: usize, placements: &[DAffine3]) -> Result<Self> {
        let skin = entry(&reader.file.skins, "skin", id)?;
        let mut joints = Vec::new();
        for &node in &skin.joints {
            joints.push((node, *entry(placements, "node", node)?));
        }
        if let Some(accessor) = skin.inverse_bind_matrices {
            let matrices = reader.first(accessor, joints.len())?;
            for ((_, placement), matrix) in joints.iter_mut().zip(matrices) {
                *placement *= DAffine3::from_mat4(DMat4::from_cols_array(&matrix));
            }
        }
        Ok(Self { id, joints })
    }

    /// The node of a vertex's main bone and the vertex's transform, unless it has no weight.
    pub fn pose(&self, sets: &[Influences], vertex: usize) -> Result<Option<(usize, DAffine3)>> {
        let (mut blend, mut total, mut main) = (DAffine3::ZERO, 0.0, (0.0, 0));
        let influences = sets
            .iter()
            .flat_map(|[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]));
        for (joint, weight) in influences.filter(|&(_, weight)| weight > 0.0) {
            let &(node, placement) = self.joints.get(joint as usize).ok_or_else(|| {
                let cause = format!("a vertex names joint {joint} of {}", self.joints.len());
                Error::invalid(format!("skin {}", self.id), cause)
            })?;
            blend.matrix3 += placement.matrix3 * weight;
            blend.translation += placement.translation * weight;
            total += weight;
            if weight > main.0 {
                main = (weight, node);
            }
        }
        // Quantised weights do not quite add up to one.
        blend.matrix3 /= total;
        blend.translation /= total;
        Ok((total > 0.0).then_some((main.1, blend)))
    }
}
