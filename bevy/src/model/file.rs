//! Reads a model's files through Bevy's asset sources.

use std::fmt::Display;

use bevy::asset::{AssetPath, AssetServerMode};
use bevy::prelude::*;

use crate::error::Error;

fn refuse(cause: impl Display) -> Error {
    Error::File(cause.to_string())
}

pub(super) async fn read(
    server: Option<&AssetServer>,
    path: &AssetPath<'_>,
) -> Result<Vec<u8>, Error> {
    let server = server.ok_or(Error::NoPlugin("AssetPlugin"))?;
    if path.is_unapproved() {
        return Err(refuse(format!("{path} is outside the folder of assets")));
    }
    let source = server.get_source(path.source()).map_err(refuse)?;
    let reader = match server.mode() {
        AssetServerMode::Unprocessed => source.reader(),
        AssetServerMode::Processed => source.processed_reader().map_err(refuse)?,
    };
    let (mut file, mut bytes) = (reader.read(path.path()).await.map_err(refuse)?, Vec::new());
    file.read_to_end(&mut bytes).await.map_err(refuse)?;
    Ok(bytes)
}

/// The library reads a glTF file from memory only with all that it needs embedded, and takes its default scene.
/// So the JSON is edited. Bevy has loaded a scene's materials already, so those are only numbered.
#[cfg(feature = "gltf")]
pub(super) async fn self_contained(
    server: Option<&AssetServer>,
    path: &AssetPath<'static>,
    bytes: Vec<u8>,
    is_scene: bool,
) -> Result<Vec<u8>, Error> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use gltf::Glb;
    use serde_json::{Map, Value, json};

    let glb = bytes.starts_with(b"glTF").then(|| Glb::from_slice(&bytes));
    let glb = glb.transpose().map_err(refuse)?;
    let text = glb.as_ref().map_or(&bytes[..], |glb| &glb.json);
    let Ok(mut json) = serde_json::from_slice::<Map<String, Value>>(text) else {
        // The library knows other formats, and says what is wrong with the rest.
        return Ok(bytes.clone());
    };
    if let Some(label) = path.label() {
        let scene = label.strip_prefix("Scene").and_then(|number| number.parse::<usize>().ok());
        let scene = scene.ok_or_else(|| refuse("it names no scene of a glTF file"))?;
        json.insert("scene".into(), scene.into());
    }
    let materials = json.get_mut("materials").and_then(Value::as_array_mut).filter(|_| is_scene);
    for (number, material) in materials.into_iter().flatten().enumerate() {
        let Value::Object(fields) = material else { continue };
        fields.retain(|name, _| name == "name" || name == "extras");
        let color = super::Palette::color_of_number(number);
        fields.insert("pbrMetallicRoughness".into(), json!({"baseColorFactor": color}));
    }
    for list in if is_scene { &["buffers"][..] } else { &["buffers", "images"] } {
        for entry in json.get_mut(*list).and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(Value::String(uri)) = entry.get_mut("uri") else { continue };
            if uri.starts_with("data:") {
                continue;
            }
            let name = percent_encoding::percent_decode_str(uri).decode_utf8().map_err(refuse)?;
            let beside = path.resolve_embed_str(&name).map_err(refuse)?;
            match read(server, &beside).await {
                Ok(data) => {
                    let data = BASE64_STANDARD.encode(data);
                    *uri = format!("data:application/octet-stream;base64,{data}");
                }
                // A server may ship no textures.
                Err(error) if *list == "images" => warn!("{path}: {error}"),
                Err(error) => return Err(error),
            }
        }
    }
    let text = serde_json::to_vec(&json).map_err(refuse)?;
    match glb {
        Some(glb) => Glb { json: text.into(), ..glb }.to_vec().map_err(refuse),
        None => Ok(text),
    }
}
