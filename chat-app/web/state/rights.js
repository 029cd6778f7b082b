// What the person may do. The server decides that; the page only leaves out what would be refused.

import { computed, signal, untracked } from "../vendor/preact.js";
import { actorAt, config, sessions } from "../bus/actors.js";
import { track } from "../bus/live.js";

/** @import { Signal } from "@preact/signals" */

/** @type {Map<string, Signal<string[] | undefined>>} */
const asked = new Map();

/** A mount describes only the ops that its caller may call. @param {string} mount */
function opsAt(mount) {
  const ops = asked.get(mount) ?? signal(/** @type {string[] | undefined} */ (undefined));
  if (!asked.has(mount)) {
    asked.set(mount, ops);
    const describe = () => actorAt(mount).ask("$introspect");
    untracked(() => track(describe, ({ value }) => (ops.value = value?.ops.map(({ name }) => name) ?? [])));
  }
  return ops;
}

const settingsOps = opsAt(config.mount);

/** Undefined until it is known, which the page waits for. */
export const isOwner = computed(() => settingsOps.value?.includes("set"));

/** Undefined until it is known. @param {string} mount @param {string} op */
export const may = (mount, op) =>
  isOwner.value === false ? opsAt(mount).value?.includes(op) : isOwner.value;

/** Editing, retrying and regenerating are all forks. */
export const mayFork = () => may(sessions.mount, "fork");
