//! Which of a piece's material slots says what it is made of.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::pieces::Piece;
use super::{Model, names};
use crate::author::{Slot, presets};
use crate::geometry::vector_area;

/// For each piece, the slot with the most area among those that are not for cut faces. A piece with
/// only cut faces has the slot that theirs goes with in the most pieces.
pub(super) fn main_slots(model: &Model, pieces: &[Piece]) -> Vec<Option<usize>> {
    let is_inner = model.slots.iter().map(|slot| slot.name.as_deref().is_some_and(names::is_inner));
    let is_inner: Vec<bool> = is_inner.collect();
    let mut together = BTreeMap::<(usize, usize), usize>::new();
    let main_slot = |piece: &Piece| {
        let mut areas = BTreeMap::<usize, f64>::new();
        for (slot, corners) in piece.slots.iter().zip(piece.mesh.surface()) {
            let Some(slot) = *slot else { continue };
            *areas.entry(slot as usize).or_default() += vector_area(&corners).length();
        }
        let rank =
            |&(&slot, area): &(&usize, &f64)| (!is_inner[slot], area.to_bits(), Reverse(slot));
        let (&main, _) = areas.iter().max_by_key(rank)?;
        for &inner in areas.keys().filter(|&&slot| is_inner[slot] && !is_inner[main]) {
            *together.entry((inner, main)).or_default() += 1;
        }
        Some(main)
    };
    let main: Vec<Option<usize>> = pieces.iter().map(main_slot).collect();
    let mut stand_in: Vec<(usize, usize)> = (0..model.slots.len()).map(|slot| (0, slot)).collect();
    for ((inner, outer), count) in together {
        stand_in[inner] = stand_in[inner].max((count, outer));
    }
    main.into_iter().map(|slot| Some(stand_in[slot?].1)).collect()
}

/// The name of each slot's material. A copy such as `brick.001` has that of its original.
pub(super) fn slot_names(model: &Model) -> Vec<Option<&str>> {
    let all = || model.slots.iter().map(|slot| slot.name.as_deref());
    let known: BTreeSet<&str> = all().flatten().collect();
    let is_known = |name: &&str| known.contains(name) || presets::preset_name(name).is_some();
    let name = |name| Some(presets::original(name)).filter(is_known).unwrap_or(name);
    all().map(|slot| slot.map(name).filter(|name| !Slot::PLAIN.contains(name))).collect()
}
