import { html } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { href, route } from "../state/route.js";
import { UnreadBadge } from "../ui/badges.js";
import { closeDialog, openDialog } from "../ui/dialog.js";
import { loadStyles } from "../ui/lazy.js";
import { Pages } from "../ui/pages.js";

/** @import { Session } from "../protocol.js" */

await loadStyles("agents");

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Every chat with one agent, whatever its project. @param {string} mount */
export function showHistory(mount) {
  openDialog(`History with ${mount}`, html`<${SessionList} targetKey=${mount} />`);
}

/** @param {{ targetKey?: string, project?: string }} among */
export function SessionList({ targetKey, project }) {
  /** @param {string} [cursor] */
  const load = (cursor) => sessions.watch().ask("list", { targetKey, project, cursor });
  /** @param {Session} session */
  const row = (session) =>
    html`<a
      key=${session.sessionId}
      class="row"
      href=${href({ mount: session.targetKey, session: session.sessionId })}
      aria-current=${session.sessionId === route.value.session}
      onClick=${closeDialog}
    >
      <span class="label" dir="auto">${session.title}</span>
      <${UnreadBadge} count=${session.unread} />
      <span class="hint"
        >${[project ? session.targetKey : session.project, WHEN.format(session.updatedAt)].filter(Boolean).join(" · ")}</span
      >
    </a>`;
  /** @param {{ sessions: Session[] }} page @param {boolean} isFirst */
  const draw = (page, isFirst) =>
    isFirst && page.sessions.length === 0 ? html`<p class="empty">None yet.</p>` : page.sessions.map(row);
  return html`<div class="session-list"><${Pages} load=${load} draw=${draw} /></div>`;
}
