//! Finds the files of one folder that depend on each other.
//!
//! A file depends on another if it names one of its items, by whatever exports, or calls a method
//! that the other adds to a type from elsewhere. An export is no dependency.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};

use super::paths::{self, Path, word};
use super::{Sources, module_path};

struct File<'a> {
    name: &'a str,
    paths: Vec<(Path, String)>,
    /// Its tokens before any tests, with groups opened and `use` items left out.
    words: Vec<String>,
    /// The (type, method) of each method that it adds to a type which it does not define.
    extensions: Vec<(String, String)>,
}

fn flatten(stream: TokenStream, words: &mut Vec<String>) {
    let mut tokens = stream.into_iter();
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Ident(name) if name == "use" => _ = tokens.find(|end| word(end) == ";"),
            TokenTree::Group(group) => {
                words.push(word(&token));
                flatten(group.stream(), words);
            }
            _ => words.push(word(&token)),
        }
    }
}

impl<'a> File<'a> {
    fn new(name: &'a str, text: &str) -> Self {
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let (stream, mut words) = (code.parse::<TokenStream>().unwrap(), Vec::new());
        flatten(stream.clone(), &mut words);
        let (tokens, mut extensions) = (Vec::from_iter(stream), Vec::new());
        for item in tokens.split_inclusive(|token| ["{}", ";"].contains(&&*word(token))) {
            let [head @ .., TokenTree::Group(body)] = item else { continue };
            let head = Vec::from_iter(head.iter().map(word).skip_while(|word| word != "impl"));
            let Some(of) = head.iter().rfind(|word| word.starts_with(char::is_uppercase)) else {
                continue;
            };
            let is_defined =
                words.windows(2).any(|w| ["struct", "enum"].contains(&&*w[0]) && w[1] == *of);
            if !is_defined && !head.contains(&"for".into()) {
                let body = Vec::from_iter(body.stream().into_iter().map(|token| word(&token)));
                let methods = body.windows(2).filter(|pair| pair[0] == "fn");
                extensions.extend(methods.map(|pair| (of.clone(), pair[1].clone())));
            }
        }
        Self { name, paths: paths::scan(text, &module_path(name)).paths, words, extensions }
    }

    fn has(&self, run: &[&str]) -> bool {
        self.words.windows(run.len()).any(|words| words == run)
    }

    /// A name of one word may be anybody's method, so it counts only on `self` or after its type.
    fn calls(&self, (of, method): &(String, String), is_unique: bool) -> bool {
        (self.has(&["impl", of]) && self.has(&["self", ".", method, "()"]))
            || self.has(&[of, ":", ":", method])
            || (is_unique && method.contains('_') && self.has(&[".", method, "()"]))
    }
}

/// The module that defines what a path names, or that it names.
fn resolve(files: &BTreeMap<Path, File>, path: &[String]) -> Path {
    let depth = (0..=path.len()).rfind(|&depth| files.contains_key(&path[..depth])).unwrap();
    let (module, item) = (&path[..depth], path.get(depth));
    let import = files[module]
        .paths
        .iter()
        .find(|(from, name)| Some(name) == item && !from.starts_with(&path[..=depth]));
    import.map_or(module.to_vec(), |(from, _)| resolve(files, from))
}

/// A line for each dependency that is part of a cycle.
pub fn within(folder: &str, sources: &Sources) -> Vec<String> {
    let code =
        sources.iter().filter(|(name, _)| !name.contains("/tests") && !name.starts_with("bin/"));
    let files =
        BTreeMap::from_iter(code.map(|(name, text)| (module_path(name), File::new(name, text))));
    let inside = || files.values().filter(|file| file.name.starts_with(folder));
    assert!(inside().count() > 1, "{folder} has no files");
    let mut edges = BTreeSet::new();
    for file in inside() {
        let is_used = |name: &str| !file.name.ends_with("mod.rs") || file.has(&[name]);
        let named = file.paths.iter().filter(|(_, name)| is_used(name));
        edges.extend(named.map(|(path, _)| (file.name, files[&resolve(&files, path)].name)));
        for method in &file.extensions {
            let is_unique = files.values().filter(|any| any.has(&["fn", &method.1])).count() == 1;
            let callers = inside().filter(|caller| caller.calls(method, is_unique));
            edges.extend(callers.map(|caller| (caller.name, file.name)));
        }
    }
    edges.retain(|(from, to)| from != to && to.starts_with(folder));
    let leads_back = |&&(from, to): &&(&str, &str)| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![to]);
        while let Some(file) = next.pop() {
            let onward = edges.iter().filter(|edge| edge.0 == file).map(|edge| edge.1);
            next.extend(onward.filter(|&used| reached.insert(used)));
        }
        reached.contains(from)
    };
    edges
        .iter()
        .filter(leads_back)
        .map(|(from, to)| format!("{from} uses {to}, which depends on it"))
        .collect()
}
