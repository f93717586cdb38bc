//! From a mesh to its fragments and their graph.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use super::bodies::Bodies;
use super::chunks::Chunks;
use super::progress::Progress;
use super::shape::Shape;
use super::skin::Skin;
use super::{Fracture, links, rough};
use crate::author::bond::{self, MeasuredBond, Pair};
use crate::author::checks::require_piece_count;
use crate::author::solids::{default_fit, solid_of};
use crate::author::{Fractured, Mesh, Warning, workers};
use crate::geometry::{Contact, Sets, decompose, narrow};
use crate::{Error, Result, Solid};

/// A chunk with less than this share of its neighbour's volume is part of that fragment. Such crumbs
/// are where a cell's corner just reaches the solid.
const CRUMB: f64 = 0.005;
/// The fragments must have the solid's volume to within this share.
const MAX_LOSS: f64 = 1e-4;

impl Fracture {
    pub(super) fn cut_mesh(&self, mesh: &Mesh, progress: &Progress) -> Result<Fractured> {
        let bodies = Bodies::new(mesh, self)?;
        let mut chunks = self.chunks(&bodies, progress)?;
        let links = links::find(&bodies, &chunks)?;
        let fragments = fragments(&chunks, &links);
        require_piece_count("fracture", fragments.len() as f64)?;
        let name = |id: usize| format!("piece_{id}");

        let fit = self.fit.map_or_else(|| default_fit(bodies.bounds), f64::from);
        let wanted = if self.has_solids { &fragments[..] } else { &[] };
        let stage = progress.stage(0.5..0.9, wanted.len());
        let solids_of = |(id, ids): (usize, &Vec<usize>)| {
            let fitted = decompose(ids.iter().map(|&id| chunks.all[id].solid.clone()), fit);
            let solids =
                fitted.hulls.iter().filter_map(|hull| solid_of(id as u32, hull.rounded_points()));
            stage.advance();
            (solids.collect::<Vec<Solid>>(), fitted.is_loose)
        };
        let (solids, is_loose): (Vec<_>, Vec<bool>) =
            wanted.par_iter().inspect(workers::check).enumerate().map(solids_of).unzip();

        if self.roughness > 0.0 {
            rough::roughen(&mut chunks, self.roughness.into(), self.seed);
        }
        let skin = Skin::new(&bodies, &chunks, self.roughness > 0.0);
        let each = fragments.par_iter().inspect(workers::check).enumerate();
        let (meshes, slots): (Vec<Mesh>, Vec<u32>) =
            each.map(|(id, ids)| skin.mesh(name(id), ids)).unzip();

        let weigh = |ids: &Vec<usize>| {
            let of_fragment = || ids.iter().map(|&id| &chunks.all[id]);
            let volume: f64 = of_fragment().map(|chunk| chunk.volume).sum();
            (
                volume as f32,
                of_fragment().map(|chunk| chunk.centre * (chunk.volume / volume)).sum::<DVec3>(),
            )
        };
        let (volumes, centres): (Vec<f32>, Vec<DVec3>) = fragments.iter().map(weigh).unzip();
        let graph =
            bond::graph(centres.iter().copied().map(narrow), &bonds(&fragments, &links, &centres))?
                .with_volumes(volumes)?
                .with_solids(solids.into_iter().flatten())?;

        let mut warnings = bodies.warnings(self.thickness.is_some());
        let loose = Vec::from_iter((0..is_loose.len()).filter(|&id| is_loose[id]).map(name));
        warnings.extend((!loose.is_empty()).then_some(Warning::LooseSolids(loose)));
        let islands = graph.islands().len();
        warnings.extend((islands > 1).then_some(Warning::Apart(islands)));
        Fractured::from_meshes(graph, meshes, slots, warnings).with_materials(|_| None)
    }

    fn chunks(&self, bodies: &Bodies, progress: &Progress) -> Result<Chunks> {
        let (mut tilings, mut volume) = (Vec::new(), 0.0);
        for (id, body) in bodies.all.iter().enumerate() {
            let own = body.solid.mass().0;
            if own > body.solid.area() * bodies.bounds.rounding() {
                tilings.push((
                    id,
                    body.recipe
                        .tiling(&Shape::solid(&body.solid), self.seed.wrapping_add(id as u64))?,
                ));
                volume += own;
            }
        }
        let cells: usize = tilings.iter().map(|(_, tiling)| tiling.len()).sum();
        let too_fine =
            "it is too thin, or its pieces too small, for f32 at this distance from the origin";
        if cells == 0 {
            return Err(Error::invalid("model", too_fine));
        }
        require_piece_count("fracture", cells as f64)?;
        let (stage, mut chunks) = (progress.stage(0.15..0.45, cells), Chunks::default());
        for (id, tiling) in &tilings {
            chunks.add_body(
                *id,
                &bodies.all[*id].solid,
                tiling,
                bodies.bounds.rounding() / 2.0,
                &stage,
            );
        }
        let cut: f64 = chunks.all.iter().map(|chunk| chunk.volume).sum();
        ((cut - volume).abs() <= MAX_LOSS * volume)
            .then_some(chunks)
            .ok_or_else(|| Error::invalid("model", too_fine))
    }
}

/// The chunks of each fragment: one, and any crumbs that go with it.
fn fragments(chunks: &Chunks, links: &[(Pair, Contact)]) -> Vec<Vec<usize>> {
    let mut hosts = vec![None::<(f64, usize)>; chunks.all.len()];
    for &((a, b), Contact { area, .. }) in links {
        for (crumb, host) in [(a, b), (b, a)] {
            let [small, large] = [crumb, host].map(|id| &chunks.all[id]);
            // The smallest cells of a cluster are meant, and they are whole.
            let is_clipped =
                || small.solid.tags.iter().any(|&tag| tag < crate::geometry::Boundary::CUT);
            let is_alike = chunks.cells[small.cell].body == chunks.cells[large.cell].body;
            if small.volume < CRUMB * large.volume && is_alike && is_clipped() {
                hosts[crumb] =
                    hosts[crumb].filter(|&(most, _)| most >= area).or(Some((area, host)));
            }
        }
    }
    let mut sets = Sets::new(chunks.all.len());
    for (crumb, host) in hosts.into_iter().enumerate() {
        sets.join(crumb, host.map_or(crumb, |(_, host)| host));
    }
    sets.lists()
}

fn bonds(
    fragments: &[Vec<usize>],
    links: &[(Pair, Contact)],
    centres: &[DVec3],
) -> Vec<MeasuredBond> {
    let mut fragment_of = vec![0; fragments.iter().map(Vec::len).sum()];
    for (id, chunks) in fragments.iter().enumerate() {
        chunks.iter().for_each(|&chunk| fragment_of[chunk] = id);
    }
    let mut contacts = BTreeMap::<Pair, Contact>::new();
    for &((a, b), contact) in links {
        let (a, b) = (fragment_of[a], fragment_of[b]);
        if a != b {
            let seen_from_lower = if a < b { contact } else { contact.flipped() };
            contacts.entry((a.min(b), a.max(b))).or_default().join(&seen_from_lower);
        }
    }
    let bond = |(pair, contact): (Pair, Contact)| {
        bond::of_contact(pair, &contact, centres[pair.1] - centres[pair.0])
    };
    contacts.into_iter().map(bond).collect()
}
