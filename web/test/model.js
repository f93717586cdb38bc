// A textured model for the tests to drop on the page.
import { crc32, deflateSync } from "node:zlib";

/**
 * @param {string} type
 * @param {Buffer} data
 * @returns {Buffer}
 */
function pngChunk(type, data) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** @returns {Buffer} A `.glb` of a 20 cm cube far from the origin, which shows the red half of a blue and red texture. */
export function redBlock() {
  const png = Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    pngChunk("IHDR", Buffer.from([0, 0, 0, 2, 0, 0, 0, 1, 8, 2, 0, 0, 0])),
    pngChunk("IDAT", deflateSync(Buffer.from([0, 0, 0, 255, 230, 40, 30]))),
    pngChunk("IEND", Buffer.alloc(0)),
  ]);
  const corners = [0, 1, 2, 3, 4, 5, 6, 7];
  const faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
  const arrays = [
    new Float32Array(corners.flatMap((corner) => [1, 2, 4].map((bit) => (corner & bit ? 5.2 : 5)))),
    new Float32Array(corners.flatMap(() => [0.9, 0.5])),
    new Uint16Array(faces.flatMap((face) => [0, 1, 2, 0, 2, 3].map((at) => face[at] ?? 0))),
  ].map((array) => Buffer.from(array.buffer));
  const parts = [...arrays, png];
  const data = Buffer.concat(parts);
  const json = JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0, TEXCOORD_0: 1 }, indices: 2, material: 0 }] }],
    materials: [{ name: "Steel", pbrMetallicRoughness: { baseColorTexture: { index: 0 } } }],
    textures: [{ source: 0 }],
    images: [{ bufferView: 3, mimeType: "image/png" }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: "VEC3", count: 8 },
      { bufferView: 1, componentType: 5126, type: "VEC2", count: 8 },
      { bufferView: 2, componentType: 5123, type: "SCALAR", count: 36 },
    ],
    bufferViews: parts.map((part, at) => ({ buffer: 0, byteOffset: Buffer.concat(parts.slice(0, at)).length, byteLength: part.length })),
    buffers: [{ byteLength: data.length }],
  });
  const chunks = Buffer.concat([glbChunk("JSON", Buffer.from(json), " "), glbChunk("BIN\0", data, "\0")]);
  return Buffer.concat([Buffer.from("glTF"), Buffer.from(new Uint32Array([2, 12 + chunks.length]).buffer), chunks]);
}

/**
 * @param {string} type
 * @param {Buffer} data
 * @param {string} padding
 * @returns {Buffer}
 */
function glbChunk(type, data, padding) {
  const padded = Buffer.concat([data, Buffer.alloc(-data.length & 3, padding)]);
  return Buffer.concat([Buffer.from(new Uint32Array([padded.length]).buffer), Buffer.from(type), padded]);
}
