// SmolLM2 as a GGUF file, which scripts/install-ollama leaves as Ollama's largest blob.

import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const CACHE = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
const BLOBS = join(CACHE, "mountbus-tests/ollama-models/blobs");

/** Without it, there is no path; under CI that is a failure. */
export function realModelPath() {
  try {
    const blobs = readdirSync(BLOBS).map((name) => join(BLOBS, name));
    return blobs.reduce((a, b) => (statSync(a).size > statSync(b).size ? a : b));
  } catch (error) {
    if (process.env.CI) throw error;
    return undefined;
  }
}
