//! What crosses to JavaScript and back: errors, records and pauses.

use std::sync::LazyLock;
use std::time::Duration;

use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_time::Instant;

#[wasm_bindgen(raw_module = "./pause.js")]
extern "C" {
    /// Lets the browser run its other tasks, during a wait that has lasted this long.
    pub async fn pause(waited_ms: f64);
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);

    #[wasm_bindgen(typescript_type = "AbortSignal")]
    pub type AbortSignal;

    #[wasm_bindgen(method, getter)]
    fn aborted(this: &AbortSignal) -> bool;
}

impl AbortSignal {
    /// Fails if the page no longer wants the work. The page knows why.
    pub fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(!self.aborted(), "it was interrupted");
        Ok(())
    }

    /// Lets the browser draw and take clicks, and then [checks](Self::check).
    pub async fn pause(&self) -> anyhow::Result<()> {
        pause(0.0).await;
        self.check()
    }
}

/// Otherwise a panic is a trap with no message.
#[wasm_bindgen(start)]
fn show_panics() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

/// Any error, which JavaScript gets as an exception.
pub struct Failure(anyhow::Error);

pub type Outcome<T = ()> = Result<T, Failure>;

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for JsValue {
    fn from(Failure(error): Failure) -> Self {
        JsError::new(&format!("{error:#}")).into()
    }
}

/// A plain object. `page/records.js` has the type of each.
pub fn record(fields: &impl Serialize) -> Outcome<JsValue> {
    Ok(js_sys::JSON::parse(&serde_json::to_string(fields)?).unwrap_throw())
}

/// As text, since JavaScript's numbers have only 53 bits.
pub fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

/// The time by `performance.now()`, since this was first called.
pub fn browser_clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// A browser delivers a GPU's answer only between tasks, so this returns to it between polls.
pub async fn until(mut is_ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_ready() {
        pause(start.elapsed().as_secs_f64() * 1e3).await;
    }
}
