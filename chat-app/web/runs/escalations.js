// The inbox, or one project's part of it.

import { html } from "../vendor/preact.js";
import { inbox } from "../bus/actors.js";
import { href } from "../state/route.js";
import { Button } from "../ui/buttons.js";
import { Pages } from "../ui/pages.js";
import { AskAbout } from "./links.js";
import { WHEN } from "./run-card.js";

/** @import { Escalation } from "../protocol.js" */

/** @param {{ project?: string }} props */
export function Escalations({ project }) {
  /** @param {number} [cursor] */
  const load = (cursor) => inbox.watch().ask("list", { project, cursor, limit: 20 });
  /** @param {{ escalations: Escalation[] }} page @param {boolean} isFirst */
  const draw = ({ escalations }, isFirst) =>
    isFirst && escalations.length === 0
      ? html`<p class="hint">Nothing needs your attention.</p>`
      : escalations.map(card);
  return html`<${Pages} key=${project} load=${load} draw=${draw} />`;
}

/** @param {Escalation} escalation */
function card(escalation) {
  const { escalationId, title, detail, project, runId: run, at, acknowledgedAt } = escalation;
  const place = html`<a class="link" href=${href({ view: "projects", project, run })}>${project}</a>`;
  return html`<section
    key=${escalationId}
    class="run-card"
    data-state=${acknowledgedAt ? "seen" : "failed"}
    aria-label=${title}
  >
    <div class="run-title"><strong>${title}</strong></div>
    <p class="hint">${project ? place : "No project"} · ${WHEN.format(at)}</p>
    ${detail && html`<pre class="evidence" tabindex="0">${detail}</pre>`}
    <div class="run-actions">
      ${
        acknowledgedAt
          ? html`<span class="hint">Acknowledged</span>`
          : html`<${Button} onClick=${() => inbox.ask("acknowledge", { escalationId })}>Acknowledge<//>`
      }
      <${AskAbout} ...${escalation} />
    </div>
  </section>`;
}
