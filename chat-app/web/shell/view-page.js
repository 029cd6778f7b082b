import { html } from "../vendor/preact.js";
import { backToChat } from "../conversation/current.js";
import { IconButton } from "../ui/buttons.js";
import { loadStyles } from "../ui/lazy.js";
import { SidebarButton } from "./header.js";

/** @import { ComponentChildren } from "preact" */

await loadStyles("settings");

/** A page of cards in the chat's place. @param {{ title: string, action?: ComponentChildren, children: ComponentChildren }} props */
export function ViewPage({ title, action, children }) {
  return html`
    <header class="bar">
      <${SidebarButton} />
      <h1>${title}</h1>
      ${action}
      <${IconButton} icon="x" label="Back to the chat" onClick=${backToChat} />
    </header>
    <div class="scroller"><div class="column settings">${children}</div></div>
  `;
}
