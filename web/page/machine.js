// Opens the processors, and says what they are.
import { messageOf, say } from "./dom.js";
import { Processor } from "./web.js";

/** @import { Description, Machine } from "./records.js" */

/** Not every browser flags these as fallback adapters. */
const SOFTWARE = /swiftshader|llvmpipe|lavapipe|basic render|\bwarp\b/i;

export class Processors {
  /** @readonly */
  cpu = Processor.cpu();
  /** @type {Machine} */
  machine = { browser: navigator.userAgent, cpu: this.cpu.describe(), gpu: null, why_no_gpu: null };
  /** @type {Promise<Processor | null>} */
  #gpu = Promise.resolve(null);

  /**
   * Opens the GPU if it is not open, or no longer answers. If that fails, the old one is kept, and a run shows its faults.
   * @returns {Promise<Processor | null>}
   */
  gpu() {
    this.#gpu = this.#gpu.then(async (old) => ((await old?.answers()) ? old : this.#open(old)));
    return this.#gpu;
  }

  /**
   * @param {Processor | null} old
   * @returns {Promise<Processor | null>}
   */
  async #open(old) {
    try {
      const name = await adapterName();
      const gpu = await Processor.gpu();
      /** @type {Description} */
      const found = gpu.describe();
      this.machine.gpu = { ...found, name, software_adapter: found.software_adapter || SOFTWARE.test(name) };
      this.machine.why_no_gpu = null;
      return gpu;
    } catch (error) {
      this.machine.why_no_gpu = old ? null : messageOf(error);
      return old;
    } finally {
      showMachine(this.machine);
    }
  }
}

/**
 * wgpu passes on only the description, which most browsers leave empty.
 * @returns {Promise<string>}
 */
async function adapterName() {
  if (!isSecureContext) {
    throw new Error("WebGPU needs a page that is served from localhost or over HTTPS");
  }
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) {
    throw new Error("this browser offers no WebGPU adapter");
  }
  const { vendor, architecture, description } = adapter.info;
  return description || `${vendor} ${architecture}`.trim() || "an unnamed adapter";
}

/**
 * @param {Machine} machine
 * @returns {void}
 */
function showMachine({ cpu, gpu, why_no_gpu }) {
  const kind = gpu?.software_adapter ? "a software adapter" : "hardware";
  say("#gpu", gpu ? `${gpu.name} (${kind}), with ${gpu.probe}` : `None: ${why_no_gpu}. Everything runs on the CPU.`);
  say("#cpu", `WebAssembly, ${cpu.simd}, one thread`);
  const caveats = [
    gpu?.software_adapter && "This is a software adapter: a CPU imitating a GPU. Its times say nothing about a GPU's.",
    !cpu.optimised_build && "This is a development build, so its times mean nothing.",
  ];
  say("#caveat", caveats.filter(Boolean).join(" "));
}
