//! Pre-fractured models and kits

use shockfront::author::{Assembly, Import, Part};

use crate::boundary::call;
use crate::boundary::pointers::{array, convert_each, input};
use crate::threads::on_authoring_threads;
use crate::{ShockAsset, ShockMaterial, ShockOptionalFloat, ShockPlacement, ShockStatus};

/// Bonds the pieces of a pre-fractured glTF model, whose buffers are inside its bytes. `with_finer`
/// makes the children of a piece that was broken further its finer fragments. `threads` is as in
/// `ShockFractureDef`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_import(
    bytes: *const u8,
    size: usize,
    with_finer: bool,
    threads: u32,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        let bytes = array(bytes, size, "bytes")?;
        let import = || {
            let import = Import::new().with_appearance();
            let imported = if with_finer { import.with_finer() } else { import }.bytes(bytes)?;
            let warnings = Vec::from_iter(imported.messages());
            Ok(ShockAsset::of_asset(imported.into_asset()?, warnings))
        };
        output!(asset, on_authoring_threads(threads, import)?)
    })
}

/// One placed part of a building.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockPart {
    /// It must have solids.
    pub asset: ShockAsset,
    /// Where it stands. A negative scale mirrors it.
    pub placement: ShockPlacement,
    /// Its material, except in the fields that the asset's own set.
    pub material: ShockMaterial,
    /// The material of the bonds between it and other parts, such as mortar, if this sets anything.
    pub seam: ShockMaterial,
    /// Takes its hull out of the parts that it is sunk into, as a window does out of a wall.
    pub cuts_opening: bool,
}

/// Parts to weld wherever they touch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockWeldDef {
    /// The parts.
    pub parts: *const ShockPart,
    /// Their number.
    pub part_count: usize,
    /// Welds surfaces that are up to this far apart: 1/1000 of the median part's diagonal by default.
    pub tolerance: ShockOptionalFloat,
    /// Also anchors the fragments that reach down to this height along y.
    pub anchors_below: ShockOptionalFloat,
    /// As in `ShockFractureDef`.
    pub threads: u32,
}

/// Makes one asset of many parts, with their fragments and meshes in the same order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_weld(
    def: *const ShockWeldDef,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        let def = input(def, "def")?;
        let mut assembly = Assembly::new();
        if let Some(tolerance) = def.tolerance.get() {
            assembly = assembly.with_tolerance(tolerance);
        }
        if let Some(height) = def.anchors_below.get() {
            assembly = assembly.with_anchors_below(height);
        }
        convert_each(array(def.parts, def.part_count, "parts")?, "part", |placed| {
            let (stored, material) = (placed.asset.get()?, placed.material.get()?);
            let mut part = match &stored.with_meshes {
                Some(asset) => Part::from_asset(asset, material),
                None => Part::new(&stored.graph, material),
            };
            if let Some(seam) = placed.seam.get_if_set()? {
                part = part.with_seam(seam);
            }
            if placed.cuts_opening {
                part = part.cutting_its_opening();
            }
            Ok(assembly.add(&part, (&placed.placement).into()))
        })?;
        let weld = || {
            let welded = assembly.weld()?;
            Ok(ShockAsset::of_asset(welded.to_asset()?, &welded.warnings))
        };
        output!(asset, on_authoring_threads(def.threads, weld)?)
    })
}
