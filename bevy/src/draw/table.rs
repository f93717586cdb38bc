//! A copy of the library's table, with the bodies where Bevy shows them.

use std::ops::Range;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use shockfront::drawing::{Drawing, Pose};

use crate::body::DestructibleBody;

/// Changes that are closer than this many words are copied as one.
const MAX_SKIPPED: usize = 256;

/// The library's [table of poses](shockfront::drawing), as this frame draws it. Each body's pose is that of its
/// `GlobalTransform`, so it is interpolated if that is. One that is hidden or disabled has a scale of zero.
#[derive(Resource, Default)]
pub struct PoseTable {
    words: Vec<u32>,
    version: u64,
    /// In this frame.
    changed: Vec<Range<usize>>,
    /// Those that it places, and the destructibles that they are of.
    pub(super) bodies: Vec<Entity>,
    pub(super) destructibles: Vec<Entity>,
    /// Without Bevy's plugin for it, every entity's `InheritedVisibility` says hidden.
    pub(crate) inherits_visibility: bool,
}

impl PoseTable {
    /// All of it, for a shader to read.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The ranges of the words that have changed in this frame.
    pub fn changed(&self) -> &[Range<usize>] {
        &self.changed
    }

    /// Whether the drawing has changed.
    pub(super) fn copy(&mut self, drawing: &Drawing) -> bool {
        self.changed.clear();
        let old = std::mem::replace(&mut self.version, drawing.version());
        self.words.resize(drawing.words().len(), 0);
        for range in drawing.changed_since(old) {
            self.words[range.clone()].copy_from_slice(&drawing.words()[range.clone()]);
            match self.changed.last_mut().filter(|last| range.start < last.end + MAX_SKIPPED) {
                Some(last) => last.end = range.end,
                None => self.changed.push(range),
            }
        }
        !self.changed.is_empty()
    }
}

pub(crate) fn place_bodies(
    table: ResMut<PoseTable>,
    bodies: Query<
        (&DestructibleBody, &GlobalTransform, &Visibility, &InheritedVisibility, Has<Disabled>),
        Allow<Disabled>,
    >,
) {
    const WORDS: usize = size_of::<Pose>() / 4;
    let PoseTable { words, changed, bodies: posed, inherits_visibility, .. } = table.into_inner();
    let (first, mut written) = (words.first().map_or(0, |&at| at as usize), None::<Range<usize>>);
    for (body, global, visibility, inherited, is_disabled) in bodies.iter_many(&*posed) {
        let is_shown =
            if *inherits_visibility { inherited.get() } else { visibility != Visibility::Hidden };
        let mut pose = Pose { translation: [0.0; 3], scale: 0.0, rotation: Quat::IDENTITY.into() };
        if is_shown && !is_disabled && global.affine().matrix3.determinant().is_normal() {
            let (scale, rotation, at) = global.to_scale_rotation_translation();
            let translation = (at - rotation * body.origin * scale.x).into();
            pose = Pose { translation, scale: scale.x, rotation: rotation.into() };
        }
        let (start, pose) =
            (first + WORDS * body.object().index(), bytemuck::cast::<_, [u32; WORDS]>(pose));
        if let Some(old) = words.get_mut(start..start + WORDS).filter(|old| **old != pose) {
            old.copy_from_slice(&pose);
            let all = written.unwrap_or(start..start);
            written = Some(all.start.min(start)..all.end.max(start + WORDS));
        }
    }
    changed.extend(written);
}
