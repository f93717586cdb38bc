// Shows a report: the table of checks, the verdict and the file.
import { chart } from "./chart.js";
import { find, make, say } from "./dom.js";
import { backendNames, byName, trouble } from "./records.js";

/** @import { Check, Report } from "./records.js" */

/**
 * Also offers it as a file, however much of it is done.
 * @param {Report} report
 * @returns {void}
 */
export function showResults(report) {
  const names = backendNames(report);
  const titles = ["Run", names.cpu, ...(report.gpu ? [names.gpu] : [])];
  const head = make("tr", "", ...titles.map((title) => make("th", "", title)));
  const rows = byName(report.checks).map(([name, checks]) => {
    const golden = make("small", "", make("code", "", checks[0]?.golden ?? ""));
    return make("tr", "", make("th", "", name, golden), ...checks.map(checkCell));
  });
  find("#checks", HTMLElement).replaceChildren(head, ...rows);
  find("#chart", HTMLElement).replaceChildren(...chart(report));
  find("#results", HTMLElement).hidden = false;

  const link = find("#download", HTMLAnchorElement);
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([`${JSON.stringify(report, null, 2)}\n`], { type: "application/json" }));
  link.hidden = false;
}

/**
 * @param {Report} report
 * @returns {void}
 */
export function showVerdict(report) {
  const failed = [...report.checks, ...report.measurements].find((run) => !run.passed);
  const who = report.gpu ? "The GPU backend and the CPU give" : "The CPU gives";
  if (failed) {
    say("#verdict", `Failed: ${failed.name}, on the ${failed.backend.toUpperCase()}. The report has the details.`);
  } else {
    say("#verdict", report.finished ? `Passed. ${who} the native bits.` : "Stopped. The report has what was done.");
  }
  find("#verdict", HTMLElement).className = failed ? "failed" : report.finished ? "passed" : "";
}

/**
 * @param {Check} check
 * @returns {HTMLElement}
 */
function checkCell(check) {
  if (!check.passed) {
    const why = check.hash === check.golden ? trouble(check) : `its hash is ${check.hash}`;
    return make("td", "failed", "✗ failed", make("small", "", why));
  }
  const { frames, frames_on_gpu } = check.tally;
  const where = check.backend === "gpu" ? [make("small", "", `${frames_on_gpu} of ${frames} frames`)] : [];
  return make("td", "passed", "✓ equal", ...where);
}
