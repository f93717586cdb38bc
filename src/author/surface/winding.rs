//! Winds a surface's triangles one way, and drops those that are there twice.

use super::{Closure, Surface};
use crate::geometry::{Bounds, vector_area};

pub(in crate::author) fn repair(surface: &mut Surface) {
    drop_repeats(surface);
    let sheets = wind_sheets(surface);
    if sheets.len() > 1 {
        let closures: Vec<Closure> = sheets
            .iter()
            .map(|sheet| Closure::of(sheet.iter().map(|&id| surface.corners(id))))
            .collect();
        let reversed = [inside_out(&closures), reversed_caps(&closures)].concat();
        for &triangle in reversed.into_iter().flat_map(|sheet| &sheets[sheet]) {
            surface.turn(triangle);
        }
    }
}

fn drop_repeats(surface: &mut Surface) {
    let key = |[a, b, c]: [u32; 3]| [a, b, c].min([b, c, a]).min([c, a, b]);
    let mut order: Vec<_> = surface.triangles.iter().map(|&ids| key(ids)).zip(0_usize..).collect();
    order.sort_unstable();
    let mut is_repeat = vec![false; order.len()];
    order.windows(2).for_each(|pair| is_repeat[pair[1].1] = pair[0].0 == pair[1].0);
    let (mut for_triangles, mut for_sources) = (is_repeat.iter(), is_repeat.iter());
    surface.triangles.retain(|_| for_triangles.next() == Some(&false));
    surface.sources.retain(|_| for_sources.next() == Some(&false));
}

/// Winds each connected sheet as most of its area is, and returns their triangles.
fn wind_sheets(surface: &mut Surface) -> Vec<Vec<usize>> {
    let neighbours = surface.neighbours();
    let (mut is_turned, mut sheets) = (vec![None; neighbours.len()], Vec::new());
    for first in 0..neighbours.len() {
        if is_turned[first].is_some() {
            continue;
        }
        is_turned[first] = Some(false);
        let (mut sheet, mut next, mut areas) = (vec![first], 0, [0.0; 2]);
        while let Some(&triangle) = sheet.get(next) {
            let turned = is_turned[triangle] == Some(true);
            areas[usize::from(turned)] += vector_area(&surface.corners(triangle)).length();
            for &(other, agrees) in &neighbours[triangle] {
                if is_turned[other as usize].is_none() {
                    is_turned[other as usize] = Some(turned == agrees);
                    sheet.push(other as usize);
                }
            }
            next += 1;
        }
        for &triangle in sheet.iter().filter(|&&id| is_turned[id] == Some(areas[1] <= areas[0])) {
            surface.turn(triangle);
        }
        sheets.push(sheet);
    }
    sheets
}

/// The closed sheets that are wound against the largest, and lie where they cannot be a cavity.
fn inside_out(sheets: &[Closure]) -> Vec<usize> {
    let volumes = sheets.iter().map(Closure::volume);
    let largest = volumes.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
    let is_against = |sheet: &Closure| sheet.is_solid() && sheet.volume() * largest < 0.0;
    let others = sheets.iter().filter(|sheet| !is_against(sheet));
    let others = Bounds::around(others.map(|sheet| sheet.bounds));
    (0..sheets.len())
        .filter(|&id| is_against(&sheets[id]) && !others.holds(sheets[id].bounds))
        .collect()
}

/// The sheets that share no edge with the rest, but close it once they are turned over.
fn reversed_caps(sheets: &[Closure]) -> Vec<usize> {
    let mut whole = sheets[0];
    whole.area = sheets.iter().map(|sheet| sheet.area).sum();
    whole.opening = sheets.iter().map(|sheet| sheet.opening).sum();
    let mut turned = Vec::new();
    for (id, sheet) in sheets.iter().enumerate() {
        let opening = whole.opening - 2.0 * sheet.opening;
        if !whole.is_balanced() && !sheet.is_balanced() && opening.length() < whole.opening.length()
        {
            whole.opening = opening;
            turned.push(id);
        }
    }
    // Two halves of a flat sheet would balance too, and enclose nothing.
    let volume = |(id, sheet): (usize, &Closure)| {
        let volume = sheet.volume() + (sheet.middle - whole.middle).dot(sheet.opening) / 3.0;
        if turned.binary_search(&id).is_ok() { -volume } else { volume }
    };
    let volume: f64 = sheets.iter().enumerate().map(volume).sum();
    let encloses = whole.is_balanced() && volume.abs() > whole.area * whole.bounds.rounding();
    if encloses { turned } else { Vec::new() }
}
