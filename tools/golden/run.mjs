// Runs this crate's WebAssembly build, and exits as its `main` does: node run.mjs golden.wasm
import { readFile } from "node:fs/promises";

const [path] = process.argv.slice(2);
if (path === undefined) {
  throw new Error("usage: node run.mjs FILE.wasm");
}

/**
 * @param {number} text
 * @param {number} length
 * @returns {void}
 */
function printLine(text, length) {
  const { buffer } = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
  console.log(new TextDecoder().decode(new Uint8Array(buffer, text, length)));
}

const module = await WebAssembly.compile(await readFile(path));
const instance = await WebAssembly.instantiate(module, { host: { print_line: printLine } });
const main = /** @type {(argc: number, argv: number) => number} */ (instance.exports.main);
process.exitCode = main(0, 0);
