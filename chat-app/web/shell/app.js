import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { Inspector } from "../inspector/inspector.js";

import { Sidebar } from "../sidebar/sidebar.js";
import { inspectorPanel, sidebarPanel } from "../state/appearance.js";
import { isOwner } from "../state/rights.js";
import { route } from "../state/route.js";
import { settings } from "../state/settings.js";
import { lazy } from "../ui/lazy.js";
import { ChatPage } from "./chat-page.js";
import { Overlays } from "./overlays.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Panel } from "../state/appearance.js" */

const VIEWS = new Map([
  ["gates", lazy(() => import("../runs/pages.js"), "GatesPage")],
  ["inbox", lazy(() => import("../runs/pages.js"), "InboxPage")],
  ["settings", lazy(() => import("../settings/settings-page.js"), "SettingsPage")],
  ["memory", lazy(() => import("../memory/page.js"), "MemoryPage")],
  ["usage", lazy(() => import("../usage/page.js"), "UsagePage")],
  ["agents", lazy(() => import("../agents/page.js"), "AgentsPage")],
  ["plans", lazy(() => import("../plans/page.js"), "PlansPage")],
  ["projects", lazy(() => import("../projects/page.js"), "ProjectsPage")],
]);

const OWNERS_VIEWS = ["agents", "plans"];

export function App() {
  return html`
    ${settings.value && isOwner.value !== undefined && html`<${Workspace} />`}
    <${Overlays} />
  `;
}

function Workspace() {
  const { view = "" } = route.value;
  const View = isOwner.value || !OWNERS_VIEWS.includes(view) ? VIEWS.get(view) : undefined;
  return html`
    <${SidePanel} panel=${sidebarPanel} label="Sidebar"><${Sidebar} /><//>
    <main><${View ?? ChatPage} /></main>
    ${!View && html`<${SidePanel} panel=${inspectorPanel} label="Inspector"><${Inspector} /><//>`}
  `;
}

/** @param {{ panel: Panel, label: string, children: ComponentChildren }} props */
function SidePanel({ panel, label, children }) {
  if (panel.isDrawer.value) return html`<${Drawer} label=${label} onClose=${panel.close}>${children}<//>`;
  return panel.isColumn.value ? children : null;
}

/** @param {{ label: string, onClose: () => void, children: ComponentChildren }} props */
function Drawer({ label, onClose, children }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const drawer = element.current;
    drawer?.showModal();
    // Closing, unlike removing, gives the focus back.
    return () => drawer?.close();
  }, []);
  /** @param {MouseEvent} event */
  const closeOnBackdrop = (event) => event.target === element.current && onClose();
  return html`<dialog
    ref=${element}
    class="drawer"
    aria-label=${label}
    onClose=${onClose}
    onClick=${closeOnBackdrop}
  >
    ${children}
  </dialog>`;
}
