// Which topic a message went to, and the way to correct that.

import { html } from "../vendor/preact.js";
import { Actor } from "../bus/actors.js";
import { chat } from "../conversation/current.js";
import { navigate } from "../state/route.js";
import { Button } from "../ui/buttons.js";
import { closeDialog, openDialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";

/** @import { Routed, OpsOf } from "../protocol.js" */

await loadStyles("memory");

/** @type {Actor<OpsOf<"system.topics">>} */
const topics = new Actor("system.topics");

/** @param {{ routed: Routed, turnId: string }} props */
export function TopicRow({ routed, turnId }) {
  const isMoved = routed.choice === "moved";
  const words =
    "title" in routed ? `Topic: ${routed.title}` : isMoved ? "Moved to another topic" : "New topic";
  return html`<p class="reminder topic">
    <${Icon} name="folder" /><span class="first-line" dir="auto">${words}</span>
    ${!isMoved && html`<${Button} class="quiet-button" onClick=${() => offerTopics(turnId)}>Move<//>`}
  </p>`;
}

/** @param {string} turnId */
async function offerTopics(turnId) {
  const { mount, sessionId, session } = chat.value;
  const all = await topics.ask("list", { agent: mount, project: session.value?.project });
  const others = all.topics.filter((topic) => topic.sessionId !== sessionId.value);

  /** @param {string} name @param {string} hint @param {string} [to] */
  function choice(name, hint, to) {
    async function move() {
      const ack = await topics.ask("move", { turnId, to });
      closeDialog();
      navigate({ mount, session: ack.sessionId });
    }
    return html`<${Button} class="row topic-choice" onClick=${move}>
      <strong class="first-line">${name}</strong><span class="hint first-line">${hint}</span>
    <//>`;
  }

  const choices = others.map(({ sessionId, title, count, asked }) =>
    choice(title, `${count} ${count === 1 ? "message" : "messages"} · ${asked}`, sessionId),
  );
  if (session.value?.turns !== 1)
    choices.unshift(choice("A new topic", "It starts a conversation of its own"));
  openDialog(
    "Move this message to",
    choices.length > 0 ? choices : html`<p class="empty">There is no other topic yet.</p>`,
  );
}
