import { html } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { sessionMenu } from "../sessions/actions.js";
import { activeProject } from "../state/projects.js";
import { href, route } from "../state/route.js";
import { absence } from "../state/target.js";
import { waitingCards } from "../tools/standing.js";
import { UnreadBadge } from "../ui/badges.js";
import { Icon } from "../ui/icon.js";
import { Menu } from "../ui/menu.js";
import { Pages } from "../ui/pages.js";

/** @import { Session } from "../protocol.js" */

const PAGE_SESSIONS = 30;
const DAY_MS = 24 * 60 * 60 * 1000;

/** One target's sessions in the active project, the latest first. @param {{ mount: string }} props */
export function Conversations({ mount }) {
  const project = activeProject.value ?? "";
  /** @param {string} [cursor] */
  const load = (cursor) =>
    sessions.watch().ask("list", { targetKey: mount, project, cursor, limit: PAGE_SESSIONS });
  /** @param {{ sessions: Session[], down?: string[] }} page @param {boolean} isFirst */
  const draw = ({ sessions, down }, isFirst) => [
    isFirst &&
      down &&
      html`<p class="empty">Some may be missing, on nodes that are down: ${down.join(", ")}.</p>`,
    isFirst && !down && sessions.length === 0 && html`<p class="empty">None yet with ${mount}.</p>`,
    sessions.map((session) => html`<${SessionRow} key=${session.sessionId} session=${session} />`),
  ];

  if (absence.value?.code === "bad_mount") return null;
  return html`<div class="rows"><${Pages} key="${mount} ${project}" load=${load} draw=${draw} /></div>`;
}

/** @param {{ session: Session }} props */
function SessionRow({ session }) {
  const { sessionId, targetKey, title, closed, unread, updatedAt, forkedFrom } = session;
  const isOpen = sessionId === route.value.session;
  const isAsking = waitingCards.value.some((card) => card.sessionId === sessionId);
  return html`<div class="session">
    <a
      class="row"
      href=${href({ mount: targetKey, session: sessionId })}
      title=${title}
      aria-current=${isOpen}
    >
      ${closed && html`<${Icon} name="archive" /><span class="visually-hidden">Closed:</span>`}
      ${forkedFrom && html`<${Icon} name="git-branch" /><span class="visually-hidden">Fork:</span>`}
      <span class="label" dir="auto">${title}</span>
      ${isAsking && html`<span class="asking" title="Waiting for you"><${Icon} name="shield-question-mark" /><span class="visually-hidden">Waiting for you</span></span>`}
      <${UnreadBadge} count=${unread} />
      <time aria-hidden="true">${shortTime(updatedAt)}</time>
    </a>
    <${Menu} label="Actions for ${title}" items=${sessionMenu(session)} />
  </div>`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const CALENDAR = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** @param {number} at */
const shortTime = (at) => (Date.now() - at < DAY_MS / 2 ? CLOCK : CALENDAR).format(at);
