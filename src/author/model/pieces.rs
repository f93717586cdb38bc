//! From a model's meshes to its fragments.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Model, PlacedMesh, Properties, materials, merge, names, parents, split};
use crate::author::{Import, Imported, Mesh, Slot, Source, Warning};
use crate::{Error, Result};

/// A mesh that will become a fragment, unless it is merged, split or left out.
pub(super) struct Piece {
    pub mesh: Mesh,
    pub source: Source,
    /// As in [`PlacedMesh`].
    pub slots: Vec<Option<u32>>,
    pub bones: Vec<u32>,
}

impl Piece {
    pub fn node(&self) -> usize {
        self.source.nodes[0]
    }
}

impl Model {
    pub fn import(mut self, settings: Import) -> Result<Imported> {
        let (pieces, mut warnings) = self.pieces(settings.keeps_finer)?;
        let pieces = split::all(&self, pieces, settings.split, &mut warnings)?;
        let (inherited, slots) = (self.inherited(), materials::main_slots(&self, &pieces));
        let slot_names = materials::slot_names(&self);
        let (mut meshes, mut sources, mut anchors) = (Vec::new(), Vec::new(), Vec::new());
        for ((id, Piece { mesh, source, .. }), slot) in (0..).zip(pieces).zip(slots) {
            // A bone's properties win over its mesh's, but those that it inherits do not.
            let bone = source.bone.map(|bone| self.nodes[bone].properties.clone());
            let nodes = source.nodes.iter().map(|&node| &self.nodes[node].properties);
            let wider = source.nodes.iter().chain(&source.bone).map(|&node| &inherited[node]);
            let mut properties = nodes.chain(wider).fold(bone.unwrap_or_default(), Properties::or);
            // A material that is named in place of the slot's takes none of the slot's fields.
            if let (Some(slot), None) = (slot, &properties.material) {
                properties = properties.or(&self.slots[slot].properties);
            }
            anchors.extend((properties.anchor == Some(true)).then_some(id));
            let material =
                properties.material.as_deref().or(slot.and_then(|slot| slot_names[slot]));
            sources.push(Source {
                material: material.map(Into::into),
                fields: properties.fields(),
                ..source
            });
            meshes.push(mesh);
        }
        warnings.extend(self.faults());
        let unread =
            Vec::from_iter(meshes[0].slots().iter().flat_map(|slot| &slot.faults).cloned());
        warnings.extend((!unread.is_empty()).then_some(Warning::Textures(unread)));
        if let ([only], false) = (&meshes[..], settings.split == crate::author::Split::None) {
            warnings.push(Warning::Unfractured(only.name().into()));
        }

        let mut imported = settings.owned_meshes(meshes)?;
        imported.warnings.extend(warnings);
        let graph = imported.graph.with_anchors(anchors)?;
        Imported { graph, sources, ..imported }.with_materials(|_| None)
    }

    /// The pieces before any is split.
    pub fn meshes(mut self) -> Result<Vec<Mesh>> {
        Ok(self.pieces(false)?.0.into_iter().map(|piece| piece.mesh).collect())
    }

    fn pieces(&mut self, keeps_finer: bool) -> Result<(Vec<Piece>, Vec<Warning>)> {
        let placed_meshes = std::mem::take(&mut self.placed_meshes);
        let mut children = vec![0; self.nodes.len()];
        self.nodes.iter().filter_map(|node| node.parent).for_each(|parent| children[parent] += 1);
        let mut has_mesh = vec![false; self.nodes.len()];
        placed_meshes.iter().for_each(|placed| has_mesh[placed.node] = true);

        // The last look is for triangles that have no material.
        let looks: Option<Arc<[Slot]>> = self.looks.take().map(|mut looks| {
            looks.resize(self.slots.len(), Slot::outer());
            looks.into_iter().chain([Slot::outer()]).collect()
        });
        let is_inner = Vec::from_iter(
            looks.iter().flat_map(|looks| &**looks).map(|look| names::is_inner(look.name())),
        );
        let (mut pieces, mut without_triangles) = (Vec::new(), Vec::new());
        for PlacedMesh { node, instance, mesh_name, points, vertices, triangles, slots, bones } in
            placed_meshes
        {
            // gltfpack moves a mesh to a child of the node that had it, and leaves the name behind.
            let holder = self.nodes[node].parent.filter(|&id| children[id] == 1 && !has_mesh[id]);
            let name = (self.nodes[node].name.clone().or(mesh_name))
                .or_else(|| self.nodes[holder?].name.clone())
                .unwrap_or_else(|| format!("node {node}"));
            let name = instance.map_or(name.clone(), |instance| format!("{name}[{instance}]"));
            if triangles.is_empty() {
                without_triangles.push(name);
            } else {
                let source = Source { nodes: vec![node], instance, ..Source::default() };
                let mut mesh = Mesh::new(name, points, triangles)?;
                if let Some(looks) = &looks {
                    let ids = Vec::from_iter(
                        slots.iter().map(|slot| slot.unwrap_or(self.slots.len() as u32)),
                    );
                    mesh.is_inner = ids.iter().map(|&slot| is_inner[slot as usize]).collect();
                    mesh = mesh.with_vertices(vertices)?.with_slots(Arc::clone(looks), ids)?;
                }
                pieces.push(Piece { mesh, source, slots, bones });
            }
        }
        if pieces.is_empty() {
            return Err(Error::invalid("scene", "it has no node with triangles"));
        }

        let mut left_out = Vec::new();
        let pieces = merge::sides(self, pieces);
        let is_stand_in = stand_ins(&pieces);
        let pieces = without(pieces, &is_stand_in, &mut left_out);
        let wholes = parents::wholes(self, &pieces);
        let pieces = match keeps_finer {
            true => parents::nested(pieces, wholes, &mut left_out)?,
            false => without(pieces, &parents::broken(&wholes), &mut left_out),
        };
        let warnings = [
            (!without_triangles.is_empty()).then_some(Warning::NoTriangles(without_triangles)),
            (!left_out.is_empty()).then_some(Warning::LeftOut(left_out)),
        ];
        Ok((pieces, warnings.into_iter().flatten().collect()))
    }

    /// For each node, its properties and its ancestors'.
    fn inherited(&self) -> Vec<Properties> {
        let mut all = vec![Properties::default(); self.nodes.len()];
        for id in parents::top_down(self) {
            let node = &self.nodes[id];
            all[id] = match node.parent {
                Some(parent) => node.properties.clone().or(&all[parent]),
                None => node.properties.clone(),
            };
        }
        all
    }

    fn faults(&self) -> Option<Warning> {
        let nodes = self.nodes.iter().map(|node| (&node.name, &node.properties));
        let owners = nodes.chain(self.slots.iter().map(|slot| (&slot.name, &slot.properties)));
        let faults = owners.flat_map(|(name, properties)| {
            properties.faults.iter().map(|&key| [name.clone().unwrap_or_default(), key.into()])
        });
        Some(Vec::from_iter(faults)).filter(|faults| !faults.is_empty()).map(Warning::Properties)
    }
}

/// Which pieces are named as collision meshes or as lower levels of detail. Never all.
fn stand_ins(pieces: &[Piece]) -> Vec<bool> {
    let names = || pieces.iter().map(|piece| piece.mesh.name());
    let finest = |name| match names::level_of_detail(name) {
        Some((stem, level)) => (level == 0).then_some(stem),
        None => Some(name),
    };
    let finest: BTreeSet<&str> = names().filter_map(finest).collect();
    let is_coarse = |name| {
        names::level_of_detail(name).is_some_and(|(stem, level)| level > 0 && finest.contains(stem))
    };
    let is_stand_in = |name| names::is_collision(name) || is_coarse(name);
    let has_others = !names().all(is_stand_in);
    names().map(|name| has_others && is_stand_in(name)).collect()
}

fn without(mut pieces: Vec<Piece>, is_out: &[bool], names: &mut Vec<String>) -> Vec<Piece> {
    let mut is_out = is_out.iter();
    let out = pieces.extract_if(.., |_| is_out.next() == Some(&true));
    names.extend(out.map(|piece| piece.mesh.name().to_owned()));
    pieces
}
