//! Writing a whole level as a file, so that another program or version can be given the same work.

use serde::Serialize;
use serde_json::{Value, json};

use super::material::MaterialFields;
use super::write::graph_entry;
use super::{Frame, Level, LevelObject};
use crate::{Falloff, Material, Placement, Query, Region};

/// The level, with every model, assembly and material spelled out. It reads back to the same bits.
pub fn level_entry(level: &Level) -> impl Serialize {
    let graphs = level.graphs.iter().map(|entry| {
        let graph = json!(graph_entry(&entry.name, &entry.graph));
        merged([graph, json!({"material": material(entry.material)})])
    });
    merged([json!({
        "version": 1,
        "seed": level.seed,
        "material": material(level.material),
        "budget": level.budget,
        "time_step": level.time_step,
        "gravity": level.gravity,
        "stress": {
            "budget": level.stress.budget,
            "push_time": level.stress.push_time,
        },
        "rubble": level.rubble,
        "graphs": Vec::from_iter(graphs),
        "objects": Vec::from_iter(level.objects.iter().map(object)),
        "frames": Vec::from_iter(level.frames.iter().map(frame)),
    })])
}

/// The fields of these objects, without those that are null.
fn merged<const N: usize>(objects: [Value; N]) -> Value {
    let fields = objects.into_iter().flat_map(|object| match object {
        Value::Object(fields) => fields,
        _ => Default::default(),
    });
    fields.filter(|(_, value)| !value.is_null()).collect()
}

fn material(material: Material) -> Option<MaterialFields> {
    (material != Material::default()).then(|| MaterialFields::new(None, material))
}

fn placement(Placement { translation, rotation, scale }: Placement) -> Value {
    json!({"translation": translation, "rotation": rotation, "scale": scale})
}

fn object(object: &LevelObject) -> Value {
    let of_bond =
        |&(bond, given)| json!({"bond": bond, "material": MaterialFields::new(None, given)});
    let fields = json!({
        "graph": object.graph,
        "layers": object.layers,
        "material": material(object.material),
        "bond_materials": Vec::from_iter(object.bond_materials.iter().map(of_bond)),
        "anchors": object.anchors,
    });
    merged([fields, placement(object.placement)])
}

fn frame(Frame { moves, forces, loads, queries }: &Frame) -> Value {
    let moves =
        moves.iter().map(|&(id, to)| merged([json!({"object": id.index()}), placement(to)]));
    let forces = forces
        .iter()
        .map(|(id, bond, force)| json!({"object": id.index(), "bond": bond, "force": force}));
    let loads = loads.iter().map(|(id, load)| {
        json!({"object": id.index(), "point": load.point, "force": load.force, "fragment": load.fragment})
    });
    json!({
        "moves": Vec::from_iter(moves),
        "forces": Vec::from_iter(forces),
        "loads": Vec::from_iter(loads),
        "queries": Vec::from_iter(queries.iter().map(query)),
    })
}

fn query(query: &Query) -> Value {
    let blast = |fields, Falloff { min_radius, max_radius }| {
        merged([fields, json!({"min_radius": min_radius, "max_radius": max_radius})])
    };
    let region = match query.region {
        Region::Radial { center, falloff } => {
            blast(json!({"kind": "radial", "center": center}), falloff)
        }
        Region::Capsule { a, b, falloff } => {
            blast(json!({"kind": "capsule", "a": a, "b": b}), falloff)
        }
        Region::Directional { origin, direction, falloff } => {
            blast(json!({"kind": "directional", "origin": origin, "direction": direction}), falloff)
        }
        Region::SweptTriangle { corners: [a, b, c] } => {
            json!({"kind": "swept_triangle", "a": a, "b": b, "c": c})
        }
        Region::SweptQuad { corners: [a, b, c, d] } => {
            json!({"kind": "swept_quad", "a": a, "b": b, "c": c, "d": d})
        }
        Region::Spread { point, falloff, stop_at_broken } => blast(
            json!({"kind": "spread", "point": point, "stop_at_broken": stop_at_broken}),
            falloff,
        ),
        Region::Shot { a, b } => json!({"kind": "shot", "a": a, "b": b}),
    };
    let fields = json!({
        "object": query.object.map(|id| id.index()),
        "layers": query.layers,
        "above": query.above,
        "damage": query.damage,
        "penetration": query.penetration,
        "fragments": query.fragments,
        "impulse": query.impulse,
    });
    merged([region, fields])
}
