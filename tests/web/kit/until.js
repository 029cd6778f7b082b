import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

/** Long, because it is only ever spent on a failure. */
export const PATIENCE_MS = 20_000;

/** Resolves with the first truthy result of `probe`. */
export async function until(probe, what, patience = PATIENCE_MS) {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await sleep(25)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Asserts that `read` comes to give `expected`. */
export async function becomes(read, expected) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
    if (isDeepStrictEqual(await read(), expected)) return;
  }
  assert.deepEqual(await read(), expected);
}
