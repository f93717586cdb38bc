//! Makes each operation of each formula in the shaders round wrongly, one at a time, and
//! requires a self-test to notice.
//!
//! That is what fusing or reordering does to a result. An operation that is exact on a self-test's
//! numbers, such as adding a zero, is left as it is, and so goes unnoticed as a reordering would.
//! To have it noticed, give the scene in `open/self_test.rs` numbers that round there.
//!
//! The formulas are found in the source. Many mutants are compiled at once, and the header's
//! hidden zero picks one.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use pollster::block_on;

use super::device::{Turn, turn};
use crate::backend::gpu::layout::MUTANT;
use crate::backend::gpu::open::{Gpu, GpuOptions, self_test};
use crate::backend::gpu::passes::{Arithmetic, Compiler};
use crate::backend::gpu::shaders::{self, Shader};

/// Functions and lines whose numbers reach a result only through a comparison, so that a last bit
/// seldom shows. A self-test must still notice if some number of each is far off. A star is any text.
const DECISIONS: &[&str] = &[
    "measure_fragments",
    "full_squared_of",
    "is_too_short",
    "record_progress",
    "energy, dot3(force, force))",
    // The third of a solve's long sums is of squared forces.
    "add_up: * > add (1:3)",
    // The ridge is added to far larger numbers.
    "let ridge =",
    "let limit = mul(largest",
    "let diagonal =",
    "view.line_count =",
    "let area = bounded(",
    "running = Vector(",
    "let pick =",
    "> radius_squared",
];

/// Functions and lines that never round, or that only widen a bound for culling.
const HARMLESS: &[&str] = &["scale3(across, TWO)", "reach_squared_of"];

/// A mutant is a site's number, from 1. With one of these, its odd results are 2^16 times too large,
/// or all have the wrong sign.
const LARGER: u32 = 1 << 30;
const NEGATED: u32 = 1 << 29;

/// Mesa 22 gets a shader wrong that has too many. A group that it gets wrong all the same is halved.
const MUTANTS_AT_ONCE: u32 = 48;

const OPERATIONS: &[(&str, &str)] = &[
    ("add", "is_inexact_sum(a, b, result)"),
    ("sub", "is_inexact_sum(a, b, result)"),
    ("mul", "is_inexact_product(a, b, result)"),
    ("div", "true"),
    ("square_root", "true"),
    ("soft_add", "is_inexact_sum(a, b, result)"),
    ("soft_mul", "is_inexact_product(a, b, result)"),
    ("soft_div", "true"),
];

const HELPERS: &str = "
var<private> mutant: u32;
fn lowest_bit(x: u32) -> u32 {
    return select(biased_exponent(x) + firstTrailingBit(x | HIDDEN_BIT), 999u, absolute(x) == 0u);
}
fn is_inexact_sum(a: u32, b: u32, sum: u32) -> bool {
    return (lowest_bit(a) != lowest_bit(b)) & (min(lowest_bit(a), lowest_bit(b)) < biased_exponent(sum));
}
fn is_inexact_product(a: u32, b: u32, product: u32) -> bool {
    return lowest_bit(a) + lowest_bit(b) < 150u + biased_exponent(product);
}
fn mutated(site: u32, result: u32, is_inexact: bool) -> u32 {
    let way = mutant >> 29u;
    let wrong = select(select(result + u32(is_inexact), result ^ SIGN, way == 1u), result + ((result & 1u) << 27u), way == 2u);
    return select(result, wrong, ((mutant & 0xffffu) == site) & (absolute(result) != 0u));
}
";

/// One operation in one formula.
#[derive(Clone, Default, PartialEq)]
struct Site {
    /// The whole text of the stage's function, which shaders may share.
    function: String,
    line: String,
    /// The calls that lead from there to the operation, each with its line and bracket.
    path: String,
}

/// Each function's name and text.
fn functions(source: &str) -> impl Iterator<Item = (&str, &str)> {
    source.match_indices("\nfn ").map(|(at, _)| {
        let text = &source[at + 1..];
        let first_line = text.lines().next().unwrap();
        let end = if first_line.ends_with('}') {
            first_line.len()
        } else {
            text.find("\n}").unwrap() + 2
        };
        (name_of(text), &text[..end])
    })
}

fn name_of(function: &str) -> &str {
    &function["fn ".len()..function.find('(').unwrap()]
}

struct Mutator<'a> {
    library: BTreeMap<&'a str, &'a str>,
    sites: &'a mut Vec<Site>,
    /// The numbers of the sites that get a mutant.
    chosen: Range<u32>,
    /// A copy of a function of the library for each call to it.
    copies: Vec<String>,
}

impl Mutator<'_> {
    /// The function, with a mutant for each operation that it or the library does for it.
    fn mutate(&mut self, text: &str, caller: &Site) -> String {
        let (head, body) = text.split_once('{').unwrap();
        let mut mutated = format!("{head}{{");
        if head.contains("@builtin") {
            mutated += "mutant = batch.zero;";
        }
        for (number, line) in body.lines().map(|line| line.split("//").next().unwrap()).enumerate()
        {
            for (index, piece) in line.split_inclusive('(').enumerate() {
                let call = piece.strip_suffix('(').unwrap_or("");
                let before = call.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
                let name = &call[before.len()..];
                let line = if caller.line.is_empty() { line.trim() } else { &caller.line };
                let path = format!("{} > {name} ({number}:{index})", caller.path);
                let site = Site { function: caller.function.clone(), line: line.to_owned(), path };
                mutated += &match self.call(name, site) {
                    Some(call) => format!("{before}{call}"),
                    None => piece.to_owned(),
                };
            }
            mutated.push('\n');
        }
        mutated
    }

    /// What takes the place of `name(`, if that does any arithmetic.
    fn call(&mut self, name: &str, site: Site) -> Option<String> {
        if OPERATIONS.iter().any(|(operation, _)| *operation == name) {
            if !self.sites.contains(&site) {
                self.sites.push(site.clone());
            }
            let number = 1 + self.sites.iter().position(|known| *known == site)? as u32;
            return self.chosen.contains(&number).then(|| format!("mutant_{name}({number}u, "));
        }
        let copy = self.mutate(self.library.get(name)?, &site);
        let new_name = format!("mutant_{name}_{}", self.copies.len());
        copy.contains("mutant_").then(|| {
            self.copies.push(copy.replacen(name, &new_name, 1));
            format!("{new_name}(")
        })
    }
}

fn with_true_zero(source: &str) -> String {
    source.replace("batch.zero", "(batch.zero >> 31u)")
}

fn with_mutants(shader: &Shader, sites: &mut Vec<Site>, chosen: Range<u32>) -> String {
    let source = shader.source();
    let (library, stage) = source.split_at(source.len() - shader.stage().len());
    let mut mutator =
        Mutator { library: functions(library).collect(), sites, chosen, copies: Vec::new() };
    let mut mutated = with_true_zero(stage);
    for (_, function) in functions(&mutated.clone()) {
        let site = Site { function: function.to_owned(), ..Site::default() };
        mutated = mutated.replacen(function, &mutator.mutate(function, &site), 1);
    }
    for (name, is_inexact) in
        OPERATIONS.iter().filter(|(name, _)| mutator.library.contains_key(name))
    {
        let (parameters, arguments) =
            if *name == "square_root" { ("a: u32", "a") } else { ("a: u32, b: u32", "a, b") };
        mutated += &format!(
            "fn mutant_{name}(site: u32, {parameters}) -> u32 {{
                let result = {name}({arguments});
                return mutated(site, result, {is_inexact});
            }}\n"
        );
    }
    [library, &mutated, &mutator.copies.concat(), HELPERS].concat()
}

/// The shaders with these mutants in them. Sites are numbered alike on every call.
fn compile(turn: &Turn, sites: &RefCell<Vec<Site>>, chosen: Range<u32>) -> Gpu {
    let source = &|shader: &Shader| {
        let is_among = |list: &[Shader]| list.iter().any(|other| other.name == shader.name);
        if is_among(&shaders::LAST_RESORTS) {
            // A fenced form must not give way to one of these unseen.
            String::new()
        } else if is_among(&shaders::MARK_INTEGER) || is_among(&[shaders::SUM_STIFFNESSES]) {
            // They repeat the fenced formulas, and here they only redo a few items.
            with_true_zero(&shader.source())
        } else {
            with_mutants(shader, &mut sites.borrow_mut(), chosen.clone())
        }
    };
    let (compiler, options) =
        (Compiler { context: &turn.gpu.compiled.context, source }, GpuOptions::default());
    block_on(Gpu::compile(&compiler, &options, Arithmetic::Fenced, String::new())).unwrap()
}

/// Tells whether a self-test fails with a mutant. `None` if one fails with none.
fn self_tests(Gpu { compiled: gpu, lazy, .. }: &Gpu) -> Option<impl FnMut(u32) -> bool> {
    let (cover, stress) = (lazy.cover_stage(gpu).ok()?, lazy.stress_stage(gpu).ok()?);
    let mut tests: [Box<dyn Fn() -> bool>; 3] = [
        Box::new(|| matches!(block_on(self_test::run(gpu)), Ok(Ok(_)))),
        Box::new(move || block_on(self_test::cover_error(gpu, cover.clone())) == Ok(None)),
        Box::new(move || block_on(self_test::solves_stress(gpu, stress.clone())) == Ok(true)),
    ];
    let mut is_noticed = move |mutant| {
        MUTANT.set(mutant);
        let failed = tests.iter().position(|passes| !passes());
        MUTANT.set(0);
        // The next site is most likely in the same shader.
        failed.inspect(|&at| tests.swap(0, at)).is_some()
    };
    (!is_noticed(0xffff | LARGER)).then_some(is_noticed)
}

#[test]
fn the_self_tests_notice_any_operation_that_rounds_wrongly() {
    let Some(turn) = turn().filter(|turn| turn.gpu.probe().arithmetic == Arithmetic::Fenced) else {
        return;
    };
    let sites = &RefCell::new(Vec::new());
    assert!(self_tests(&compile(&turn, sites, 0..0)).is_some(), "a self-test fails with no mutant");
    let end = 1 + sites.borrow().len() as u32;
    assert!(end > 200, "only {end} operations were found");

    let (mut missed, mut decisions) = (Vec::new(), DECISIONS.to_vec());
    let firsts = (1..end).step_by(MUTANTS_AT_ONCE as usize);
    let mut groups: Vec<_> = firsts.map(|first| first..end.min(first + MUTANTS_AT_ONCE)).collect();
    while let Some(group) = groups.pop() {
        let gpu = compile(&turn, sites, group.clone());
        let Some(mut is_noticed) = self_tests(&gpu) else {
            assert!(group.len() > 1, "mutant {} changes results unasked", group.start);
            let middle = group.start.midpoint(group.end);
            groups.extend([group.start..middle, middle..group.end]);
            continue;
        };
        for number in group {
            let Site { function, line, path } = &sites.borrow()[number as usize - 1];
            let name = format!("{}: {line}{path}", name_of(function));
            let is_of = |text: &&str| text.split('*').all(|part| name.contains(part));
            if HARMLESS.iter().any(is_of) {
                continue;
            }
            if !DECISIONS.iter().any(is_of) {
                missed.extend((!is_noticed(number)).then(|| name.clone()));
            } else if decisions.iter().any(is_of)
                && [LARGER, NEGATED].iter().any(|way| is_noticed(number | way))
            {
                decisions.retain(|text| !is_of(text));
            }
        }
    }
    assert!(
        missed.is_empty() && decisions.is_empty(),
        "no self-test noticed these decisions, which may be gone: {decisions:?}\nnor these operations:\n{}",
        missed.join("\n")
    );
}
