//! The poses that a client has for each moving object, and where they put it at any time.

use std::collections::BTreeMap;

use bevy::prelude::*;
use shockfront::ObjectId;

use super::poses::INTERVAL;

/// No more objects than this have poses waiting, whatever a server sends.
const MAX_TRACKS: usize = 1 << 16;

/// By object, and then by tick.
#[derive(Default)]
pub(super) struct Tracks(pub BTreeMap<ObjectId, Track>);

#[derive(Default)]
pub(super) struct Track(BTreeMap<u64, Isometry3d>);

impl Tracks {
    pub fn add(&mut self, object: ObjectId, tick: u64, pose: Isometry3d) {
        if self.0.len() < MAX_TRACKS || self.0.contains_key(&object) {
            self.0.entry(object).or_default().0.insert(tick, pose);
        }
    }
}

impl Track {
    /// Drops the poses up to a tick, and says whether any is left.
    pub fn forget_until(&mut self, tick: u64) -> bool {
        self.0.retain(|&at, _| at > tick);
        !self.0.is_empty()
    }

    /// Keeps one pose from before this time. An object that has none is where it `stands` until shortly before its
    /// first. Returns false if that is yet to come.
    pub fn start_at(&mut self, time: f64, stands: Isometry3d) -> bool {
        while self.0.keys().nth(1).is_some_and(|&second| second as f64 <= time) {
            self.0.pop_first();
        }
        let first = self.0.keys().next().map_or(f64::INFINITY, |&first| first as f64);
        if time < first && first <= time + INTERVAL as f64 {
            self.0.insert(time as u64, stands);
        }
        first <= time + INTERVAL as f64
    }

    /// Between two poses a point of the object, its `pivot`, goes straight. After the last it stays.
    pub fn at(&self, time: f64, pivot: Vec3) -> Option<Isometry3d> {
        let (&start, from) = self.0.range(..=time as u64).next_back()?;
        let Some((&end, to)) =
            self.0.range(start.saturating_add(1)..).next().filter(|it| *it.0 > start)
        else {
            return Some(*from);
        };
        let share = ((time - start as f64) / (end - start) as f64) as f32;
        let (at, turn) =
            ((*from * pivot).lerp(*to * pivot, share), from.rotation.slerp(to.rotation, share));
        Some(Isometry3d::new(at - turn * pivot, turn.normalize()))
    }
}
