//! Every link from one of the project's pages to a file or a heading leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// A heading's anchor, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    heading.trim().to_lowercase().chars().filter(kept).collect::<String>().replace(' ', "-")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
    let is_heading =
        |line: &str| line.starts_with('#') && anchor(line.trim_start_matches('#')) == heading;
    target.exists() && (heading.is_empty() || prose(&target).lines().any(is_heading))
}

#[test]
fn no_page_has_a_broken_link() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // A packaged crate lacks the plugin and the sandbox, to which its pages link.
    if !root.join("sandbox").exists() {
        return;
    }
    let folders = [".", "docs", "docs/contributing", "bevy", "sandbox"];
    let files = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let pages = files.map(|file| file.unwrap().path());
    let pages: Vec<PathBuf> =
        pages.filter(|path| path.extension() == Some("md".as_ref())).collect();
    let (mut checked, mut broken) = (0, Vec::new());
    for page in &pages {
        let text = prose(page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            checked += 1;
            if !leads_somewhere(page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(checked > 100 && broken.is_empty(), "\n{}", broken.join("\n"));
    assert!(!leads_somewhere(&root.join("README.md"), "docs/gpu.md#no-such-heading"));
}
