use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shockfront::level::cli::printable;

/// Buffered standard output. Flush it, or a write error goes unseen.
pub fn stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
///
/// Control characters are escaped, because messages quote files and their names.
pub fn note(line: impl Display) {
    _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

/// A bar on standard error, drawn only on a terminal and cleared when dropped.
pub fn progress(label: impl Into<String>, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message(label.into());
    bar.with_finish(ProgressFinish::AndClear)
}

/// A bar for work that prints as it goes. It is hidden where the two would share a terminal.
pub fn progress_beside_output(label: &str, steps: usize) -> ProgressBar {
    if io::stdout().is_terminal() { ProgressBar::hidden() } else { progress(label, steps) }
}

/// 1234567 as `1,234,567`.
pub fn grouped(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

/// `1 bond` or `1,234 bonds`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
