//! The shaders' sources. WGSL has no imports, so each is a list of files.
//!
//! `tools/radv` and `tools/shaders` include this file, so it depends on nothing else in the crate.

macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+)
    };
}

/// The mark stage for one kind of pair, or for all with `NONE`.
macro_rules! mark {
    ($kind:literal, $arithmetic:expr, $crossing:literal, $name:literal) => {
        Shader {
            name: $name,
            entry: "mark",
            arithmetic: $arithmetic,
            stage: concat!(
                concat!("const ONLY_KIND = ", $kind, ";\n"),
                wgsl!("header", "batch", "tables", "graph", "tile", "walk_state", "cull"),
                wgsl!($crossing, "severity", "mark"),
            ),
        }
    };
}

/// The islands stage, with workgroup memory for so many fragments' labels.
macro_rules! islands {
    ($labels:literal, $name:literal) => {
        Shader {
            name: $name,
            entry: "islands",
            arithmetic: INTEGER,
            stage: concat!(
                concat!("const MAX_LABELS = ", $labels, "u;\n"),
                wgsl!("header", "batch", "graph", "sums"),
                wgsl!(
                    "object",
                    "islands/input",
                    "islands/labels",
                    "islands/lost",
                    "islands/report"
                ),
            ),
        }
    };
}

/// The solver's iteration, with one form of the product of a matrix.
macro_rules! iterate {
    ($arithmetic:expr, $product:literal, $name:literal) => {
        Shader {
            name: $name,
            entry: "iterate",
            arithmetic: $arithmetic,
            stage: concat!(
                wgsl!("header", "batch", "stress/input", "stress/phases", "stress/springs"),
                wgsl!(
                    "stress/matrices",
                    $product,
                    "stress/items",
                    "stress/totals",
                    "stress/iterate"
                ),
            ),
        }
    };
}

/// A stage of rubble, after the files that they all have.
macro_rules! rubble {
    ($($file:literal),+) => {
        concat!(
            wgsl!("rubble/packed", "rubble/fixed", "rubble/input", "rubble/grid"),
            wgsl!("rubble/heap", "rubble/blast", $($file),+),
        )
    };
}

const SHARED_ARITHMETIC: &str =
    wgsl!("arithmetic/bits", "arithmetic/hardware", "arithmetic/significand");
const FENCED: &str = wgsl!("arithmetic/guard", "arithmetic/fenced", "arithmetic/vector");
const FENCED_AND_SOFT: &str =
    wgsl!("arithmetic/soft", "arithmetic/guard", "arithmetic/fenced", "arithmetic/vector");
const NORMAL: &str = wgsl!("arithmetic/guard", "arithmetic/normal", "arithmetic/vector");
const NORMAL_AND_SOFT: &str =
    wgsl!("arithmetic/soft", "arithmetic/guard", "arithmetic/normal", "arithmetic/vector");
const INTEGER: &str = wgsl!("arithmetic/soft", "arithmetic/integer", "arithmetic/vector");
const COMPACT_INTEGER: &str =
    wgsl!("arithmetic/soft", "arithmetic/integer", "arithmetic/vector_loops");

/// One entry point over one arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Shader {
    pub name: &'static str,
    pub entry: &'static str,
    arithmetic: &'static str,
    stage: &'static str,
}

impl Shader {
    pub fn source(&self) -> String {
        [SHARED_ARITHMETIC, self.arithmetic, self.stage].concat()
    }

    /// The end of the source, after its arithmetic.
    #[allow(dead_code)]
    pub fn stage(&self) -> &'static str {
        self.stage
    }

    /// The source with each (text, replacement), for the tools that inspect compiled shaders.
    #[allow(dead_code)]
    pub fn edited(&self, edits: &[(&str, &str)]) -> Result<String, String> {
        edits.iter().try_fold(self.source(), |source, (from, to)| match source.contains(from) {
            true => Ok(source.replace(from, to)),
            false => Err(format!("{} no longer contains `{from}`", self.name)),
        })
    }

    /// A stage whose time goes on memory, not arithmetic, so that a fenced form would gain nothing.
    const fn integer(entry: &'static str, stage: &'static str) -> Self {
        Self { name: entry, entry, arithmetic: INTEGER, stage }
    }
}

const PROBE: &str = wgsl!("probe");
const START: &str = wgsl!("header", "batch", "tables", "graph", "walk_state", "walk_start");
const SURFACES: &str = concat!(
    wgsl!("header", "batch", "tables", "graph", "tile"),
    wgsl!("cover/input", "cover/bounded", "cover/marked", "cover/surface"),
);
const COVER: &str = concat!(
    wgsl!("header", "batch", "tables", "graph", "tile"),
    wgsl!("cover/input", "cover/bounded", "cover/marked"),
    wgsl!("cover/lines", "cover/planes", "cover/search", "cover/cover"),
);
const SET_UP: &str =
    wgsl!("header", "batch", "stress/input", "stress/phases", "stress/springs", "stress/set_up");
const RUBBLE_FIELD: &str = rubble!("rubble/field");
const OVERLOADS: &str = wgsl!("header", "batch", "stress/input", "stress/overloads");

pub const PROBE_FENCED: Shader =
    Shader { name: "probe (fenced)", entry: "probe", arithmetic: FENCED, stage: PROBE };
pub const PROBE_INTEGER: Shader = Shader::integer("probe", PROBE);
pub const MATCH: Shader =
    Shader::integer("match_blasts", wgsl!("header", "batch", "runs", "match"));
pub const MAKE_PAIRS: Shader = Shader {
    arithmetic: COMPACT_INTEGER,
    ..Shader::integer("make_pairs", wgsl!("header", "batch", "tables", "object", "runs", "pairs"))
};
pub const MEASURE: Shader = Shader::integer("measure_fragments", START);
pub const CHOOSE: Shader = Shader::integer("choose_start", START);
pub const WALK: Shader =
    Shader::integer("walk", wgsl!("header", "batch", "tables", "graph", "walk_state", "walk"));
pub const MARK_FENCED: Shader = mark!("NONE", FENCED, "crossing", "mark (fenced)");
/// By kind.
pub const MARK_INTEGER: [Shader; 5] = [
    mark!("RADIAL", INTEGER, "crossing", "mark (radial)"),
    mark!("CAPSULE", COMPACT_INTEGER, "crossing", "mark (capsule)"),
    mark!("DIRECTIONAL", INTEGER, "crossing", "mark (directional)"),
    mark!("BLADE", COMPACT_INTEGER, "crossing_loops", "mark (blade)"),
    mark!("SPREAD", INTEGER, "crossing", "mark (spread)"),
];
pub const SURFACES_FENCED: Shader =
    Shader { name: "surfaces (fenced)", entry: "surfaces", arithmetic: FENCED, stage: SURFACES };
pub const SURFACES_INTEGER: Shader =
    Shader { name: "surfaces (integer)", arithmetic: NORMAL, ..SURFACES_FENCED };
pub const COVER_FENCED: Shader =
    Shader { name: "cover (fenced)", entry: "cover", arithmetic: FENCED_AND_SOFT, stage: COVER };
pub const COVER_INTEGER: Shader =
    Shader { name: "cover (integer)", entry: "cover", arithmetic: NORMAL_AND_SOFT, stage: COVER };
pub const COUNT: Shader = Shader::integer("count_hits", wgsl!("header", "batch", "count"));
pub const SCAN: Shader = Shader::integer("scan", wgsl!("header", "batch", "summary", "scan"));
pub const EMIT: Shader =
    Shader::integer("emit", wgsl!("header", "batch", "tables", "summary", "tile", "emit"));
pub const DAMAGE: Shader = Shader::integer(
    "damage",
    wgsl!("header", "batch", "tables", "graph", "object", "tile", "sums", "damage"),
);
pub const DIRECT: Shader =
    Shader::integer("direct_damage", wgsl!("header", "batch", "sums", "direct"));
pub const ISLANDS: Shader = islands!(4000, "islands");
/// For a device with less workgroup memory than WebGPU promises.
pub const SMALL_ISLANDS: Shader = islands!(400, "islands (small)");
pub const ITERATE_FENCED: Shader = iterate!(FENCED, "stress/product", "iterate (fenced)");
pub const ITERATE_INTEGER: Shader = iterate!(NORMAL, "stress/product_loops", "iterate (integer)");
pub const BEGIN_SOLVES: Shader = Shader::integer("begin_solves", SET_UP);
pub const SUM_STIFFNESSES: Shader = Shader::integer("sum_stiffnesses", SET_UP);
pub const SUM_STIFFNESSES_FENCED: Shader =
    Shader { name: "sum_stiffnesses (fenced)", arithmetic: FENCED, ..SUM_STIFFNESSES };
pub const FACTOR_SUMS: Shader = Shader::integer("factor_sums", SET_UP);
pub const RATE: Shader =
    Shader { name: "rate", entry: "rate", arithmetic: COMPACT_INTEGER, stage: OVERLOADS };
pub const LIST_OVERLOADS: Shader =
    Shader { name: "list_overloads", entry: "list_overloads", ..RATE };
/// In the order that they run.
pub const RUBBLE: [Shader; 5] = [
    Shader::integer("lay_heaps", RUBBLE_FIELD),
    Shader::integer("edit_rubble", RUBBLE_FIELD),
    Shader::integer("advance_rubble", rubble!("rubble/travel", "rubble/tumble", "rubble/motion")),
    Shader::integer("settle_rubble", RUBBLE_FIELD),
    Shader::integer("report_rubble", RUBBLE_FIELD),
];
pub const COMPLETION_COUNTER: Shader =
    Shader::integer("completion_counter", wgsl!("header", "completion_counter"));

/// Compiled only on first use, and only for a driver that is not trusted with floats.
#[allow(dead_code)]
pub const LAST_RESORTS: [Shader; 3] = [SURFACES_INTEGER, COVER_INTEGER, ITERATE_INTEGER];

/// A workgroup's invocations read each other's rows of a solve. A browser's barriers ensure that they
/// can, while naga needs this edit, which is not WGSL.
#[allow(dead_code)]
pub const COHERENT: (&str, &str) =
    ("var<storage, read_write> state:", "@coherent var<storage, read_write> state:");

/// Culling may be fused. This edit removes it, so that any fusion left is on the result path.
#[allow(dead_code)]
pub const NO_CULLING: (&str, &str) = ("dot(gap, gap)", "max(gap.x, max(gap.y, gap.z))");
#[allow(dead_code)]
pub const NO_FENCE: (&str, &str) = ("bitcast<u32>(x) ^ hidden_zero", "bitcast<u32>(x)");

/// Every shader, for the checks that translate or compile them all.
#[cfg_attr(not(test), allow(dead_code))]
pub const ALL: &[Shader] = &[
    PROBE_FENCED,
    PROBE_INTEGER,
    MATCH,
    MAKE_PAIRS,
    MEASURE,
    CHOOSE,
    WALK,
    MARK_FENCED,
    MARK_INTEGER[0],
    MARK_INTEGER[1],
    MARK_INTEGER[2],
    MARK_INTEGER[3],
    MARK_INTEGER[4],
    SURFACES_FENCED,
    SURFACES_INTEGER,
    COVER_FENCED,
    COVER_INTEGER,
    COUNT,
    SCAN,
    EMIT,
    DAMAGE,
    DIRECT,
    ISLANDS,
    SMALL_ISLANDS,
    ITERATE_FENCED,
    ITERATE_INTEGER,
    BEGIN_SOLVES,
    SUM_STIFFNESSES_FENCED,
    SUM_STIFFNESSES,
    FACTOR_SUMS,
    RATE,
    LIST_OVERLOADS,
    RUBBLE[0],
    RUBBLE[1],
    RUBBLE[2],
    RUBBLE[3],
    RUBBLE[4],
    COMPLETION_COUNTER,
];
