//! A file's materials as slots that hold their own images, and back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::container;
use super::views::Views;
use crate::author::Slot;
use crate::author::folder::Folder;
use crate::author::mesh::Texture;
use crate::author::model::{self, MAX_BYTES};

/// Each kind of image: its first bytes, its type, and the extension that a texture needs for it.
const KINDS: [(&[u8], &str, Option<&str>); 4] = [
    (b"\x89PNG", "image/png", None),
    (b"\xff\xd8\xff", "image/jpeg", None),
    (b"RIFF", "image/webp", Some("EXT_texture_webp")),
    (b"\xabKTX 20", "image/ktx2", Some("KHR_texture_basisu")),
];

/// The image, if a glTF file can hold one of its kind.
pub(in crate::author) fn checked_image(bytes: Vec<u8>) -> Result<Arc<[u8]>, String> {
    let is_known = KINDS.iter().any(|(start, ..)| bytes.starts_with(start));
    is_known.then(|| bytes.into()).ok_or_else(|| "it is not PNG, JPEG, WebP or KTX2".into())
}

/// Replaces the index of each texture within a material, and removes those that get none.
fn renumber(value: &mut Value, new_index: &mut impl FnMut(Option<u64>) -> Option<usize>) {
    let Value::Object(fields) = value else { return };
    fields.retain(|key, field| {
        if key.ends_with("Texture") && field.is_object() {
            return new_index(field["index"].as_u64())
                .map(|index| field["index"] = index.into())
                .is_some();
        } else if key != "extras" {
            renumber(field, new_index);
        }
        true
    });
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Lists {
    materials: Value,
    textures: Value,
    images: Value,
    samplers: Value,
}

/// A slot for each of the file's materials. A texture that cannot be read is left out, and its slot says why.
pub(super) fn read(text: &str, views: &Views, folder: Option<Folder>) -> Vec<Slot> {
    // Only a tree of values takes a key that is repeated.
    let lists: Lists = serde_json::from_str(text)
        .or_else(|_| serde_json::from_str::<Value>(text).and_then(serde_json::from_value))
        .unwrap_or_default();
    let entry = |list: &'_ Value, id: &Value| list.get(id.as_f64()? as usize).cloned();
    let (mut images, mut allowance) = (BTreeMap::new(), MAX_BYTES);
    let mut texture = |index: Option<u64>| {
        let texture =
            entry(&lists.textures, &index.into()).ok_or("a material names a missing texture")?;
        let others = KINDS.iter().filter_map(|kind| Some(&texture["extensions"][kind.2?]));
        let source =
            [&texture].into_iter().chain(others).find_map(|place| place["source"].as_u64());
        let load = || {
            let image = entry(&lists.images, &source.into()).ok_or("a texture has no image")?;
            let bytes = match (image["uri"].as_str(), image["bufferView"].as_u64()) {
                (Some(uri), _) => container::fetch(uri, folder, allowance + 1),
                (None, view) => views
                    .bytes(view.map_or(usize::MAX, |id| id as usize))
                    .map(Vec::from)
                    .map_err(|e| e.to_string()),
            };
            let counted = bytes.and_then(|bytes| {
                allowance =
                    allowance.checked_sub(bytes.len()).ok_or("the images have over 1 GiB")?;
                checked_image(bytes)
            });
            counted.map_err(|cause| format!("image {}: {cause}", source.unwrap_or(0)))
        };
        let image = images.entry(source).or_insert_with(load).clone()?;
        let sampler = entry(&lists.samplers, &texture["sampler"]).filter(Value::is_object);
        Ok::<_, String>(Texture {
            image,
            sampler: sampler.map_or(String::new(), |json| json.to_string()),
        })
    };
    let slot = |material: &Value| {
        let factor = &material["pbrMetallicRoughness"]["baseColorFactor"];
        let color = [0, 1, 2, 3].map(|at| factor[at].as_f64().unwrap_or(1.0) as f32);
        let mut slot =
            Slot::new(material["name"].as_str().and_then(model::name).unwrap_or_default(), color);
        let mut material = material.clone();
        renumber(&mut material, &mut |index| {
            slot.textures.push(texture(index).map_err(|fault| slot.faults.push(fault)).ok()?);
            Some(slot.textures.len() - 1)
        });
        let color_texture = material["pbrMetallicRoughness"]["baseColorTexture"]["index"].as_u64();
        Slot {
            color_texture: color_texture.map(|id| id as u32),
            definition: material.to_string(),
            ..slot
        }
    };
    lists.materials.as_array().into_iter().flatten().map(slot).collect()
}

/// The entries that some slots have in a file. Equal images, samplers and textures are there once.
#[derive(Default)]
pub(super) struct Materials {
    pub images: Vec<Arc<[u8]>>,
    materials: Vec<Value>,
    textures: Vec<Value>,
    samplers: Vec<Value>,
    required: BTreeSet<&'static str>,
}

fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn kind(image: &[u8]) -> (&'static str, Option<&'static str>) {
    let (_, name, extension) =
        KINDS.into_iter().find(|(start, ..)| image.starts_with(start)).unwrap_or(KINDS[0]);
    (name, extension)
}

fn note_extensions<'a>(value: &'a Value, names: &mut BTreeSet<&'a str>) {
    names.extend(
        value["extensions"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()),
    );
    let fields = value.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras");
    fields.for_each(|(_, field)| note_extensions(field, names));
}

impl Materials {
    pub fn new(slots: &[Slot]) -> Self {
        let mut all = Self::default();
        for slot in slots {
            let defined = serde_json::from_str(&slot.definition).ok().filter(Value::is_object);
            let mut material = defined.unwrap_or_else(|| {
                // The default material is bare metal.
                let mut surface = json!({"metallicFactor": 0, "baseColorFactor": slot.color});
                if let Some(index) = slot.color_texture {
                    surface["baseColorTexture"] = json!({"index": index});
                }
                let mode = if slot.color[3] < 1.0 { "BLEND" } else { "OPAQUE" };
                json!({"name": slot.name, "pbrMetallicRoughness": surface, "alphaMode": mode})
            });
            renumber(&mut material, &mut |index| {
                Some(all.add_texture(slot.textures.get(index? as usize)?))
            });
            all.materials.push(material);
        }
        all
    }

    fn add_texture(&mut self, Texture { image, sampler }: &Texture) -> usize {
        let mut texture = json!({"source": position(&mut self.images, Arc::clone(image))});
        if let (_, Some(extension)) = kind(image) {
            texture = json!({"extensions": {extension: texture}});
            self.required.insert(extension);
        }
        if let Ok(sampler) = serde_json::from_str(sampler) {
            texture["sampler"] = position(&mut self.samplers, sampler).into();
        }
        position(&mut self.textures, texture)
    }

    /// The file's lists that are not empty, by name. The images' views start at `first_view`.
    pub fn lists(&self, first_view: usize) -> impl Iterator<Item = (&'static str, Vec<Value>)> {
        let image = |(image, view): (&Arc<[u8]>, usize)| json!({"bufferView": view, "mimeType": kind(image).0});
        let mut used = BTreeSet::new();
        [&self.materials, &self.textures, &self.samplers]
            .into_iter()
            .flatten()
            .for_each(|entry| note_extensions(entry, &mut used));
        let lists = [
            ("extensionsRequired", self.required.iter().copied().map(Value::from).collect()),
            ("extensionsUsed", used.into_iter().map(Value::from).collect()),
            ("images", self.images.iter().zip(first_view..).map(image).collect()),
            ("materials", self.materials.clone()),
            ("samplers", self.samplers.clone()),
            ("textures", self.textures.clone()),
        ];
        lists.into_iter().filter(|(_, list)| !list.is_empty())
    }
}
