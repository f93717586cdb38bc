//! What can be checked of the shaders without a device.

use std::mem::offset_of;

use naga::back::{hlsl, msl, spv};
use naga::{AddressSpace, Expression, Literal, Module, TypeInner};

use super::parse;
use super::scenes::Dice;
use crate::backend::gpu::layout::{self, BondOrder, DamageObject, Kind, Object, Status};
use crate::backend::gpu::memory::hulls;
use crate::backend::gpu::open::probe::Operation;
use crate::backend::gpu::passes::pipelines;
use crate::backend::gpu::passes::stress::{phases, program, set_up, words};
use crate::backend::gpu::shaders;
use crate::math::bounds::{Aabb, Bound};
use crate::stress::{self, formulas, progress, stiffness};
use crate::{Material, cover};

/// How `pairs.wgsl` widens a reach.
const REACH_FACTOR: f32 = 1.0001;
const REACH_MARGIN: f32 = 1.1e-18;
const MAX_CULLED_RADIUS: f32 = 1e18;

fn modules() -> Vec<Module> {
    shaders::ALL.iter().map(|shader| parse(&shader.source()).0).collect()
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    for shader in shaders::ALL {
        let (module, info) = parse(&shader.source());
        let spirv = spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap();
        assert_eq!(spirv[0], 0x0723_0203, "{}", shader.name);

        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(metal.entry_point_names.iter().all(Result::is_ok), "{}", shader.name);

        let (mut text, options, stage) = Default::default();
        let direct3d = hlsl::Writer::<&mut String>::new(&mut text, &options, &stage)
            .write(&module, &info, None);
        assert!(direct3d.unwrap().entry_point_names.iter().all(Result::is_ok), "{}", shader.name);
    }
}

#[test]
fn structs_have_the_same_layout_in_wgsl_and_rust() {
    let modules = modules();
    for &(name, size, fields) in layout::STRUCTS {
        let mut types = modules.iter().flat_map(|module| module.types.iter());
        let (_, found) = types.find(|(_, ty)| ty.name.as_deref() == Some(name)).expect(name);
        let TypeInner::Struct { members, span } = &found.inner else { panic!("{name}") };
        let in_wgsl: Vec<_> = (members.iter())
            .map(|member| (member.name.as_deref().unwrap(), member.offset as usize))
            .collect();
        assert_eq!((&in_wgsl[..], *span as usize), (fields, size), "{name}");
    }
}

#[test]
fn constants_have_the_same_value_in_wgsl_and_rust() {
    let modules = modules();
    let value = |name: &str| {
        modules.iter().find_map(|module| {
            let (_, found) =
                module.constants.iter().find(|(_, c)| c.name.as_deref() == Some(name))?;
            match module.global_expressions[found.init] {
                Expression::Literal(Literal::U32(value)) => Some(value),
                _ => None,
            }
        })
    };
    let word = |offset: usize| offset as u32 / 4;
    for (name, in_rust) in [
        ("BLOCK", crate::graph::BLOCK as u32),
        ("TILE", layout::TILE),
        ("GROUP", layout::GROUP),
        ("NONE", layout::NONE),
        ("FRAGMENT_RUN", layout::FRAGMENT_RUN),
        ("FRAGMENTS_PER_STEP", layout::FRAGMENTS_PER_STEP),
        ("THREADS_PER_FRAGMENT", layout::THREADS_PER_FRAGMENT),
        ("WALK_HEADER", layout::WALK_HEADER),
        ("STATUS_COUNT", word(offset_of!(Status, count))),
        ("STATUS_UNFINISHED", word(offset_of!(Status, unfinished))),
        ("STATUS_ROUNDS", word(offset_of!(Status, rounds))),
        ("STATUS_DECLINED", word(offset_of!(Status, declined))),
        ("STATUS_REDONE", word(offset_of!(Status, redone))),
        ("STATUS_UNKNOWN_KIND", word(offset_of!(Status, unknown_kind))),
        ("QUERY_WORDS", word(size_of::<layout::Query>())),
        ("IN_WORLD", layout::IN_WORLD),
        ("MATCHED", layout::MATCHED),
        ("RUN_WORDS", word(size_of::<layout::Run>())),
        ("OBJECT_ROTATION", word(offset_of!(Object, rotation))),
        ("OBJECT_SCALE", word(offset_of!(Object, scale))),
        ("OBJECT_PAGE", word(offset_of!(Object, page))),
        ("OBJECT_GRAPH", word(offset_of!(Object, graph))),
        ("OBJECT_DAMAGE", word(offset_of!(DamageObject, damage))),
        ("OBJECT_SCALING", word(offset_of!(DamageObject, scaling))),
        ("OBJECT_ANCHORS", word(offset_of!(DamageObject, anchors))),
        ("OBJECT_IDS_BY_PLACE", word(offset_of!(DamageObject, ids_by_place))),
        ("MIN_SQUARED_LENGTH", 1e-20_f32.to_bits()),
        ("MAX_CULLED_RADIUS", MAX_CULLED_RADIUS.to_bits()),
        ("REACH_FACTOR", REACH_FACTOR.to_bits()),
        ("REACH_MARGIN", REACH_MARGIN.to_bits()),
        ("BREAKABLE_WORDS", word(size_of::<layout::Breakable>())),
        ("REPORT_HEADER", crate::backend::REPORT_HEADER as u32),
        ("MAX_LABELS", layout::MAX_LABELS),
        ("MAX_GRAPH_ISLANDS", layout::MAX_GRAPH_ISLANDS),
        ("ANSWERED", layout::ANSWERED),
        ("DECLINED", layout::DECLINED),
        ("RADIAL", Kind::Radial as u32),
        ("CAPSULE", Kind::Capsule as u32),
        ("DIRECTIONAL", Kind::Directional as u32),
        ("BLADE", Kind::Blade as u32),
        ("SPREAD", Kind::Spread as u32),
        ("SHOT", Kind::Shot as u32),
        ("BY_HITS", BondOrder::ByHits as u32),
        ("GAVE_UP", layout::GAVE_UP),
        ("COVER_THREADS", layout::COVER_THREADS),
        ("BRANCHES", layout::BRANCHES),
        ("MAX_LEVELS", layout::MAX_LEVELS),
        ("COVER_BUDGET", layout::COVER_BUDGET),
        ("OCCLUDER_ITERATIONS", layout::OCCLUDER_ITERATIONS),
        ("STEP_ITERATIONS", layout::STEP_ITERATIONS),
        ("ROUND_ITERATIONS", layout::ROUND_ITERATIONS),
        ("MATRIX_AT", 6 + word(size_of::<layout::Occluder>())),
        ("OCCLUDER_WORDS", 6 + word(size_of::<layout::Occluder>()) + 9),
        ("NODE_WORDS", hulls::NODE_WORDS),
        ("PLANE_WORDS", hulls::PLANE_WORDS),
        ("SURFACE_WORKGROUPS", layout::SURFACE_WORKGROUPS),
        ("SURFACE_WORDS", layout::SURFACE_WORDS),
        ("MAX_LINES", cover::MAX_LINES),
        ("HALVINGS", cover::HALVINGS),
        ("ONE_EIGHTEENTH", (1.0_f32 / 18.0).to_bits()),
        ("FRAGMENT_BOX_WORDS", size_of::<crate::graph::FragmentBox>() as u32 / 4),
        ("SPENT", cover::SPENT),
        ("SPENT_FLOAT", (cover::SPENT as f32).to_bits()),
        ("NEVER_ENTERS", cover::NEVER_ENTERS.to_bits()),
        ("SMALLEST", cover::SMALLEST.to_bits()),
        ("LARGEST", cover::LARGEST.to_bits()),
        ("NEARLY_ZERO", 1e-20_f32.to_bits()),
        ("STATUS_WORDS", layout::STATUS_WORDS),
        ("SOLVE_THREADS", layout::SOLVE_THREADS),
        ("SOLVE_THREADS", stress::sums::GROUP as u32),
        ("PHASE_WORDS", word(size_of::<layout::Phase>())),
        ("KEEP", phases::Operation::Keep as u32),
        ("SCALE", phases::Operation::Scale as u32),
        ("SPRING", phases::Operation::Spring as u32),
        ("TRIANGLE", phases::Operation::Triangle as u32),
        ("SQUARE", phases::Operation::Square as u32),
        ("SUM", phases::Operation::Sum as u32),
        ("CARRY", phases::Operation::Carry as u32),
        ("STEP", phases::Operation::Step as u32),
        ("SUM_SPRINGS", phases::Operation::SumSprings as u32),
        ("SUM_COUPLINGS", phases::Operation::SumCouplings as u32),
        ("WEIGH", phases::Operation::Weigh as u32),
        ("PROGRESS", phases::Operation::Progress as u32),
        ("PLAIN", phases::PLAIN),
        ("TRANSPOSED", phases::TRANSPOSED),
        ("ROWS_PER_TURN", phases::ROWS_PER_TURN),
        ("STEP_ROW", program::STEP_ROW),
        ("IN_ROWS", words::IN_ROWS),
        ("IN_PATCH", words::IN_PATCH),
        ("OWN_MATRIX_WORDS", set_up::OWN_MATRIX_ROWS * words::ROW_WORDS),
        ("SMOOTHER", stiffness::Role::Smoother as u32),
        ("SOFTENING_ROOT", stiffness::Role::Coupling.scale().to_bits()),
        ("DAMPING_ROOT", stiffness::Role::Smoother.scale().to_bits()),
        ("RIDGE", stiffness::RIDGE.to_bits()),
        ("NEGLIGIBLE", stiffness::NEGLIGIBLE.to_bits()),
        ("MIN_LOAD", stress::problem::MIN_LOAD.to_bits()),
        ("SHEAR", formulas::SHEAR.to_bits()),
        ("ONE_LESS_SHEAR", (1.0 - formulas::SHEAR).to_bits()),
        ("NUMBER_ENTRIES", (formulas::SPRING as u32).div_ceil(words::ENTRY_WORDS)),
        ("NUMBER_ENTRIES", (stress::rating::FACE as u32).div_ceil(words::ENTRY_WORDS)),
        ("MAX_CHANGE", progress::MAX_CHANGE.to_bits()),
        ("MAX_IMBALANCE", progress::MAX_IMBALANCE.to_bits()),
        ("MEMORY", progress::MEMORY as u32),
        ("MIN_FROM_SAG", progress::MIN_FROM_SAG),
        ("MAX_ITERATIONS", progress::MAX_ITERATIONS),
        ("HIDDEN_BIT", 1.0_f32.to_bits() - stress::overload::NEAR_WORST.to_bits()),
        ("BY_ID", BondOrder::ById as u32),
        ("BY_PLACE", BondOrder::ByPlace as u32),
        ("BY_LIST", BondOrder::ByList as u32),
        ("COMPARE", Operation::Compare as u32),
        (
            "MAX_UNITS",
            crate::damage::Strength::new(Material::toughness(0.0))
                .shared_scale()
                .unwrap()
                .units(1.0),
        ),
        ("MIN_DETERMINANT", 1e-12_f32.to_bits()),
    ] {
        assert_eq!(value(name), Some(in_rust), "{name}");
    }
}

#[test]
fn each_kind_has_its_own_integer_mark() {
    let kinds = ["RADIAL", "CAPSULE", "DIRECTIONAL", "BLADE", "SPREAD"];
    for (index, (shader, kind)) in shaders::MARK_INTEGER.iter().zip(kinds).enumerate() {
        let source = shader.source();
        assert!(source.contains(&format!("const ONLY_KIND = {kind};")), "{}", shader.name);
        assert!(source.contains(&format!("const {kind} = {index}u;")), "{}", shader.name);
    }
}

#[test]
fn no_shader_needs_more_than_the_limits_that_are_checked() {
    for (shader, module) in shaders::ALL.iter().zip(modules()) {
        let shared =
            module.global_variables.iter().filter(|(_, v)| v.space == AddressSpace::WorkGroup);
        let bytes: u32 = shared.map(|(_, v)| module.types[v.ty].inner.size(module.to_ctx())).sum();
        let most = match shader.entry {
            "cover" => pipelines::COVER_WORKGROUP_BYTES,
            _ if shader.name == shaders::ISLANDS.name => pipelines::ISLANDS_WORKGROUP_BYTES,
            _ => pipelines::WORKGROUP_BYTES,
        };
        assert!(bytes <= most);
        for entry in &module.entry_points {
            assert!(entry.workgroup_size.iter().product::<u32>() <= pipelines::WORKGROUP_SIZE);
        }
    }
}

/// Puts each box exactly at a query's reach, and gives `may_reach` the worst of every rounding.
#[test]
fn culling_keeps_whatever_the_host_keeps_under_its_stated_error() {
    let dice = &mut Dice::new(1);
    let whole_ulp = 1.0 + f64::from(f32::EPSILON);
    let flushed_operands = 2.0 * f64::from(f32::MIN_POSITIVE);
    let mut checked = 0;
    for _ in 0..200_000 {
        let exponent = dice.below(190) as u32;
        let [p, q] = [0; 2].map(|_| [0; 3].map(|_| dice.extreme(exponent)));
        let reach = crate::math::vector::distance(p, q);
        let padded = reach * REACH_FACTOR + REACH_MARGIN;
        if padded >= MAX_CULLED_RADIUS {
            continue;
        }
        assert!(padded * padded >= Bound::new(Aabb::point(p), reach).radius_squared);
        let gaps = [0, 1, 2].map(|axis| {
            ((f64::from(p[axis]) - f64::from(q[axis])).abs() + flushed_operands) * whole_ulp
        });
        let worst = gaps.iter().map(|gap| gap * gap).sum::<f64>() * whole_ulp.powi(3);
        assert!(worst <= (padded * padded).into(), "{p:?} {q:?}");
        checked += 1;
    }
    assert!(checked > 50_000);
}
