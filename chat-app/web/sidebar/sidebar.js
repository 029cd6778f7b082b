import { html } from "../vendor/preact.js";
import { agents, mounts } from "../bus/actors.js";
import { useLive } from "../bus/live.js";
import { newChat } from "../conversation/current.js";
import { ProjectSelect } from "../projects/switcher.js";
import { WorkLinks } from "../runs/links.js";
import { importSession } from "../sessions/transfer.js";
import { countUnread } from "../sessions/unread.js";
import { openHelp, openSearch } from "../shell/dialogs.js";
import { namedAgents } from "../state/agents.js";
import { sidebarPanel } from "../state/appearance.js";
import { isOwner, may } from "../state/rights.js";
import { href, navigate, route } from "../state/route.js";
import { canRetarget, pinned } from "../state/settings.js";
import { isAgent, targetMount } from "../state/target.js";
import { waitingCards } from "../tools/standing.js";
import { UnreadBadge } from "../ui/badges.js";
import { Button, IconButton } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { Pages } from "../ui/pages.js";
import { Conversations } from "./conversations.js";
import { MountTree } from "./tree.js";

/** @import { ComponentChildren } from "preact" */
/** @import { MountEntry } from "../protocol.js" */

export function Sidebar() {
  const mount = targetMount.value;
  const importing = html`<${IconButton}
    icon="upload"
    label="Import a conversation"
    onClick=${importSession}
  />`;
  return html`<nav class="sidebar" aria-label="Sidebar">
    <div class="bar">
      <img class="logo" src="icon.svg" alt="" />
      <span class="brand">mountbus</span>
      <${IconButton} icon="panel-left" label="Hide the sidebar" onClick=${sidebarPanel.close} />
    </div>
    <div class="sidebar-rows">
      <${ProjectSelect} />
      <a class="row" href=${href(newChat())}><${Icon} name="square-pen" />New conversation</a>
      <${Button} class="row" onClick=${() => openSearch()}><${Icon} name="search" />Search<//>
      ${viewLink("projects", "folder", "Projects")}
      ${may("system.memory", "list") && viewLink("memory", "brain", "Memory")}
      <${WorkLinks} />
    </div>
    <${WaitingElsewhere} />
    ${canRetarget.value && html`<${Favourites} />`}
    <${Section} title="Conversations" action=${importing} class="conversations">
      <${Conversations} mount=${mount} />
    <//>
    ${canRetarget.value && html`<${Section} title="Mounts" class="mounts"><${MountTree} /><//>`}
    <div class="sidebar-foot">
      ${viewLink("settings", "settings", "Settings")} ${viewLink("usage", "chart-column", "Usage")}
      <${IconButton} icon="circle-question-mark" label="Help" onClick=${openHelp} />
    </div>
  </nav>`;
}

/** @param {string} view @param {string} icon @param {string} name */
function viewLink(view, icon, name) {
  const isShown = route.value.view === view;
  return html`<a class="row" href=${href({ ...route.value, view })} aria-current=${isShown && "page"}>
    <${Icon} name=${icon} />${name}
  </a>`;
}

/** @param {{ title: string, action?: ComponentChildren, children: ComponentChildren }} props */
function Section({ title, action, children, ...attributes }) {
  return html`<section aria-label=${title} ...${attributes}>
    <div class="section-title">
      <h2>${title}</h2>
      ${action}
    </div>
    ${children}
  </section>`;
}

/** The list of conversations is one target's, so these are the way to the cards of the others. */
function WaitingElsewhere() {
  const cards = waitingCards.value.filter((card) => card.sessionId !== route.value.session);
  if (cards.length === 0) return null;
  return html`<div class="favourites">
    <${Section} title="Waiting for you">
      ${cards.map(
        ({ approvalId, sessionId, mount, op }) =>
          html`<a
            key=${approvalId}
            class="row"
            href=${href({ mount: targetMount.value, session: sessionId })}
          >
            <span class="asking"><${Icon} name="shield-question-mark" /></span
            ><span class="label">${mount} ${op}</span>
          </a>`,
      )}
    <//>
  </div>`;
}

function Favourites() {
  /** @param {string} [cursor] */
  const load = (cursor) => mounts.watch().ask("list", { under: "agents", cursor, limit: 20 });
  /** @param {{ mounts: MountEntry[] }} page */
  const draw = (page) => page.mounts.map(({ mount }) => isAgent(mount) && targetLink(mount, "bot"));

  const manage = () => navigate({ ...route.value, view: "agents" });
  const managing = html`<${IconButton} icon="settings" label="Manage agents" onClick=${manage} />`;

  // Every token sees the default agent's mount, but only one that may talk to it is shown its state.
  const { value: seen } = useLive(async () => (isOwner.value ? undefined : agents.ask("$snapshot")), []);
  const reachesDefault = isOwner.value || !!seen?.snapshotTree.state;
  const hasAgents = reachesDefault || namedAgents.value.length > 0;

  return html`<div class="favourites">
    ${
      hasAgents &&
      html`<${Section} title="Agents" action=${isOwner.value && managing}>
        ${reachesDefault && targetLink(agents.mount, "bot")}<${Pages} load=${load} draw=${draw} />
      <//>`
    }
    ${
      pinned.value.length > 0 &&
      html`<${Section} title="Pinned">${pinned.value.map((mount) => targetLink(mount, "pin"))}<//>`
    }
  </div>`;
}

/** @param {string} mount @param {string} icon */
function targetLink(mount, icon) {
  return html`<a key=${mount} class="row" href=${href({ mount })} aria-current=${mount === targetMount.value}>
    <${Icon} name=${icon} /><span class="label">${mount}</span>
    <${UnreadBadge} count=${countUnread((each) => each === mount)} />
  </a>`;
}
