//! The shaders' sources. WGSL has no imports, so each is a list of files.
//!
//! `tools/radv` includes this file, so it depends on nothing else in the crate.

macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+)
    };
}

const SHARED_ARITHMETIC: &str =
    wgsl!("arithmetic/bits", "arithmetic/hardware", "arithmetic/significand");
const FENCED: &str = wgsl!("arithmetic/fenced", "arithmetic/vector");
const INTEGER: &str = wgsl!("arithmetic/integer", "arithmetic/vector");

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

    /// A stage whose time goes on memory, not arithmetic, so that a fenced form would gain nothing.
    const fn integer(entry: &'static str, stage: &'static str) -> Self {
        Self { name: entry, entry, arithmetic: INTEGER, stage }
    }
}

const PROBE: &str = wgsl!("probe");
const MARK: &str =
    wgsl!("header", "batch", "graph", "tile", "walk_state", "cull", "severity", "mark");
const START: &str = wgsl!("header", "batch", "graph", "walk_state", "walk_start");

pub const PROBE_FENCED: Shader =
    Shader { name: "probe (fenced)", entry: "probe", arithmetic: FENCED, stage: PROBE };
pub const PROBE_INTEGER: Shader = Shader::integer("probe", PROBE);
pub const MEASURE: Shader = Shader::integer("measure_fragments", START);
pub const CHOOSE: Shader = Shader::integer("choose_start", START);
pub const WALK: Shader =
    Shader::integer("walk", wgsl!("header", "batch", "graph", "walk_state", "walk"));
pub const MARK_FENCED: Shader =
    Shader { name: "mark (fenced)", entry: "mark", arithmetic: FENCED, stage: MARK };
pub const MARK_INTEGER: Shader = Shader::integer("mark", MARK);
pub const COUNT: Shader = Shader::integer("count_hits", wgsl!("header", "batch", "count"));
pub const SCAN: Shader = Shader::integer("scan", wgsl!("header", "batch", "summary", "scan"));
pub const EMIT: Shader =
    Shader::integer("emit", wgsl!("header", "batch", "summary", "tile", "prefix", "emit"));
pub const DAMAGE: Shader = Shader::integer(
    "damage",
    wgsl!("header", "batch", "graph", "tile", "prefix", "sums", "damage"),
);
pub const DIRECT: Shader =
    Shader::integer("direct_damage", wgsl!("header", "batch", "prefix", "sums", "direct"));
pub const SEAL: Shader = Shader::integer("seal", wgsl!("header", "seal"));

/// Every shader, for the checks that translate or compile them all.
#[cfg_attr(not(test), allow(dead_code))]
pub const ALL: &[Shader] = &[
    PROBE_FENCED,
    PROBE_INTEGER,
    MEASURE,
    CHOOSE,
    WALK,
    MARK_FENCED,
    MARK_INTEGER,
    COUNT,
    SCAN,
    EMIT,
    DAMAGE,
    DIRECT,
    SEAL,
];
