// Turns the pointer and the keyboard into shots and moves of the camera.
import { find } from "./dom.js";

/** A press that stays within this many pixels is a click or a tap, and not a drag. */
const MAX_SLIDE = 12;
const RADIANS_PER_PIXEL = 0.006;
const RADIANS_PER_KEY = 0.08;
/** As a share of the picture. */
const AIM_PER_KEY = 0.025;

/** @type {Record<string, [number, number]>} */
const AIM_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, [number, number]>} By their place on the keyboard. */
const ORBIT_KEYS = { KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, 1], KeyS: [0, -1] };

/**
 * @typedef {object} Actions
 * @property {(x: number, y: number) => void} fire At a pixel of the view.
 * @property {(round: number, up: number) => void} orbit In radians.
 */

/**
 * @param {HTMLElement} view
 * @param {Actions} actions
 * @returns {void}
 */
export function listenToPointer(view, { fire, orbit }) {
  /** @type {{id: number, x: number, y: number, isDrag: boolean} | null} */
  let press = null;
  view.addEventListener("pointerdown", ({ button, isPrimary, pointerId: id, clientX: x, clientY: y }) => {
    press = button === 0 && isPrimary ? { id, x, y, isDrag: false } : null;
    view.setPointerCapture(id);
  });
  view.addEventListener("pointermove", ({ pointerId: id, clientX: x, clientY: y }) => {
    if (press?.id === id && (press.isDrag || Math.hypot(x - press.x, y - press.y) > MAX_SLIDE)) {
      orbit((press.x - x) * RADIANS_PER_PIXEL, (y - press.y) * RADIANS_PER_PIXEL);
      press = { id, x, y, isDrag: true };
    }
  });
  view.addEventListener("pointerup", () => {
    if (press && !press.isDrag) {
      const { left, top } = view.getBoundingClientRect();
      fire(press.x - left, press.y - top);
    }
    press = null;
  });
  // A finger that drags up or down scrolls the page.
  view.addEventListener("pointercancel", () => (press = null));
}

/**
 * @param {HTMLElement} view
 * @param {Actions} actions
 * @returns {void}
 */
export function listenToKeys(view, { fire, orbit }) {
  const { style } = find("#crosshair", HTMLElement);
  let [across, down] = [0.5, 0.5];
  /** @type {(right: number, lower: number) => void} */
  const moveAim = (right, lower) => {
    across = Math.min(Math.max(across + right * AIM_PER_KEY, 0), 1);
    down = Math.min(Math.max(down + lower * AIM_PER_KEY, 0), 1);
    [style.left, style.top] = [`${100 * across}%`, `${100 * down}%`];
  };
  moveAim(0, 0);
  view.addEventListener("keydown", (event) => {
    const [aim, turn, fires] = [AIM_KEYS[event.key], ORBIT_KEYS[event.code], [" ", "Enter"].includes(event.key)];
    if (event.ctrlKey || event.altKey || event.metaKey || !(aim || turn || fires)) {
      return;
    }
    event.preventDefault();
    if (aim) {
      moveAim(...aim);
    } else if (turn) {
      orbit(turn[0] * RADIANS_PER_KEY, turn[1] * RADIANS_PER_KEY);
    } else if (!event.repeat) {
      fire(across * view.clientWidth, down * view.clientHeight);
    }
  });
}
