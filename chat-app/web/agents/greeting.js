// The first-run step's turn to be shown, and the greeting that follows it.

import { computed, effect, signal, untracked } from "../vendor/preact.js";
import { identity } from "../bus/actors.js";
import { chat, draft, lacksModel } from "../conversation/current.js";
import { DEFAULT_AGENT, firstRunStage } from "../state/agents.js";
import { redirect, route, wasOpenedBare } from "../state/route.js";
import { settings } from "../state/settings.js";

/** @import { Chat } from "../conversation/chat.js" */

/** The chat on screen, while it is a new one with the default agent, and a model can answer it. */
const opened = computed(() => {
  const { mount, isBlank } = chat.value;
  return mount === DEFAULT_AGENT && isBlank.value && !lacksModel.value && !route.value.view
    ? chat.value
    : undefined;
});

/** Whoever resets the first run in this tab has asked to see it. */
export const mayShowFirstRun = signal(wasOpenedBare);
export const isFirstRunDue = computed(
  () =>
    !!opened.value &&
    mayShowFirstRun.value &&
    !!settings.value?.chat.first_run &&
    firstRunStage.value === "new",
);

const awaiting = signal(/** @type {Chat | undefined} */ (undefined));
export const isGreeting = computed(() => awaiting.value === chat.value);

effect(function greetOnOpening() {
  const blank = opened.value;
  if (blank && firstRunStage.value === "introduced") untracked(() => greet(blank));
});

/** The chat goes on from the greeting, unless it has been used or left meanwhile. @param {Chat} blank */
async function greet(blank) {
  awaiting.value = blank;
  // One that fails is still due, and the next opening tries again.
  const asked = identity.ask("greet", { project: blank.project.value, model: blank.pickedModel.value });
  const session = (await asked.catch(() => undefined))?.sessionId;
  if (awaiting.value === blank) awaiting.value = undefined;
  if (!session || opened.value !== blank) return;
  draft.value.moveTo(session);
  redirect({ ...route.value, session });
  chat.value.pickedModel.value = blank.pickedModel.value;
}
