import { computed } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { live } from "../bus/live.js";

const answer = live(() => sessions.watch().ask("unread"));
const byTarget = computed(() => Object.entries(answer.value.value?.targets ?? {}));

/** Replies that ended while nobody was looking. @param {(mount: string) => boolean} isCounted */
export const countUnread = (isCounted) =>
  byTarget.value.reduce((sum, [mount, count]) => (isCounted(mount) ? sum + count : sum), 0);
