// The canvas, and getting a new one when the browser takes its context or its device away.
import { find, messageOf, say } from "./dom.js";
import { Screen } from "./web.js";

/** @import { Play } from "./web.js" */

/** A browser's graphics process takes a moment to start again. */
const RETRY_DELAYS_MS = [500, 2000, 5000];
const STILL_RUNS = "The checks below still run.";

export class Picture {
  isInSoftware = false;
  #canvas = find("#view canvas", HTMLCanvasElement);
  /** @type {Screen | null} */
  #screen = null;
  /** @type {WebGL2RenderingContext | null} */
  #context = null;

  /** @returns {Promise<boolean>} Whether it can draw. If not, the page says what to do. */
  async open() {
    if (await this.#attempt()) {
      return true;
    }
    const advice = "Turn on hardware acceleration in its settings, or try another browser.";
    say("#hint", `This browser offers neither WebGPU nor WebGL 2, so it cannot draw the street. ${advice} ${STILL_RUNS}`);
    return false;
  }

  /** @returns {boolean} */
  isLost() {
    // wgpu does not notice that a WebGL context is lost, and panics when it next uses it.
    return !this.#screen || this.#screen.isLost() || Boolean(this.#context?.isContextLost());
  }

  /** @returns {Promise<boolean>} Whether it can draw again. If not, the page says what to do. */
  async recover() {
    say("#hint", "The picture was lost. Getting it back…");
    for (const delay of RETRY_DELAYS_MS) {
      await new Promise((resolve) => setTimeout(resolve, delay));
      // A canvas keeps its first context for good.
      const fresh = document.createElement("canvas");
      this.#canvas.replaceWith(fresh);
      this.#canvas = fresh;
      if (await this.#attempt()) {
        return true;
      }
    }
    say("#hint", `The picture was lost, and the browser will not give it back. Reload the page to play again. ${STILL_RUNS}`);
    return false;
  }

  /**
   * @param {Play} play
   * @returns {void}
   */
  draw(play) {
    const density = this.isInSoftware ? 1 : Math.min(devicePixelRatio, 2);
    const { clientWidth, clientHeight } = this.#canvas;
    if (this.#screen && !this.isLost()) {
      play.draw(this.#screen, Math.round(clientWidth * density), Math.round(clientHeight * density));
    }
  }

  /** @returns {Promise<boolean>} */
  async #attempt() {
    this.#screen?.free();
    this.#screen = null;
    try {
      this.#screen = await Screen.open(this.#canvas);
    } catch (error) {
      console.warn(`The canvas could not be opened: ${messageOf(error)}`);
      say("#picture", "None");
      return false;
    }
    /** @type {{api: string, software_adapter: boolean}} */
    const { api, software_adapter } = this.#screen.describe();
    // This is null on a canvas that WebGPU has.
    this.#context = this.#canvas.getContext("webgl2");
    this.isInSoftware = software_adapter;
    say("#picture", software_adapter ? `${api}, on a software adapter` : api);
    return true;
  }
}
