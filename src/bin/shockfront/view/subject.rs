//! Works out what a picture shows.

use std::collections::{BTreeMap, BTreeSet};

use shockfront::level::Level;
use shockfront::{Graph, Placement, Region};

use super::figure::{BondLine, Figure, Fragment, Shot};
use super::replay::{Marks, Replay};
use super::{Args, solids};
use crate::failure::{Failure, Outcome};
use crate::import;
use crate::options::Options;
use crate::output::{counted, grouped, note};
use crate::unbroken::has_toughness;

/// A picture of more fragments and bonds than this is a blur, and slow to open.
const MAX_MARKS: usize = 200_000;
/// The severity that severs a bond in a level where nothing would otherwise break.
const DEFAULT_SEVERING: f32 = 0.5;

pub fn of_graph(graph: &Graph, args: &Args) -> Figure {
    let mut figure = Figure::default();
    let islands = add_object(&mut figure, graph, Placement::IDENTITY, &Marks::default());
    if !args.no_solids {
        figure.edges = solids::edges(graph);
    }
    figure.island_caption = import::summary(figure.fragments.len(), figure.bonds.len(), islands);
    figure
}

pub fn of_level(level: &Level, args: &Args, options: &Options) -> Outcome<Figure> {
    if let Some(frame) = args.frame {
        require_in_level("frame", frame, level.frames.len())?;
    }
    args.object.iter().try_for_each(|&id| require_in_level("object", id, level.objects.len()))?;
    let frame = args.frame.unwrap_or(0);
    let mut played = level.clone();
    played.frames.truncate(frame + 1);

    let can_break = args.stress || level.gravity.is_some() || has_toughness(level);
    let above = args.above.or((!can_break).then_some(DEFAULT_SEVERING));
    let mut replay = match above {
        Some(above) => Replay::severing(&played, above, options)?,
        None => Replay::damaging(&played, options)?,
    };
    let shown = shown_objects(level, args, &replay.reaches);
    if args.stress {
        replay.record_stress(&shown, options)?;
    }
    let Replay { marks, reaches, shots, .. } = replay;

    let mut placements: Vec<Placement> = level.objects.iter().map(|o| o.placement).collect();
    for (object, placement) in played.frames.iter().flat_map(|frame| &frame.moves) {
        placements[object.index()] = *placement;
    }
    let (mut figure, mut islands, untouched) = (Figure::default(), 0, Marks::default());
    let mut outlines = BTreeMap::new();
    for &object in &shown {
        if !args.no_solids {
            let edges = outlines.entry(level.objects[object].graph);
            let edges = edges.or_insert_with(|| solids::edges(graph_of(level, object)));
            figure.edges.extend(edges.iter().map(|edge| edge.placed(placements[object])));
        }
        let marks = marks.get(&object).unwrap_or(&untouched);
        islands += add_object(&mut figure, graph_of(level, object), placements[object], marks);
    }

    // A miss is drawn, as it may be the answer; a query that only hit something else is not.
    let mut is_relevant = BTreeMap::new();
    for (query, object) in reaches {
        *is_relevant.entry(query).or_default() |= shown.contains(&object);
    }
    let queries =
        played.frames.last().into_iter().flat_map(|frame| frame.queries.iter().enumerate());
    let relevant = queries.filter(|(id, _)| is_relevant.get(id).copied().unwrap_or(true));
    for (id, query) in relevant {
        figure.regions.push(query.region);
        let path = shots.binary_search_by_key(&id, |path| path.query).map(|at| &shots[at]);
        if let (Region::Shot { a, b }, Ok(path)) = (query.region, path) {
            figure.shots.push(Shot {
                ends: [a.into(), b.into()],
                entries: path.entries.iter().map(|entry| entry.point.into()).collect(),
                stop: path.stop.map(|stop| stop.point.into()),
            });
        }
    }

    figure.shows_stress = args.stress;
    figure.bond_caption =
        if args.stress { stress_caption(&figure) } else { severity_caption(&figure, frame) };
    let broken = figure.count_bonds(|bond| bond.is_broken);
    let (broken, islands) = (counted(broken, "bond"), counted(islands, "island"));
    figure.island_caption = match above {
        Some(above) => format!("{broken} severed at {above} or more: {islands}"),
        None if level.gravity.is_some() => format!("{broken} broken by damage or load: {islands}"),
        None => format!("{broken} broken by damage: {islands}"),
    };
    Ok(figure)
}

fn severity_caption(figure: &Figure, frame: usize) -> String {
    let reached = grouped(figure.count_bonds(|bond| bond.severity > 0.0));
    let reach =
        format!("frame {frame} reaches {reached} of {}", counted(figure.bonds.len(), "bond"));
    match figure.count_bonds(|bond| bond.is_shielded()) {
        0 => reach,
        shielded => format!("{reach}; {} shielded", grouped(shielded)),
    }
}

fn stress_caption(figure: &Figure) -> String {
    let overloaded = counted(figure.count_bonds(|bond| bond.utilisation > 1.0), "bond");
    let worst = figure.bonds.iter().map(|bond| bond.state.utilisation).fold(0.0, f32::max);
    format!("{overloaded} overloaded; the worst is at {worst:.3}")
}

fn require_in_level(kind: &str, index: usize, count: usize) -> Outcome {
    if index < count {
        return Ok(());
    }
    Err(Failure::Input(format!("{kind} {index}: the level has {}", counted(count, kind))))
}

fn graph_of(level: &Level, object: usize) -> &Graph {
    &level.graphs[level.objects[object].graph].graph
}

/// The objects asked for, else all of a small level, else those that its first hitting query reached.
fn shown_objects(level: &Level, args: &Args, reaches: &[(usize, usize)]) -> BTreeSet<usize> {
    if !args.object.is_empty() {
        return args.object.iter().copied().collect();
    }
    let size = |object| {
        let graph = graph_of(level, object);
        graph.fragments().len() + graph.bonds().len()
    };
    let all = 0..level.objects.len();
    if all.clone().map(size).sum::<usize>() <= MAX_MARKS {
        return all.collect();
    }
    let of_first_query = reaches.iter().take_while(|(query, _)| *query == reaches[0].0);
    let mut candidates: Vec<usize> = of_first_query.map(|&(_, object)| object).collect();
    if candidates.is_empty() {
        candidates.extend(all);
    }
    let mut drawn = 0;
    let has_room = |&object: &usize| {
        let before = drawn;
        drawn += size(object);
        before < MAX_MARKS
    };
    let shown: BTreeSet<usize> = candidates.into_iter().take_while(has_room).collect();
    let objects = counted(level.objects.len(), "object");
    note(format_args!("warning: drawing {} of {objects}; choose with --object", shown.len()));
    shown
}

/// Returns the number of the object's islands.
fn add_object(figure: &mut Figure, graph: &Graph, placement: Placement, marks: &Marks) -> usize {
    let first = figure.fragments.len();
    let in_world = |point: [f32; 3]| placement.to_world(point).into();
    let fragment = |&centre| Fragment { centre: in_world(centre), piece: None, is_removed: false };
    figure.fragments.extend(graph.fragments().iter().map(fragment));
    figure.bonds.extend((0..).zip(graph.bonds()).map(|(id, bond)| BondLine {
        fragments: [bond.a, bond.b].map(|fragment| first + fragment as usize),
        centroid: in_world(bond.centroid),
        state: marks.bond(id),
    }));

    let mut islands = graph.islands_without(|bond| marks.bond(bond).is_broken);
    islands.retain(|island| !marks.removed.contains(&island[0]));
    marks.removed.iter().for_each(|&id| figure.fragments[first + id as usize].is_removed = true);
    islands.sort_by_key(|island| std::cmp::Reverse(island.len()));
    for (piece, island) in islands.iter().skip(1).enumerate() {
        island.iter().for_each(|&id| figure.fragments[first + id as usize].piece = Some(piece));
    }
    islands.len()
}
