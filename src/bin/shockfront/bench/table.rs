use std::io::{self, Write};

use shockfront::bench::Measurement;

use crate::output::grouped;

pub fn write_table(out: &mut impl Write, rows: &[Measurement]) -> io::Result<()> {
    let width = rows.iter().map(|row| row.level.chars().count()).fold(5, usize::max);
    let step_columns = |[breaks, pieces, host, ceiling]: [&str; 4]| {
        format!(" {breaks:>10} {pieces:>10} {host:>10} {ceiling:>8}")
    };
    let figure =
        |value: Option<f64>, digits| value.map_or(String::new(), |x| format!("{x:.digits$}"));
    let has_steps = rows.iter().any(|row| row.breaks.is_some());
    writeln!(
        out,
        "{:width$}  {:14} {:>11}{} {:>10} {:>10} {:>10} {:>10}  hash",
        "level",
        "backend",
        "hits/frame",
        if has_steps {
            step_columns(["breaks", "pieces", "host ms", "ceiling"])
        } else {
            String::new()
        },
        "median ms",
        "best ms",
        "p99 ms",
        "Mbonds/s"
    )?;
    for row in rows {
        writeln!(
            out,
            "{:width$}  {:14} {:>11}{} {:>10.3} {:>10.3} {:>10.3} {:>10.0}  {}",
            row.level,
            format!("{}{}", row.backend, if row.software_adapter { " (software)" } else { "" }),
            grouped(row.hits),
            (row.breaks.zip(row.pieces))
                .map(|(breaks, pieces)| {
                    let (host, ceiling) = (figure(row.host_ms, 3), figure(row.ceiling, 1));
                    step_columns([&grouped(breaks), &grouped(pieces), &host, &ceiling])
                })
                .unwrap_or_default(),
            row.frame_ms,
            row.best_frame_ms,
            row.p99_frame_ms,
            row.bonds_per_second / 1e6,
            row.hash
        )?;
    }
    let mut on_device = rows.iter().filter_map(|row| Some((row, row.device.as_ref()?))).peekable();
    if on_device.peek().is_some() {
        let heading = ["level", "backend", "bytes up", "bytes back", "dispatches"];
        let [level, backend, up, back, dispatches] = heading;
        writeln!(
            out,
            "\n{level:width$}  {backend:7} {up:>11} {back:>12} {dispatches:>10}  stage ms"
        )?;
    }
    for (row, device) in on_device {
        let stages: Vec<_> =
            device.stage_ms.iter().map(|(name, ms)| format!("{name} {ms:.3}")).collect();
        writeln!(
            out,
            "{:width$}  {:7} {:>11} {:>12} {:>10}  {}",
            row.level,
            row.backend,
            grouped(device.bytes_uploaded as usize),
            grouped(device.bytes_read_back as usize),
            device.dispatches,
            if stages.is_empty() { "no timestamp queries".into() } else { stages.join(", ") }
        )?;
    }
    if rows.iter().any(|row| row.ceiling.is_some()) {
        writeln!(
            out,
            "\nHost ms is the processor time of our own threads. The ceiling is one CPU thread's step over\n\
             that: a bound on what an infinitely fast GPU would gain, and not a GPU's time."
        )?;
    }
    if rows.iter().any(|row| row.software_adapter) {
        writeln!(
            out,
            "\nA software adapter is the CPU imitating a GPU. Its times say nothing about a GPU's."
        )?;
    }
    Ok(())
}
