//! How a graph is spelt, and the hash that stands for it.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::bytes::{Reader, Writer, corrupt};
use super::sections;
use crate::limits::require_within;
use crate::scene::SharedGraph;
use crate::{Bond, Graph, Limits, Material, Result, Section, Solid};

impl Graph {
    /// A hash of all that the graph holds, which saves and packets name it by. It is the same on every
    /// machine and in every release. Each call reads the whole graph.
    pub fn content_hash(&self) -> u64 {
        let mut out = Writer(Vec::new());
        write_graph(&mut out, self);
        xxh3_64(&out.0)
    }
}

/// All that a graph holds, as a baked asset has it.
pub(crate) fn write_graph(out: &mut Writer, graph: &Graph) {
    write_body(out, graph);
    write_sections(out, graph);
}

/// Reads the rest of `input` as what [`write_graph`] wrote.
#[cfg(feature = "author")]
pub(crate) fn read_graph(input: Reader, limits: &Limits) -> Result<Graph> {
    read_level(input, limits, 1)
}

/// `level` is 1 for the coarsest.
fn read_level(mut input: Reader, limits: &Limits, level: usize) -> Result<Graph> {
    require_within("levels", level, Graph::MAX_LEVELS)?;
    let graph = read_body(&mut input, limits)?;
    let graph = read_sections(input, graph, limits, level)?;
    require_within("solids", graph.solids().len(), limits.solids)?;
    let points = graph.solids().iter().map(|solid| solid.points.len()).sum();
    require_within("solid_points", points, limits.solid_points).map(|()| graph)
}

/// A graph's content hash, worked out once.
pub(in crate::world) fn hash_of(shared: &SharedGraph) -> u64 {
    *shared.hash.get_or_init(|| shared.graph.content_hash())
}

/// The graphs that a save or a packet may name, each with its hash, which is worked out only when it
/// is reached. Last come their [earlier forms](Graph::earlier_form).
pub(in crate::world) fn by_hash<'a>(
    known: impl Iterator<Item = &'a SharedGraph> + Clone,
) -> impl Iterator<Item = (u64, Graph)> {
    let earlier = known.clone().map(|shared| shared.graph.earlier_form());
    let as_given = known.map(|shared| (hash_of(shared), shared.graph.clone()));
    as_given.chain(earlier.map(|graph| (graph.content_hash(), graph)))
}

/// What version 1 has of a graph.
pub(in crate::world) fn write_body(out: &mut Writer, graph: &Graph) {
    out.list(graph.fragments());
    out.list(graph.bonds());
    out.list(graph.anchors());
    out.option(graph.volumes(), Writer::list);
    out.option(graph.names(), Writer::list);
}

pub(in crate::world) fn write_sections(out: &mut Writer, graph: &Graph) {
    if graph.materials.is_some() {
        let bonds = (0..graph.bonds().len() as u32).map(|id| graph.bond_material(id));
        sections::write(out, sections::BOND_MATERIALS, &palette(bonds));
        let fragments = (0..graph.fragments().len() as u32).map(|id| graph.fragment_material(id));
        sections::write(out, sections::FRAGMENT_MATERIALS, &palette(fragments));
    }
    let mut of_bonds = Writer::default();
    graph.sections().into_iter().flatten().for_each(|&section| of_bonds.put(section));
    sections::write(out, sections::BOND_SECTIONS, &of_bonds.0);
    let mut solids = Writer(Vec::new());
    for solid in graph.solids() {
        solids.put(solid.fragment);
        solids.list(&solid.points);
    }
    sections::write(out, sections::SOLIDS, &solids.0);
    if let Some(finer) = graph.finer() {
        let mut level = Writer::default();
        level.list(graph.finer_parents());
        write_graph(&mut level, finer);
        sections::write(out, sections::FINER, &level.0);
    }
}

/// The distinct materials, then runs of ids as (length, position plus one, or 0 for no material).
fn palette(by_id: impl Iterator<Item = Option<Material>>) -> Vec<u8> {
    let (mut materials, mut known, mut runs) =
        (Vec::new(), BTreeMap::new(), Vec::<(u32, u32)>::new());
    for material in by_id {
        let number = material.map_or(0, |material| {
            *known.entry(material.key()).or_insert_with(|| {
                materials.push(material);
                materials.len() as u32
            })
        });
        match runs.last_mut() {
            Some((len, last)) if *last == number => *len += 1,
            _ => runs.push((1, number)),
        }
    }
    let mut out = Writer(Vec::new());
    if !materials.is_empty() {
        out.list(&materials);
        out.list(&runs);
    }
    out.0
}

pub(super) fn read_body(input: &mut Reader, limits: &Limits) -> Result<Graph> {
    let (fragments, bonds): (Vec<[f32; 3]>, Vec<Bond>) = input.take()?;
    require_within("fragments", fragments.len(), limits.fragments)?;
    require_within("bonds", bonds.len(), limits.bonds)?;
    let graph = Graph::new(fragments, bonds)?.with_anchors(input.take::<Vec<u32>>()?)?;
    graph.with_optional(input.take()?, input.take()?)
}

pub(super) fn read_sections(
    input: Reader,
    mut graph: Graph,
    limits: &Limits,
    level: usize,
) -> Result<Graph> {
    sections::read(input, |tag, body| {
        let old = graph.clone();
        graph = match tag {
            sections::BOND_MATERIALS => {
                let by_id = (0..).zip(read_palette(body, graph.bonds().len())?);
                old.with_bond_materials(
                    by_id.filter_map(|(bond, material)| Some((bond, material?))),
                )?
            }
            sections::FRAGMENT_MATERIALS => {
                old.with_fragment_materials(read_palette(body, graph.fragments().len())?)?
            }
            sections::BOND_SECTIONS => {
                let by_id = graph.bonds().iter().map(|_| body.take::<Option<Section>>());
                old.with_sections(by_id.collect::<Result<Vec<_>>>()?)?
            }
            sections::SOLIDS => {
                let mut solids = Vec::new();
                while !body.0.is_empty() {
                    let (fragment, points): (u32, Vec<[f32; 3]>) = body.take()?;
                    solids.push(Solid::new(fragment, points));
                }
                old.with_solids(solids)?
            }
            sections::FINER => {
                let parents: Vec<u32> = body.take()?;
                let rest = Reader(std::mem::take(&mut body.0));
                old.with_finer(read_level(rest, limits, level + 1)?, parents)?
            }
            _ => return Ok(false),
        };
        Ok(true)
    })?;
    Ok(graph)
}

/// A material, or none, for each of `count` ids.
fn read_palette(
    input: &mut Reader,
    count: usize,
) -> Result<impl Iterator<Item = Option<Material>> + use<>> {
    let (materials, runs): (Vec<Material>, Vec<(u32, u32)>) = input.take()?;
    let total: u64 = runs.iter().map(|&(len, _)| u64::from(len)).sum();
    if total != count as u64 || runs.iter().any(|&(_, number)| number as usize > materials.len()) {
        return Err(corrupt("a graph's materials do not fit it"));
    }
    Ok(runs.into_iter().flat_map(move |(len, number)| {
        std::iter::repeat_n(number.checked_sub(1).map(|at| materials[at as usize]), len as usize)
    }))
}
