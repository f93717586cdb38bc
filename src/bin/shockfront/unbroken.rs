//! Works out why nothing in a level broke.

use shockfront::level::{Level, LevelGraph};
use shockfront::{Backend, Engine, Material, Toughness};

use crate::failure::Outcome;
use crate::play;

/// How far a hit got. The furthest that any got is the cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Missed,
    Unbreakable,
    NoDamage,
    UnderThreshold,
    UnderToughness,
}

pub fn has_toughness(level: &Level) -> bool {
    let of_bonds = level.objects.iter().flat_map(|object| &object.bond_materials);
    let stored = level.graphs.iter().flat_map(|LevelGraph { graph, .. }| {
        let fragments = (0..graph.fragments().len() as u32).map(|id| graph.fragment_material(id));
        fragments.chain((0..graph.bonds().len() as u32).map(|id| graph.bond_material(id))).flatten()
    });
    (level.graphs.iter().map(|graph| graph.material))
        .chain(level.objects.iter().map(|object| object.material))
        .chain(of_bonds.map(|&(_, material)| material))
        .chain([level.material])
        .chain(stored)
        .any(|material| material.toughness.is_some())
}

/// The level must have been played with no event.
pub fn cause(level: &Level, engine: &mut Engine) -> Outcome<String> {
    let has_forces = level.frames.iter().any(|frame| !frame.forces.is_empty());
    let forces = "no force is above a `max_force` of its bond";
    let of_queries = if level.frames.iter().all(|frame| frame.queries.is_empty()) {
        return Ok(if has_forces { forces } else { "the level has no query and no force" }.into());
    } else if !has_toughness(level) {
        "bonds are unbreakable until a `material` sets a `toughness`"
    } else {
        match furthest_progress(level, engine)? {
            Progress::Missed => "no query hits a bond",
            Progress::Unbreakable => {
                "the bonds that are hit are unbreakable, or have no `toughness`"
            }
            Progress::NoDamage => "the queries that hit breakable bonds have a `damage` of 0",
            Progress::UnderThreshold => "no hit deals more than its bond's `threshold`",
            Progress::UnderToughness => {
                "no bond's damage reached its `toughness`; a hit deals its severity times the \
                 query's `damage`, which is 1 by default"
            }
        }
    };
    Ok(if has_forces { format!("{forces}, and {of_queries}") } else { of_queries.into() })
}

/// As nothing broke, the steps had the same hits as the level's plain frames.
fn furthest_progress(level: &Level, engine: &mut Engine) -> Outcome<Progress> {
    // Only its materials are read.
    let world = level.world(Engine::new(Backend::Reference)?)?;
    let mut furthest = Progress::Missed;
    play::each_frame(level, engine, None, |frame, _, hits| {
        for hit in hits.iter() {
            if furthest == Progress::UnderToughness {
                break;
            }
            let damage = hit.severity * level.frames[frame].queries[hit.query].damage;
            furthest =
                furthest.max(progress_of(damage, world.bond_material(hit.object, hit.bond)?));
        }
        Ok(())
    })?;
    Ok(furthest)
}

fn progress_of(damage: f32, material: Material) -> Progress {
    match material.toughness {
        None | Some(Toughness::PerBond(f32::INFINITY) | Toughness::PerArea(f32::INFINITY)) => {
            Progress::Unbreakable
        }
        _ if damage == 0.0 => Progress::NoDamage,
        _ if damage <= material.threshold.unwrap_or(0.0) => Progress::UnderThreshold,
        _ => Progress::UnderToughness,
    }
}
