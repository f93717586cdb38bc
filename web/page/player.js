// The frame loop and the controls of the street.
import { listenToKeys, listenToPointer } from "./aim.js";
import { find, formatTime, say } from "./dom.js";
import { pause } from "./pause.js";
import { Play, Weapon } from "./web.js";

/** @import { Actions } from "./aim.js" */
/** @import { Processors } from "./machine.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Status } from "./records.js" */
/** @import { Model } from "./web.js" */

/** A machine that falls further behind than this plays in slow motion. */
const MAX_STEPS_PER_FRAME = 8;
const USUAL_HINT = "Click or tap to fire. Drag to look round.";

const view = find("#view", HTMLElement);
const [onCpu, onGpu] = [find("#on-cpu", HTMLInputElement), find("#on-gpu", HTMLInputElement)];

export class Player {
  #play = new Play();
  #picture;
  #processors;
  /** How many things want the street to stand still. */
  #holds = 1;
  #isStale = true;
  #owedMs = 0;
  #stepMs = 0;
  /** @type {Promise<void>} */
  #frame = Promise.resolve();

  /**
   * @param {Picture} picture
   * @param {Processors} processors
   */
  constructor(picture, processors) {
    this.#picture = picture;
    this.#processors = processors;
    this.#listen();
    this.#showFigures();
    hint(USUAL_HINT);
    this.#hold(-1);
  }

  /**
   * Ends if the picture is lost for good.
   * @returns {Promise<void>}
   */
  async run() {
    for (;;) {
      const start = performance.now();
      await new Promise(requestAnimationFrame);
      if (this.#holds === 0 && this.#picture.isLost()) {
        this.#hold(1);
        hint("");
        if (!(await this.#picture.recover())) {
          return;
        }
        this.#hold(-1);
        hint(USUAL_HINT);
        this.#isStale = true;
      } else if (this.#holds === 0) {
        this.#frame = this.#playFrame(performance.now() - start);
        await this.#frame;
      }
    }
  }

  /**
   * Stands still during `work`, so as not to spoil its times.
   * @template T
   * @param {() => Promise<T>} work
   * @returns {Promise<T>}
   */
  async without(work) {
    this.#hold(1);
    try {
      await Promise.allSettled([this.#frame]);
      return await work();
    } finally {
      this.#hold(-1);
    }
  }

  /**
   * @param {Model} [model] It is used up. With none, the street is back.
   * @returns {void}
   */
  show(model) {
    this.#play.show(model);
    this.#showFigures();
  }

  /**
   * @param {1 | -1} change
   * @returns {void}
   */
  #hold(change) {
    this.#holds += change;
    find("#controls", HTMLFieldSetElement).disabled = view.inert = this.#holds > 0;
  }

  /**
   * @param {number} idleMs Since the last frame's work ended.
   * @returns {Promise<void>}
   */
  async #playFrame(idleMs) {
    const [start, stepMs] = [performance.now(), Play.stepMs()];
    this.#owedMs = Math.min(this.#owedMs + idleMs, MAX_STEPS_PER_FRAME * stepMs);
    // Slow steps must not starve the picture, unless that costs the same cores more than they do.
    const deadline = this.#picture.isInSoftware ? Infinity : start + Math.max(idleMs, stepMs);
    while (this.#owedMs >= stepMs && this.#holds === 0 && !this.#play.isAtRest() && performance.now() <= deadline) {
      await this.#step();
      this.#owedMs -= stepMs;
    }
    if (this.#isStale) {
      this.#isStale = false;
      this.#picture.draw(this.#play);
    }
    this.#owedMs = this.#play.isAtRest() ? 0 : this.#owedMs + performance.now() - start;
  }

  /** @returns {Promise<void>} */
  async #step() {
    const start = performance.now();
    while (!this.#play.advance()) {
      await pause(performance.now() - start);
    }
    const took = performance.now() - start;
    this.#stepMs = 0.8 * (this.#stepMs || took) + 0.2 * took;
    const [incident] = this.#showFigures().tally.incidents;
    if (incident) {
      hint(`The GPU had a fault: ${incident}. Choose GPU to try it again.`);
      onCpu.checked = true;
      this.#play.breakOn(this.#processors.cpu);
    }
  }

  /** @returns {Status} */
  #showFigures() {
    /** @type {Status} */
    const status = this.#play.status();
    say("#pieces", String(status.pieces));
    say("#rubble", String(status.rubble));
    say("#step-time", this.#stepMs > 0 ? formatTime(this.#stepMs) : "–");
    say("#steps", `${status.tally.frames_on_gpu} of ${status.tally.frames}`);
    this.#isStale = true;
    return status;
  }

  /** @returns {void} */
  #listen() {
    /** @type {Actions} */
    const actions = {
      fire: (x, y) => {
        const name = /** @type {keyof typeof Weapon} */ (find("[name=weapon]:checked", HTMLInputElement).value);
        this.#play.fire(Weapon[name], x, y, view.clientWidth, view.clientHeight);
      },
      orbit: (round, up) => {
        this.#play.orbit(round, up);
        this.#isStale = true;
      },
    };
    listenToPointer(view, actions);
    listenToKeys(view, actions);
    find("#demolish", HTMLElement).addEventListener("click", () => this.#play.demolish());
    find("#rebuild", HTMLElement).addEventListener("click", () => {
      this.#play.rebuild();
      this.#showFigures();
    });
    onCpu.addEventListener("change", () => this.#play.breakOn(this.#processors.cpu));
    onGpu.addEventListener("change", async () => {
      hint("Opening the GPU…");
      const gpu = await this.#processors.gpu();
      if (gpu && onGpu.checked) {
        this.#play.breakOn(gpu);
      }
      hint(USUAL_HINT);
    });
    new ResizeObserver(() => (this.#isStale = true)).observe(view);
  }
}

/**
 * @param {string} text
 * @returns {void}
 */
function hint(text) {
  say("#hint", text);
  find("#hint", HTMLElement).classList.toggle("usual", text === USUAL_HINT);
}
