//! Builds the page into `web/dist`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let is_release = match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => true,
        [only] if only == "--dev" => false,
        _ => bail!("usage: cargo run [-- --dev]"),
    };
    let web = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("there is no web folder")?;
    let (module, dist) = (compile(web, is_release)?, web.join("dist"));
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).web(true)?.typescript(true).omit_default_module_path(false);
    bindgen.remove_name_section(is_release).generate(&dist)?;
    for entry in fs::read_dir(web.join("page"))? {
        let entry = entry?;
        fs::copy(entry.path(), dist.join(entry.file_name()))?;
    }
    println!("The page is in {}. Serve that folder from localhost or over HTTPS.", dist.display());
    Ok(())
}

/// Returns the path of the WebAssembly module.
fn compile(web: &Path, is_release: bool) -> Result<PathBuf> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--locked", "--package", "web", "--target", TARGET])
        .args(is_release.then_some("--release"))
        .arg("--message-format=json-render-diagnostics")
        // Cargo looks for .cargo/config.toml from here.
        .current_dir(web)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the build for {TARGET} failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == "web")
        .find_map(|message| message["filenames"][0].as_str().map(PathBuf::from))
        .context("cargo named no module")
}
