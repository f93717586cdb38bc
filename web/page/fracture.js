// A worker that fractures one model, so that the page goes on and can give it up.
import { messageOf } from "./dom.js";
import init, { bake } from "./web.js";

/** @typedef {number | {asset: Uint8Array, warnings: string[]} | {error: string}} Reply A number is the share that is done. */

addEventListener("message", async (/** @type {MessageEvent<File>} */ { data: file }) => {
  /** @type {Reply} */
  let reply;
  try {
    await init();
    const { asset, warnings } = bake(new Uint8Array(await file.arrayBuffer()));
    reply = { asset, warnings };
  } catch (error) {
    reply = { error: error instanceof WebAssembly.RuntimeError ? "the work stopped, most likely for want of memory" : messageOf(error) };
  }
  postMessage(reply);
});
