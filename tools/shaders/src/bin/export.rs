//! `export FOLDER` writes each shader whole, as `NAME.ENTRY.wgsl`.

#[path = "../../../../src/backend/gpu/shaders.rs"]
mod shaders;

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: export FOLDER")?);
    for shader in shaders::ALL {
        let name = format!("{}.{}.wgsl", shader.name, shader.entry);
        std::fs::write(folder.join(name), shader.source())?;
    }
    Ok(())
}
