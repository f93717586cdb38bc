//! Tests that need the shaders' text, or the backend's own calls.

mod audit;
mod damage;
#[path = "../../../../tests/gpu/device.rs"]
mod device;
mod driver;
mod faults;
mod hostile;
mod mutants;
mod permuted;
mod stress;
mod translation;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::shaders;
use crate::test_scenes::{scenes, worlds};

/// Parses and validates WGSL with no capability beyond WebGPU's.
fn parse(source: &str) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

/// A replacement in the shaders' text.
type Edit = (&'static str, &'static str);

/// Applies the edits that fit this source. Each must fit some shader, or it is stale.
fn edited(source: String, edits: &[Edit]) -> String {
    edits.iter().fold(source, |source, (from, to)| {
        assert!(
            shaders::ALL.iter().any(|shader| shader.source().contains(from)),
            "`{from}` is gone"
        );
        source.replace(from, to)
    })
}
