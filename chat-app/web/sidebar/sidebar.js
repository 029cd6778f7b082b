import { html } from "../vendor/preact.js";
import { mounts } from "../bus/actors.js";
import { openHelp } from "../composer/commands.js";
import { openSearch } from "../sessions/search.js";
import { importSession } from "../sessions/transfer.js";
import { countUnread } from "../sessions/unread.js";
import { sidebarPanel } from "../state/appearance.js";
import { href, route } from "../state/route.js";
import { canRetarget, pinned } from "../state/settings.js";
import { isAgent, targetMount } from "../state/target.js";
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
      <a class="row" href=${href({ mount })}><${Icon} name="square-pen" />New conversation</a>
      <${Button} class="row" onClick=${() => openSearch()}><${Icon} name="search" />Search<//>
    </div>
    ${canRetarget.value && html`<${Favourites} />`}
    <${Section} title="Conversations" action=${importing} class="conversations">
      <${Conversations} mount=${mount} />
    <//>
    ${canRetarget.value && html`<${Section} title="Mounts" class="mounts"><${MountTree} /><//>`}
    <div class="sidebar-foot">
      <a
        class="row"
        href=${href({ ...route.value, view: "settings" })}
        aria-current=${route.value.view && "page"}
      >
        <${Icon} name="settings" />Settings
      </a>
      <${IconButton} icon="circle-question-mark" label="Help" onClick=${openHelp} />
    </div>
  </nav>`;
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

function Favourites() {
  /** @param {string} [cursor] */
  const namedAgents = (cursor) => mounts.watch().ask("list", { under: "agents", cursor, limit: 20 });
  /** @param {{ mounts: MountEntry[] }} page */
  const draw = (page) => page.mounts.map(({ mount }) => isAgent(mount) && targetLink(mount, "bot"));

  return html`<div class="favourites">
    <${Section} title="Agents">
      ${targetLink("system.agents", "bot")}<${Pages} load=${namedAgents} draw=${draw} />
    <//>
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
