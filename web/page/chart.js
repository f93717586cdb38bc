// Draws the times as bars on one logarithmic scale, since they span four powers of ten.
import { formatTime, make } from "./dom.js";
import { backendNames, byName, trouble } from "./records.js";

/** @import { Abandoned, Measurement, Report } from "./records.js" */

/** A time is believed if it spans this many ticks of the clock. */
const MIN_TICKS = 50;

/**
 * The median, or the mean of all frames where one pass is too short for the clock.
 * @param {Measurement} run
 * @param {number} tick
 * @returns {number | null} Nothing if all the frames together are too short.
 */
function frameTime({ frame_ms, mean_frame_ms, frames_a_pass, passes }, tick) {
  if (frame_ms * frames_a_pass >= MIN_TICKS * tick) {
    return frame_ms;
  }
  return mean_frame_ms * frames_a_pass * passes >= MIN_TICKS * tick ? mean_frame_ms : null;
}

/**
 * @param {Report} report
 * @returns {HTMLElement[]}
 */
export function chart(report) {
  const names = backendNames(report);
  /** @type {(run: Measurement | Abandoned) => number | null} A run that fell back must not be drawn as the GPU's. */
  const timeOf = (run) => ("passed" in run && run.passed ? frameTime(run, report.clock_ms) : null);
  const powers = report.measurements.flatMap((run) => timeOf(run) ?? []).map((ms) => Math.log10(ms));
  const [low, high] = [Math.floor(Math.min(...powers) - 0.1), Math.ceil(Math.max(...powers))];
  /** @type {(power: number) => string} */
  const share = (power) => `${(100 * (power - low)) / (high - low)}%`;

  /** @type {(run: Measurement | Abandoned) => HTMLElement} */
  const row = (run) => {
    const [label, ms] = [names[run.backend], timeOf(run)];
    if ("limit_s" in run) {
      return make("small", "", `${label}: too slow, so given up after ${run.limit_s} s`);
    }
    if (!run.passed) {
      return make("small", "failed", `${label} failed: ${trouble(run)}`);
    }
    if (ms === null) {
      return make("small", "", `${label}: too short for this browser's clock`);
    }
    const bar = make("div", "");
    bar.style.width = share(Math.log10(ms));
    return make("div", `bar ${run.backend}`, make("span", "", label), bar, make("span", "", formatTime(ms)));
  };

  const workloads = byName([...report.measurements, ...report.too_slow]).map(([name, runs]) => {
    const sorted = runs.toSorted((a, b) => a.backend.localeCompare(b.backend));
    const [cpu, gpu] = sorted.map(timeOf);
    const ratio = cpu && gpu && Number((Math.max(cpu, gpu) / Math.min(cpu, gpu)).toPrecision(2));
    const lead = cpu && gpu ? `${cpu < gpu ? names.cpu : names.gpu} ${ratio}× as fast` : "";
    const title = make("p", "", name, make("small", "lead", lead));
    return make("div", "workload", title, make("small", "about", runs[0]?.about ?? ""), ...sorted.map(row));
  });
  const ticks = Array.from({ length: Math.max(0, high - low + 1) }, (_, at) => {
    const tick = make("span", "", String(Number(`1e${low + at}`)));
    tick.style.left = share(low + at);
    return tick;
  });
  const axis = make("div", "axis", make("div", "", ...ticks), make("span", "", "ms"));
  return ticks.length > 0 ? [axis, ...workloads] : workloads;
}
