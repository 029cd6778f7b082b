// The conversation on screen, kept in step with the address bar.

import { computed, effect, signal, untracked } from "../vendor/preact.js";
import { config, inference, runs, sessions } from "../bus/actors.js";
import { connection } from "../bus/connection.js";
import { live } from "../bus/live.js";
import { openPicker } from "../models/open.js";
import { linkedProject, projectNamed } from "../state/projects.js";
import { runsOf } from "../runs/thread.js";
import { isOwner } from "../state/rights.js";
import { navigate, redirect, route } from "../state/route.js";
import { absence } from "../state/target.js";
import { attempt } from "../ui/toasts.js";
import { Chat } from "./chat.js";
import { Draft } from "./draft.js";

export const chat = signal(new Chat(""));

/** @param {Chat} of */
const draftOf = (of) => Draft.for(of.sessionId.peek() ?? `new:${of.mount}`);
export const draft = signal(draftOf(chat.value));

export const threadRuns = runsOf(computed(() => chat.value.sessionId.value));

/** Whether a prompt could be sent now. */
export const canPrompt = computed(() => {
  const { isBusy, isAsking, session, problem, project } = chat.value;
  const isShut = session.value?.closed || projectNamed(project.value)?.archived;
  const isHeldUp = (isBusy.value && !isAsking.value) || (threadRuns.busy.value && !threadRuns.gate.value);
  return !isHeldUp && !isShut && !problem.value && !absence.value;
});

export const newChat = () => ({ mount: chat.value.mount, project: linkedProject.value });
export const startNewChat = () => navigate(newChat());
export const backToChat = () => navigate({ ...newChat(), session: route.value.session });

const rechecks = signal(0);
export const recheckModel = () => void rechecks.value++;
const chosen = live(() => {
  void rechecks.value;
  config.watch();
  return inference.ask("model.get", { model: chat.value.model.value });
});
/** Why the model that is named cannot be used. */
export const modelFault = computed(() => {
  const { error } = chosen.value;
  return chat.value.model.value && error?.code === "no_model" ? error.message : undefined;
});
export const lacksModel = computed(() => !chat.value.model.value || modelFault.value !== undefined);
/** The draft is to be sent as soon as there is a model. */
export const isDraftHeld = signal(false);

export async function sendDraft({ stays = false } = {}) {
  if (connection.value !== "online")
    throw new Error("Not sent: the server cannot be reached. Your draft is kept.");
  if (threadRuns.gate.value) return noteDraft(threadRuns.gate.value.gateId);
  if (lacksModel.value) {
    isDraftHeld.value = true;
    // A new conversation shows the picker already.
    return chat.value.isBlank.value || !isOwner.value ? undefined : openPicker();
  }
  const [sender, sent] = [chat.value, draft.value];
  const before = sender.sessionId.value;
  await sent.send((prompt) => sender.send(prompt, !stays));
  const session = sender.sessionId.value;
  if (!session || session === before) return;
  sent.moveTo(session);
  if (sender === chat.value) redirect({ ...route.value, session, turn: undefined });
}

/** Files stay in the draft, since a note has none. @param {string} gateId */
async function noteDraft(gateId) {
  const noted = draft.value;
  await noted.send(async ({ text, attachments }) => {
    await runs.ask("note", { gateId, text: text.toWellFormed() });
    noted.carry([...attachments, ...noted.attachments.value]);
  });
}

effect(function openWhatTheRouteNames() {
  const { mount = "", session } = route.value;
  untracked(() => {
    if (chat.value.mount === mount && chat.value.sessionId.value === session) return;
    chat.value.leave();
    isDraftHeld.value = false;
    chat.value = new Chat(mount, session);
    draft.value = draftOf(chat.value);
  });
});

effect(function sendTheHeldDraft() {
  if (!isDraftHeld.value || lacksModel.value || !canPrompt.value) return;
  isDraftHeld.value = false;
  untracked(() => draft.value.hasContent() && attempt(sendDraft));
});

effect(function aimAtTheSessionsOwnTarget() {
  const session = chat.value.session.value;
  if (session && session.targetKey !== chat.value.mount)
    redirect({ ...route.peek(), mount: session.targetKey });
});

const isTabVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (isTabVisible.value = !document.hidden));

effect(function markWhatIsSeenAsRead() {
  const session = chat.value.session.value;
  if (!session?.unread || !isTabVisible.value || route.value.view) return;
  // If this is lost, the next read of the session finds it unread and tries again.
  sessions.ask("mark_read", { sessionId: session.sessionId }).catch(() => {});
});
