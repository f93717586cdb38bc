//! Which required extensions a file can be read with.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::schema::File;
use crate::{Error, Result};

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const MESHOPT: &str = "EXT_meshopt_compression";
/// The extensions that the reader implements.
const READ: [&str; 5] =
    [DRACO, MESHOPT, "KHR_meshopt_compression", "EXT_mesh_gpu_instancing", "KHR_mesh_quantization"];
/// An extension leaves geometry alone if its name has one of these.
const HARMLESS: [&str; 16] = [
    "_material",
    "_texture",
    "_light",
    "_animation",
    "_audio",
    "_physics",
    "_metadata",
    "_features",
    "_techniques",
    "_xmp",
    "KHR_node_",
    "KHR_interactivity",
    "KHR_implicit_shapes",
    "KHR_collision_shapes",
    "MSFT_lod",
    "OMI_",
];

#[derive(Deserialize, Default)]
#[serde(default)]
struct Extended {
    extensions: BTreeMap<String, IgnoredAny>,
    primitives: Vec<Extended>,
}

/// Where extensions are used.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Uses {
    materials: Vec<Extended>,
    textures: Vec<Extended>,
    images: Vec<Extended>,
    samplers: Vec<Extended>,
    cameras: Vec<Extended>,
    animations: Vec<Extended>,
    nodes: Vec<Extended>,
    meshes: Vec<Extended>,
    skins: Vec<Extended>,
    accessors: Vec<Extended>,
    buffer_views: Vec<Extended>,
    buffers: Vec<Extended>,
}

pub(super) fn require_supported(file: &File, json: &str) -> Result<()> {
    let is_known =
        |name: &str| READ.contains(&name) || HARMLESS.iter().any(|part| name.contains(part));
    let mut unknown = file.extensions_required.iter().filter(|name| !is_known(name)).peekable();
    if unknown.peek().is_none() {
        return Ok(());
    }
    // An extension that is used only on materials, images, cameras or animations moves no triangle.
    let u: Uses = serde_json::from_str(json).unwrap_or_default();
    let looks = names([u.materials, u.textures, u.images, u.samplers, u.cameras, u.animations]);
    let geometry = names([u.nodes, u.meshes, u.skins, u.accessors, u.buffer_views, u.buffers]);
    let cause = "this extension is not supported: export the model without it";
    match unknown.find(|&name| !looks.contains(name) || geometry.contains(name)) {
        Some(name) => Err(Error::invalid(name.escape_debug(), cause)),
        None => Ok(()),
    }
}

fn names(lists: [Vec<Extended>; 6]) -> BTreeSet<String> {
    let keys = |item: Extended| {
        let inner = item.primitives.into_iter().flat_map(|item| item.extensions.into_keys());
        item.extensions.into_keys().chain(inner)
    };
    lists.into_iter().flatten().flat_map(keys).collect()
}

#[cfg(not(all(feature = "draco", feature = "meshopt")))]
pub(super) fn needs_feature(extension: &str, feature: &str) -> Error {
    let cause =
        format!("it needs the `{feature}` feature; or export the model with compression off");
    Error::invalid(extension, cause)
}
