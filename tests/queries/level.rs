use shockfront::level::{Level, graph_to_json};
use shockfront::{
    Backend, Budget, Engine, Error, Graph, Limits, Material, Placement, Query, Region, Solid,
};

use crate::support::scenes::{Dice, lattice};

const LEVEL: &str = r#"{"version": 1,
 "graphs":  [{"name": "pair", "fragments": [[0,0,0], [1,0,0]],
              "bonds": [{"a": 0, "b": 1, "centroid": [0.5,0,0], "normal": [1,0,0], "area": 1}]}],
 "objects": [{"graph": 0, "translation": [0,0,0], "rotation": [0,0,0,1], "scale": 1}],
 "frames":  [{"queries": [{"kind": "radial", "center": [0,0,0], "min_radius": 0.25, "max_radius": 2}]}]}"#;

fn edited(from: &str, to: &str) -> Result<Level, Error> {
    assert!(LEVEL.contains(from), "{from}");
    Level::from_json(LEVEL.replace(from, to))
}

#[test]
fn a_byte_order_mark_crlf_and_utf_16_read_the_same() {
    let windows = format!("\u{feff}{}", LEVEL.replace('\n', "\r\n"));
    let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let plain = Level::from_json(LEVEL).unwrap();
    for bytes in [windows.into_bytes(), little, big] {
        let level = Level::from_json(bytes).unwrap();
        assert_eq!(level.graphs[0].graph, plain.graphs[0].graph);
        assert_eq!(level.frames[0].queries, [Query::radial([0.0; 3], 0.25, 2.0)]);
    }
}

#[test]
fn text_that_is_no_level_is_named_for_its_fault() {
    let latin_1 = LEVEL.replace("pair", "caf\u{e9}").chars().map(|letter| letter as u8).collect();
    for (bytes, words) in [(latin_1, "line 2 is not valid UTF-8"), (b"a,b\n".to_vec(), "not JSON")]
    {
        let error = Level::from_json(bytes).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_number_is_read_as_the_nearest_f32() {
    // Just above halfway between two floats: through an f64 it would round down.
    let level = edited("0.25", "1.00000005960464477540").unwrap();
    let Region::Radial { falloff, .. } = level.frames[0].queries[0].region else { unreachable!() };
    assert_eq!(falloff.min_radius, 1.0_f32.next_up());
}

#[test]
fn each_mistake_is_named_with_its_place() {
    for (from, to, message) in [
        (r#""version": 1"#, r#""version": 2, "graphs": 7, "new": 0"#, "version: 2 is unknown"),
        (r#""version": 1,"#, "", "version: it is missing"),
        ("objects", "objcts", "unknown field `objcts`"),
        ("translation", "position", "objects[0].position: unknown field `position`"),
        ("area", "aera", "graphs[0].bonds[0].aera: unknown field"),
        ("center", "centre", "frames[0].queries[0].centre: unknown field"),
        ("center", "origin", "frames[0].queries[0]: missing field `center`"),
        (r#""radial","#, r#""radial", "a": [0,0,0],"#, "this kind of query has no field `a`"),
        ("radial", "blast", "frames[0].queries[0].kind: unknown variant `blast`"),
        (r#""radial", "center""#, r#""spread", "point""#, "a spread must name its object"),
        (
            r#""radial","#,
            r#""radial", "object": 1,"#,
            "frame 0: query 0: object 1: it does not exist",
        ),
        ("2}]}]}", r#"2, "penetration": 0}]}]}"#, "penetration: 0 is not above zero"),
        (r#""radial", "center""#, r#""shot", "a": [1,0,0], "b""#, "has no field `min_radius`"),
        ("0.25", "1e39", "frames[0].queries[0].min_radius: number out of range"),
        ("0.25", "NaN", "frames[0].queries[0]"),
        ("0.25", "-Infinity", "a number must be finite"),
        (r#""scale": 1"#, r#""scale": null"#, "objects[0].scale: invalid type: null"),
        (r#""scale": 1"#, r#""material": {"toughness": null}"#, "toughness: invalid type: null"),
        (r#" "objects""#, r#"// props\n "objects""#, "JSON has no comments"),
        ("}]}]}", "}]}],}", "file: trailing comma"),
        (r#""b": 1"#, r#""b": 5"#, "graph 0: bond 0: fragment 5: it does not exist"),
        (r#""graph": 0"#, r#""graph": 1"#, "object 0: graph 1: it does not exist"),
        (r#""scale": 1"#, r#""scale": 0"#, "object 0: scale: 0 is not above zero"),
        (r#""scale": 1"#, r#""scale": 1, "scale": 2"#, "duplicate field `scale`"),
        ("[0,0,0,1]", "[0,0,0,0]", "object 0: rotation: the quaternion is zero"),
        (r#""scale": 1"#, r#""anchors": [2]"#, "object 0: anchors: fragment 2"),
        (r#""scale": 1"#, r#""material": {"toughness": -1}"#, "objects[0].material: toughness: -1"),
        ("}]}]}", "}]}]} x", "trailing characters"),
    ] {
        let error = edited(from, to).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// A level with every whole-number field, each followed by `~`.
const WHOLE_NUMBERS: &str = r#"{"version": 1~, "seed": 9007199254740991~,
 "budget": {"pieces_per_split": 1~, "pieces_per_frame": 2~, "pieces_alive": 3~, "min_fragments": 4~},
 "graphs": [{"fragments": [[0,0,0], [1,0,0]], "anchors": [1~],
             "bonds": [{"a": 0~, "b": 1~, "centroid": [0.5,0,0], "normal": [1,0,0], "area": 1}]}],
 "objects": [{"graph": 0~, "layers": 4294967295~, "anchors": [0~],
              "bond_materials": [{"bond": 0~, "material": {"toughness": 2}}]}],
 "frames": [{"moves": [{"object": 0~, "translation": [1,0,0]}],
             "forces": [{"object": 0~, "bond": 0~, "force": 1}],
             "queries": [{"kind": "radial", "object": 0~, "layers": 6~,
                          "center": [0,0,0], "min_radius": 1, "max_radius": 2}]}]}"#;

fn assert_same(actual: &Level, expected: &Level) {
    assert_eq!(format!("{actual:?}"), format!("{expected:?}"));
    let graphs = |level: &Level| Vec::from_iter(level.graphs.iter().map(|g| g.graph.clone()));
    assert_eq!(graphs(actual), graphs(expected));
}

#[test]
fn every_whole_number_may_be_written_as_a_decimal() {
    let [plain, decimal, exponent] =
        ["", ".0", "e0"].map(|end| Level::from_json(WHOLE_NUMBERS.replace('~', end)).unwrap());
    assert_eq!((plain.seed, plain.objects[0].layers), ((1 << 53) - 1, u32::MAX));
    let budget = Budget::default().with_pieces_per_split(1).with_pieces_per_frame(2);
    assert_eq!(plain.budget, budget.with_pieces_alive(3).with_min_fragments(4));
    assert_same(&decimal, &plain);
    assert_same(&exponent, &plain);
}

#[test]
fn a_number_that_is_not_exactly_a_whole_one_in_range_is_refused() {
    for number in ["0.5", "-1", "-1.0", "4294967296", "4294967296.0", "1e30", "null", "\"1\""] {
        let error = edited(r#""b": 1"#, &format!(r#""b": {number}"#)).unwrap_err().to_string();
        assert!(error.starts_with("graphs[0].bonds[0].b: invalid"), "{error}");
        assert!(error.contains("a whole number from 0 to 4294967295"), "{error}");
    }
    let seed = |seed: &str| Level::from_json(format!(r#"{{"version": 1, "seed": {seed}}}"#));
    assert_eq!(seed("18446744073709551615").unwrap().seed, u64::MAX);
    assert!(seed("9007199254740993.0").unwrap_err().to_string().contains("no decimal point"));
}

#[test]
fn null_for_a_name_a_list_a_material_or_a_flag_leaves_it_out() {
    let level = r#"{"version": 1, ^"material"$ ^"budget"$
     "graphs": [{^"name"$ ^"anchors"$ ^"material"$ ^"names"$ ^"volumes"$ ^"model"$
                 "fragments": [], "bonds": []}],
     "objects": [{^"material"$ ^"bond_materials"$ ^"anchors"$ "graph": 0},
                 {"graph": 0, "material": {^"unbreakable"$ "toughness": 1}}],
     "frames": [{^"moves"$ ^"forces"$ "queries": []}, {^"queries"$ "moves": []}]}"#;
    let read = |json: &str| Level::from_json(json).unwrap();
    let without: String = level.split(['^', '$']).step_by(2).collect();
    assert_same(&read(&level.replace('^', "").replace('$', ": null,")), &read(&without));
    let no_lists = r#"{"version": 1, "graphs": null, "objects": null, "frames": null}"#;
    assert_same(&read(no_lists), &Level::default());
    let named = edited(r#""name": "pair""#, r#""names": ["left", null]"#).unwrap();
    assert_eq!(named.graphs[0].graph.names().unwrap(), ["left", ""]);
}

#[test]
fn an_error_escapes_what_a_terminal_would_act_on() {
    for field in ["objects", "translation", "area", "radial"] {
        let error = edited(field, r"é\u001b[2J\n\u009b\u202e").unwrap_err().to_string();
        assert!(error.contains(r"`é\u{1b}[2J\n\u{9b}\u{202e}`"), "{error:?}");
        assert!(!error.contains(char::is_control), "{error:?}");
    }
}

#[test]
fn every_truncation_is_an_error() {
    for len in 0..LEVEL.len() {
        assert!(Level::from_json(&LEVEL[..len]).is_err(), "{len}");
    }
}

#[test]
fn a_move_keeps_what_it_leaves_out() {
    let frames = r#""frames": [{"moves": [{"object": 0, "translation": [1,0,0], "scale": 3}]},
        {"moves": [{"object": 0, "translation": [2,0,0]}]}, "#;
    let level = edited(r#""frames":  ["#, frames).unwrap();
    assert_eq!(level.frames[1].moves[0].1, Placement::at([2.0, 0.0, 0.0]).with_scale(3.0));
}

#[test]
fn a_material_sets_only_the_fields_that_it_names() {
    let level = edited(r#""scale": 1"#, r#""material": {"toughness_per_area": 4}"#).unwrap();
    assert_eq!(level.objects[0].material, Material::toughness_per_area(4.0));
    assert_eq!(level.material, Material::default());
}

#[test]
fn a_written_graph_reads_back_to_the_same_bits() {
    let graph = lattice(&mut Dice::new(3), [4, 3, 2], 0.2).with_volumes([0.1; 24]).unwrap();
    let graph = graph.with_anchors([3]).unwrap().with_names(vec!["\"é[".to_owned(); 24]).unwrap();
    let json = format!(r#"{{"version": 1, "graphs": [{}]}}"#, graph_to_json("rock", &graph));
    assert_eq!(Level::from_json(json).unwrap().graphs[0].graph, graph);
}

#[test]
fn a_level_is_read_at_each_limit_and_refused_one_past_it() {
    type Field = fn(&mut Limits) -> &mut usize;
    let fields: [(&str, usize, Field); 8] = [
        ("file_bytes", LEVEL.len(), |limits| &mut limits.file_bytes),
        ("nesting", 6, |limits| &mut limits.nesting),
        ("graphs", 1, |limits| &mut limits.graphs),
        ("fragments", 2, |limits| &mut limits.fragments),
        ("bonds", 1, |limits| &mut limits.bonds),
        ("objects", 1, |limits| &mut limits.objects),
        ("frames", 1, |limits| &mut limits.frames),
        ("queries", 1, |limits| &mut limits.queries),
    ];
    for (name, needed, field) in fields {
        let mut limits = Limits::default();
        *field(&mut limits) = needed;
        assert!(Level::from_json_with_limits(LEVEL, limits).is_ok(), "{name}");
        *field(&mut limits) -= 1;
        let refusal = Level::from_json_with_limits(LEVEL, limits).unwrap_err();
        assert_eq!(refusal, Error::Limit { name, limit: needed - 1 });
    }
}

const MATERIALS: &str = r#"{"version": 1, "material": "concrete",
 "materials": {"oak": {"base": "timber", "density": 700, "id": 3.0}, "glass": {"crush": 2}},
 "graphs": [{"fragments": [[0,0,0], [1,0,0], [2,0,0]], "material": "oak",
             "bonds": [{"a": 0, "b": 1, "centroid": [0.5,0,0], "normal": [1,0,0], "area": 1}],
             "materials": {"glue": {"base": "glass", "infinite": ["max_force"]}},
             "fragment_materials": ["glass", null, {"resistance": 0.25}],
             "bond_materials": [{"bond": 0, "material": "glue"}],
             "solids": [{"fragment": 2, "points": [[0,0,0], [1,0,0], [0,1,0], [0,0,1]]}]}],
 "objects": [{"graph": 0, "material": "steel", "bond_materials": [{"bond": 0, "material": "mortar"}]}]}"#;

#[test]
fn a_name_is_the_graphs_then_the_levels_then_a_preset() {
    let level = Level::from_json(MATERIALS).unwrap();
    let oak = Material::TIMBER.with_density(700.0).with_id(3);
    let (graph, glass) = (&level.graphs[0].graph, Material::default().with_crush(2.0));
    assert_eq!((level.material, level.graphs[0].material), (Material::CONCRETE, oak));
    assert_eq!(Vec::from_iter(level.materials.values().copied()), [glass, oak]);
    let given = [Some(glass), None, Some(Material::default().with_resistance(0.25))];
    assert_eq!([0, 1, 2].map(|fragment| graph.fragment_material(fragment)), given);
    assert_eq!(graph.bond_material(0), Some(glass.with_max_force(f32::INFINITY)));
    assert_eq!(level.objects[0].material, Material::STEEL);
    assert_eq!(level.objects[0].bond_materials, [(0, Material::MORTAR)]);
    assert!(matches!(graph.solids(), [Solid { fragment: 2, points, .. }] if points.len() == 4));
}

#[test]
fn each_mistake_in_a_material_or_a_solid_is_named() {
    for (from, to, message) in [
        (r#""steel""#, r#""glue""#, "object 0: material `glue`: it does not exist"),
        (r#"["glass","#, r#"["glas","#, "graph 0: fragment 0: material `glas`"),
        (r#""timber""#, r#""oak""#, "materials: oak: material `oak`: it does not exist"),
        (r#""glass": {"#, r#""oak": {"#, "duplicate material `oak`"),
        ("null, ", "", "graph 0: fragment_materials: there are 2, for 3 fragments"),
        ("null", "7", "fragment_materials[1]: invalid type: integer `7`, expected a material"),
        ("0.25", "-1", "resistance: -1 is not zero or more"),
        ("0.25", "null", "resistance: invalid type: null"),
        (r#""crush""#, r#""crash""#, "materials.glass.crash: unknown field"),
        (r#""max_force""#, r#""density""#, "unknown variant `density`"),
        (r#""base": "glass""#, r#""max_force": 1"#, "infinite: it lists a field that is already"),
        (r#"0, "material": "glue""#, r#"1, "material": "glue""#, "bond material 0: bond 1: it"),
        (r#""fragment": 2"#, r#""fragment": 3"#, "graph 0: solid 0: fragment 3: it does not exist"),
        (", [0,0,1]]", "]", "graph 0: solid 0: points: there are 3"),
        ("[0,0,1]]", "[1,1,0]]", "the solid is flat"),
    ] {
        assert!(MATERIALS.contains(from), "{from}");
        let error = Level::from_json(MATERIALS.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_written_graph_keeps_its_solids_and_materials_in_any_level() {
    let endless = Material::toughness_per_area(f32::INFINITY).with_shear(f32::INFINITY);
    let graph = Level::from_json(MATERIALS).unwrap().graphs.remove(0).graph;
    let few = [Some(Material::GLASS), None, Some(endless.with_threshold(0.1).with_id(u32::MAX))];
    // More than one `materials` may name.
    let many = Graph::new(vec![[0.0; 3]; 66_000], []).unwrap();
    let many = many.with_fragment_materials((0..66_000).map(|id| Material::default().with_id(id)));
    for graph in [graph.with_fragment_materials(few).unwrap(), many.unwrap()] {
        let json = graph_to_json("", &graph);
        let json =
            format!(r#"{{"version": 1, "materials": {{"glass": {{}}}}, "graphs": [{json}]}}"#);
        assert_eq!(Level::from_json(json).unwrap().graphs[0].graph, graph);
    }
}

#[test]
fn a_query_may_have_cover_fragments_and_an_impulse() {
    let level = edited("2}]}]}", r#"2, "penetration": 3, "fragments": true, "impulse": 4}]}]}"#);
    let blast = Query::radial([0.0; 3], 0.25, 2.0).with_penetration(3.0).with_fragments();
    assert_eq!(level.unwrap().frames[0].queries, [blast.with_impulse(4.0)]);
    let shot = r#"{"version": 1, "frames": [{"queries": [{"kind": "shot", "a": [0,0,0], "b": [1,0,0]}]}]}"#;
    assert!(Level::from_json(shot).unwrap_err().to_string().contains("a shot needs one"));
}

#[test]
fn a_shot_meets_the_narrowest_resistance_in_a_scene() {
    let slab = r#""fragments": [[0,0,0]], "bonds": [], "solids": [{"fragment": 0, "points":
        [[0,-1,-1], [0,-1,1], [0,1,-1], [0,1,1], [1,-1,-1], [1,-1,1], [1,1,-1], [1,1,1]]}]"#;
    let level = Level::from_json(format!(
        r#"{{"version": 1, "material": {{"resistance": 2}},
        "graphs": [{{{slab}}}, {{{slab}, "material": {{"resistance": 4}}}}],
        "objects": [{{"graph": 0}}, {{"graph": 1, "translation": [2,0,0]}},
                    {{"graph": 1, "translation": [4,0,0], "material": {{"resistance": 8}}}}],
        "frames": [{{"queries": [{{"kind": "shot", "a": [-1,0,0], "b": [7,0,0], "penetration": 10}}]}}]}}"#
    ))
    .unwrap();
    let (queries, mut engine) = (&level.frames[0].queries, Engine::new(Backend::Cpu).unwrap());
    let in_scene = engine.evaluate(&level.scene().unwrap(), queries).unwrap().shots()[0].stop;
    assert!((in_scene.unwrap().point[0] - 4.5).abs() < 1e-3, "{in_scene:?}");
}

#[test]
fn solids_and_their_points_count_towards_the_limits() {
    for (solids, solid_points, refusal) in
        [(1, 4, None), (0, 4, Some("solids")), (1, 3, Some("solid_points"))]
    {
        let mut limits = Limits::default();
        (limits.solids, limits.solid_points) = (solids, solid_points);
        let name = Level::from_json_with_limits(MATERIALS, limits).err().map(|error| match error {
            Error::Limit { name, .. } => name,
            other => panic!("{other}"),
        });
        assert_eq!(name, refusal);
    }
}
