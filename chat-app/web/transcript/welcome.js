import { html } from "../vendor/preact.js";
import { draft, sendDraft } from "../conversation/current.js";

import { isGreeting } from "../agents/greeting.js";
import { agentAt, describeAgent } from "../state/agents.js";
import { canRetarget } from "../state/settings.js";
import { about, isAgent } from "../state/target.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { withCode } from "../ui/quoted-code.js";

const OPENERS = ["What is it doing right now?", "Does anything look wrong?", "Explain its state"];

/** What a new conversation shows. */
export function Welcome() {
  if (!about.value) return null;

  const { mount, description } = about.value;
  const heading = isAgent(mount)
    ? html`<${AgentHeading} mount=${mount} />`
    : html`<${Icon} name="box" />
        <h2>Ask about <code>${mount}</code></h2>
        <p>${withCode(description)}</p>`;

  return html`<div class="notice-page">${heading} ${!isAgent(mount) && html`<${Openers} />`}</div>`;
}

/** @param {{ mount: string }} props */
function AgentHeading({ mount }) {
  const [agent, said] = [agentAt(mount), describeAgent(mount)];
  const line = agent
    ? [said, agent.team && `team ${agent.team}`].filter(Boolean).join(" · ")
    : canRetarget.value &&
      html`Ask anything, or aim the chat at a live part of the program with <code>/retarget</code>.`;
  return html`<${Icon} name="bot" />
    <h2>${agent ? `Talk to ${agent.name}` : "How can I help?"}</h2>
    ${isGreeting.value ? html`<p role="status">${said || "Your agent"} is writing to you…</p>` : html`<p>${line}</p>`}`;
}

function Openers() {
  /** @param {string} text */
  function ask(text) {
    draft.value.write(text);
    return sendDraft();
  }
  if (draft.value.text.value) return null;
  return html`<div class="choices">
    ${OPENERS.map((text) => html`<${Button} onClick=${() => ask(text)}>${text}<//>`)}
  </div>`;
}
