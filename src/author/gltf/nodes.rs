//! Walks a scene, and gives each mesh node's triangles in the graph's space.

use std::collections::btree_map::{BTreeMap, Entry};

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::accessor::Reader;
use super::entry;
use super::primitive::{self, Geometry};
use super::schema::{self, Instancing};
use super::skin::Skin;
use crate::author::model::{self, Model, Node, PlacedMesh, Properties, Slot};
use crate::{Error, Result};

/// Where the nodes are. Bones may be outside the scene, so those are placed too.
struct Tree {
    parents: Vec<Option<usize>>,
    placements: Vec<DAffine3>,
    is_shown: Vec<bool>,
}

pub(super) fn model(reader: &Reader, space: DAffine3) -> Result<Model> {
    let (file, tree) = (reader.file, Tree::new(reader.file, space)?);
    let shown = file.nodes.iter().enumerate().filter(|&(id, _)| tree.is_shown[id]);
    let uses: Vec<_> = shown.filter_map(|(id, node)| Some((id, node, node.mesh?))).collect();
    require_size(reader, &uses)?;

    let name = |name: &Option<String>| model::name(name.as_deref()?);
    let of_meshes =
        Vec::from_iter(file.meshes.iter().map(|mesh| Properties::from_extras(&mesh.extras)));
    let node = |(node, &parent): (&schema::Node, _)| {
        let mut properties = Properties::from_extras(&node.extras);
        if let Some(of_mesh) = node.mesh.and_then(|id| of_meshes.get(id)) {
            properties = properties.with_mesh(of_mesh);
        }
        Node { name: name(&node.name), parent, properties }
    };
    let slot = |material: &schema::Material| Slot {
        name: material.name.as_str().and_then(model::name),
        properties: Properties::from_extras(&material.extras),
    };
    let mut model = Model {
        nodes: file.nodes.iter().zip(&tree.parents).map(node).collect(),
        slots: file.materials.iter().map(slot).collect(),
        ..Model::default()
    };

    let mut skins = BTreeMap::new();
    for (id, node, mesh) in uses {
        let mesh = &file.meshes[mesh];
        let geometries =
            mesh.primitives.iter().map(|primitive| primitive::geometry(reader, primitive));
        let geometries: Vec<Geometry> = geometries.collect::<Result<_>>()?;
        let skin = match node.skin.map(|skin| skins.entry(skin)) {
            Some(Entry::Occupied(known)) => Some(&*known.into_mut()),
            Some(Entry::Vacant(new)) => {
                let skin = Skin::new(reader, *new.key(), &tree.placements)?;
                Some(&*new.insert(skin))
            }
            None => None,
        };
        // glTF has a skinned mesh ignore its node's transform.
        let placement = if skin.is_some() { space } else { tree.placements[id] };
        for (instance, offset) in instances(reader, node)? {
            let mut placed = PlacedMesh {
                node: id,
                instance,
                mesh_name: name(&mesh.name),
                ..PlacedMesh::default()
            };
            for (geometry, primitive) in geometries.iter().zip(&mesh.primitives) {
                let slot = primitive.material.filter(|&slot| (slot as usize) < model.slots.len());
                add(&mut placed, geometry, slot, placement * offset, skin)?;
            }
            model.placed_meshes.push(placed);
        }
    }
    Ok(model)
}

fn require_size(reader: &Reader, uses: &[(usize, &schema::Node, usize)]) -> Result<()> {
    let (mut placed_meshes, mut elements) = (0_usize, 0_usize);
    for &(_, node, mesh) in uses {
        let copies = node
            .extensions
            .instancing
            .as_ref()
            .map_or(Ok(1), |instancing| count(reader, instancing))?;
        placed_meshes = placed_meshes.saturating_add(copies);
        for primitive in &entry(&reader.file.meshes, "mesh", mesh)?.primitives {
            let size = primitive::size(reader, primitive)?.max(1);
            elements = elements.saturating_add(size.saturating_mul(copies.max(1)));
        }
        model::require_size(placed_meshes, elements)?;
    }
    Ok(())
}

fn add(
    placed: &mut PlacedMesh,
    geometry: &Geometry,
    slot: Option<u32>,
    placement: DAffine3,
    skin: Option<&Skin>,
) -> Result<()> {
    let (first, mut last) = (placed.points.len() as u32, placement);
    for (vertex, &position) in geometry.positions.iter().enumerate() {
        if let Some(skin) = skin {
            let (bone, pose) =
                skin.pose(&geometry.influences, vertex)?.unwrap_or((placed.node, placement));
            placed.bones.push(bone as u32);
            last = pose;
        }
        placed.add_point(last, position.into(), geometry.vertices.get(vertex).copied());
    }
    for triangle in &geometry.triangles {
        placed.add_triangle(&last, triangle.map(|index| first + index), slot);
    }
    Ok(())
}

fn count(reader: &Reader, Instancing { attributes }: &Instancing) -> Result<usize> {
    let none = || Error::invalid("EXT_mesh_gpu_instancing", "it has no attributes");
    Ok(reader.accessor(*attributes.values().next().ok_or_else(none)?)?.count)
}

/// Each copy of a node's mesh, and its transform within the node.
fn instances(reader: &Reader, node: &schema::Node) -> Result<Vec<(Option<usize>, DAffine3)>> {
    let Some(instancing) = &node.extensions.instancing else {
        return Ok(vec![(None, DAffine3::IDENTITY)]);
    };
    let count = count(reader, instancing)?;
    let id = |name: &str| instancing.attributes.get(name);
    let vectors = |name| id(name).map(|&id| reader.exactly::<3>(id, count)).transpose();
    let (translations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
    let rotations = id("ROTATION").map(|&id| reader.exactly::<4>(id, count)).transpose()?;
    let instance = |at: usize| {
        let [translation, scale] = [&translations, &scales].map(|all| Some(all.as_ref()?[at]));
        let offset = compose(translation, rotations.as_ref().map(|all| all[at]), scale);
        let zero = || Error::invalid(format!("instance {at}"), "it has a zero rotation");
        Ok((Some(at), offset.ok_or_else(zero)?))
    };
    (0..count).map(instance).collect()
}

fn compose(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> Option<DAffine3> {
    let rotation = DQuat::from_vec4(rotation.map_or(DVec4::W, Into::into).try_normalize()?);
    let (scale, translation) =
        (scale.map_or(DVec3::ONE, Into::into), translation.unwrap_or_default());
    Some(DAffine3::from_scale_rotation_translation(scale, rotation, translation.into()))
}

impl Tree {
    fn new(file: &schema::File, space: DAffine3) -> Result<Self> {
        let count = file.nodes.len();
        let mut is_child = vec![false; count];
        for &child in file.nodes.iter().flat_map(|node| &node.children).filter(|&&id| id < count) {
            is_child[child] = true;
        }
        let tops: Vec<usize> = (0..count).filter(|&id| !is_child[id]).collect();
        let roots = if file.scenes.is_empty() {
            &tops
        } else {
            &entry(&file.scenes, "scene", file.scene)?.nodes
        };
        let mut tree = Self {
            parents: vec![None; count],
            placements: vec![space; count],
            is_shown: vec![false; count],
        };
        let mut is_placed = vec![false; count];
        let starts =
            |ids: &[usize], is_shown| Vec::from_iter(ids.iter().map(|&id| (id, None, is_shown)));
        // The scene is taken first, and faults outside it do not matter.
        let mut pending = [starts(&tops, false), starts(roots, true)].concat();
        while let Some((id, parent, is_shown)) = pending.pop() {
            match tree.place(file, id, parent, &mut is_placed) {
                Ok(children) => {
                    tree.is_shown[id] = is_shown;
                    pending.extend(children.iter().map(|&child| (child, Some(id), is_shown)));
                }
                Err(error) if is_shown => return Err(error),
                Err(_) => {}
            }
        }
        Ok(tree)
    }

    /// Returns the node's children.
    fn place<'a>(
        &mut self,
        file: &'a schema::File,
        id: usize,
        parent: Option<usize>,
        is_placed: &mut [bool],
    ) -> Result<&'a [usize]> {
        let node = entry(&file.nodes, "node", id)?;
        let bad = |cause| Error::invalid(format!("node {id}"), cause);
        if std::mem::replace(&mut is_placed[id], true) {
            return Err(bad("it has two parents, or is its own ancestor"));
        }
        let local = match &node.matrix {
            Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
            None => compose(node.translation, node.rotation, node.scale)
                .ok_or_else(|| bad("it has a zero rotation"))?,
        };
        self.placements[id] = self.placements[parent.unwrap_or(id)] * local;
        self.parents[id] = parent;
        Ok(&node.children)
    }
}
