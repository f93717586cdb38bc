//! An object's record on the device, which is sent only when it has moved or changed.

use std::sync::Arc;

use crate::backend::gpu::layout::{self, DamageObject, MAX_LABELS, NONE};
use crate::backend::gpu::memory::{
    Allocation, RecordKind, Residence, Shape, Tables, max_mask_words,
};
use crate::damage::Strength;
use crate::handles::FamilyId;
use crate::plan::TargetRef;

/// One of a job's targets.
#[derive(Clone, Copy)]
pub struct TargetInput<'a> {
    /// Its position among them.
    pub index: u32,
    pub object: TargetRef<'a>,
    pub role: Role<'a>,
}

/// What becomes of a target's hits.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    ListsBonds,
    ListsFragments,
    TakesDamage(Damaging<'a>),
}

#[derive(Clone, Copy)]
pub struct Damaging<'a> {
    pub family: FamilyId,
    pub strength: &'a Strength,
    pub sums: &'a Allocation,
    pub anchors: &'a Arc<[u32]>,
    /// That of its next subgraph, if the host makes that from the report.
    pub next_stamp: u64,
}

/// Where a target is on the device, for one frame.
#[derive(Clone, Copy, Debug)]
pub struct TargetPlace {
    pub graph: Residence,
    /// Its record in the tables, and the [version](Tables::version) of them that has it.
    record: Option<(u32, u32)>,
}

impl TargetPlace {
    pub fn new(graph: Residence) -> Self {
        Self { graph, record: None }
    }
}

impl<'a> TargetInput<'a> {
    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        Shape { graph: self.object.graph, subgraph: self.object.subgraph }
    }

    #[inline]
    pub fn damage(&self) -> Option<Damaging<'a>> {
        if let Role::TakesDamage(damage) = self.role { Some(damage) } else { None }
    }

    /// Whether a workgroup may have room for its fragments' labels.
    #[inline]
    pub fn may_be_labelled(&self) -> bool {
        self.object.graph.fragments.len() <= MAX_LABELS as usize
    }

    /// The most that its record and its masks add to the tables.
    #[inline]
    pub fn table_words(&self) -> usize {
        let (graph, bonds) = (self.object.graph, self.object.graph.bonds.len());
        let for_damage = self.damage().map_or(0, |Damaging { strength, anchors, .. }| {
            let per_bond =
                strength.stored.as_ref().map_or(0, |_| 2 + 2 * usize::from(strength.is_scaled()));
            let materials = strength.bond_materials.as_ref().map_or(0, |materials| materials.len());
            let labelling = if self.may_be_labelled() { bonds + 1 + graph.by_id.len() } else { 0 };
            per_bond * bonds
                + labelling
                + materials * size_of::<layout::BondMaterial>() / 4
                + anchors.last().map_or(0, |&last| 2 + last as usize / 32)
        });
        let masks = self.object.subgraph.map_or(0, |_| max_mask_words(graph));
        size_of::<DamageObject>() / 4 + for_damage + masks
    }

    /// Where its record is in the tables, which must have [room](Self::table_words).
    #[inline]
    pub fn record(&self, tables: &mut Tables, place: &mut TargetPlace) -> u32 {
        if let Some((start, _)) = place.record.filter(|&(_, version)| version == tables.version()) {
            return start;
        }
        let (slot, placement) = (self.object.id.index(), self.object.placement);
        let object = layout::Object {
            translation: placement.translation,
            rotation: placement.rotation,
            scale: placement.scale,
            page: place.graph.page,
            graph: place.graph.header,
        };
        let start = match self.role {
            Role::ListsBonds => tables.record(&[(RecordKind::Bonds, slot)], &object),
            Role::ListsFragments => tables.record(&[(RecordKind::Fragments, slot)], &object),
            Role::TakesDamage(damage) => {
                let record = self.with_damage(tables, object, damage);
                tables.record(
                    &[(RecordKind::Damage, slot), (RecordKind::Family, damage.family.index())],
                    &record,
                )
            }
        };
        place.record = Some((start, tables.version()));
        start
    }

    #[inline]
    fn with_damage(
        &self,
        tables: &mut Tables,
        object: layout::Object,
        damage: Damaging,
    ) -> DamageObject {
        let (Damaging { strength, sums, anchors, .. }, graph) = (damage, &**self.object.graph);
        let materials = strength.bond_materials.as_deref().filter(|materials| materials.len() > 0);
        let kinds = strength.kinds().filter(|_| strength.is_scaled());
        DamageObject {
            object,
            damage: layout::DamageTarget {
                page: sums.page,
                sums: sums.words.start,
                toughness: strength.base.toughness,
                per_area: strength.base.per_area.into(),
                threshold: strength.base.threshold,
                strengths: strength
                    .stored
                    .as_deref()
                    .map_or(NONE, |of| tables.strengths(graph, of)),
                materials: materials.map_or(0, |materials| tables.materials(graph, materials)),
                material_count: materials.map_or(0, |materials| materials.len() as u32),
            },
            scaling: layout::Scaling {
                area_scale: strength.area_scale,
                toughness_kinds: kinds.map_or(NONE, |of| tables.toughness_kinds(graph, of)),
            },
            anchors: tables.anchors(anchors),
            ids_by_place: if self.may_be_labelled() { tables.places(graph) } else { NONE },
        }
    }
}
