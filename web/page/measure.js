// Runs the checks and the benchmark.
import { pause } from "./pause.js";
import { Workload, checkNames, runCheck } from "./web.js";

/** @import { Measurement, Results } from "./records.js" */
/** @import { Processor } from "./web.js" */

/** A level is given up on a processor that needs longer than this for two passes. */
const LIMIT_S = 15;

/**
 * Gives what is done so far when `stop` is aborted.
 * @param {{cpu: Processor, gpu: Processor | null}} processors
 * @param {boolean} quick
 * @param {AbortSignal} stop
 * @param {(results: Results, doing: string, share: number) => void} onProgress
 * @returns {Promise<Results>}
 */
export async function measure({ cpu, gpu }, quick, stop, onProgress) {
  /** @type {["cpu" | "gpu", Processor][]} */
  const sides = gpu ? [["cpu", cpu], ["gpu", gpu]] : [["cpu", cpu]];
  const levels = Workload.names().slice(0, quick ? 1 : undefined);
  const [total, start] = [(checkNames().length + levels.length) * sides.length, performance.now()];
  /** @type {Results} */
  const results = {
    date: new Date().toISOString(),
    quick,
    clock_ms: clockTick(),
    seconds: 0,
    repeats: 0,
    finished: false,
    passed: true,
    checks: [],
    measurements: [],
    too_slow: [],
  };

  /** @returns {Results} */
  function summed() {
    results.passed = [...results.checks, ...results.measurements].every((run) => run.passed);
    results.seconds = Math.round((performance.now() - start) / 1000);
    return results;
  }

  /**
   * Does `work` until the page has been in view for all of it, since a browser slows a hidden page down.
   * @template T
   * @param {string} doing
   * @param {(signal: AbortSignal) => Promise<T>} work
   * @returns {Promise<T>}
   */
  async function inView(doing, work) {
    const done = results.checks.length + results.measurements.length + results.too_slow.length;
    for (; ; results.repeats += 1) {
      while (document.hidden && !stop.aborted) {
        onProgress(summed(), "Paused while this page is hidden.", done / total);
        await new Promise((resolve) => setTimeout(resolve, 200));
      }
      stop.throwIfAborted();
      const hidden = new AbortController();
      document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
      onProgress(summed(), `${doing} (${done + 1} of ${total})…`, done / total);
      await pause(Infinity);
      const [outcome] = await Promise.allSettled([work(AbortSignal.any([stop, hidden.signal]))]);
      const wasHidden = hidden.signal.aborted;
      hidden.abort();
      if (!wasHidden) {
        return outcome.status === "fulfilled" ? outcome.value : Promise.reject(outcome.reason);
      }
    }
  }

  /**
   * @param {string} name
   * @param {Workload} workload
   * @returns {Promise<void>}
   */
  async function time(name, workload) {
    for (const [backend, processor] of sides) {
      const doing = `Timing ${name} on the ${backend.toUpperCase()}`;
      const run = await inView(doing, (signal) => measureWithin(workload, processor, signal));
      if (run) {
        run.passed &&= results.measurements.every((other) => other.name !== name || other.hash === run.hash);
        results.measurements.push(run);
      } else {
        results.too_slow.push({ name, about: workload.about(), backend, limit_s: LIMIT_S });
      }
    }
  }

  try {
    for (const name of checkNames()) {
      for (const [backend, processor] of sides) {
        const doing = `Checking ${name} on the ${backend.toUpperCase()}`;
        results.checks.push(await inView(doing, (signal) => runCheck(name, processor, signal)));
      }
    }
    for (const name of levels) {
      const workload = new Workload(name);
      await time(name, workload).finally(() => workload.free());
    }
    results.finished = true;
  } catch (error) {
    if (!stop.aborted) {
      throw error;
    }
  }
  return summed();
}

/**
 * @param {Workload} workload
 * @param {Processor} processor
 * @param {AbortSignal} signal
 * @returns {Promise<Measurement | null>} Nothing if it ran out of time.
 */
async function measureWithin(workload, processor, signal) {
  const limit = AbortSignal.timeout(1000 * LIMIT_S);
  try {
    return await workload.measure(processor, AbortSignal.any([signal, limit]));
  } catch (error) {
    if (limit.aborted && !signal.aborted) {
      return null;
    }
    throw error;
  }
}

/** @returns {number} The least of a few steps of the clock, which browsers make coarse on purpose. */
function clockTick() {
  const steps = Array.from({ length: 4 }, () => {
    const before = performance.now();
    let now = before;
    while (now === before) {
      now = performance.now();
    }
    return now - before;
  });
  return Number(Math.min(...steps).toPrecision(2));
}
