//! The entries of a step's lists

use std::mem::MaybeUninit;

use shockfront::{
    Break, BrokenLink, Cause, ChangedObject, Crack, Edit, Failure, ObjectId, PieceRecord, Push,
    Removal, RemovedFragment, ShotPoint, Unsolved,
};

use crate::boundary::layout::word;
use crate::values::SAMPLE_OBJECT;
use crate::{
    ShockGraph, ShockLink, ShockLinkDef, ShockMaterial, ShockObject, ShockOptionalFloat,
    ShockOptionalObject, ShockOptionalSize, ShockOptionalUint, ShockPlacement, ShockRayHit,
    ShockVec3,
};

/// What broke a bond. Where several apply, it is the first here.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockCauseKind {
    /// One of its fragments was removed or crushed. Of a piece: it may be part of that fragment.
    FragmentRemoved = 0,
    /// `shock_bond_sever`.
    Severed = 1,
    /// A change of material left its damage past its toughness.
    MaterialChanged = 2,
    /// Its stress was above its strength: see `detail.failure`.
    Overload = 3,
    /// A query dealt it most: see `detail.query`.
    Query = 4,
    /// `shock_bond_damage` dealt it most.
    DirectDamage = 5,
    /// A reported force.
    Force = 6,
    /// The owner of a remote copy broke it.
    Unknown = 7,
    /// Of a piece only: no bond held it, and gravity took it off.
    Unanchored = 8,
}

/// The stress that was furthest above its strength.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockFailure {
    /// It was crushed.
    Compression = 0,
    /// It was torn.
    Tension = 1,
    /// It slid or twisted.
    Shear = 2,
}

/// More about two kinds of cause.
#[repr(C)]
#[derive(Clone, Copy)]
pub union ShockCauseDetail {
    /// How an overloaded bond failed.
    pub failure: ShockFailure,
    /// The query's position in its array.
    pub query: usize,
}

/// What broke a bond.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockCause {
    /// Its kind.
    pub kind: ShockCauseKind,
    /// It means nothing but for an overload or a query.
    pub detail: MaybeUninit<ShockCauseDetail>,
}

mirror!(ShockCause = Cause {});
same_numbers! {
    ShockCauseKind::FragmentRemoved => Cause::FragmentRemoved,
    ShockCauseKind::Severed => Cause::Severed,
    ShockCauseKind::MaterialChanged => Cause::MaterialChanged,
    ShockCauseKind::Overload => Cause::Overload(Failure::Shear),
    ShockCauseKind::Query => Cause::Query(0),
    ShockCauseKind::DirectDamage => Cause::DirectDamage,
    ShockCauseKind::Force => Cause::Force,
    ShockCauseKind::Unknown => Cause::Unknown,
    ShockCauseKind::Unanchored => Cause::Unanchored,
    ShockFailure::Compression => Failure::Compression,
    ShockFailure::Tension => Failure::Tension,
    ShockFailure::Shear => Failure::Shear,
}

/// A bond that broke or snapped, as it was when the step began.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockBreak {
    /// The object that had it.
    pub object: ShockObject,
    /// Its id in the object's graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: ShockVec3,
    /// Its normal, in world space.
    pub normal: ShockVec3,
    /// Its area, in world space.
    pub area: f32,
    /// The material that it had in effect.
    pub material: ShockMaterial,
    /// What broke it.
    pub cause: ShockCause,
    /// The tag of the query that did, or else 0.
    pub tag: u64,
}

mirror!(ShockBreak = Break { object, bond, position, normal, area, material, cause, tag });

/// An island that came off an object, or a finer fragment of one that was crushed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockPiece {
    /// Its new object, or unset for debris: a piece that the budget refused.
    pub object: ShockOptionalObject,
    /// The object that it came off.
    pub parent: ShockObject,
    /// The graph that its fragments are of: its parent's, or the finer one.
    pub graph: ShockGraph,
    /// Where the parent stood, and so where the piece starts.
    pub placement: ShockPlacement,
    /// Where its fragments start in `shock_changes_piece_fragments`.
    pub first_fragment: u32,
    /// How many it has.
    pub fragment_count: u32,
    /// Whether one of its fragments is fixed to the world.
    pub anchored: bool,
    /// Unset if its graph has no volumes.
    pub mass: ShockOptionalFloat,
    /// In the graph's space.
    pub center_of_mass: ShockVec3,
    /// A seeded world-space velocity no longer than 1, for you to scale.
    pub burst_velocity: ShockVec3,
    /// The id of its largest fragment's material.
    pub material_id: ShockOptionalUint,
    /// What broke the largest of the bonds that held it.
    pub cause: ShockCause,
    /// The tag of that break.
    pub tag: u64,
}

mirror!(
    ShockPiece = PieceRecord {
        object,
        parent,
        graph,
        placement,
        first_fragment,
        fragment_count,
        anchored,
        mass,
        center_of_mass,
        burst_velocity,
        material_id,
        cause,
        tag,
    }
);

/// An object that was there before a step, and whose rigid body the step left out of date.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockChangedObject {
    /// Its handle.
    pub object: ShockObject,
    /// Whether it has an anchor now.
    pub anchored: bool,
    /// Whether it has lost its last anchor, or has got its first.
    pub anchoring_changed: bool,
    /// Whether it has lost fragments, or has a new density or scale.
    pub mass_changed: bool,
}

mirror!(ShockChangedObject = ChangedObject { object, anchored, anchoring_changed, mass_changed });

/// Why a fragment is gone.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockRemoval {
    /// By `shock_fragment_remove`.
    Requested = 0,
    /// By a hard hit, or by `shock_fragment_crush`. Any finer fragments take its place.
    Crushed = 1,
}

same_numbers! {
    ShockRemoval::Requested => Removal::Requested,
    ShockRemoval::Crushed => Removal::Crushed,
}

/// A fragment that a step removed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRemovedFragment {
    /// The object that had it when the step began.
    pub object: ShockObject,
    /// Its id in the object's graph.
    pub fragment: u32,
    /// Why it is gone.
    pub cause: ShockRemoval,
    /// Where its centre was, in world space.
    pub position: ShockVec3,
    /// The id of its material.
    pub material_id: ShockOptionalUint,
    /// Whether it was the object's last, so that the object's handle is stale.
    pub was_last: bool,
    /// The tag of the query that crushed it hardest, or else 0.
    pub tag: u64,
}

mirror!(
    ShockRemovedFragment =
        RemovedFragment { object, fragment, cause, position, material_id, was_last, tag }
);

/// A bond that a step damaged and did not break.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockCrack {
    /// The object that has it after the step.
    pub object: ShockObject,
    /// Its id in the object's graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: ShockVec3,
    /// The damage that this step added to it.
    pub dealt: f32,
}

mirror!(ShockCrack = Crack { object, bond, position, dealt });

/// What a step's queries give one new piece or loose object, in world space.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockPush {
    /// What is pushed, or unset for debris.
    pub object: ShockOptionalObject,
    /// The object that had its fragments when the step began.
    pub parent: ShockObject,
    /// For a new piece, its position among those of its parent.
    pub piece: ShockOptionalSize,
    /// Where its centre of mass was when the step began.
    pub center_of_mass: ShockVec3,
    /// The change in its momentum.
    pub linear: ShockVec3,
    /// The change in its angular momentum about its centre of mass.
    pub angular: ShockVec3,
}

mirror!(ShockPush = Push { object, parent, piece, center_of_mass, linear, angular });

/// A point where one of a step's shots entered a solid, or stopped.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockShotPoint {
    /// The shot's position in its array.
    pub query: usize,
    /// The shot's tag.
    pub tag: u64,
    /// The point, and what is there.
    pub hit: ShockRayHit,
    /// Whether its penetration was spent here.
    pub is_stop: bool,
}

mirror!(ShockShotPoint = ShotPoint { query, tag, hit, is_stop });

/// A link that a step ended.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockBrokenLink {
    /// Its handle, which is now stale.
    pub link: ShockLink,
    /// The highest force reported on it, or unset if one of its fragments became debris or is gone.
    pub force: ShockOptionalFloat,
}

mirror!(ShockBrokenLink = BrokenLink { link, force });

/// How the solve of an object's stress ended.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockSolveOutcome {
    /// Its graph has no volumes, so its weight is not known.
    NoVolumes = 0,
    /// Part of it is held only by bonds of zero area.
    ZeroArea = 1,
    /// Its sizes, stiffnesses or loads are beyond single precision.
    OutOfRange = 2,
    /// The solver did not converge.
    NotConverged = 3,
    /// It has a utilisation.
    Solved = 4,
}

/// An object whose stress a step finished solving.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockSolved {
    /// Its handle.
    pub object: ShockObject,
    /// How the solve ended.
    pub outcome: ShockSolveOutcome,
    /// The greatest of its bonds' stresses over their strengths. It means nothing unless it was solved.
    pub utilisation: MaybeUninit<f32>,
}

type Solution = Result<f32, Unsolved>;
mirror!(ShockSolved = (ObjectId, Solution) {});
same_numbers! {
    ShockSolveOutcome::NoVolumes => Solution::Err(Unsolved::NoVolumes),
    ShockSolveOutcome::ZeroArea => Solution::Err(Unsolved::ZeroArea(0)),
    ShockSolveOutcome::OutOfRange => Solution::Err(Unsolved::OutOfRange),
    ShockSolveOutcome::NotConverged => Solution::Err(Unsolved::NotConverged),
    ShockSolveOutcome::Solved => Solution::Ok(0.0),
}
const _: () = {
    let solved = (SAMPLE_OBJECT, Solution::Ok(1.0));
    assert!(word(&solved, 0) == 5 && word(&solved, 3) == 1.0_f32.to_bits());
};

/// What was done between two steps.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockEditKind {
    /// See `detail.object_added`.
    ObjectAdded = 0,
    /// See `detail.object_removed`. Its links went with it.
    ObjectRemoved = 1,
    /// See `detail.link_added`.
    LinkAdded = 2,
    /// See `detail.link_removed`.
    LinkRemoved = 3,
}

/// An object that was added.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockAddedObject {
    /// Its handle.
    pub object: ShockObject,
    /// Its graph.
    pub graph: ShockGraph,
    /// That graph's `shock_asset_hash`.
    pub graph_hash: u64,
    /// Where it was put.
    pub placement: ShockPlacement,
    /// Whether the graph had no other object.
    pub is_first: bool,
}

/// A link that was added.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockAddedLink {
    /// Its handle.
    pub link: ShockLink,
    /// Its ends and its rating.
    pub def: ShockLinkDef,
}

/// What an edit is about. Its kind says which field to read.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub union ShockEditDetail {
    pub object_added: ShockAddedObject,
    pub object_removed: ShockObject,
    pub link_added: ShockAddedLink,
    pub link_removed: ShockLink,
}

/// An object or a link that was added or removed between two steps.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockEdit {
    /// What was done.
    pub kind: ShockEditKind,
    /// To what.
    pub detail: ShockEditDetail,
}

mirror!(ShockEdit = Edit {});
same_numbers!(ShockEditKind::ObjectRemoved => Edit::ObjectRemoved(SAMPLE_OBJECT));
