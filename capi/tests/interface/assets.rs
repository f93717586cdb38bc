//! Each way to an asset gives what the Rust API gives.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::atomic::{AtomicU32, Ordering};

use shockfront::author::{Assembly, Cell, Fracture, Import, Mesh, Part, Pattern, Slot, Vertex};
use shockfront::{Material, Placement, drawing};
use shockfront_c::*;

use crate::support::*;

fn preset(name: &std::ffi::CStr) -> ShockMaterial {
    get!(shock_material_preset(name.as_ptr()))
}

#[test]
fn a_graph_that_is_read_out_as_arrays_and_given_back_is_the_same() {
    let (asset, wall) = (wall_asset(), fractured_wall());
    assert_eq!(get!(shock_asset_hash(asset)), wall.graph().content_hash());
    let info = get!(shock_asset_info(asset));
    let (bonds, solids) = (filled!(shock_asset_bonds(asset)), filled!(shock_asset_solids(asset)));
    let sections = Vec::from_iter(wall.graph().sections().unwrap().iter().map(|section| {
        section.map_or(zeroed(), |section| ShockSection {
            axis: section.axis.into(),
            long_side: section.sides[0],
            short_side: section.sides[1],
        })
    }));
    let mut materials = vec![zeroed(); info.fragment_count];
    materials[3] = preset(c"glass");
    let def = ShockGraphDef {
        centers: info.centers,
        volumes: info.volumes,
        materials: materials.as_ptr(),
        fragment_count: info.fragment_count,
        bonds: bonds.as_ptr(),
        sections: sections.as_ptr(),
        bond_count: info.bond_count,
        anchors: info.anchors,
        anchor_count: info.anchor_count,
        solids: solids.as_ptr(),
        solid_count: info.solid_count,
        bond_materials: &ShockBondMaterial { bond: 5, material: preset(c"mortar") },
        bond_material_count: 1,
        ..zeroed()
    };
    let glass = (0..info.fragment_count).map(|id| (id == 3).then_some(Material::GLASS));
    let expected = wall.graph().clone().with_fragment_materials(glass).unwrap();
    let expected = expected.with_bond_materials([(5, Material::MORTAR)]).unwrap();
    let rebuilt = get!(shock_asset_from_arrays(&def));
    assert_eq!(get!(shock_asset_hash(rebuilt)), expected.content_hash());
}

#[test]
fn a_baked_asset_is_read_and_drawn_and_a_damaged_one_is_refused() {
    let (mut baked, wall) = (filled!(shock_asset_bake(wall_asset())), fractured_wall());
    assert_eq!(baked, wall.to_asset().to_bytes());
    let asset = get!(shock_asset_from_baked(baked.as_ptr(), baked.len(), null()));
    let mesh = get!(shock_mesh_create(asset, true));
    ok!(shock_asset_destroy(asset));
    let expected = drawing::Mesh::from_model(wall.graph(), &wall.meshes()).unwrap().0;
    let expected = expected.with_cracks().unwrap();
    assert_eq!(lent!(shock_mesh_indices(mesh)), expected.indices);
    let vertices = lent!(shock_mesh_vertices(mesh)).iter().map(|at| (at.uv, at.crack_bond));
    assert!(vertices.eq(expected.vertices.iter().map(|at| (at.uv, at.crack_bond))));
    let [outer, inner] = filled!(shock_mesh_parts(mesh))[..] else { panic!() };
    assert_eq!([text(outer.slot), text(inner.slot)], ["outer", "inner"]);
    assert_eq!(inner.first_index..inner.first_index + inner.index_count, expected.parts[1].indices);

    let read = |baked: &[u8], limits| unsafe {
        shock_asset_from_baked(baked.as_ptr(), baked.len(), limits, &mut zeroed())
    };
    assert_eq!(read(&baked, &ShockLimits { fragments: 39, ..zeroed() }), ShockStatus::Limit);
    baked[100] ^= 1;
    assert_eq!(read(&baked, null()), ShockStatus::Invalid);
}

#[test]
fn a_mesh_is_fractured_with_its_options_slots_and_coordinates() {
    unsafe extern "C" fn keep_share(user: *mut c_void, share: f32) {
        unsafe { &*user.cast::<AtomicU32>() }.fetch_max(share.to_bits(), Ordering::Relaxed);
    }
    let post = Mesh::from_cell("", &Cell::cuboid([-0.2, 0.0, -0.2], [0.2, 2.0, 0.2]).unwrap());
    let (points, triangles) = (post.points(), post.triangles());
    let uvs = Vec::from_iter(points.iter().map(|&[x, y, _]| [x, y]));
    let given = ShockTriangles {
        positions: points.as_ptr().cast(),
        uvs: uvs.as_ptr().cast(),
        vertex_count: points.len(),
        indices: triangles.as_ptr().cast(),
        triangle_count: triangles.len(),
        slot: c"Bark".as_ptr(),
        ..zeroed()
    };
    let kind = MaybeUninit::new(ShockPatternKind::Splinters);
    let rule = ShockSlotRule {
        name: c"bark".as_ptr(),
        material: preset(c"timber"),
        piece_size: Some(0.4).into(),
        pattern: ShockPattern { kind, vector: [0.0, 1.0, 0.0].into(), radius: 0.0 },
    };
    let share = AtomicU32::new(0);
    let def = ShockFractureDef {
        seed: 3,
        roughness: 0.01,
        slot_rules: &rule,
        slot_rule_count: 1,
        progress: Some(keep_share),
        user: (&raw const share).cast_mut().cast(),
        ..zeroed()
    };
    let asset = get!(shock_fracture_mesh(&given, 1, &def));
    assert_eq!(f32::from_bits(share.into_inner()), 1.0);

    let vertices = Vec::from_iter(uvs.iter().map(|&uv| Vertex { uv, ..Vertex::default() }));
    let mesh = Mesh::new("", points.to_vec(), triangles.to_vec()).unwrap().with_vertices(vertices);
    let mesh = mesh.unwrap().with_slots([Slot::new("Bark", [1.0; 4])], vec![0; triangles.len()]);
    let expected = Fracture::mesh(&[mesh.unwrap()]).with_seed(3).with_roughness(0.01);
    let expected = expected.with_slot("bark", Pattern::Splinters { grain: [0.0, 1.0, 0.0] }, 0.4);
    let expected = expected.build().unwrap().with_materials(|_| Some(Material::TIMBER)).unwrap();
    assert!(filled!(shock_asset_bake(asset)) == expected.to_asset().to_bytes());

    let def = ShockFractureDef { pieces: 5, without_solids: true, ..zeroed() };
    let hull = get!(shock_fracture_hull(given.positions, points.len(), &def));
    let expected = Fracture::hull(points.to_vec()).with_pieces(5).without_solids().build().unwrap();
    assert_eq!(get!(shock_asset_hash(hull)), expected.graph().content_hash());
}

#[test]
fn models_are_imported_fractured_and_welded() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/author/files/pillar.glb");
    let glb = std::fs::read(path).unwrap();
    let pillar = get!(shock_asset_import(glb.as_ptr(), glb.len(), false, 2));
    let imported = Import::new().with_appearance().bytes(&glb).unwrap().into_asset().unwrap();
    assert!(filled!(shock_asset_bake(pillar)) == imported.to_bytes());

    let def = ShockFractureDef { pieces: 4, ..zeroed() };
    let cut = get!(shock_fracture_file(CString::new(path).unwrap().as_ptr(), &def));
    let expected = Fracture::mesh(&Mesh::from_file(path).unwrap()).with_pieces(4).build().unwrap();
    assert_eq!(get!(shock_asset_hash(cut)), expected.graph().content_hash());

    let (asset, material, seam) = (wall_asset(), preset(c"brick"), preset(c"mortar"));
    let heights = [0.0, 3.0, 9.0];
    let parts = heights.map(|y| ShockPart {
        asset,
        placement: at([0.0, y, 0.0]),
        material,
        seam,
        ..zeroed()
    });
    let def = ShockWeldDef { parts: parts.as_ptr(), part_count: 3, ..zeroed() };
    let welded = get!(shock_asset_weld(&def));
    let part = Part::from_asset(&fractured_wall().to_asset(), Material::BRICK);
    let mut assembly = Assembly::new();
    for y in heights {
        assembly.add(&part.clone().with_seam(Material::MORTAR), Placement::at([0.0, y, 0.0]));
    }
    assert!(
        filled!(shock_asset_bake(welded))
            == assembly.weld().unwrap().to_asset().unwrap().to_bytes()
    );
}
