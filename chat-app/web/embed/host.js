// Keeps the chat in step with the element's attributes, and tells the element what happens.

import { effect, html, render, untracked } from "../vendor/preact.js";
import { connection } from "../bus/connection.js";
import { chat, startNewChat } from "../conversation/current.js";
import { runShortcut } from "../shell/shortcuts.js";
import { theme, THEMES } from "../state/appearance.js";
import { href, redirect, route } from "../state/route.js";
import { recall, remember } from "../state/storage.js";
import { EmbeddedChat } from "./view.js";

/** @import { Notice, Wishes } from "./messages.js" */

/** @type {Wishes | undefined} */
let wished;

/** The conversation that was last open, so that the host's page can be reloaded. */
const lastSessionKey = () => `session:${wished?.mount ?? ""}`;

/** @param {Wishes} wishes @param {string} origin */
export function obey(wishes, origin) {
  const before = wished;
  const { mount, session } = (wished = wishes);
  theme.value = THEMES.find((name) => name === wishes.theme) ?? "system";
  if (!before || before.mount !== mount) {
    redirect({ mount, session: session ?? recall(lastSessionKey(), undefined) });
  } else if (before.session !== session) {
    redirect({ mount: chat.value.mount, session });
  }
  if (!before) start((notice) => parent.postMessage(notice, origin));
}

/** @param {(notice: Notice) => void} notify */
function start(notify) {
  render(html`<${EmbeddedChat} />`, document.body);
  addEventListener("keydown", runShortcut);

  effect(function tellOfTheSession() {
    const sessionId = chat.value.sessionId.value;
    remember(lastSessionKey(), sessionId);
    notify({ type: "session", sessionId });
  });

  effect(function tellOfEachReply() {
    const { isBusy, sessionId } = chat.value;
    let wasBusy = false;
    return isBusy.subscribe((isNow) => {
      if (wasBusy && !isNow) notify({ type: "reply", sessionId: sessionId.peek() });
      wasBusy = isNow;
    });
  });

  effect(function tellOfARefusal() {
    if (connection.value === "signed-out") notify({ type: "unauthorized" });
  });

  // It may have been deleted since, or be the last user's.
  effect(function forgetASessionThatIsGone() {
    const isGone = chat.value.problem.value?.code === "no_such_session";
    if (isGone && route.peek().session !== wished?.session) untracked(startNewChat);
  });

  effect(function openOtherViewsInATab() {
    if (!route.value.view) return;
    open(`./${href(route.value)}`, "_blank", "noopener");
    redirect({ ...route.value, view: undefined });
  });
}
