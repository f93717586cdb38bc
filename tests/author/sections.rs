//! The section of a bond: its closed forms, and all that must carry it.

use glam::{Mat3, Quat, Vec3};
use serde_json::{Value, json};
use shockfront::author::{Assembly, Cell, Fracture, Fractured, Import, Mesh, Part, scaled};
use shockfront::level::{Level, graph_to_json};
use shockfront::{Backend, Error, Graph, Material, Placement, Section, World};

use crate::common::*;
use crate::golden::{GOLDEN_SECTION_HASH, section_hash};
use crate::support::engine;

/// It is the same for either direction of the axis, and for any axis of a square.
fn second_moments(Section { axis, sides }: Section, normal: [f32; 3]) -> [f32; 9] {
    let outer = |v: Vec3| Mat3::from_cols(v * v.x, v * v.y, v * v.z);
    let (axis, normal) = (Vec3::from(axis), Vec3::from(normal));
    (outer(axis * sides[0]) + outer(normal.cross(axis) * sides[1])).to_cols_array()
}

#[track_caller]
fn assert_section(graph: &Graph, bond: u32, axis: [f32; 3], sides: [f32; 2]) {
    let (found, normal) = (graph.section(bond).unwrap(), graph.bonds()[bond as usize].normal);
    assert_near(found.sides, sides, 1e-3 * sides[0]);
    let [found, expected] = [found, Section { axis, sides }].map(|s| second_moments(s, normal));
    assert_near(found, expected, 2e-3 * sides[0] * sides[0]);
}

/// Apart from slivers, which either graph may lack.
#[track_caller]
fn assert_same_sections(actual: &Graph, expected: &Graph) {
    let faces = (0..).zip(expected.bonds()).filter(|(_, bond)| bond.area > 0.01);
    for (id, bond) in faces {
        let twin = pairs(actual).iter().position(|&pair| pair == (bond.a, bond.b)).unwrap();
        let Section { axis, sides } = expected.section(id).unwrap();
        assert_section(actual, twin as u32, axis, sides);
    }
}

/// Two prisms, one on the other, with this outline in x and z.
fn stacked(outline: &[[f32; 2]], place: impl Fn([f32; 3]) -> [f32; 3]) -> [Cell; 2] {
    [0.0, 1.0].map(|foot| {
        let corners = outline.iter().flat_map(|&[x, z]| [[x, foot, z], [x, foot + 1.0, z]]);
        Cell::hull(corners.map(&place)).unwrap()
    })
}

/// As cells, as meshes and as parts.
fn bonded_every_way(cells: [Cell; 2]) -> [Graph; 3] {
    let mut assembly = Assembly::new();
    for cell in &cells {
        let alone = Fractured::from_cells([cell.clone()]).unwrap();
        assembly.add(&Part::new(alone.graph(), Material::STEEL), Placement::IDENTITY);
    }
    let meshes = import(&cells.each_ref().map(|cell| Mesh::from_cell("", cell))).graph;
    [Fractured::from_cells(cells).unwrap().graph().clone(), meshes, assembly.weld().unwrap().graph]
}

fn block() -> Fractured {
    Fracture::cuboid([1.0; 3]).with_pieces(20).build().unwrap()
}

#[test]
fn a_rectangle_at_any_angle_is_its_own_section() {
    for degrees in [0.0_f32, 20.0, 45.0, 90.0, 135.0] {
        let turn = Quat::from_rotation_y(degrees.to_radians());
        let place = |point| tilt((turn * Vec3::from(point) + 30.0).into());
        let cells = stacked(&[[0.0, 0.0], [3.0, 0.0], [3.0, 0.2], [0.0, 0.2]], place);
        for graph in bonded_every_way(cells) {
            assert_section(&graph, 0, tilt((turn * Vec3::X).into()), [3.0, 0.2]);
        }
    }
}

#[test]
fn a_triangle_has_the_rectangle_of_its_second_moments() {
    // With a base b and a height h, they are b² / 24 and h² / 18 for each unit of area.
    for graph in bonded_every_way(stacked(&[[-2.0, 0.0], [2.0, 0.0], [0.0, 1.0]], tilt)) {
        assert_section(&graph, 0, tilt([1.0, 0.0, 0.0]), [8_f32.sqrt(), (2.0_f32 / 3.0).sqrt()]);
    }
}

#[test]
fn two_patches_have_their_moments_about_the_common_centroid() {
    let solid = |low, high| shockfront::Solid::cuboid(0, low, high);
    let part = |solids: Vec<_>| {
        let graph = Graph::new([[0.0; 3]], []).unwrap().with_solids(solids).unwrap();
        Part::new(&graph, Material::STEEL)
    };
    let feet = [-2.0, 1.0].map(|x| solid([x, 0.0, 0.0], [x + 1.0, 1.0, 0.5]));
    let mut assembly = Assembly::new();
    assembly.add(&part(vec![solid([-3.0, -1.0, -3.0], [3.0, 0.0, 3.0])]), Placement::IDENTITY);
    assembly.add(&part(feet.to_vec()), Placement::IDENTITY);
    let long = (1.0 + 12.0 * 1.5_f32 * 1.5).sqrt();
    assert_section(&assembly.weld().unwrap().graph, 0, [1.0, 0.0, 0.0], [long, 0.5]);
}

#[test]
fn a_sunk_post_has_its_cross_section_and_sheets_that_touch_have_their_edge() {
    let beam = cuboid("", [-2.0, 0.0, -0.5], [2.0, 1.0, 0.5]);
    let post = cuboid("", [0.0, -3.0, -0.2], [0.1, 0.3, 0.2]);
    assert_section(&import(&[beam, post]).graph, 0, [0.0, 0.0, 1.0], [0.4, 0.1]);

    let sheet = |x: f32| {
        let [a, b, c, d] =
            [[x, 0.0], [x + 1.0, 0.0], [x + 1.0, 2.0], [x, 2.0]].map(|[x, y]| [x, y, 0.0]);
        soup("", [[a, b, c], [a, c, d]])
    };
    let sheets = Import::new().with_gap(0.01).meshes(&[0.0, 1.0].map(sheet)).unwrap();
    assert_section(&sheets.graph, 0, [0.0, 1.0, 0.0], [2.0, 0.01]);
}

#[test]
fn every_bond_that_is_made_has_a_section_that_covers_it() {
    let bricks = Fractured::brick_wall([1.0, 0.5, 0.1], [0.5, 0.25, 0.2]).unwrap();
    let doorway = bricks.with_opening([-0.3, -1.0, -1.0], [0.3, 0.1, 1.0]).unwrap();
    let made = [block(), bricks, doorway].map(|pieces| pieces.graph().clone());
    let files = ["arch.glb", "overlap_1cm.glb", "uncapped.glb"].map(|name| file(name).graph);
    for graph in made.iter().chain(&files) {
        for (id, bond) in (0..).zip(graph.bonds()) {
            let [long, short] = graph.section(id).unwrap().sides;
            assert!(long * short >= 0.949 * bond.area, "{long} by {short} for {bond:?}");
        }
    }
}

#[test]
fn sections_are_the_same_on_every_machine() {
    assert_eq!(section_hash(), GOLDEN_SECTION_HASH);
}

#[test]
fn a_stretched_or_placed_graph_has_the_sections_of_its_moved_cells() {
    let block = block();
    let of_moved = |to: &dyn Fn(Vec3) -> Vec3| {
        let moved = |cell: &Cell| {
            Cell::new(cell.points().iter().map(|&p| to(p.into())), cell.faces().to_vec()).unwrap()
        };
        Fractured::from_cells(block.cells().iter().map(moved)).unwrap().graph().clone()
    };
    for scale in [Vec3::new(3.0, 0.5, 1.25), Vec3::new(-2.0, 1.0, 0.5)] {
        assert_same_sections(&scaled(block.graph(), scale).unwrap(), &of_moved(&|p| p * scale));
    }
    let (turn, mut assembly) = (Quat::from_scaled_axis(Vec3::new(0.3, 1.0, -0.5)), Assembly::new());
    let placement = Placement::at([5.0; 3]).with_rotation(turn).with_scale(2.5);
    assembly.add(&Part::new(block.graph(), Material::STEEL), placement);
    assert_same_sections(&assembly.weld().unwrap().graph, &of_moved(&|p| turn * p * 2.5));

    let squares = block.graph().earlier_form();
    assert_eq!(scaled(&squares, [2.0, 1.0, 1.0]).unwrap().sections(), None);
}

#[test]
fn an_exported_model_imports_with_the_same_sections() {
    let block = block();
    assert_same_sections(&Import::new().bytes(&block.to_glb()).unwrap().graph, block.graph());
}

/// The block with a section on every other bond.
fn mixed() -> Graph {
    let graph = block().graph().clone();
    let every_other =
        (0..graph.bonds().len() as u32).map(|id| graph.section(id).filter(|_| id % 2 == 0));
    graph.clone().with_sections(every_other).unwrap()
}

fn read(graph: &Value) -> shockfront::Result<Graph> {
    let level = Level::from_json(json!({"version": 1, "graphs": [graph]}).to_string().as_bytes())?;
    Ok(level.graphs[0].graph.clone())
}

#[test]
fn json_keeps_sections_bond_by_bond() {
    for graph in [mixed(), mixed().earlier_form()] {
        let text = graph_to_json("", &graph);
        assert_eq!(
            text.matches("section").count(),
            graph.sections().map_or(0, |all| all.len().div_ceil(2))
        );
        assert!(read(&serde_json::from_str(&text).unwrap()).unwrap() == graph);
    }
}

#[test]
fn a_bad_section_is_refused_by_bond_and_field() {
    let with = |section: Value| {
        let square = json!({"a": 0, "b": 1, "centroid": [0, 0, 0], "normal": [1, 0, 0], "area": 1});
        let mut bonds = [square.clone(), square];
        bonds[1]["section"] = section;
        read(&json!({"fragments": [[0, 0, 0], [1, 0, 0]], "bonds": bonds}))
    };
    assert_eq!(with(Value::Null).unwrap().sections(), None);
    for (axis, sides, words) in [
        (json!([0, 2, 0]), json!([2, 1]), "bond 1: section: axis: its length is 2"),
        (json!([1, 0, 0]), json!([2, 1]), "bond 1: section: axis: it is not at a right angle"),
        (json!([0, 1, 0]), json!([1, 2]), "bond 1: section: sides: the longer comes first"),
        (json!([0, 1, 0]), json!([1, -1]), "bond 1: section: sides: -1 is negative"),
        (json!([0, 1, 0]), json!([1]), "bonds[1].section.sides"),
        (json!([0, null, 0]), json!([2, 1]), "bonds[1].section.axis"),
    ] {
        assert_refused(with(json!({"axis": axis, "sides": sides})), words);
    }
    let endless = Section { axis: [0.0, 1.0, 0.0], sides: [f32::INFINITY, 1.0] };
    let pair = with(Value::Null).unwrap();
    assert_refused(pair.clone().with_sections([endless; 2]), "bond 0: section: sides: inf");
    assert_refused(pair.with_sections([endless]), "sections: there are 1, for 2 bonds");
}

fn world() -> World {
    World::new(engine(Backend::Cpu))
}

fn only_graph(world: &World) -> &Graph {
    let scene = world.scene();
    scene.graph(scene.graph_of(scene.objects().next().unwrap()).unwrap()).unwrap()
}

/// An empty save, a packet that adds an object of the graph, a save that names it, and a whole save.
fn stored(graph: &Graph) -> [Vec<u8>; 4] {
    let mut owner = world();
    owner.record_packets(true).unwrap();
    let empty = owner.save().unwrap();
    let id = owner.add_graph(graph.clone()).unwrap();
    owner.add_object(id, Placement::IDENTITY).unwrap();
    owner.step(&[]).unwrap();
    [
        empty,
        owner.packet().unwrap(),
        owner.save_without_graphs(|_| true).unwrap(),
        owner.save().unwrap(),
    ]
}

#[test]
fn saves_and_packets_keep_sections_and_tell_graphs_apart_by_them() {
    let (graph, squares, mut copy) = (mixed(), mixed().earlier_form(), world());
    let [empty, packet, named, whole] = stored(&graph);
    let missing = Error::MissingGraph(graph.content_hash());
    assert_eq!(copy.load_with_graphs(&named, [&squares]), Err(missing));
    copy.load(&whole).unwrap();
    assert!(*only_graph(&copy) == graph);

    copy.load_with_graphs(&empty, [&squares, block().graph(), &graph]).unwrap();
    copy.apply_packet(&packet).unwrap();
    assert!(*only_graph(&copy) == graph);
}

#[test]
fn what_names_a_graph_without_sections_opens_with_the_same_fracture() {
    let (fracture, squares) = (block(), block().graph().earlier_form());
    let [empty, packet, named, _] = stored(&squares);
    let [mut loaded, mut copy] = [world(), world()];
    loaded.load_with_graphs(&named, [fracture.graph()]).unwrap();
    copy.load_with_graphs(&empty, [fracture.graph()]).unwrap();
    copy.apply_packet(&packet).unwrap();
    assert!(*only_graph(&loaded) == squares && *only_graph(&copy) == squares);
}
