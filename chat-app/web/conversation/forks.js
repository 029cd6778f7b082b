// A session is never rewritten. Forking, editing and regenerating each open a new one that shares its past.

import { sessions } from "../bus/actors.js";
import { navigate } from "../state/route.js";
import { absence } from "../state/target.js";
import { chat, draft, sendDraft } from "./current.js";

/** @import { Turn } from "./fold.js" */

/** @param {number} [turns] How many to keep; by default, all. */
export async function fork(turns) {
  const { sessionId, ownModel } = chat.value;
  const model = ownModel.value;
  const forked = await sessions.ask("fork", { sessionId: sessionId.value, turns });
  navigate({ mount: forked.targetKey, session: forked.sessionId });
  chat.value.pickedModel.value = model;
}

/** Forks just before a prompt, and leaves that prompt in the message box. @param {Turn} turn */
export async function forkBefore({ number, prompt }) {
  await fork(number - 1);
  draft.value.fill(prompt);
}

/** Asks a turn's question again in a fork, in other words if `text` is given. @param {Turn} turn */
export async function askAgain(turn, text = turn.prompt.text) {
  if (absence.value) throw absence.value;
  await chat.value.stop();
  await forkBefore({ ...turn, prompt: { ...turn.prompt, text } });
  await sendDraft({ stays: true });
}
