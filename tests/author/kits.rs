use shockfront::author::{Assembly, Asset, Fracture, Import, Mesh, Part, Welded};
use shockfront::level::Level;
use shockfront::{Event, Material, Placement, Query, Ray};

use crate::common::*;
use crate::pieces::*;

fn part(meshes: &[Mesh], pieces: usize) -> Part {
    let cut = Fracture::mesh(meshes).with_pieces(pieces).build().unwrap();
    Part::from_asset(&cut.to_asset(), Material::BRICK)
}

/// Four walls of 4 m on a floor. Those at z = 2 and -2 are `front` and `back`.
pub fn room(floor: &Part, wall: &Part, front: &Part, back: &Part) -> Welded {
    let mut room = Assembly::new().with_anchors_below(0.0);
    room.add(floor, Placement::IDENTITY);
    room.add(front, Placement::at([0.0, 0.0, 2.0]));
    room.add(back, Placement::at([0.0, 0.0, -2.0]));
    for x in [-2.0, 2.0] {
        room.add(wall, Placement::at([x, 0.0, 0.0]).with_rotation([0.0, 1.0, 0.0, 1.0]));
    }
    room.weld().unwrap()
}

/// The room has a window in its front at the height `y`.
pub fn assert_stands_has_a_window_and_is_holed(room: &Welded, y: f32) {
    assert_eq!((room.graph.islands().len(), &room.warnings[..]), (1, &[][..]));
    let (mut world, object) = world_of(&room.graph);
    world.set_gravity(Some([0.0, -9.81, 0.0])).unwrap();
    for _ in 0..30 {
        assert_eq!(world.step(&[]).map(drop).map(|()| world.events().len()), Ok(0));
    }
    assert!(world.is_at_rest() && world.utilisation(object).unwrap().unwrap() < 0.5);

    let shot = |x: f32| Query::shot([x, y, 6.0], [x, y, 0.0], 0.01);
    let hits = world.evaluate(&[shot(0.0), shot(1.5)]).unwrap();
    assert_eq!([0, 1].map(|query| hits.shots()[query].entries.is_empty()), [true, false]);

    let through_wall = Vec::from_iter(
        grid([-0.5, 1.0], [0.5, 2.0]).map(|[z, y]| Ray::new([0.0, y, z], [4.0, y, z])),
    );
    assert!(world.cast_rays(&through_wall).unwrap().iter().all(Option::is_some));
    world.step(&[Query::radial([1.6, 1.5, 0.0], 1.0, 2.0).with_damage(4000.0)]).unwrap();
    assert!(world.events().iter().any(|event| Event::as_split(event).is_some()));
    let pieces = Vec::from_iter(world.scene().objects().filter(|&other| other != object));
    pieces.into_iter().for_each(|piece| world.remove_object(piece).unwrap());
    let open = world.cast_rays(&through_wall).unwrap().iter().filter(|hit| hit.is_none()).count();
    let left = world.contents(object).unwrap();
    assert!(
        open > 36 && left.anchored && 2 * left.fragments().len() > room.graph.fragments().len(),
        "{open}"
    );
}

#[test]
fn a_room_from_a_kit_stands_lets_a_shot_through_its_window_and_is_holed_by_a_grenade() {
    let plain = part(
        &[painted(&without_base(&cuboid("", [-2.0, 0.0, -0.125], [2.0, 3.0, 0.125])), "plaster")],
        60,
    );
    let front = part(
        &[painted(&without_base(&wall_with_window([-0.8, 0.9], [0.8, 2.3], 0.25)), "plaster")],
        40,
    );
    let floor = Part::block([2.2, 0.1, 2.2], 8, Material::CONCRETE).unwrap();
    let room = room(&floor, &plain, &front, &plain);
    assert_stands_has_a_window_and_is_holed(&room, 1.6);

    // It is one model, with each part's look in its place, and each material once.
    let (asset, mut file) = (room.to_asset().unwrap(), Vec::new());
    for (id, (mesh, volume)) in (0..).zip(asset.meshes().iter().zip(room.graph.volumes().unwrap()))
    {
        assert_near([enclosed(mesh) as f32], [*volume], 1e-4);
        let normal = glam::Vec3::from(mesh.vertices()[mesh.triangles()[0][0] as usize].normal);
        assert!(normal.dot(facing(corners(mesh).next().unwrap()).normalize()) > 0.99, "{id}");
    }
    asset.write_glb(&mut file).unwrap();
    let names = Vec::from_iter(
        gltf::Gltf::from_slice(&file).unwrap().materials().map(|m| m.name().unwrap().to_owned()),
    );
    assert_eq!(names, ["outer", "inner", "plaster", "plaster_inner"]);
    let again = Import::new().bytes(&file).unwrap().graph;
    assert_near(again.fragments().as_flattened(), room.graph.fragments().as_flattened(), 1e-3);
    assert_eq!((again.anchors(), again.islands().len()), (room.graph.anchors(), 1));
}

#[test]
fn a_part_can_cut_its_own_opening() {
    let wall =
        Fracture::mesh(&[painted(&cuboid("", [-2.0, 0.0, -0.1], [2.0, 3.0, 0.1]), "plaster")]);
    let door = Part::block([0.5, 1.0, 0.15], 1, Material::TIMBER).unwrap().cutting_its_opening();
    for count in [1, 120] {
        let (mut assembly, whole) =
            (Assembly::new(), wall.clone().with_pieces(count).build().unwrap());
        assembly.add(&Part::from_asset(&whole.to_asset(), Material::BRICK), Placement::IDENTITY);
        assembly.add(&door, Placement::at([0.0, 1.5, 0.0]));
        let welded = assembly.weld().unwrap();
        assert_eq!((&welded.warnings[..], welded.graph.islands().len()), (&[][..], 1));
        let rest = welded.parts[0].part.graph();
        assert_eq!(rest.fragments().len() < count, count > 1);
        assert_near(
            [volume(rest), areas(&welded.graph)[rest.bonds().len()..].iter().sum()],
            [2.0, 1.2],
            5e-3,
        );
        assert_eq!(stops(rest, grid([-0.49, 0.51], [0.49, 2.49])), [false; 144]);
        assert_eq!(stops(&welded.graph, grid([-1.0, 0.1], [1.0, 2.9])), [true; 144]);

        let asset = welded.to_asset().unwrap();
        let meshes = &asset.meshes()[..rest.fragments().len()];
        meshes.iter().for_each(assert_closed);
        assert_near([meshes.iter().map(enclosed).sum::<f64>() as f32], [2.0], 1e-3);
        let bonded: f32 = areas(rest).iter().sum();
        assert_near([area(meshes, true)], [2.0 * bonded], 0.01 * bonded);
        for (id, mesh) in (0..).zip(meshes) {
            assert_eq!(
                mesh.name(),
                whole.meshes()[welded.origin(id).unwrap().fragment as usize].name()
            );
        }
    }
}

#[test]
fn a_part_may_be_mirrored() {
    let wedge =
        Fracture::hull([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]]);
    let wedge: Asset = wedge.with_pieces(1).build().unwrap().to_asset();
    let mut assembly = Assembly::new();
    assembly.add(&Part::from_asset(&wedge, Material::STEEL), Placement::IDENTITY.with_scale(-2.0));
    let mirrored = assembly.weld().unwrap().to_asset().unwrap();
    assert_near(mirrored.graph().fragments()[0], [-0.5, -1.0, -1.5], 1e-6);
    assert_near([enclosed(&mirrored.meshes()[0]) as f32], [8.0], 1e-5);

    let level = |scale: &str| {
        let graph = shockfront::level::graph_to_json("", wedge.graph());
        let part = format!(r#"{{"graph": 0, "scale": {scale}, "rotation": [1, 2, 3, 4]}}"#);
        Level::from_json(format!(
            r#"{{"version": 1, "graphs": [{graph}, {{"assembly": {{"parts": [{part}]}}}}]}}"#
        ))
    };
    for signs in
        (0..8).map(|bits| [1, 2, 4].map(|bit| if bits & bit == 0 { 1.0_f32 } else { -1.0 }))
    {
        let turn = glam::Quat::from_xyzw(1.0, 2.0, 3.0, 4.0).normalize();
        let expected = turn * (glam::Vec3::new(0.25, 0.5, 0.75) * glam::Vec3::from(signs));
        assert_near(
            level(&format!("{signs:?}")).unwrap().graphs[1].graph.fragments()[0],
            expected.to_array(),
            1e-5,
        );
    }
    assert_refused(level("[1, 2, 1]"), "give its graph a `scale`");
}
