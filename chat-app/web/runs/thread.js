// The runs that a conversation has started, and what they mean for its message box.

import { computed } from "../vendor/preact.js";
import { runs } from "../bus/actors.js";
import { live } from "../bus/live.js";

/** @import { ReadonlySignal } from "@preact/signals" */

/** @param {ReadonlySignal<string | undefined>} session */
export function runsOf(session) {
  const listed = live(async () => {
    const sessionId = session.value;
    return sessionId ? runs.watch().ask("list", { sessionId, limit: 1000 }) : undefined;
  });
  // The last conversation's are there until this one's arrive.
  const all = computed(
    () => listed.value.value?.runs.filter(({ turnId }) => turnId?.startsWith(`${session.value}.`)) ?? [],
  );
  return {
    all,
    /** Nothing is sent while it is at work. */
    busy: computed(() => all.value.find(({ state }) => state === "running")),
    /** What is typed becomes the note on it. */
    gate: computed(() => all.value.find(({ state }) => state === "waiting")?.gates.at(-1)),
  };
}
