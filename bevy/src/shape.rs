//! Models from shapes: meshes for the outer and inner faces of convex cells.

use std::collections::BTreeMap;

use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use shockfront::Graph;
use shockfront::author::{Cell, Face, Fractured};

use crate::destructible::{Shape, Surface};
use crate::error::Error;
use crate::model::{Meshes, Model, Part};

/// A server with no mesh assets gets a model with no meshes.
pub(crate) fn model(shape: &Shape, assets: Option<&mut Assets<Mesh>>) -> Result<Model, Error> {
    let built;
    let (graph, cells) = match shape {
        Shape::Recipe(recipe) => {
            built = recipe.build()?;
            (built.graph(), Some(&built))
        }
        Shape::Cells(cells) => (cells.graph(), Some(cells)),
        Shape::Solids(graph) => (graph, None),
    };
    let meshes = match (assets, cells) {
        (Some(assets), Some(cells)) => meshes(graph, &cells.faces(), assets),
        (Some(assets), None) if !graph.solids().is_empty() => {
            meshes(graph, &faces_of_solids(graph)?, assets)
        }
        _ => Meshes::default(),
    };
    Model::new(graph.clone(), meshes)
}

/// By fragment.
fn faces_of_solids(graph: &Graph) -> Result<Vec<Vec<Face>>, Error> {
    let cells = graph.solids().iter().map(|solid| Cell::hull(solid.points.iter().copied()));
    let cells = Fractured::from_cells(cells.collect::<Result<Vec<_>, _>>()?)?;
    let mut faces = vec![Vec::new(); graph.fragments().len()];
    for (solid, of_solid) in graph.solids().iter().zip(cells.faces()) {
        faces[solid.fragment as usize].extend(of_solid);
    }
    Ok(faces)
}

fn meshes(graph: &Graph, faces: &[Vec<Face>], assets: &mut Assets<Mesh>) -> Meshes {
    let mut surfaces = BTreeMap::<Surface, BTreeMap<u32, Vec<&Face>>>::new();
    for (fragment, of_fragment) in (0..).zip(faces) {
        let material_id = graph.fragment_material(fragment).and_then(|material| material.id);
        for face in of_fragment.iter().filter(|face| face.normal != [0.0; 3]) {
            let surface = surfaces.entry(Surface { material_id, is_inner: face.is_inner });
            surface.or_default().entry(fragment).or_default().push(face);
        }
    }
    let parts = faces.iter().map(|_| Vec::new()).collect();
    let mut meshes = Meshes { whole: Vec::new(), parts };
    for (template, (&surface, fragments)) in surfaces.iter().enumerate() {
        meshes.whole.push((surface, assets.add(mesh(fragments.values().flatten()))));
        for (&fragment, of_fragment) in fragments {
            let mesh = assets.add(mesh(of_fragment.iter()));
            meshes.parts[fragment as usize].push(Part { template, mesh });
        }
    }
    meshes
}

fn mesh<'a>(faces: impl Iterator<Item = &'a &'a Face>) -> Mesh {
    let (mut positions, mut normals, mut tangents) = (Vec::new(), Vec::new(), Vec::new());
    let (mut uvs, mut indices) = (Vec::new(), Vec::new());
    for face in faces {
        let (first, count) = (positions.len() as u32, face.corners.len() as u32);
        indices.extend((2..count).flat_map(|last| [first, first + last - 1, first + last]));
        let u_at = |point: Vec3| face.texture_coordinates(point.into())[0];
        let right = Vec3::from(Vec3::AXES.map(|axis| u_at(axis) - u_at(Vec3::ZERO)));
        for &corner in &face.corners {
            positions.push(corner);
            normals.push(face.normal);
            tangents.push(right.extend(1.0));
            uvs.push(face.texture_coordinates(corner));
        }
    }
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_TANGENT, tangents)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices))
}
