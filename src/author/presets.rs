//! The presets that the names of artists' materials stand for.

use crate::Material;

/// Plain names, each with its preset's.
const PLAIN_NAMES: [(&str, &str); 12] = [
    ("wood", "timber"),
    ("wooden", "timber"),
    ("plank", "timber"),
    ("planks", "timber"),
    ("metal", "steel"),
    ("iron", "steel"),
    ("stone", "concrete"),
    ("rock", "concrete"),
    ("cement", "concrete"),
    ("bricks", "brick"),
    ("brickwork", "brick"),
    ("masonry", "brick"),
];

/// Without the `.001` that Blender gives to a copy.
pub(super) fn original(name: &str) -> &str {
    let is_count = |text: &str| text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once('.').filter(|(_, count)| is_count(count)).map_or(name, |(stem, _)| stem)
}

/// The name of the preset that a name stands for, whatever its case and outer spaces.
pub(super) fn preset_name(name: &str) -> Option<&'static str> {
    let name = original(name.trim()).trim();
    let mut names =
        Material::PRESETS.iter().map(|&(preset, _)| (preset, preset)).chain(PLAIN_NAMES);
    names.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, preset)| preset)
}

pub(crate) fn for_name(name: &str) -> Option<Material> {
    Material::preset(preset_name(name)?)
}
