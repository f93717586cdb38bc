//! What an input file holds, and its text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Error;

/// Every format but those in JSON is known by this many bytes from the start.
pub(crate) const HEAD_BYTES: usize = 1 << 16;

/// Reads UTF-8, or the UTF-16 with a byte-order mark that Windows PowerShell's `>` writes. Also
/// says whether any bytes were malformed, and so became U+FFFD.
pub(crate) fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}

/// The kinds of file that are read, and those that are often taken for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Format {
    Level,
    Graph,
    Cells,
    /// Other fracture tools write both in one file.
    GraphAndCells,
    Asset,
    Gltf,
    Fbx,
    Obj,
    Blend,
    LfsPointer,
    /// Text in UTF-32, or in UTF-16 with no byte-order mark.
    WideText,
    /// A JSON object that is malformed, or has none of the fields that mark a format.
    OtherJson,
    OtherText,
    OtherBinary,
}

impl Format {
    /// Goes by the bytes, and else by the file's name.
    pub(crate) fn of(bytes: &[u8], path: Option<&Path>) -> Self {
        let extension = path.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
        let head = decode_text(&bytes[..bytes.len().min(HEAD_BYTES)]).0;
        let head = head.trim_start();
        let starts = |marks: &[&str]| marks.iter().any(|mark| head.starts_with(mark));
        let mut lines = head.lines().map(str::trim);
        let statement = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
        let keyword = statement.and_then(|line| Some(line.split_once([' ', '\t'])?.0));
        if let [1..128, 0, 1..128, 0, ..] | [0, 1..128, 0, 1..128, ..] = head.as_bytes() {
            Self::WideText
        } else if starts(&["version https://git-lfs", "version https://hawser"]) {
            Self::LfsPointer
        } else if starts(&["SHOCKAST"]) || extension == "shock" {
            Self::Asset
        } else if starts(&["glTF"]) {
            Self::Gltf
        } else if starts(&["{"]) {
            let unmarked = if extension == "gltf" { Self::Gltf } else { Self::OtherJson };
            Self::of_json(&decode_text(bytes).0).unwrap_or(unmarked)
        } else if starts(&["BLENDER"]) || extension == "blend" {
            Self::Blend
        } else if starts(&["Kaydara FBX", "; FBX", "FBXHeaderExtension"]) || extension == "fbx" {
            Self::Fbx
        } else if extension == "obj" || matches!(keyword, Some("v" | "o" | "g" | "mtllib")) {
            Self::Obj
        } else if extension == "glb" || extension == "gltf" {
            Self::Gltf
        } else if head.contains('\0') {
            Self::OtherBinary
        } else {
            Self::OtherText
        }
    }

    fn of_json(text: &str) -> Option<Self> {
        #[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
        #[serde(field_identifier, rename_all = "lowercase")]
        enum Field {
            Version,
            Graphs,
            Asset,
            #[serde(alias = "bonds")]
            Fragments,
            Cells,
            #[serde(other)]
            Other,
        }
        let fields: BTreeMap<Field, IgnoredAny> = serde_json::from_str(text).ok()?;
        let marks = [
            (Self::Level, &[Field::Version, Field::Graphs][..]),
            (Self::Gltf, &[Field::Asset]),
            (Self::GraphAndCells, &[Field::Fragments, Field::Cells]),
            (Self::Graph, &[Field::Fragments]),
            (Self::Cells, &[Field::Cells]),
        ];
        let has_all = |marks: &[Field]| marks.iter().all(|mark| fields.contains_key(mark));
        marks.into_iter().find(|(_, marks)| has_all(marks)).map(|(format, _)| format)
    }

    /// The error for a file of this format that was given in place of `wanted`, such as "a level".
    pub(crate) fn refusal(self, wanted: &str) -> Error {
        let model = "; a level can name it as the `model` of a graph";
        let (name, remedy) = match self {
            Self::Level => ("a level", ""),
            Self::Graph | Self::GraphAndCells => ("a graph", "; it belongs in a level's `graphs`"),
            Self::Cells => ("a list of convex cells", "; import it to get a graph"),
            Self::Asset => ("a baked asset", model),
            Self::Gltf => ("a glTF model", model),
            Self::Fbx => ("an FBX model", model),
            Self::Obj => ("an OBJ model", model),
            Self::Blend => ("a Blender project", "; use File > Export > glTF 2.0 or FBX"),
            Self::LfsPointer => ("a Git LFS pointer", "; fetch the file with `git lfs pull`"),
            Self::WideText => {
                let cause = "it is UTF-32, or UTF-16 with no byte-order mark; save it as UTF-8";
                return Error::invalid("encoding", cause);
            }
            Self::OtherJson | Self::OtherText => ("text of an unknown format", ""),
            Self::OtherBinary => ("binary data of an unknown format", ""),
        };
        Error::invalid("file", format!("it is {name}, not {wanted}{remedy}"))
    }
}
