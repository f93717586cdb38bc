//! A structure as the solver is given it.

use std::sync::Arc;

use crate::Section;
use crate::math::vector::Vec3;

#[derive(Debug, Clone, Copy)]
pub(super) struct Fragment {
    /// Its id in the graph.
    pub id: u32,
    pub centre: Vec3,
    /// Its mass when the object's scale is 1.
    pub mass: f64,
    pub is_anchor: bool,
}

/// An intact bond.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    /// Its id in the graph.
    pub id: u32,
    /// Positions among the fragments.
    pub ends: [u32; 2],
    pub centroid: Vec3,
    pub normal: Vec3,
    pub area: f32,
    pub modulus: f32,
    /// In compression, tension and shear.
    pub strengths: [f32; 3],
    pub friction: f32,
}

/// Both lists ascend by id.
#[derive(Debug, Clone, Default)]
pub(super) struct Parts {
    pub fragments: Vec<Fragment>,
    pub members: Vec<Member>,
    /// By bond id.
    pub sections: Option<Arc<[Option<Section>]>>,
}

impl Parts {
    #[inline]
    pub(super) fn section(&self, member: &Member) -> Option<Section> {
        self.sections.as_ref()?[member.id as usize]
    }
}
