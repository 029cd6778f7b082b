// The user's cards that wait and the permissions that stand, in whichever conversation.

import { computed } from "../vendor/preact.js";
import { approvals } from "../bus/actors.js";
import { live } from "../bus/live.js";
import { chat } from "../conversation/current.js";

const waiting = live(() => approvals.watch().ask("waiting"));
export const waitingCards = computed(() => waiting.value.value?.cards ?? []);

const granted = live(() => approvals.watch().ask("grants"));
/** Those that hold always, or in the conversation on screen. */
export const grants = computed(() =>
  (granted.value.value?.grants ?? []).filter(
    ({ sessionId }) => !sessionId || sessionId === chat.value.sessionId.value,
  ),
);
