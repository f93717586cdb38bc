//! How a packet spells what its owner has set. Values are spelt as in a save.

use super::bits::CORRUPT;
use crate::state::{ObjectSetting, Setting};
use crate::world::save::graph::hash_of;
use crate::world::save::{Reader, Writer};
use crate::{Result, Scene};

/// It leaves out the settings of objects that are gone, and of graphs that have no object.
pub(super) fn write<'a>(scene: &Scene, settings: impl Iterator<Item = &'a Setting>) -> Vec<u8> {
    let mut out = Writer::default();
    for setting in settings {
        let kind = setting.kind();
        match *setting {
            Setting::Material(material) => out.put((kind, material)),
            Setting::Budget(budget) => out.put((kind, budget)),
            Setting::Gravity(gravity) => out.put((kind, gravity)),
            Setting::Stress(stress) => out.put((kind, stress)),
            Setting::Rubble(settings) => out.put((kind, settings)),
            Setting::TimeStep(seconds) => out.put((kind, seconds)),
            Setting::GraphMaterial(id, material) => {
                if let Some(graph) = scene.graphs.get(id.0).filter(|graph| graph.users > 0) {
                    out.put((kind, (id, (material, hash_of(graph)))));
                }
            }
            Setting::Object(id, _) if !scene.contains(id) => {}
            Setting::Object(id, ref setting) => {
                out.put((kind, id));
                match *setting {
                    ObjectSetting::Material(material) => out.put(material),
                    ObjectSetting::BondMaterial(bond, material) => out.put((bond, material)),
                    ObjectSetting::Anchors(ref anchors) => out.list(anchors),
                    ObjectSetting::Layers(layers) => out.put(layers),
                    ObjectSetting::Invulnerable(is_on) => out.put(is_on),
                    ObjectSetting::UserData(data) => out.put(data),
                }
            }
        }
    }
    out.0
}

/// Each valid setting, with the hash of its graph if it has one.
pub(super) fn read(bytes: &[u8]) -> impl Iterator<Item = Result<(Setting, u64)>> {
    let mut input = Reader(bytes);
    std::iter::from_fn(move || {
        let next = (!input.0.is_empty()).then(|| read_one(&mut input))?;
        Some(next.map_err(|_| CORRUPT))
    })
}

fn read_one(input: &mut Reader) -> Result<(Setting, u64)> {
    let (kind, mut hash): (u8, _) = (input.take()?, 0);
    let setting = match kind {
        0 => Setting::Material(input.take()?),
        1 => Setting::Budget(input.take()?),
        2 => Setting::Gravity(input.take()?),
        3 => Setting::Stress(input.take()?),
        4 => {
            let setting = Setting::GraphMaterial(input.take()?, input.take()?);
            hash = input.take()?;
            setting
        }
        11 => Setting::TimeStep(input.take()?),
        12 => Setting::Rubble(input.take()?),
        _ => Setting::Object(
            input.take()?,
            match kind {
                5 => ObjectSetting::Material(input.take()?),
                6 => ObjectSetting::BondMaterial(input.take()?, input.take()?),
                7 => ObjectSetting::Anchors(input.take::<Vec<u32>>()?.into()),
                8 => ObjectSetting::Layers(input.take()?),
                9 => ObjectSetting::Invulnerable(input.take()?),
                10 => ObjectSetting::UserData(input.take()?),
                _ => return Err(CORRUPT),
            },
        ),
    };
    setting.validate().map(|()| (setting, hash))
}
