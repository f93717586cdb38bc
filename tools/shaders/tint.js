// `node tint.js FOLDER` makes a pipeline of each NAME.ENTRY.wgsl with Tint, Chromium's compiler.
// Dawn's null backend needs no GPU, and holds the shaders to WebGPU's default limits.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "webgpu";

/** A barrier that only some invocations reach, which naga lets through and Tint must not. */
const NOT_UNIFORM = `@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) thread: u32) { if thread == 0u { workgroupBarrier(); } }`;

/**
 * Everything that Tint has against a shader, warnings included.
 * @param {GPUDevice} device
 * @param {string} code
 * @param {string | undefined} entryPoint
 * @returns {Promise<string[]>}
 */
async function objections(device, code, entryPoint) {
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code });
    device.createComputePipeline({ layout: "auto", compute: { module, entryPoint } });
    const error = await device.popErrorScope();
    const { messages } = await module.getCompilationInfo();
    return error ? [error.message] : messages.map((one) => `line ${one.lineNum}: ${one.message}`);
}

const folder = process.argv[2];
if (!folder) throw new Error("usage: node tint.js FOLDER");
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter())?.requestDevice();
if (!device) throw new Error("Dawn has no null backend");
if ((await objections(device, NOT_UNIFORM, "main")).length === 0) {
    throw new Error("Tint accepts a wrong shader, so this check proves nothing");
}

const files = readdirSync(folder).filter((file) => file.endsWith(".wgsl"));
let failed = 0;
for (const file of files) {
    const code = readFileSync(join(folder, file), "utf8");
    const found = await objections(device, code, file.split(".").at(-2));
    for (const objection of found) console.error(`${file}: ${objection}`);
    failed += Number(found.length > 0);
}
console.log(`tint: ${files.length - failed} passed, ${failed} failed`);
// Dawn would keep the process alive for as long as `gpu` exists.
process.exit(failed === 0 && files.length > 0 ? 0 : 1);
