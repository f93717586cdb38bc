// Serves the built page on localhost, and opens it in headless Chromium.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, delimiter, extname, join } from "node:path";
import { chromium } from "playwright-core";

/** @import { AddressInfo } from "node:net" */
/** @import { Page } from "playwright-core" */

const DIST = new URL("../dist/", import.meta.url);
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".wasm": "application/wasm" };
const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--use-angle=swiftshader",
];
/** Software adapters are slow, and a test machine may be busy. */
const TIMEOUT_MS = 900_000;

export const VIEWPORT = { width: 640, height: 480 };

export const WITH_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
];

/** @returns {string} */
function findChromium() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const found = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (found === undefined) {
    throw new Error("chromium is not on the PATH; set CHROMIUM to the browser's file");
  }
  return found;
}

/** Makes the page's time limits `globalThis.limitMs`, so that no test depends on how fast the machine is. */
function holdTimeLimits() {
  const clock = Object.assign(globalThis, { limitMs: 2 ** 30 });
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = () => timeout(clock.limitMs);
}

/**
 * @typedef {object} Visit
 * @property {Page} page
 * @property {string[]} errors Exceptions, and what the console got as an error or from WebGPU's validation.
 * @property {() => Promise<void>} close
 */

/**
 * Returns once the page is ready.
 * @param {string[]} flags
 * @param {() => void} [prepare] Runs in the page before its own scripts.
 * @returns {Promise<Visit>}
 */
export async function visit(flags, prepare = () => {}) {
  const server = createServer((request, response) => {
    const name = basename(request.url ?? "") || "index.html";
    readFile(new URL(`./${name}`, DIST)).then(
      (body) => response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "text/plain" }).end(body),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: [...FLAGS, ...flags],
    // Chromium cannot start its sandbox as root.
    chromiumSandbox: process.getuid?.() !== 0,
  });
  const close = () => browser.close().finally(() => server.close());
  try {
    const page = await browser.newPage({ viewport: VIEWPORT, hasTouch: true });
    page.setDefaultTimeout(TIMEOUT_MS);
    /** @type {string[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      if (message.type() === "error" || /While (calling|validating|encoding)|GL_INVALID/.test(message.text())) {
        errors.push(message.text());
      }
    });
    await page.addInitScript(holdTimeLimits);
    await page.addInitScript(prepare);
    await page.goto(`http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/`);
    await page.locator("#run:enabled, #error:visible").first().waitFor();
    return { page, errors, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/**
 * Keeps a screenshot, if `SCREENSHOTS` names a folder.
 * @param {Page} page
 * @param {string} name
 * @returns {Promise<void>}
 */
export async function keepScreenshot(page, name) {
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
  }
}

/**
 * The share of the canvas's upper half that shows as sunlit brick, which a wrong gamma would darken.
 * @param {Page} page
 * @returns {Promise<number>}
 */
export async function brickOnScreen(page) {
  const png = await page.locator("#view").screenshot();
  return page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
    context?.drawImage(image, 0, 0);
    const pixels = context?.getImageData(0, 0, image.width, image.height / 2).data ?? [];
    let bricks = 0;
    for (let at = 0; at < pixels.length; at += 4) {
      const [red = 0, green = 0, blue = 0] = pixels.slice(at, at + 3);
      bricks += Number(red > 130 && red > 1.5 * green && red > 1.5 * blue);
    }
    return bricks / (pixels.length / 4);
  }, png.toString("base64"));
}
