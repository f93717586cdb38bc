// The frame loop and the controls of the street.
import { find, formatTime, say } from "./dom.js";
import { pause } from "./pause.js";
import { Play, Weapon } from "./web.js";

/** @import { Status } from "./records.js" */

/** A machine that falls further behind than this plays in slow motion. */
const MAX_STEPS_PER_FRAME = 8;
/** A pointer that moves fewer pixels than this has clicked, and not dragged. */
const MIN_DRAG = 5;
const RADIANS_PER_PIXEL = 0.006;

const canvas = find("#canvas", HTMLCanvasElement);

export class Player {
  #isHeld = false;
  #isStale = true;
  #owedMs = 0;
  #stepMs = 0;
  /** @type {Promise<void>} */
  #frame = Promise.resolve();

  /** @param {Play} play */
  constructor(play) {
    /** @readonly */
    this.play = play;
    /** @type {Status} */
    const { drawn_with, drawn_in_software } = play.status();
    /** @readonly */
    this.isDrawnInSoftware = drawn_in_software;
    say("#picture", drawn_in_software ? `${drawn_with}, on a software adapter` : drawn_with);
    this.#showFigures();
    this.#listen();
    this.#hold(false);
  }

  /**
   * Ends only with an error.
   * @returns {Promise<never>}
   */
  async run() {
    for (;;) {
      const start = performance.now();
      await new Promise(requestAnimationFrame);
      if (!this.#isHeld) {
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
    this.#hold(true);
    try {
      await Promise.allSettled([this.#frame]);
      return await work();
    } finally {
      this.#hold(false);
    }
  }

  /**
   * @param {boolean} isHeld
   * @returns {void}
   */
  #hold(isHeld) {
    this.#isHeld = isHeld;
    find("#controls", HTMLFieldSetElement).disabled = isHeld;
    canvas.inert = isHeld;
  }

  /**
   * @param {number} idleMs Since the last frame's work ended.
   * @returns {Promise<void>}
   */
  async #playFrame(idleMs) {
    const [start, stepMs] = [performance.now(), Play.stepMs()];
    this.#owedMs = Math.min(this.#owedMs + idleMs, MAX_STEPS_PER_FRAME * stepMs);
    // Slow steps must not starve the picture, unless that costs the same cores more than they do.
    const deadline = this.isDrawnInSoftware ? Infinity : start + Math.max(idleMs, stepMs);
    while (this.#owedMs >= stepMs && !this.#isHeld && !this.play.isAtRest() && performance.now() <= deadline) {
      await this.#step();
      this.#owedMs -= stepMs;
    }
    if (this.#isStale) {
      this.#isStale = false;
      this.#draw();
    }
    this.#owedMs = this.play.isAtRest() ? 0 : this.#owedMs + performance.now() - start;
  }

  /** @returns {Promise<void>} */
  async #step() {
    const start = performance.now();
    while (!this.play.advance()) {
      await pause(performance.now() - start);
    }
    const took = performance.now() - start;
    this.#stepMs = 0.8 * (this.#stepMs || took) + 0.2 * took;
    this.#isStale = true;
    this.#showFigures();
  }

  /** @returns {void} */
  #draw() {
    const density = this.isDrawnInSoftware ? 1 : Math.min(devicePixelRatio, 2);
    this.play.draw(Math.round(canvas.clientWidth * density), Math.round(canvas.clientHeight * density));
  }

  /** @returns {void} */
  #showFigures() {
    /** @type {Status} */
    const { pieces, rubble, tally } = this.play.status();
    say("#pieces", String(pieces));
    say("#rubble", String(rubble));
    say("#step-time", formatTime(this.#stepMs));
    say("#steps", `${tally.frames_on_gpu} of ${tally.frames}`);
    const [incident] = tally.incidents;
    say("#hint", incident ? `The GPU had a fault: ${incident}` : "Click to fire. Drag to walk round it.");
  }

  /** @returns {void} */
  #listen() {
    /** @type {{x: number, isDrag: boolean} | null} */
    let press = null;
    canvas.addEventListener("pointerdown", (event) => {
      press = event.button === 0 ? { x: event.clientX, isDrag: false } : null;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (press && (press.isDrag || Math.abs(event.clientX - press.x) >= MIN_DRAG)) {
        this.play.turn((press.x - event.clientX) * RADIANS_PER_PIXEL);
        press = { x: event.clientX, isDrag: true };
        this.#isStale = true;
      }
    });
    canvas.addEventListener("pointerup", (event) => {
      if (press && !press.isDrag) {
        const name = /** @type {keyof typeof Weapon} */ (find("[name=weapon]:checked", HTMLInputElement).value);
        this.play.fire(Weapon[name], event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight);
      }
      press = null;
    });
    canvas.addEventListener("pointercancel", () => (press = null));
    find("#demolish", HTMLElement).addEventListener("click", () => this.play.demolish());
    find("#rebuild", HTMLElement).addEventListener("click", () => {
      this.play.rebuild();
      this.#isStale = true;
    });
    new ResizeObserver(() => (this.#isStale = true)).observe(canvas);
  }
}
