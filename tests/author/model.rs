//! Writes small glTF files, tidy or not.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shockfront::author::{Import, Imported, Mesh};

use crate::common::{corners, cube_mesh};

#[derive(Clone)]
pub struct Model {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Model {
    /// A scene of `nodes`, all roots. Mesh 0 is the unit cube at the origin, in two primitives.
    pub fn of_cubes(nodes: Value) -> Self {
        let roots: Vec<usize> = (0..nodes.as_array().unwrap().len()).collect();
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], "nodes": nodes,
            "accessors": [], "bufferViews": [], "buffers": [{}],
        });
        let mut model = Self { json, buffer: Vec::new() };
        let cube = cube_mesh("", [0.0; 3]);
        let points = cube.points().as_flattened().iter().flat_map(|x| x.to_le_bytes());
        let positions = json!({"POSITION": model.accessor("VEC3", 5126, 8, points)});
        let (first, second) = cube.triangles().as_flattened().split_at(12);
        let first = model.accessor("SCALAR", 5121, 12, first.iter().map(|&id| id as u8));
        let second = second.iter().flat_map(|&id| (id as u16).to_le_bytes());
        let second = model.accessor("SCALAR", 5123, 24, second);
        let primitives = [first, second].map(|id| json!({"attributes": positions, "indices": id}));
        model.json["meshes"] = json!([{"primitives": primitives}]);
        model
    }

    /// A node for each mesh, with its name.
    pub fn of_meshes(meshes: &[Mesh]) -> Self {
        let node = |(id, mesh): (usize, &Mesh)| json!({"name": mesh.name(), "mesh": id});
        let mut model = Self::of_cubes(meshes.iter().enumerate().map(node).collect());
        let entry = |mesh: &Mesh| {
            let bytes = corners(mesh).flatten().flatten().flat_map(f32::to_le_bytes);
            let positions = model.accessor("VEC3", 5126, 3 * mesh.triangles().len(), bytes);
            json!({"primitives": [{"attributes": {"POSITION": positions}}]})
        };
        let entries = meshes.iter().map(entry).collect();
        model.with("/meshes", entries)
    }

    pub fn from_glb(bytes: &[u8]) -> Self {
        let file = gltf::Glb::from_slice(bytes).unwrap();
        Self { json: serde_json::from_slice(&file.json).unwrap(), buffer: file.bin.unwrap().into() }
    }

    /// Cubes named `left` and `right`, 0.002 apart along x.
    pub fn pair() -> Self {
        Self::of_cubes(json!([
            {"name": "left", "mesh": 0},
            {"name": "right", "mesh": 0, "translation": [1.002, 0, 0]},
        ]))
    }

    /// Adds an accessor and a buffer view, which get the same id.
    pub fn accessor(
        &mut self,
        shape: &str,
        component: u32,
        count: usize,
        bytes: impl IntoIterator<Item = u8>,
    ) -> usize {
        let start = self.buffer.len();
        self.buffer.extend(bytes);
        self.json["buffers"][0]["byteLength"] = self.buffer.len().into();
        let views = self.json["bufferViews"].as_array_mut().unwrap();
        let id = views.len();
        views.push(
            json!({"buffer": 0, "byteOffset": start, "byteLength": self.buffer.len() - start}),
        );
        let accessor =
            json!({"bufferView": id, "type": shape, "componentType": component, "count": count});
        self.json["accessors"].as_array_mut().unwrap().push(accessor);
        id
    }

    /// Sets the field at a JSON pointer, whose parent must exist.
    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let (parent, field) = pointer.rsplit_once('/').unwrap();
        match self.json.pointer_mut(parent).unwrap() {
            Value::Array(items) => items[field.parse::<usize>().unwrap()] = value,
            object => object[field] = value,
        }
        self
    }

    pub fn glb(&self) -> Vec<u8> {
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let json = self.json.to_string().into_bytes().into();
        gltf::Glb { header, json, bin: Some(self.buffer[..].into()) }.to_vec().unwrap()
    }

    pub fn import(&self) -> shockfront::Result<Imported> {
        Import::new().bytes(&self.glb())
    }

    /// Saves as `model.gltf`, whose buffer is `the data.bin` but is referred to as `uri`.
    pub fn save(&self, folder: &Path, uri: &str) -> PathBuf {
        let path = folder.join("model.gltf");
        let text = self.clone().with("/buffers/0/uri", uri.into()).json.to_string();
        std::fs::write(&path, text).unwrap();
        std::fs::write(folder.join("the data.bin"), &self.buffer).unwrap();
        path
    }
}
