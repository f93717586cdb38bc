//! Names the shared library, so that a program records that name and not the path that it linked.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux" | "android" | "freebsd") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libshockfront_c.so");
        }
        Ok("macos" | "ios") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libshockfront_c.dylib");
        }
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
