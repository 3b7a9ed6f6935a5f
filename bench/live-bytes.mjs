/** The bytes that this process still uses, on its heap and in buffers. Node must run with `--expose-gc`. */
export function liveBytes() {
  // The second pass frees the buffers that the first found dead.
  for (let pass = 0; pass < 2; pass++) globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}
