//! Cuts the space of a door or a window out of the parts that it is sunk into.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};

use super::Part;
use super::solid::{PartSolid, Transform};
use crate::author::bond::{self, MeasuredBond};
use crate::author::opening::outside;
use crate::author::shells::{Closing, Shells};
use crate::author::solids::solid_of;
use crate::author::{Mesh, Vertex, finer};
use crate::geometry::{
    Bounds, BoundsTree, Contact, ContactFinder, Convex, MAX_HULL_POINTS, Plane, Role, narrow,
    vector_area, widen,
};
use crate::{Error, Graph, Placement, Result, Solid};

/// A solid that an opening reaches no deeper into than this share of its diagonal is left whole.
const SLIVER: f64 = 5e-4;

fn points(part: &Part, transform: DAffine3) -> impl Iterator<Item = DVec3> {
    let points = part.graph.solids().iter().flat_map(|solid| &solid.points);
    points.map(move |&point| transform.transform_point3(widen(point)))
}

/// Replaces each part that a cutting part is sunk into with what is left of it.
pub(super) fn cut(parts: &mut [(Part, Placement)]) -> Result<()> {
    let cutters = Vec::from_iter(parts.iter().filter(|(part, _)| part.cuts_opening).cloned());
    if cutters.is_empty() {
        return Ok(());
    }
    let affine = |placement: &Placement| Transform::new(*placement).affine();
    let around =
        |(part, placement): &(Part, Placement)| Bounds::of(points(part, affine(placement)));
    let (tree, mut found) = (BoundsTree::new(cutters.iter().map(around)), Vec::new());
    for (index, placed) in parts.iter_mut().enumerate().filter(|(_, placed)| !placed.0.cuts_opening)
    {
        tree.find(around(placed), &mut found);
        let (part, placement) = placed;
        for (cutter, at) in found.iter().map(|&id| &cutters[id]) {
            let points = Vec::from_iter(points(cutter, affine(placement).inverse() * affine(at)));
            let Some(opening) = Convex::coarse_hull(&points, 0.0, MAX_HULL_POINTS) else {
                continue;
            };
            let slack = opening.bounds().slack(2e-5);
            let rest = without(part, &opening.merged(slack))
                .map_err(|error| error.within(part.label(index)))?;
            *part = rest.unwrap_or_else(|| part.clone());
        }
    }
    Ok(())
}

/// A fragment's solids before the cut and after it.
#[derive(Default)]
struct Fragment {
    before: Vec<PartSolid>,
    after: Vec<(Solid, PartSolid)>,
    is_cut: bool,
}

impl Fragment {
    fn add(&mut self, solid: &Solid, opening: &Convex<Plane>) -> Result<()> {
        let whole = PartSolid::new(solid)?;
        let meets = whole.bounds.meets(opening.bounds());
        let rest = meets
            .then(|| {
                outside(
                    whole.bounds,
                    whole.hull.planes(),
                    opening.planes(),
                    whole.bounds.slack(SLIVER),
                )
            })
            .flatten();
        self.is_cut |= rest.is_some();
        let solids = |rest: Vec<Convex<Plane>>| {
            Vec::from_iter(
                rest.iter().filter_map(|piece| solid_of(solid.fragment, piece.rounded_points())),
            )
        };
        for solid in rest.map_or(vec![solid.clone()], solids) {
            self.after.push((solid.clone(), PartSolid::new(&solid)?));
        }
        self.before.push(whole);
        Ok(())
    }

    fn solids(&self, is_after: bool) -> Vec<&PartSolid> {
        if is_after {
            self.after.iter().map(|(_, solid)| solid).collect()
        } else {
            self.before.iter().collect()
        }
    }

    fn volume(&self, is_after: bool) -> f64 {
        self.solids(is_after).iter().map(|solid| solid.volume).sum()
    }

    fn contact(&self, other: &Self, is_after: bool) -> Contact {
        let (mut contact, mut finder) = (Contact::default(), ContactFinder::default());
        for ours in self.solids(is_after) {
            for theirs in other.solids(is_after) {
                finder.shared_faces(&ours.hull, &theirs.hull, |_, patch| contact.add(patch));
            }
        }
        contact
    }
}

/// `None` if the opening takes nothing from it.
fn without(part: &Part, opening: &Convex<Plane>) -> Result<Option<Part>> {
    let graph = &part.graph;
    let mut fragments = Vec::from_iter(graph.fragments().iter().map(|_| Fragment::default()));
    graph
        .solids()
        .iter()
        .try_for_each(|solid| fragments[solid.fragment as usize].add(solid, opening))?;
    if !fragments.iter().any(|fragment| fragment.is_cut) {
        return Ok(None);
    }
    let kept = Vec::from_iter(
        (0..fragments.len()).filter(|&id| !fragments[id].is_cut || !fragments[id].after.is_empty()),
    );
    if fragments.iter().all(|fragment| fragment.after.is_empty()) {
        return Err(Error::invalid("opening", "it leaves nothing"));
    }
    let mesh = |meshes: &[Mesh], id: usize| match fragments[id].is_cut {
        true => mesh_without(&meshes[id], opening),
        false => Ok(meshes[id].clone()),
    };
    let meshes =
        part.meshes.as_ref().map(|meshes| kept.iter().map(|&id| mesh(meshes, id)).collect());
    Ok(Some(Part {
        graph: graph_of(graph, &fragments, &kept, opening)?,
        meshes: meshes.transpose()?,
        original_ids: Some(kept.iter().map(|&id| part.original_id(id as u32)).collect()),
        ..part.clone()
    }))
}

fn graph_of(
    graph: &Graph,
    fragments: &[Fragment],
    kept: &[usize],
    opening: &Convex<Plane>,
) -> Result<Graph> {
    let new_ids = BTreeMap::from_iter(kept.iter().map(|&id| id as u32).zip(0_u32..));
    let (mut bonds, mut sections, mut materials) = (Vec::new(), Vec::new(), Vec::new());
    for (id, &old) in (0..).zip(graph.bonds()) {
        let (Some(&a), Some(&b)) = (new_ids.get(&old.a), new_ids.get(&old.b)) else { continue };
        let [first, second] = [old.a, old.b].map(|end| &fragments[end as usize]);
        let (mut bond, mut section) = (old, graph.section(id));
        if first.is_cut || second.is_cut {
            let [before, after] = [false, true].map(|is_after| first.contact(second, is_after));
            // Solids that stand apart say nothing of their bond's face, so its centre decides.
            let is_gone = match before.area > 0.0 {
                true => !after.is_wider_than(2.0 * opening.bounds().rounding()),
                false => opening.depth_of(widen(old.centroid)) > 0.0,
            };
            if is_gone {
                continue;
            } else if after.area < 0.999 * before.area {
                let area = f64::from(old.area) * after.area / before.area;
                let MeasuredBond { bond: cut, section: face } =
                    bond::new((0, 0), after.centroid(), widen(old.normal), area, |normal| {
                        after.rectangle(normal)
                    });
                (bond, section) = (cut, Some(face));
            }
        }
        materials.extend(graph.bond_material(id).map(|material| (bonds.len() as u32, material)));
        bonds.push(crate::Bond { a, b, ..bond });
        sections.push(section);
    }
    let centre = |&id: &usize| {
        let (fragment, volume) = (&fragments[id], fragments[id].volume(true));
        let moment = fragment.after.iter().map(|(_, solid)| solid.centre * (solid.volume / volume));
        if fragment.is_cut { narrow(moment.sum()) } else { graph.fragments()[id] }
    };
    let share = |fragment: &Fragment| {
        if fragment.is_cut { fragment.volume(true) / fragment.volume(false) } else { 1.0 }
    };
    let volumes = graph.volumes().map(|all| {
        kept.iter().map(|&id| (f64::from(all[id]) * share(&fragments[id])) as f32).collect()
    });
    let names = graph.names().map(|all| kept.iter().map(|&id| all[id].clone()).collect());
    let solids = (0..).zip(kept).flat_map(|(fragment, &id)| {
        fragments[id].after.iter().map(move |(solid, _)| Solid { fragment, ..solid.clone() })
    });
    // The finer fragments of one that was cut would fill the opening again.
    let mut finer = finer::finer_of(graph);
    let whole = |&id: &usize| {
        if fragments[id].is_cut { Vec::new() } else { std::mem::take(&mut finer[id]) }
    };
    let finer = kept.iter().map(whole).collect();
    finer::attach(Graph::new(kept.iter().map(centre), bonds)?, finer)?
        .with_sections(sections)?
        .with_optional(volumes, names)?
        .with_anchors(graph.anchors().iter().filter_map(|id| new_ids.get(id).copied()))?
        .with_solids(solids)?
        .with_fragment_materials(kept.iter().map(|&id| graph.fragment_material(id as u32)))?
        .with_bond_materials(materials)
}

/// The sides of the opening get the slot of the mesh's cut faces, if it has any.
fn mesh_without(mesh: &Mesh, opening: &Convex<Plane>) -> Result<Mesh> {
    let thickness = Bounds::of(mesh.surface().flatten()).slack(SLIVER);
    let mut shells = Shells::new(mesh, Closing { thickness, has_lids: true });
    let cutter = shells.add_convex(opening);
    let solid = shells.solid(|part| if part == cutter { Role::TakenAway } else { Role::Added })?;
    let inner = mesh.slot((0..mesh.triangles().len()).find(|&id| mesh.is_inner(id)).unwrap_or(0));
    let (mut rest, mut known) = (
        Mesh { name: mesh.name.clone(), slots: mesh.slots.clone(), ..Mesh::default() },
        Vec::new(),
    );
    for (id, &tag) in solid.tags.iter().enumerate() {
        let (corners, source) =
            (solid.corners(id), shells.facets[tag as usize].triangle.map(|id| id as usize));
        let vertices = match source {
            Some(source) => shells.vertices(mesh, tag, source, corners),
            None => corners
                .map(|corner| Vertex::flat(vector_area(&corners).normalize_or(DVec3::Y), corner)),
        };
        let corners =
            [0, 1, 2].map(|at| (solid.triangles[id][at], narrow(corners[at]), vertices[at]));
        rest.add_triangle(
            corners,
            source.map_or(inner, |id| mesh.slot(id)),
            source.is_some_and(|id| mesh.is_inner(id)),
            &mut known,
        );
    }
    if rest.slots.is_empty() {
        rest.triangle_slots.clear();
    }
    Ok(rest)
}
