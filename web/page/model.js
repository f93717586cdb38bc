// Takes a visitor's model from the file chooser or a drop, and has the player show it.
import { find, messageOf, say } from "./dom.js";
import { Model } from "./web.js";

/** @import { Reply } from "./fracture.js" */
/** @import { Player } from "./player.js" */

const MAX_MEGABYTES = 100;
/** In pixels. A triangle takes one colour from its texture, so a small copy will do. */
const TEXTURE_SIDE = 256;

/**
 * @param {Player} player
 * @returns {void}
 */
export function acceptModels(player) {
  const [chooser, back] = [find("#file", HTMLInputElement), find("#street", HTMLButtonElement)];
  const invitation = find("#model", HTMLElement).textContent;
  let latest = new AbortController();

  /** @type {(file: File | undefined) => Promise<void>} */
  const take = async (file) => {
    if (!file || chooser.matches(":disabled")) {
      return;
    }
    latest.abort();
    const { signal } = (latest = new AbortController());
    back.hidden = false;
    try {
      const { asset, warnings } = await fracture(file, signal);
      const model = new Model(asset);
      const notes = [...warnings.map((warning) => `Note: ${warning}.`), ...(await paint(model))];
      const summary = `${file.name} is in ${model.fragmentCount()} pieces. Fire away.`;
      if (signal.aborted) {
        return model.free();
      }
      player.show(model);
      tell([summary, ...notes].join(" "));
    } catch (error) {
      if (!signal.aborted) {
        tell(`${file.name} could not be broken: ${messageOf(error)}`, "failed");
      }
    }
  };

  chooser.addEventListener("change", () => {
    void take(chooser.files?.[0]);
    // The same file may then be chosen again.
    chooser.value = "";
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    void take(event.dataTransfer?.files[0]);
  });
  back.addEventListener("click", () => {
    latest.abort();
    player.show();
    chooser.focus();
    back.hidden = true;
    tell(invitation);
  });
}

/**
 * @param {string} text
 * @param {string} [className]
 * @returns {void}
 */
function tell(text, className = "") {
  say("#model", text);
  find("#model", HTMLElement).className = `note ${className}`;
}

/**
 * @param {File} file
 * @param {AbortSignal} signal
 * @returns {Promise<{asset: Uint8Array, warnings: string[]}>}
 */
async function fracture(file, signal) {
  if (file.size > MAX_MEGABYTES * 1e6) {
    throw new Error(`it is over ${MAX_MEGABYTES} MB`);
  }
  tell(`Fracturing ${file.name}…`);
  const worker = new Worker(new URL("fracture.js", import.meta.url), { type: "module" });
  try {
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.addEventListener("error", () => reject(new Error("part of the page could not be downloaded")));
      worker.addEventListener("message", (/** @type {MessageEvent<Reply>} */ { data }) => {
        if (typeof data === "number") {
          tell(`Fracturing ${file.name}: ${Math.floor(100 * data)}%`);
        } else if ("error" in data) {
          reject(new Error(data.error));
        } else {
          resolve(data);
        }
      });
      worker.postMessage(file, []);
    });
  } finally {
    worker.terminate();
  }
}

/**
 * @param {Model} model
 * @returns {Promise<string[]>} A note if a texture was left out.
 */
async function paint(model) {
  const size = { resizeWidth: TEXTURE_SIDE, resizeHeight: TEXTURE_SIDE };
  const context = new OffscreenCanvas(TEXTURE_SIDE, TEXTURE_SIDE).getContext("2d", { willReadFrequently: true });
  let isWhole = true;
  for (let slot = 0; slot < model.slotCount(); slot += 1) {
    const file = model.image(slot);
    const image = file && (await createImageBitmap(new Blob([new Uint8Array(file)]), size).catch(() => null));
    if (image && context) {
      context.clearRect(0, 0, TEXTURE_SIDE, TEXTURE_SIDE);
      context.drawImage(image, 0, 0);
      model.paint(slot, new Uint8Array(context.getImageData(0, 0, TEXTURE_SIDE, TEXTURE_SIDE).data.buffer));
    }
    isWhole &&= image !== null;
  }
  return isWhole ? [] : ["A texture is in a format that this browser cannot read."];
}
