// What a model may do without asking, and the record of what it has done.

import { html } from "../vendor/preact.js";
import { approvals } from "../bus/actors.js";
import { Button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { Disclosure } from "../ui/disclosure.js";
import { loadStyles } from "../ui/lazy.js";
import { Pages } from "../ui/pages.js";
import { DECIDED } from "./decided.js";
import { revealed } from "./literal.js";
import { grants } from "./standing.js";

/** @import { AuditEntry, Grant } from "../protocol.js" */

const WHEN = new Intl.DateTimeFormat(undefined, {
  dateStyle: "short",
  timeStyle: "medium",
  hourCycle: "h23",
});

await Promise.all([loadStyles("tools"), loadStyles("log")]);

export const showPermissions = () => openDialog("Permissions", html`<${Permissions} />`);

function Permissions() {
  return html`
    ${
      grants.value.length > 0
        ? html`<ul class="grants" aria-label="Allowed without asking">
            ${grants.value.map(drawGrant)}
          </ul>`
        : html`<p class="hint">
            Nothing is allowed in advance. A tool that you allow always, or in this chat, is listed here.
          </p>`
    }
    <${Disclosure} class="audit" summary="Audit log"><${AuditLog} /><//>
  `;
}

/** @param {Grant} grant */
function drawGrant({ grantId, agent, mount, op, sessionId }) {
  return html`<li key=${grantId}>
    <div>
      <code>${mount} <b>${revealed(op)}</b></code>
      <p class="hint">${DECIDED[sessionId ? "chat" : "always"]}, for ${agent}</p>
    </div>
    <${Button} aria-label="Revoke ${mount} ${op}" onClick=${() => approvals.ask("revoke", { grantId })}
      >Revoke<//
    >
  </li>`;
}

function AuditLog() {
  /** @param {number} [cursor] */
  const load = (cursor) => approvals.watch().ask("audit", { cursor });
  /** @param {{ entries: AuditEntry[] }} page @param {boolean} isFirst */
  const draw = ({ entries }, isFirst) =>
    isFirst && entries.length === 0
      ? html`<p class="empty">No model has called a tool yet.</p>`
      : html`<table class="log-table">
          <thead class=${isFirst ? undefined : "visually-hidden"}>
            <tr>
              <th>Time</th>
              <th>Tool</th>

              <th>Event</th>
            </tr>
          </thead>
          <tbody>
            ${entries.map(drawEntry)}
          </tbody>
        </table>`;
  return html`<div tabindex="0" role="group" aria-label="Audit log">
    <${Pages} load=${load} draw=${draw} />
  </div>`;
}

/** @param {AuditEntry} entry */
function drawEntry({ at, agent, mount, op, event }) {
  return html`<tr>
    <td>${WHEN.format(at)}</td>
    <td>
      <code>${mount} ${revealed(op)}</code>
      <p class="by">${agent}</p>
    </td>

    <td>${describe(event)}</td>
  </tr>`;
}

/** @param {AuditEntry["event"]} event */
function describe(event) {
  if (typeof event === "string") return event[0].toUpperCase() + event.slice(1).replaceAll("_", " ");
  return "answered" in event ? DECIDED[event.answered] : `Failed (${event.failed})`;
}
