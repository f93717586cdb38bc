//! The library's modules depend one way, by the table in docs/contributing/architecture.md.

#[path = "layers/cycles.rs"]
mod cycles;
#[path = "layers/paths.rs"]
mod paths;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each file's text, by its path below `src`.
type Sources = BTreeMap<String, String>;

/// The modules on each line of the first fenced block whose lines all start with one.
fn layers(page: &str) -> Vec<Vec<&str>> {
    fn modules(line: &str) -> Vec<&str> {
        let words = line.split_whitespace();
        words.map_while(|word| word.strip_suffix('/').or(word.strip_suffix(".rs"))).collect()
    }
    let blocks = page.split("```").skip(1).step_by(2);
    let mut tables = blocks.map(|block| block.lines().skip(1).map(modules).collect::<Vec<_>>());
    let table = tables.find(|lines| lines.iter().all(|line| !line.is_empty()));
    table.expect("the page has a fenced block with a layer on each line")
}

fn module_path(file: &str) -> paths::Path {
    let path = file.trim_end_matches(".rs").trim_end_matches("/mod");
    path.split('/').filter(|_| path != "lib").map(str::to_owned).collect()
}

/// Each (file, its top-level module, the path that it names), and every top-level module.
fn imports(sources: &Sources) -> (Vec<(&str, String, paths::Path)>, BTreeSet<String>) {
    let scan = |(file, text): (&String, &String)| paths::scan(text, &module_path(file));
    let scans: Vec<_> = sources.iter().map(scan).collect();
    let (mut imports, mut modules) = (Vec::new(), BTreeSet::new());
    for (file, found) in sources.keys().zip(&scans) {
        let path = module_path(file);
        let mut test_modules = scans.iter().flat_map(|found| &found.test_modules);
        if path.is_empty() || test_modules.any(|module| path.starts_with(module)) {
            continue;
        }
        modules.insert(path[0].clone());
        // The binary is a crate of its own, and can reach only what the library exports.
        if path[0] != "bin" {
            let named = found.paths.iter().map(|(named, _)| named.clone());
            imports.extend(named.map(|named| (file.as_str(), path[0].clone(), named)));
        }
    }
    (imports, modules)
}

/// Every way in which the sources and the page's table disagree.
fn violations(page: &str, sources: &Sources) -> BTreeSet<String> {
    let (imports, modules) = imports(sources);
    let (mut depth_of, mut violations) = (BTreeMap::new(), BTreeSet::new());
    for (depth, layer) in layers(page).into_iter().enumerate() {
        for module in layer {
            if depth_of.insert(module, depth).is_some() || !modules.contains(module) {
                violations.insert(format!("the table lists {module} twice, or it does not exist"));
            }
        }
    }
    let unlisted = modules.iter().filter(|module| !depth_of.contains_key(module.as_str()));
    violations.extend(unlisted.map(|module| format!("{module} is in no layer")));

    let exports = paths::scan(&sources["lib.rs"], &[]).paths;
    let mut within_layers = BTreeMap::new();
    for (file, from, path) in &imports {
        let name = path.first().map_or("*", String::as_str);
        let exported = exports.iter().find(|(_, export)| export == name && name != "*");
        let Some(to) = modules.get(name).or(exported.map(|(path, _)| &path[0])) else {
            violations.insert(format!("{file} uses crate::{name}, which is of no one module"));
            continue;
        };
        match [from, to].map(|module| depth_of.get(module.as_str())) {
            [Some(own), Some(other)] if other < own => {
                violations.insert(format!("{file} uses {} from {to}, above it", path.join("::")));
            }
            [Some(own), Some(other)] if other == own && from != to => {
                within_layers.insert((from, to), file);
            }
            _ => {}
        }
    }
    for (&(from, to), file) in &within_layers {
        let mut reached = BTreeSet::from([to]);
        for _ in &modules {
            let next = within_layers.keys().filter(|(user, _)| reached.contains(user));
            reached.extend(next.map(|&(_, used)| used).collect::<Vec<_>>());
        }
        if reached.contains(from) {
            violations.insert(format!("{file} uses {to}, which depends on {from}"));
        }
    }
    violations
}

fn read_sources(folder: &Path, prefix: &str, sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_sources(&entry.path(), &format!("{name}/"), sources);
        } else if name.ends_with(".rs") {
            sources.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
}

#[test]
fn no_module_uses_one_above_it() {
    let (root, mut sources) = (Path::new(env!("CARGO_MANIFEST_DIR")), Sources::new());
    read_sources(&root.join("src"), "", &mut sources);
    let page = fs::read_to_string(root.join("docs/contributing/architecture.md")).unwrap();
    let violations = Vec::from_iter(violations(&page, &sources));
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn the_files_of_a_world_a_step_and_the_gpu_backend_form_no_cycle() {
    let mut sources = Sources::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut sources);
    let folders = ["world/", "step/", "state/", "backend/gpu/"];
    let cycles = folders.map(|folder| cycles::within(folder, &sources)).concat();
    assert!(cycles.is_empty(), "\n{}", cycles.join("\n"));
}

#[test]
fn a_cycle_of_files_is_caught_through_exports_and_through_methods() {
    let cycles = |a: &str, b: &str| {
        let files = [
            ("lib.rs", "pub use top::Second;"),
            ("top/mod.rs", "mod a; mod b; mod c; use a::First; pub use b::Second; pub struct Top;"),
            ("top/a.rs", a),
            ("top/b.rs", b),
            ("top/c.rs", "use super::First;"),
        ];
        cycles::within("top/", &files.map(|(file, text)| (file.into(), text.into())).into()).len()
    };
    assert_eq!(cycles("use crate::Second;", "use super::Top;"), 0);
    assert_eq!(cycles("use crate::Second;", "fn f(_: super::First) {}"), 2);
    assert_eq!(cycles("use super::b;", "use super::c::Third;"), 3);
    let calls =
        |own: &str, other: &str| format!("impl Top {{ fn {own}(&self) {{ self.{other}() }} }}");
    assert_eq!(cycles(&calls("f", "g"), &calls("g", "h")), 0);
    assert_eq!(cycles(&calls("f", "g"), &calls("g", "f")), 2);
    assert_eq!(
        cycles("impl Top { fn long_name() {} } use super::b;", "fn f() { x.long_name() }"),
        2
    );
}

/// The violations in a small, sound crate once these files are planted in it.
fn planted(files: &[(&str, &str)]) -> Vec<String> {
    let page = "```text\nhigh -> low\n```\n```text\nhigh/  uses low/\nlow/ left.rs right.rs\n```";
    let sound = [
        ("lib.rs", "pub use high::{Top, inner::Deep as Renamed}; pub use self::left::Left;"),
        ("high/mod.rs", "use crate::{Left, low::Bottom};"),
        ("low/mod.rs", "#[cfg(all(test, unix))] mod tests; pub(crate) use crate::Left;"),
        ("low/tests/more.rs", "use crate::Top;"),
        ("left.rs", "use crate::right::Right;"),
        ("right.rs", ""),
    ];
    let sources = sound.iter().chain(files).map(|&(file, text)| (file.into(), text.into()));
    Vec::from_iter(violations(page, &sources.collect()))
}

#[test]
fn an_upward_import_is_caught_however_it_is_spelled() {
    for source in [
        "use crate::high::Top;",
        "use crate::Top;",
        "use crate::{Left, Renamed};",
        "use {std::fmt, crate::{left::{self}, high::{inner::*, Top as Other},},};",
        "use super::super::Top;",
        "use super::{Bottom, super::high};",
        "mod inner { use super::super::super::Top; }",
        "fn f(top: &crate::Top) {}",
        "fn f() { assert!(crate::high::holds::<u8>()); }",
        "fn f() { crate::left::g::<crate::Top>(); }",
        "macro_rules! m { () => { $crate::Top }; }",
        "#[cfg(not(test))] use crate::Top;",
        "#[cfg(any(test, unix))] use crate::Top;",
        "#[cfg(test)] fn f() {} use crate::Top;",
        "struct S { #[cfg(test)] a: u8, b: crate::Top }",
    ] {
        let found = planted(&[("low/part.rs", source)]);
        let is_upward = |line: &String| line.starts_with("low/part.rs") && line.contains("above");
        assert!(!found.is_empty() && found.iter().all(is_upward), "{source}: {found:?}");
    }
}

#[test]
fn test_code_comments_and_strings_may_name_anything() {
    for source in [
        "#[cfg(test)] mod tests { use crate::Top; }",
        "#[cfg(test)] #[allow(unused)] use crate::{Top, Renamed};",
        "#[test] fn f<A, B>() { crate::high::g(); }",
        "#![cfg(test)] use crate::Top;",
        "/// [`crate::Top`]\nconst NAME: &str = \"crate::Top\"; // crate::Top",
        "mod inner { use super::super::high; }",
    ] {
        assert_eq!(planted(&[("low/part.rs", source)]), [""; 0], "{source}");
    }
}

#[test]
fn the_whole_root_cannot_be_imported() {
    for source in ["use crate::*;", "use crate as root;", "use super::super::{self as root};"] {
        let found = planted(&[("low/part.rs", source)]);
        assert_eq!(found, ["low/part.rs uses crate::*, which is of no one module"], "{source}");
    }
}

#[test]
fn a_module_in_no_layer_and_a_cycle_within_one_are_caught() {
    assert_eq!(planted(&[("stray.rs", "")]), ["stray is in no layer"]);
    let cycle = planted(&[("right.rs", "use crate::low::Bottom;")]);
    assert_eq!(cycle.len(), 3);
    assert_eq!(cycle[2], "right.rs uses low, which depends on right");
}

#[test]
fn a_table_that_lists_a_missing_module_is_caught() {
    let sources = Sources::from([("lib.rs".into(), String::new())]);
    assert_eq!(violations("```\ngone/\n```", &sources).len(), 1);
}

#[test]
fn every_page_with_a_snippet_is_compiled() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("src/manual.rs")).unwrap();
    for entry in fs::read_dir(root.join("docs")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().display().to_string();
        // The plugin compiles its own page.
        if name.ends_with(".md") && name != "bevy.md" {
            let has_snippet = fs::read_to_string(entry.path()).unwrap().contains("```rust");
            assert_eq!(manual.contains(&format!("/{name}")), has_snippet, "{name}");
        }
    }
}
