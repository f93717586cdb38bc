// The types of the records that come from src/, and of the report.

/**
 * Where frames really ran.
 * @typedef {object} Tally
 * @property {number} frames
 * @property {number} frames_on_gpu
 * @property {number} solves
 * @property {number} solves_on_gpu
 * @property {number} dispatches
 * @property {string[]} incidents
 */

/**
 * @typedef {object} Description
 * @property {string} description
 * @property {string} simd
 * @property {boolean} software_adapter
 * @property {string | null} probe
 * @property {number | null} round_trip_ms
 * @property {boolean} optimised_build
 */

/**
 * @typedef {object} Run
 * @property {string} name
 * @property {"cpu" | "gpu"} backend
 * @property {string} hash
 * @property {boolean} passed
 * @property {Tally} tally
 */

/** @typedef {Run & {golden: string}} Check */

/**
 * @typedef {object} Times
 * @property {string} about
 * @property {number} frames_a_pass
 * @property {number} passes
 * @property {number} frame_ms In the median pass.
 * @property {number} mean_frame_ms
 * @property {number} best_frame_ms
 */

/** @typedef {Run & Times} Measurement */
/** @typedef {{name: string, about: string, backend: "cpu" | "gpu", limit_s: number}} Abandoned */

/**
 * @typedef {object} Status
 * @property {number} pieces
 * @property {number} rubble
 * @property {Tally} tally
 */

/**
 * @typedef {object} Machine
 * @property {string} browser
 * @property {Description} cpu
 * @property {(Description & {name: string}) | null} gpu
 * @property {string | null} why_no_gpu
 */

/**
 * @typedef {object} Results
 * @property {string} date
 * @property {boolean} quick
 * @property {number} clock_ms The least time that the browser's clock can tell.
 * @property {number} seconds
 * @property {number} repeats How often work was done again, because the page was hidden during it.
 * @property {boolean} finished
 * @property {boolean} passed Of what has been done.
 * @property {Check[]} checks
 * @property {Measurement[]} measurements
 * @property {Abandoned[]} too_slow
 */

/** @typedef {Machine & Results} Report */

/**
 * @template {{name: string}} T
 * @param {T[]} runs
 * @returns {[string, T[]][]} In order of first appearance.
 */
export function byName(runs) {
  const names = new Set(runs.map((run) => run.name));
  return [...names].map((name) => [name, runs.filter((run) => run.name === name)]);
}

/**
 * @param {Machine} machine
 * @returns {{cpu: string, gpu: string}}
 */
export function backendNames({ gpu }) {
  return { cpu: "CPU", gpu: gpu?.software_adapter ? "Software GPU" : "GPU" };
}

/**
 * @param {Run} run One that failed.
 * @returns {string}
 */
export function trouble({ backend, tally }) {
  const fellBack = backend === "gpu" && (tally.frames_on_gpu < tally.frames || tally.solves_on_gpu < tally.solves);
  return tally.incidents[0] ?? (fellBack ? "some of it ran on the CPU" : "the results differ");
}
