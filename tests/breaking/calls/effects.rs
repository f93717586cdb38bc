//! What the model expects of a step's breaks and cracks.

use std::collections::BTreeMap;

use shockfront::{Cause, Changes, Material, ObjectId, Piece};

use super::model::Model;

#[derive(Debug, Clone, PartialEq)]
pub struct Break {
    position: [f32; 3],
    area: f32,
    material: Material,
    pub cause: Cause,
    pub tag: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PieceEffect {
    object: Option<ObjectId>,
    fragments: Vec<u32>,
    material_id: Option<u32>,
    cause: Cause,
    tag: u64,
}

/// What one step dealt to one bond.
#[derive(Clone, Default)]
pub struct Dealt {
    /// In whole units.
    pub total: f64,
    /// The hardest hit, and its query.
    pub hardest: Option<(f32, usize)>,
    /// All direct damage above the threshold.
    pub direct: f32,
}

#[derive(Clone, Default)]
pub struct Effects {
    pub breaks: BTreeMap<(ObjectId, u32), Break>,
    /// By the object that has the bond, which follows it into a piece.
    pub dealt: BTreeMap<(ObjectId, u32), Dealt>,
    pub pieces: Vec<PieceEffect>,
    /// The objects that lost fragments and are still there.
    pub shrunk: Vec<ObjectId>,
}

impl Model {
    /// Notes a break while its object is still as the step found it.
    pub fn note_break(&mut self, id: ObjectId, bond: u32, cause: Cause) {
        let (face, placement) =
            (self.graph_of(id).bonds()[bond as usize], self.objects[&id].placement);
        let (position, area) =
            (placement.to_world(face.centroid), face.area * placement.scale.powi(2));
        let material = self.material_of_bond(id, bond);
        self.effects.breaks.insert((id, bond), Break { position, area, material, cause, tag: 0 });
    }

    /// The tests' fragments have equal volumes, so a piece's first stands for its material.
    pub fn note_piece(&mut self, parent: ObjectId, piece: &Piece) {
        let (fragments, bonds) = (piece.island.fragments().to_vec(), self.graph_of(parent).bonds());
        let held = self.effects.breaks.range((parent, 0)..=(parent, u32::MAX)).filter_map(
            |(key, found)| {
                let face = bonds[key.1 as usize];
                (fragments.contains(&face.a) != fragments.contains(&face.b))
                    .then_some((face.area, found))
            },
        );
        let largest = held.min_by(|a, b| b.0.total_cmp(&a.0));
        let (cause, tag) =
            largest.map_or((Cause::Unanchored, 0), |(_, found)| (found.cause, found.tag));
        let material_id = self.material_of_fragment(parent, fragments[0]).id;
        self.effects.pieces.push(PieceEffect {
            object: piece.object,
            fragments,
            material_id,
            cause,
            tag,
        });
    }

    /// Of a bond that this step's damage broke.
    pub fn cause_of_damage(&self, id: ObjectId, bond: u32) -> Cause {
        let Dealt { hardest, direct, .. } = self.effects.dealt[&(id, bond)];
        let threshold = self.material_of_bond(id, bond).threshold.unwrap_or(0.0);
        match hardest {
            Some((damage, query)) if damage - threshold >= direct => Cause::Query(query),
            _ => Cause::DirectDamage,
        }
    }

    pub fn assert_effects_of(&self, changes: &Changes, whose: &str) {
        let breaks = changes.breaks();
        assert_eq!(breaks.len(), self.effects.breaks.len(), "the breaks of {whose}");
        for (own, (key, expected)) in breaks.iter().zip(&self.effects.breaks) {
            let shockfront::Break { object, bond, position, area, material, cause, tag, .. } = *own;
            let actual = Break { position, area, material, cause, tag };
            assert_eq!((&(object, bond), &actual), (key, expected), "a break of {whose}");
        }
        assert_eq!(changes.broken_bond_count(), breaks.len());
        let ids = changes
            .broken_bonds()
            .flat_map(|(id, bonds)| bonds.iter().map(move |&bond| (id, bond)));
        assert!(ids.eq(self.effects.breaks.keys().copied()), "the broken bonds of {whose} differ");
        let pieces = changes.pieces().iter().map(|piece| {
            let fragments = &changes.piece_fragments()[piece.first_fragment as usize..];
            let fragments = fragments[..piece.fragment_count as usize].to_vec();
            let shockfront::PieceRecord { object, material_id, cause, tag, .. } = *piece;
            PieceEffect { object, fragments, material_id, cause, tag }
        });
        assert_eq!(Vec::from_iter(pieces), self.effects.pieces, "the pieces of {whose}");
        let changed = changes.changed_objects();
        assert!(changed.is_sorted_by(|a, b| a.object < b.object));
        assert!(changed.iter().all(|entry| entry.anchored == self.contents(entry.object).1));
        let is_listed = |id| changed.iter().any(|entry| entry.object == id && entry.mass_changed);
        assert!(
            self.effects.shrunk.iter().copied().all(is_listed),
            "{whose} left a body out of date"
        );
        let is_crack = |(id, bond): &(ObjectId, u32)| {
            self.objects.get(id).is_some_and(|object| object.intact.contains_key(bond))
        };
        let dealt = self.effects.dealt.iter().filter(|(key, own)| is_crack(key) && own.total > 0.0);
        let expected = Vec::from_iter(dealt.map(|(&key, own)| (key, own.total as f32)));
        let cracks = changes.cracks().iter().map(|own| ((own.object, own.bond), own.dealt));
        assert!(cracks.eq(expected), "the cracks of {whose} differ");
    }
}
