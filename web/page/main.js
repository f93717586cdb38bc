// Starts the page. The street and the measurements each work without the other.
import { find, messageOf, say } from "./dom.js";
import { Processors } from "./machine.js";
import { measure } from "./measure.js";
import { acceptModels } from "./model.js";
import { Picture } from "./picture.js";
import { Player } from "./player.js";
import { showResults, showVerdict } from "./results.js";
import init from "./web.js";

const SLOW_DOWNLOAD_MS = 20_000;

/**
 * @param {unknown} error
 * @returns {void}
 */
function showError(error) {
  say("#error", `The page has hit an error. Reload it to start again. For a bug report: ${messageOf(error)}`);
}

/** @returns {Promise<boolean>} Whether the module is running. */
async function load() {
  say("#hint", "Loading…");
  const timer = setTimeout(() => say("#hint", "Still downloading. If nothing happens, reload the page."), SLOW_DOWNLOAD_MS);
  try {
    await init();
    return true;
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) {
      say("#unloaded", "This browser cannot run the page's program, which needs WebAssembly with SIMD. Update it, and reload.");
    }
    document.body.className = "unloaded";
    return false;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {Processors} processors
 * @param {AbortSignal} stop
 * @returns {Promise<void>}
 */
async function runAll(processors, stop) {
  const [progress, verdict] = [find("#progress", HTMLProgressElement), find("#verdict", HTMLElement)];
  verdict.className = "";
  say("#verdict", "Starting…");
  const [{ cpu, machine }, gpu] = [processors, await processors.gpu()];
  const results = await measure({ cpu, gpu }, find("#quick", HTMLInputElement).checked, stop, (sofar, doing, share) => {
    showResults({ ...machine, ...sofar });
    say("#verdict", doing);
    [progress.value, progress.hidden] = [share, false];
  });
  showResults({ ...machine, ...results });
  showVerdict({ ...machine, ...results });
}

/**
 * @param {Processors} processors
 * @param {Player | null} player
 * @returns {void}
 */
function offerRuns(processors, player) {
  const [run, stop] = [find("#run", HTMLButtonElement), find("#stop", HTMLButtonElement)];
  let stopper = new AbortController();
  stop.addEventListener("click", () => {
    stopper.abort();
    say("#verdict", "Stopping after this frame…");
  });
  run.addEventListener("click", async () => {
    stopper = new AbortController();
    [run.disabled, stop.hidden] = [true, false];
    stop.focus();
    try {
      const work = () => runAll(processors, stopper.signal);
      await (player ? player.without(work) : work());
    } catch (error) {
      say("#verdict", `Failed: ${messageOf(error)}`);
      find("#verdict", HTMLElement).className = "failed";
    }
    const hadFocus = document.activeElement === stop;
    [run.disabled, stop.hidden, find("#progress", HTMLElement).hidden] = [false, true, true];
    if (hadFocus) {
      run.focus({ preventScroll: true });
    }
  });
  run.disabled = false;
}

addEventListener("error", (event) => showError(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showError(event.reason));

if (await load()) {
  const [picture, processors] = [new Picture(), new Processors()];
  const player = (await picture.open()) ? new Player(picture, processors) : null;
  if (player) {
    acceptModels(player);
    void player.run();
  }
  if (await processors.gpu()) {
    const onGpu = find("#on-gpu", HTMLInputElement);
    onGpu.disabled = false;
    if (!processors.machine.gpu?.software_adapter) {
      onGpu.click();
    }
  }
  offerRuns(processors, player);
}
