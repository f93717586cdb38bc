//! A mesh as closed shells: wound one way, with lids over its holes and a thickness for its sheets.

mod lids;
mod sheets;

use glam::DVec3;

use super::surface::{Surface, loose, winding};
use super::{Mesh, Vertex};
use crate::Result;
use crate::geometry::{Boundary, BoundsTree, Convex, Plane, Role, distance_to, mass, union, widen};

/// A part whose lids enclose less than its area times this share of its diagonal is a sheet.
const THINNEST: f64 = 1e-4;
/// So is one whose lids are not flat, and have this share of its area: a flag or a landscape.
const SHALLOW: f64 = 0.8;

/// What becomes of the parts of a mesh that have holes.
#[derive(Clone, Copy)]
pub(super) struct Closing {
    /// For those that enclose nothing.
    pub thickness: f64,
    /// If not, they all get the thickness.
    pub has_lids: bool,
}

/// Where a triangle of the shells came from.
#[derive(Clone, Copy)]
pub(super) struct Facet {
    /// The mesh's triangle, unless this is a lid or the rim of a sheet.
    pub triangle: Option<u32>,
    /// Whether it has that triangle's corners in reverse.
    pub is_turned: bool,
    /// The loose part of the mesh.
    pub part: u32,
}

#[derive(Default)]
pub(super) struct Shells {
    /// Each triangle's tag is its own position. The shells share no points, but may overlap.
    pub boundary: Boundary,
    pub facets: Vec<Facet>,
    /// By part: whether it was given a thickness.
    pub is_sheet: Vec<bool>,
}

/// A loose part of the mesh, with the lids that would close it and the volume that it would then have.
struct Part {
    shell: Boundary,
    facets: Vec<Facet>,
    lids: lids::Lids,
    volume: f64,
}

impl Part {
    fn new(shell: Boundary, facets: Vec<Facet>) -> Self {
        let lids = lids::over(&shell);
        let corners = |ids: &[u32; 3]| ids.map(|id| shell.points[id as usize]);
        let closed = shell.surface().chain(lids.triangles.iter().map(corners));
        let volume = mass(shell.points.first().copied().unwrap_or_default(), closed).0;
        Self { shell, facets, lids, volume }
    }

    /// Whether it faces the other way from `host`, and ends in that one's lid, as the bore of a pipe does.
    fn lines(&self, host: &Self) -> bool {
        let Some(&[corner, ..]) = self.lids.triangles.first() else { return false };
        let (point, slack) =
            (self.shell.points[corner as usize], || self.shell.bounds().slack(1e-3));
        let mut lids =
            host.lids.triangles.iter().map(|ids| ids.map(|id| host.shell.points[id as usize]));
        self.volume * host.volume < 0.0 && self.volume.abs() < host.volume.abs() && {
            let slack = slack();
            lids.any(|corners| distance_to(corners, point) <= slack)
        }
    }
}

/// The parts, each joined to any that lines it, so that their rims are closed together.
fn with_linings(mut parts: Vec<Part>) -> impl Iterator<Item = Part> {
    let open = Vec::from_iter((0..parts.len()).filter(|&id| !parts[id].lids.triangles.is_empty()));
    let room = |&id: &usize| parts[id].shell.bounds().grown(parts[id].shell.bounds().slack(1e-3));
    let (tree, mut found) = (BoundsTree::new(open.iter().map(room)), Vec::new());
    let host_of = |&id: &usize| {
        tree.find(parts[id].shell.bounds(), &mut found);
        Some((id, found.iter().map(|&at| open[at]).find(|&host| parts[id].lines(&parts[host]))?))
    };
    for (id, host) in Vec::from_iter(open.iter().filter_map(host_of)) {
        let [mut shell, lining] = [host, id].map(|id| std::mem::take(&mut parts[id].shell));
        let facets = [host, id].map(|id| std::mem::take(&mut parts[id].facets)).concat();
        shell.append(&lining);
        parts[host] = Part::new(shell, facets);
    }
    parts.into_iter().filter(|part| !part.facets.is_empty())
}

impl Shells {
    pub fn new(mesh: &Mesh, closing: Closing) -> Self {
        let mut surface = Surface::new(mesh);
        winding::repair(&mut surface);
        let parts = loose::parts(&mut surface).triangles;
        let (mut loose, mut new_ids) = (Vec::new(), vec![None; surface.points.len()]);
        for (number, part) in (0..).zip(&parts) {
            let (mut shell, mut facets) = (Boundary::default(), Vec::new());
            for &id in part {
                let triangle @ [a, b, c] = surface.triangles[id].map(|point| {
                    let known = new_ids[point as usize].filter(|&(part, _)| part == number);
                    new_ids[point as usize]
                        .insert(known.unwrap_or_else(|| {
                            shell.points.push(surface.points[point as usize]);
                            (number, shell.points.len() as u32 - 1)
                        }))
                        .1
                });
                if a != b && b != c && c != a {
                    let (source, is_turned) = surface.sources[id];
                    shell.add(triangle, facets.len() as u32);
                    facets.push(Facet { triangle: Some(source), is_turned, part: number });
                }
            }
            loose.push(Part::new(shell, facets));
        }
        let mut shells = Self::default();
        with_linings(loose).for_each(|part| shells.add_part(part, closing));
        shells
    }

    fn add_part(&mut self, Part { mut shell, mut facets, lids, volume }: Part, closing: Closing) {
        let (area, bounds, part) = (shell.area(), shell.bounds(), self.is_sheet.len() as u32);
        let bare = Facet { triangle: None, is_turned: false, part };
        facets.iter_mut().for_each(|facet| facet.part = part);
        lids.triangles.iter().for_each(|&triangle| shell.add(triangle, 0));
        let is_sheet = match lids.triangles.is_empty() {
            true => volume.abs() <= area * bounds.rounding(),
            false => {
                !closing.has_lids
                    || volume.abs() <= area * THINNEST * bounds.diagonal()
                    || lids.bent_area > SHALLOW * area
            }
        };
        if is_sheet {
            shell.triangles.truncate(facets.len());
            let sides;
            (shell, sides) = sheets::thickened(&shell, closing.thickness);
            let facet = |side: Option<(usize, bool)>| {
                side.map_or(bare, |(id, is_back)| Facet {
                    is_turned: facets[id].is_turned != is_back,
                    ..facets[id]
                })
            };
            facets = sides.into_iter().map(facet).collect();
        } else if volume < 0.0 {
            shell.triangles.iter_mut().for_each(|triangle| triangle.reverse());
            facets.iter_mut().for_each(|facet| facet.is_turned = !facet.is_turned);
        }
        self.push(shell, facets, is_sheet);
    }

    /// The triangles past the end of `facets` show none of the mesh.
    fn push(&mut self, mut shell: Boundary, mut facets: Vec<Facet>, is_sheet: bool) {
        let part = self.is_sheet.len() as u32;
        facets.resize(shell.triangles.len(), Facet { triangle: None, is_turned: false, part });
        shell.tags = (self.facets.len() as u32..).take(facets.len()).collect();
        self.is_sheet.push(is_sheet && !facets.is_empty());
        self.boundary.append(&shell);
        self.facets.extend(facets);
    }

    /// The vertices of a triangle within the shells' triangle `tag`, which is the mesh's `source`.
    pub fn vertices(
        &self,
        mesh: &Mesh,
        tag: u32,
        source: usize,
        corners: [DVec3; 3],
    ) -> [Vertex; 3] {
        let whole @ [a, b, c] = self.boundary.corners(tag as usize);
        let (mut vertices, facing) = (mesh.vertices_of(source), (b - a).cross(c - a));
        if self.facets[tag as usize].is_turned {
            vertices.reverse();
            // Only the winding may have been wrong, and not the normals.
            if vertices.iter().map(|vertex| widen(vertex.normal).dot(facing)).sum::<f64>() < 0.0 {
                vertices = vertices.map(Vertex::turned);
            }
        }
        corners.map(|point| Vertex::at(point, whole, vertices))
    }

    /// Adds a shell that shows none of the mesh, and returns its part.
    pub fn add_convex(&mut self, convex: &Convex<Plane>) -> u32 {
        let mut shell = Boundary { points: convex.points.clone(), ..Boundary::default() };
        shell.triangles.extend(convex.faces.iter().flat_map(|face| convex.triangle_ids(face)));
        let part = self.is_sheet.len() as u32;
        self.push(shell, Vec::new(), false);
        part
    }

    /// The solid that they make, given each part's role. Its tags are positions in `facets`.
    pub fn solid(&self, role: impl Fn(u32) -> Role) -> Result<Boundary> {
        let mut shells = self.boundary.clone();
        shells.remove_repeats();
        union(&shells, |tag| role(self.facets[tag as usize].part))
    }
}
