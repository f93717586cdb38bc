// Uses the built page as a visitor would, with and without WebGPU.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, afterEach, before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { VIEWPORT, WITH_WEBGPU, brickOnScreen, keepScreenshot, visit } from "./browser.js";
import { redBlock } from "./model.js";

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
 * @param {Page} page
 * @returns {Promise<Report>}
 */
async function measure(page) {
  await page.check("#quick");
  await page.click("#run");
  return saved(page);
}

/**
 * Waits for a run to end, and reads the file that the page offers.
 * @param {Page} page
 * @returns {Promise<Report>}
 */
async function saved(page) {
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

/**
 * Looks at the page on a narrow phone, where all that `selector` finds must be whole and in view.
 * @param {Page} page
 * @param {string} selector
 * @param {string} name
 * @returns {Promise<void>}
 */
async function assertFitsAPhone(page, selector, name) {
  await page.setViewportSize({ width: 320, height: 640 });
  await keepScreenshot(page, name);
  const fits = await page.locator(selector).evaluateAll((elements) =>
    elements.map((element) => {
      const { left, right } = element.getBoundingClientRect();
      const frame = element.closest("section")?.getBoundingClientRect().right ?? 0;
      return left >= 0 && right <= Math.min(frame, 320) && element.scrollWidth <= element.clientWidth + 1;
    }),
  );
  await page.setViewportSize(VIEWPORT);
  assert.ok(fits.length > 0 && fits.every(Boolean), String(fits));
}

/** Keeps every device, and counts dispatches where they reach the browser. It can drop them as a faulty driver would. */
function watchDispatches() {
  /** @type {GPUDevice[]} */
  const devices = [];
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (/** @type {GPUDeviceDescriptor | undefined} */ descriptor) {
    const device = await requestDevice.call(this, descriptor);
    devices.push(device);
    return device;
  };
  const { prototype } = GPUComputePassEncoder;
  const { dispatchWorkgroups } = prototype;
  const watch = { count: 0, drops: false, devices };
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
    assert.deepEqual(report.too_slow, []);
    assert.ok(report.measurements.every((run) => run.frame_ms > 0));
    assert.deepEqual(await tab.page.locator(".bar.gpu > :first-child").allInnerTexts(), ["Software GPU"]);
    await assertFitsAPhone(tab.page, "td, .bar, .bar > span, .axis span, button:visible, #controls label", "narrow-results");
  });

  it("gives the same collapse, and keeps the GPU, when calls wait for it", async () => {
    /** @type {Run} */
    const { hash, backend, tally } = await tab.page.evaluate("import('./web.js').then((web) => web.collapseWithWaits())");
    assert.deepEqual([hash, backend], [collapse, "gpu"]);
    assert.ok(tally.solves_on_gpu > 0 && tally.solves_on_gpu < tally.solves);
    assert.deepEqual(tally.incidents.slice(0, 2), [0, 1].map((frame) => `frame ${frame} ran on the CPU: ${CANNOT_WAIT}`));
  });

  it("shows its progress, stops when asked, and saves what is done", async () => {
    await tab.page.uncheck("#quick");
    // A check may end between two polls, so the page keeps every verdict.
    const verdicts = await tab.page.locator("#verdict").evaluateHandle((verdict) => {
      /** @type {string[]} */
      const all = [];
      new MutationObserver(() => all.push(verdict.textContent ?? "")).observe(verdict, { childList: true });
      return all;
    });
    await tab.page.click("#run");
    await tab.page.waitForFunction((all) => all.some((text) => text.startsWith("Checking steps on the GPU (6 of 28)")), verdicts);
    assert.ok(await tab.page.locator("#progress").evaluate((bar) => Number(bar.getAttribute("value")) > 0.15));
    assert.ok(await tab.page.isVisible("#download"));
    await tab.page.click("#stop");
    const report = await saved(tab.page);
    assert.ok(!report.finished && report.passed && report.checks.length >= 5 && report.measurements.length === 0);
    assert.match(await tab.page.innerText("#verdict"), /^Stopped/);
  });

  it("gets the picture and the GPU back when their devices are lost", async () => {
    await tab.page.evaluate("watch.devices.splice(0).forEach((device) => device.destroy())");
    await tab.page.getByText(/^The picture was lost/).waitFor();
    await tab.page.getByText(/^Click or tap/).waitFor();
    assert.ok((await brickOnScreen(tab.page)) > 0.05);
    await tab.page.locator("label:has(#on-gpu)").click();
    await tab.page.waitForFunction("watch.devices.length === 2");
    await tab.page.getByText(/^Click or tap/).waitFor();
  });

  it("breaks a building on the GPU, and plays on when that starts to skip its work", async () => {
    await tab.page.getByText("Blast", { exact: true }).click();
    await tab.page.click("#view");
    await figure(tab.page, "#rubble", { above: 0 });
    assert.match(await tab.page.innerText("#steps"), /^[1-9]/);
    assert.match(await tab.page.innerText("#hint"), /^Click/);
    await tab.page.evaluate("watch.drops = true");
    await tab.page.getByText(/ran on the CPU: the device skipped its work/).waitFor();
    assert.ok(await tab.page.isChecked("#on-cpu"));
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
    await assertFitsAPhone(tab.page, "td.failed", "narrow-faulty");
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
    assert.equal(await tab.page.locator(".bar").count(), 1);
    assert.match(await tab.page.innerText(".about"), /2,000 props/);
  });

  it("pauses while it is hidden, and times that level again", async () => {
    await tab.page.evaluate(() => {
      /** @type {(value: boolean) => void} */
      const setHidden = (value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      };
      Object.assign(globalThis, { setHidden });
      const observer = new MutationObserver(() => {
        if (document.getElementById("verdict")?.textContent.startsWith("Timing")) {
          observer.disconnect();
          setTimeout(() => setHidden(true), 100);
        }
      });
      observer.observe(document.body, { subtree: true, childList: true });
    });
    await tab.page.click("#run");
    await tab.page.getByText("Paused while this page is hidden.").waitFor();
    assert.equal(await tab.page.locator(".workload").count(), 0);
    await tab.page.evaluate("setHidden(false)");
    const { repeats, measurements, finished } = await saved(tab.page);
    assert.deepEqual([repeats, measurements.length, finished], [1, 1, true]);
  });

  it("gives up a level that takes too long, and goes on to the next", async () => {
    const limitMs = await tab.page.evaluate("limitMs");
    await tab.page.evaluate("limitMs = 0");
    await tab.page.uncheck("#quick");
    await tab.page.click("#run");
    const { too_slow, finished, passed } = await saved(tab.page);
    await tab.page.evaluate(`limitMs = ${Number(limitMs)}`);
    assert.ok(finished && passed && too_slow.length === 7);
    assert.deepEqual(too_slow.slice(1, 4).map((run) => run.name), ["rubble/100k", "demolition/8", "barrage"]);
    assert.equal(await tab.page.getByText("CPU: too slow").count(), 7);
  });

  it("charts all levels on one scale, and no time that the clock cannot tell", async () => {
    /** @type {(name: string, backend: string, frame_ms: number, mean_frame_ms: number, passes: number) => object} */
    const run = (name, backend, frame_ms, mean_frame_ms, passes) =>
      ({ name, about: "", backend, frame_ms, mean_frame_ms, passes, frames_a_pass: 10, passed: true });
    const measurements = [
      run("coarse", "cpu", 0, 0.1, 900),
      run("coarse", "gpu", 0.7, 0.7123, 100),
      run("long", "cpu", 100, 120, 1),
      run("short", "cpu", 0.1, 0.1, 1),
      run("short", "gpu", 10, 10, 1),
    ];
    const report = JSON.stringify({ gpu: {}, clock_ms: 1, checks: [], too_slow: [], measurements });
    await tab.page.evaluate(`import("./results.js").then((results) => results.showResults(${report}))`);
    const widths = await tab.page.locator(".bar > div").evaluateAll((bars) => bars.map((bar) => Number.parseInt(bar.style.width)));
    assert.deepEqual(widths, [25, 46, 100, 75]);
    assert.deepEqual(await tab.page.locator(".lead").allTextContents(), ["CPU 7.1× as fast", "", ""]);
    assert.equal(await tab.page.getByText("CPU: too short for this browser's clock").count(), 1);
  });

  it("fires at a tap that slides, and at the keyboard's aim, but not after a drag", async () => {
    const { page } = tab;
    await page.evaluate(`import("./web.js").then(({ Play: { prototype } }) => {
      globalThis.calls = { fire: [], orbit: [], real: [prototype.fire, prototype.orbit] };
      prototype.fire = (_, x, y, width, height) => calls.fire.push([x / width, y / height].map((share) => share.toFixed(2)).join());
      prototype.orbit = (round, up) => calls.orbit.push([Math.sign(round), Math.sign(up)].join());
    })`);
    const taken = () => page.evaluate("[calls.fire.splice(0), calls.orbit.splice(0)]");
    await page.locator("#view").scrollIntoViewIfNeeded();
    const box = await page.locator("#view").boundingBox();
    assert.ok(box);
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];

    const touch = await page.context().newCDPSession(page);
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: x + 7, y }] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await page.waitForFunction("calls.fire.length + calls.orbit.length > 0");
    assert.deepEqual(await taken(), [["0.50,0.50"], []]);

    for (const { right, down, expected } of [
      { right: 7, down: 0, expected: [["0.50,0.50"], []] },
      { right: 0, down: 60, expected: [[], ["0,1"]] },
      { right: 60, down: 0, expected: [[], ["-1,0"]] },
    ]) {
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x + right, y + down);
      await page.mouse.up();
      assert.deepEqual(await taken(), expected);
    }

    await page.focus("[name=weapon]:checked");
    for (const key of ["Shift+Tab", "ArrowRight", "ArrowRight", "ArrowUp", "ArrowUp", "Enter", "d", "w"]) {
      await page.keyboard.press(key);
    }
    assert.deepEqual(await taken(), [["0.55,0.45"], ["1,0", "0,1"]]);
    assert.ok((await page.isVisible("#crosshair")) && (await page.isVisible("#keys")));
    await keepScreenshot(page, "keyboard");
    await page.evaluate(`import("./web.js").then(({ Play: { prototype } }) => void ([prototype.fire, prototype.orbit] = calls.real))`);
  });

  it("gets the picture back when its context is lost", async () => {
    await tab.page.evaluate(`document.querySelector("canvas").getContext("webgl2").getExtension("WEBGL_lose_context").loseContext()`);
    await tab.page.getByText(/^The picture was lost/).waitFor();
    await tab.page.locator("#demolish:enabled").waitFor();
    assert.ok((await brickOnScreen(tab.page)) > 0.05);
  });

  it("refuses a file that is no model by its name as text, and keeps the street", async () => {
    await tab.page.setInputFiles("#file", { name: "<b>notes.glb", mimeType: "text/plain", buffer: Buffer.from("glTF and no more") });
    await tab.page.locator("#model.failed").waitFor();
    assert.match(await tab.page.innerText("#model"), /^<b>notes.glb could not be broken: \w/);
    assert.ok((await brickOnScreen(tab.page)) > 0.05);
  });

  it("breaks a model that is chosen, and paints one that is dropped from its texture", async () => {
    const { page } = tab;
    await page.setInputFiles("#file", fileURLToPath(new URL("../../tests/author/files/arch.glb", import.meta.url)));
    await page.getByText(/^arch.glb is in \d{3} pieces/).waitFor();
    assert.ok((await brickOnScreen(page)) < 0.005);
    await page.click("#demolish");
    await figure(page, "#rubble", { above: 20 });
    await keepScreenshot(page, "model-falling");

    const dataTransfer = await page.evaluateHandle((bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "block.glb"));
      return transfer;
    }, [...redBlock()]);
    await page.dispatchEvent("h1", "drop", { dataTransfer });
    await page.getByText(/^block.glb is in 400 pieces/).waitFor();
    await figure(page, "#rubble", { below: 1 });
    const whole = await brickOnScreen(page);
    assert.ok(whole > 0.05);
    await page.getByText("Blast", { exact: true }).click();
    await page.focus("#view");
    await page.keyboard.press("Enter");
    // Fragments this large are crushed, so the blast shows as a crater once its 40 steps of fire are over.
    await page.waitForFunction(() => Number(document.querySelector("#steps")?.textContent?.split(" of ")[1]) > 40);
    assert.ok((await brickOnScreen(page)) < 0.93 * whole);
    await page.click("#demolish");
    await figure(page, "#pieces", { above: 20 });
    await page.click("#street");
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

  it("says what to do if a part of it cannot be downloaded", async () => {
    for (const file of ["**/web_bg.wasm", "**/web.js"]) {
      await tab.page.route(file, (route) => route.abort(), { times: 1 });
      await tab.page.reload();
      await tab.page.getByText(/could not be downloaded/).waitFor();
      assert.ok(!(await tab.page.isVisible("#hint")));
      assert.ok(tab.errors.splice(0).every((error) => error.includes("Failed to load resource")));
    }
  });

  it("says what to do without WebGL, and still offers the checks", async () => {
    await tab.page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null");
    await tab.page.getByText("try again").click();
    await tab.page.locator("#run:enabled").waitFor();
    assert.match(await tab.page.innerText("#hint"), /neither WebGPU nor WebGL 2.*hardware acceleration/);
    assert.equal(await tab.page.innerText("#picture"), "None");
  });
});
