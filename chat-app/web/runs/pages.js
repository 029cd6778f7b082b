// The Gates page and the Inbox page: what waits for the user, in every project.

import { html } from "../vendor/preact.js";
import { runs } from "../bus/actors.js";
import { ViewPage } from "../shell/view-page.js";
import { href } from "../state/route.js";
import { Pages } from "../ui/pages.js";
import { Escalations } from "./escalations.js";
import { GateCard } from "./gate-card.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Gate } from "../protocol.js" */

export const GatesPage = () => page("Gates", html`<${Gates} />`);
export const InboxPage = () => page("Inbox", html`<${Escalations} />`);

/** @param {string} title @param {ComponentChildren} content */
const page = (title, content) => html`<${ViewPage} title=${title}><div class="work">${content}</div><//>`;

/** @param {{ project?: string }} props */
export function Gates({ project }) {
  /** @param {string} [cursor] */
  const load = (cursor) => runs.watch().ask("gates", { project, cursor, limit: 20 });
  /** @param {{ gates: Gate[] }} page @param {boolean} isFirst */
  const draw = ({ gates }, isFirst) =>
    isFirst && gates.length === 0
      ? html`<p class="hint">No run is waiting for a decision.</p>`
      : gates.map(card);
  return html`<${Pages} key=${project} load=${load} draw=${draw} />`;
}

/** @param {Gate} gate */
function card(gate) {
  const { gateId, task, project, runId: run } = gate;
  return html`<${GateCard} key=${gateId} gate=${gate}>
    <a class="link" href=${href({ view: "projects", project, run })}>${task} in ${project}</a>
  <//>`;
}
