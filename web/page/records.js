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
/** @typedef {Run & {frames_a_pass: number, passes: number, frame_ms: number, best_frame_ms: number}} Measurement */

/**
 * @typedef {object} Status
 * @property {number} pieces
 * @property {number} rubble
 * @property {"cpu" | "gpu"} backend
 * @property {Tally} tally
 * @property {string} drawn_with
 * @property {boolean} drawn_in_software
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
 * @property {boolean} was_hidden Browsers slow a hidden page down.
 * @property {boolean} passed
 * @property {Check[]} checks
 * @property {Measurement[]} measurements
 */

/** @typedef {Machine & Results} Report */

/**
 * @template {Run} T
 * @param {T[]} runs
 * @returns {[string, T[]][]} In order of first appearance.
 */
export function byName(runs) {
  const names = new Set(runs.map((run) => run.name));
  return [...names].map((name) => [name, runs.filter((run) => run.name === name)]);
}
