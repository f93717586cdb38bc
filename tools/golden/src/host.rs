//! Output, which bare WebAssembly can only have from whatever runs it.

#[cfg(not(target_family = "wasm"))]
pub fn print(line: &str) {
    println!("{line}");
}

#[cfg(target_family = "wasm")]
pub fn print(line: &str) {
    // SAFETY: `run.mjs` supplies it with this signature, and it can only read the module's memory.
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        safe fn print_line(text: *const u8, len: usize);
    }
    print_line(line.as_ptr(), line.len());
}

/// Otherwise a panic in WebAssembly is a trap with no message.
pub fn show_panics() {
    std::panic::set_hook(Box::new(|panic| print(&panic.to_string())));
}
