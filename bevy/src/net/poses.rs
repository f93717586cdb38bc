//! Which poses a server sends.

use bevy::prelude::*;
use shockfront::{ObjectId, Placement, Scene};

use super::wire::{Id, Pose};
use crate::cover::MOVING;

/// In steps: the time from one set of poses to the next.
pub(super) const INTERVAL: u64 = 4;
/// In steps. What has not moved for this long is at rest.
const REST: u64 = 16;
/// In metres: the arm at which a turn counts as a move.
const ARM: f32 = 2.0;

/// By the index of each object.
#[derive(Default)]
pub(super) struct Movers(Vec<Option<Mover>>);

struct Mover {
    object: ObjectId,
    placement: Placement,
    /// When it last moved, until the clients are told that it is at rest.
    moved_at: Option<u64>,
    /// What they were last sent, and when.
    sent: (Placement, u64),
}

impl Movers {
    /// Notes what has moved in this step, and returns what has come to rest.
    pub fn follow(&mut self, scene: &Scene, tick: u64) -> Vec<(Id, [f32; 3], [f32; 4], f32)> {
        let mut rests = Vec::new();
        // The game sends its own bodies.
        for object in scene.objects().filter(|&id| scene.layers(id) != Ok(MOVING)) {
            let Ok(placement) = scene.placement(object) else { continue };
            self.0.resize_with(self.0.len().max(object.index() + 1), || None);
            let slot = &mut self.0[object.index()];
            slot.take_if(|old| old.object != object);
            // A client starts a new piece where it shows the parent, which is not exact.
            let new = || Mover { object, placement, moved_at: Some(tick), sent: (placement, tick) };
            let mover = slot.get_or_insert_with(new);
            if std::mem::replace(&mut mover.placement, placement) != placement {
                mover.moved_at = Some(tick);
            } else if mover.moved_at.take_if(|moved_at| *moved_at + REST <= tick).is_some() {
                mover.sent = (placement, tick);
                rests.push((
                    object.into(),
                    placement.translation,
                    placement.rotation,
                    placement.scale,
                ));
            }
        }
        rests
    }

    /// Up to `most` poses, of those that the clients have most wrong and have waited longest for.
    pub fn poses(&mut self, scene: &Scene, tick: u64, most: usize) -> Vec<Pose> {
        let urgency = |Mover { placement: now, sent: (sent, sent_at), .. }: &Mover| {
            let turn =
                Quat::from_array(now.rotation).angle_between(Quat::from_array(sent.rotation));
            let error = Vec3::from(now.translation).distance(sent.translation.into()) + ARM * turn;
            error * (tick - sent_at) as f32
        };
        let moved = self.0.iter_mut().flatten();
        let moved = moved.filter(|it| it.placement != it.sent.0 && scene.contains(it.object));
        let mut moved = Vec::from_iter(moved.map(|mover| (urgency(mover), mover)));
        moved.sort_by(|a, b| b.0.total_cmp(&a.0));
        let send = |(_, mover): (f32, &mut Mover)| {
            mover.sent = (mover.placement, tick);
            Pose::new(mover.object, mover.placement)
        };
        moved.into_iter().take(most).map(send).collect()
    }
}
