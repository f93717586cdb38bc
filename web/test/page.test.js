// Uses the built page as a visitor would, with and without WebGPU.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, afterEach, before, describe, it } from "node:test";
import { WITH_WEBGPU, brickOnScreen, keepScreenshot, visit } from "./browser.js";

/** @import { Page } from "playwright-core" */
/** @import { Report, Run } from "../page/records.js" */
/** @import { Visit } from "./browser.js" */

/**
 * Read from the source, so that the page cannot vouch for itself.
 * @param {string} file
 * @param {string} constant
 * @returns {Promise<string>}
 */
async function nativeHash(file, constant) {
  const source = await readFile(new URL(`../../tests/support/${file}`, import.meta.url), "utf8");
  const digits = new RegExp(`const ${constant}: u64 = 0x(\\w+);`).exec(source)?.[1];
  assert.ok(digits, `${file} has no ${constant}`);
  return digits.replaceAll("_", "");
}

const CANNOT_WAIT = "a browser cannot wait for a GPU";
const steps = await nativeHash("worlds.rs", "GOLDEN_STATE_HASH");
const collapse = await nativeHash("structures.rs", "GOLDEN_COLLAPSE_HASH");
const GOLDEN = {
  queries: await nativeHash("scenes.rs", "GOLDEN_HASH"),
  cover: await nativeHash("solids.rs", "GOLDEN_COVER_HASH"),
  steps,
  collapse,
  rubble: await nativeHash("rubble.rs", "GOLDEN_RUBBLE_HASH"),
  "steps, verified": steps,
  "collapse, verified": collapse,
};

/**
 * @param {Report} report
 * @param {string} backend
 * @returns {Record<string, string>}
 */
function hashes({ checks }, backend) {
  return Object.fromEntries(checks.filter((run) => run.backend === backend).map((run) => [run.name, run.hash]));
}

/**
 * Presses the button, and reads the file that the page offers.
 * @param {Page} page
 * @returns {Promise<Report>}
 */
async function measure(page) {
  await page.check("#quick");
  await page.click("#run");
  await page.locator("#run:enabled").waitFor();
  assert.ok(await page.isVisible("#download"), await page.innerText("#verdict"));
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return JSON.parse(await readFile(await download.path(), "utf8"));
}

/**
 * Waits until the number that an element starts with is within a range.
 * @param {Page} page
 * @param {string} selector
 * @param {{above?: number, below?: number}} range
 * @returns {Promise<void>}
 */
async function figure(page, selector, { above = -1, below = 1e9 }) {
  await page.waitForFunction(
    (wanted) => {
      const value = Number.parseFloat(document.querySelector(wanted.selector)?.textContent ?? "");
      return (wanted.above < value && value < wanted.below) || !document.getElementById("error")?.hidden;
    },
    { selector, above, below },
  );
  assert.equal(await page.textContent("#error"), "");
}

/** Counts dispatches where they reach the browser, and can drop them as a faulty driver would. */
function watchDispatches() {
  const { prototype } = GPUComputePassEncoder;
  const { dispatchWorkgroups } = prototype;
  const watch = { count: 0, drops: false };
  Object.assign(globalThis, { watch });
  prototype.dispatchWorkgroups = function (...sizes) {
    watch.count += 1;
    return watch.drops ? undefined : dispatchWorkgroups.apply(this, sizes);
  };
}

describe("with WebGPU", () => {
  /** @type {Visit} */
  let tab;
  before(async () => (tab = await visit(WITH_WEBGPU, watchDispatches)));
  afterEach(() => assert.deepEqual(tab.errors.splice(0), []));
  after(() => tab?.close());

  it("draws the street, and calls a software adapter one", async () => {
    await keepScreenshot(tab.page, "webgpu-standing");
    assert.equal(await tab.page.innerText("#picture"), "WebGPU, on a software adapter");
    assert.match(await tab.page.innerText("#gpu"), /a software adapter.*fenced arithmetic/);
    assert.match(await tab.page.innerText("#caveat"), /say nothing about a GPU/);
    assert.ok((await brickOnScreen(tab.page)) > 0.05);
  });

  it("gives the native hashes, from work that the GPU did, and charts both times", async () => {
    await tab.page.evaluate("watch.count = 0");
    const report = await measure(tab.page);
    await keepScreenshot(tab.page, "webgpu-results");
    assert.deepEqual(hashes(report, "cpu"), GOLDEN);
    assert.deepEqual(hashes(report, "gpu"), GOLDEN);
    const onGpu = [...report.checks, ...report.measurements].filter((run) => run.backend === "gpu");
    for (const { name, tally } of onGpu) {
      assert.deepEqual(tally.incidents, [], name);
      assert.ok(tally.dispatches > 0 && tally.frames_on_gpu === tally.frames, name);
      assert.equal(tally.solves_on_gpu, tally.solves, name);
      assert.equal(tally.solves > 0, name.startsWith("collapse"), name);
    }
    const claimed = onGpu.reduce((sum, run) => sum + run.tally.dispatches, 0);
    assert.ok(Number(await tab.page.evaluate("watch.count")) >= claimed);
    assert.ok(report.passed && report.gpu?.software_adapter);
    assert.ok(report.measurements.every((run) => run.frame_ms > 0));
    assert.deepEqual(await tab.page.locator(".bar.gpu > :first-child").allInnerTexts(), Array(2).fill("Software GPU"));
  });

  it("gives the same collapse, and keeps the GPU, when calls wait for it", async () => {
    /** @type {Run} */
    const { hash, backend, tally } = await tab.page.evaluate("import('./web.js').then((web) => web.collapseWithWaits())");
    assert.deepEqual([hash, backend], [collapse, "gpu"]);
    assert.ok(tally.solves_on_gpu > 0 && tally.solves_on_gpu < tally.solves);
    assert.deepEqual(tally.incidents.slice(0, 2), [0, 1].map((frame) => `frame ${frame} ran on the CPU: ${CANNOT_WAIT}`));
  });

  it("breaks a building on the GPU, and plays on when that starts to skip its work", async () => {
    await tab.page.locator("label:has(#on-gpu)").click();
    await tab.page.getByText("Blast", { exact: true }).click();
    await tab.page.click("#canvas");
    await figure(tab.page, "#rubble", { above: 0 });
    assert.match(await tab.page.innerText("#steps"), /^[1-9]/);
    assert.match(await tab.page.innerText("#hint"), /^Click/);
    await tab.page.evaluate("watch.drops = true");
    await tab.page.getByText(/ran on the CPU: the device skipped its work/).waitFor();
    await tab.page.click("#rebuild");
    await figure(tab.page, "#rubble", { below: 1 });
  });

  it("fails the checks of a GPU that skips its work, although the hashes are right", async () => {
    await tab.page.evaluate("watch.drops = true");
    const report = await measure(tab.page);
    await keepScreenshot(tab.page, "webgpu-faulty");
    assert.deepEqual(hashes(report, "gpu"), GOLDEN);
    assert.ok([...report.checks, ...report.measurements].every((run) => run.passed === (run.backend === "cpu")));
    assert.match(await tab.page.innerText("#verdict"), /^Failed/);
    assert.equal(await tab.page.locator(".bar.gpu").count(), 0);
  });
});

describe("without WebGPU", () => {
  /** @type {Visit} */
  let tab;
  before(async () => (tab = await visit([])));
  afterEach(() => assert.deepEqual(tab.errors.splice(0), []));
  after(() => tab?.close());

  it("gives the native hashes on the CPU, and says why there is no GPU", async () => {
    const report = await measure(tab.page);
    await keepScreenshot(tab.page, "webgl-results");
    assert.deepEqual(hashes(report, "cpu"), GOLDEN);
    assert.ok(report.passed && report.gpu === null);
    assert.match(report.cpu.description, /128-bit SIMD/);
    assert.match(await tab.page.innerText("#gpu"), /no WebGPU adapter/);
    assert.equal(await tab.page.locator(".bar").count(), 2);
  });

  it("draws the street with WebGL, and brings it down", async () => {
    assert.equal(await tab.page.innerText("#picture"), "WebGL 2, on a software adapter");
    await figure(tab.page, "#rubble", { below: 1 });
    const standing = await brickOnScreen(tab.page);
    assert.ok(standing > 0.05);
    await tab.page.click("#demolish");
    await figure(tab.page, "#rubble", { above: 5000 });
    assert.ok((await brickOnScreen(tab.page)) < 0.75 * standing);
    await keepScreenshot(tab.page, "webgl-fallen");
  });
});
