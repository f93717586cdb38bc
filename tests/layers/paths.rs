//! Finds the paths by which a source file names other parts of its crate.
//!
//! It reads tokens and not a syntax tree, so that it also sees into the arguments of macros.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Segments from the crate's root.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Found {
    /// Each path that is named outside test code, with the name that a `use` gives it.
    pub paths: Vec<(Path, String)>,
    /// The modules that are declared for tests only.
    pub test_modules: Vec<Path>,
    children: Vec<String>,
}

/// `module` is the path of the file whose text is `source`.
pub fn scan(source: &str, module: &[String]) -> Found {
    let mut found = Found::default();
    found.scan(source.parse().expect("the source is Rust"), module);
    found
}

impl Found {
    fn scan(&mut self, stream: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        while let [first, following @ ..] = rest {
            rest = match (word(first).as_str(), following) {
                ("#", [bang, attribute, ..]) if word(bang) == "!" && is_for_tests(attribute) => &[],
                ("#", [attribute, item @ ..]) if is_for_tests(attribute) => self.skip(item, module),
                // The path in a visibility names who may use an item, and not what it uses.
                ("pub", [TokenTree::Group(_), after @ ..]) => after,
                ("mod", [name, TokenTree::Group(body), after @ ..]) => {
                    self.scan(body.stream(), &[module, &[word(name)]].concat());
                    after
                }
                ("mod", [name, after @ ..]) => {
                    self.children.push(word(name));
                    after
                }
                ("use", _) if module.is_empty() => self.follow(following, Path::new()),
                // Elsewhere, a bare name starts a path only if it is a module of this one.
                (name, [next, ..])
                    if self.children.iter().any(|child| child == name)
                        && word(next) == ":"
                        && starts_path(first, next) =>
                {
                    self.follow(rest, module.to_vec())
                }
                ("crate" | "super" | "self", [next, ..]) if starts_path(first, next) => {
                    self.follow(rest, module.to_vec())
                }
                _ => {
                    if let TokenTree::Group(group) = first {
                        self.scan(group.stream(), module);
                    }
                    following
                }
            };
        }
    }

    /// Records a path, or every path of a `use` tree. Returns the tokens after it.
    fn follow<'a>(&mut self, mut tokens: &'a [TokenTree], mut path: Path) -> &'a [TokenTree] {
        while let [segment, after @ ..] = tokens {
            match (segment, word(segment).as_str()) {
                (TokenTree::Group(group), _) => {
                    let branches = Vec::from_iter(group.stream());
                    for branch in branches.split(|token| word(token) == ",") {
                        if !branch.is_empty() {
                            self.follow(branch, path.clone());
                        }
                    }
                    return after;
                }
                (_, "crate") => path.clear(),
                (_, "super") => _ = path.pop(),
                (_, "self") => {}
                (_, name) => path.push(name.to_owned()),
            }
            tokens = after;
            match after {
                [a, b, next @ ..] if word(a) == ":" && word(b) == ":" => tokens = next,
                _ => break,
            }
        }
        let name = match tokens {
            [keyword, alias, ..] if word(keyword) == "as" => word(alias),
            _ => path.last().cloned().unwrap_or_default(),
        };
        self.paths.push((path, name));
        tokens
    }

    /// Passes over the item, statement or field that `tokens` start with.
    fn skip<'a>(&mut self, tokens: &'a [TokenTree], module: &[String]) -> &'a [TokenTree] {
        let mut has_generics = false;
        for (at, token) in tokens.iter().enumerate() {
            match word(token).as_str() {
                "mod" => self.test_modules.push([module, &[word(&tokens[at + 1])]].concat()),
                "fn" | "impl" | "struct" | "enum" | "type" | "trait" => has_generics = true,
                "," if has_generics => {}
                "," | ";" | "{}" => return &tokens[at + 1..],
                _ => {}
            }
        }
        &[]
    }
}

/// A token's text, with a group's contents left out.
pub fn word(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => "{}".into(),
        TokenTree::Group(_) => "()".into(),
        _ => token.to_string(),
    }
}

fn starts_path(keyword: &TokenTree, next: &TokenTree) -> bool {
    let is_joined = matches!(next, TokenTree::Punct(colon)
        if colon.as_char() == ':' && colon.spacing() == proc_macro2::Spacing::Joint);
    is_joined || (word(keyword) != "self" && word(next) == "as")
}

/// Whether an attribute, or a condition within one, holds only when tests are compiled.
fn is_for_tests(group: &TokenTree) -> bool {
    inside(group).is_some_and(|tokens| needs_test(&tokens))
}

fn needs_test(condition: &[TokenTree]) -> bool {
    match condition {
        [only] => word(only) == "test",
        [operator, arguments] => {
            let arguments = inside(arguments).unwrap_or_default();
            let mut arguments = arguments.split(|token| word(token) == ",");
            match word(operator).as_str() {
                "cfg" | "all" => arguments.any(needs_test),
                "any" => arguments.all(|argument| argument.is_empty() || needs_test(argument)),
                _ => false,
            }
        }
        _ => false,
    }
}

fn inside(token: &TokenTree) -> Option<Vec<TokenTree>> {
    match token {
        TokenTree::Group(group) => Some(Vec::from_iter(group.stream())),
        _ => None,
    }
}
