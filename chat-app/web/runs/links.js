// The ways to the gates and the inbox, and back from a question about a run.

import { computed, html } from "../vendor/preact.js";
import { inbox, runs } from "../bus/actors.js";
import { live } from "../bus/live.js";
import { href, route } from "../state/route.js";
import { settings } from "../state/settings.js";
import { Callout } from "../ui/callout.js";
import { Icon } from "../ui/icon.js";

const gates = live(() => runs.watch().ask("gates", { limit: 1 }));
const escalations = live(() => inbox.watch().ask("list", { limit: 1 }));

export const needsAttention = computed(() =>
  Boolean(gates.value.value?.waiting || escalations.value.value?.open),
);

/** They are in the sidebar only where there are tasks, or something to see. */
export function WorkLinks() {
  const hasTasks = Object.keys(settings.value?.tasks ?? {}).length > 0;
  const [waiting, filed] = [gates.value.value?.waiting, escalations.value.value];
  return html`
    ${Boolean(hasTasks || waiting) && link("gates", "shield-question-mark", "Gates", waiting)}
    ${Boolean(hasTasks || filed?.escalations.length) && link("inbox", "circle-exclamation-point", "Inbox", filed?.open)}
  `;
}

/** @param {string} view @param {string} icon @param {string} name */
function link(view, icon, name, count = 0) {
  const isShown = route.value.view === view;
  return html`<a class="row" href=${href({ ...route.value, view })} aria-current=${isShown && "page"}>
    <${Icon} name=${icon} /><span class="label">${name}</span>
    ${count > 0 && html`<span class="unread">${count}</span>`}
  </a>`;
}

/**
 * A new chat, aimed at the mount that holds the evidence.
 * @param {{ project?: string, runId?: string, step?: string, escalationId?: string }} about
 */
export function AskAbout({ project, runId: run, step, escalationId }) {
  const mount = escalationId
    ? `system.inbox.${escalationId}`
    : ["system.runs", run, step].filter(Boolean).join(".");
  const back = href({ ...route.value, back: undefined });
  return html`<a class="ask-about" href=${href({ mount, project, run, step, back })}>Ask about this</a>`;
}

export function WayBack() {
  const { mount = "", project, run, step, back } = route.value;
  const [, kind] = /^system\.(runs|inbox)\../.exec(mount) ?? [];
  if (!kind) return null;
  const subject = kind === "inbox" ? "an escalation" : step ? `the step ${step}` : "a run";
  const usual = kind === "inbox" ? { view: "inbox" } : { view: "projects", project, run };
  const action = html`<a class="button" href=${back?.startsWith("?") ? back : href(usual)}>Back</a>`;
  return html`<${Callout} icon="info" title="Asking about ${subject}" action=${action}>
    The model sees a redacted summary of the evidence.
  <//>`;
}
