import { html } from "../vendor/preact.js";
import { connection } from "../bus/connection.js";
import { chat, startNewChat } from "../conversation/current.js";
import { needsAttention } from "../runs/links.js";
import { sessionMenu } from "../sessions/actions.js";
import { enabledFormats, exportSession } from "../sessions/transfer.js";
import { describeAgent } from "../state/agents.js";
import { inspectorPanel, sidebarPanel } from "../state/appearance.js";
import { isOwner } from "../state/rights.js";
import { canRetarget, pinned, togglePin } from "../state/settings.js";
import { about, absence, health, isAgent, targetMount } from "../state/target.js";
import { grants, waitingCards } from "../tools/standing.js";
import { HealthBadge } from "../ui/badges.js";
import { Button, IconButton } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { Menu } from "../ui/menu.js";
import { SessionCost } from "../usage/session-cost.js";
import { openHistory, openPermissions } from "./dialogs.js";
import { ModelSelect } from "./model-select.js";

export function Header() {
  const { model, pickedModel } = chat.value;
  const session = chat.value.session.value;
  /** @param {string} picked */
  const pickModel = (picked) => (pickedModel.value = picked);

  return html`<header class="bar chat-bar">
    <${SidebarButton} />
    <div class="target">
      <h1>${targetMount.value}</h1>
      <span class="component-class">${describeAgent(targetMount.value) || about.value?.componentClass}</span>
      <${TargetHealth} />
      <${PinButton} />
    </div>
    <${SessionCost} />
    <${ModelSelect} label="Model" model=${model.value} onPick=${pickModel} />
    ${isAgent(targetMount.value) && html`<${ChatButtons} />`}
    <${PermissionsButton} />
    ${
      session &&
      enabledFormats.value.length > 0 &&
      html`<${IconButton} icon="download" label="Export" onClick=${() => exportSession(session)} />`
    }
    ${session && html`<${Menu} label="Conversation actions" items=${sessionMenu(session)} />`}
    ${
      !inspectorPanel.isColumn.value &&
      html`<${IconButton} icon="panel-right" label="Show the inspector" onClick=${inspectorPanel.toggle} />`
    }
  </header>`;
}

export function SidebarButton() {
  if (sidebarPanel.isColumn.value) return null;
  const isCalledElsewhere = waitingCards.value.some((card) => card.sessionId !== chat.value.sessionId.value);
  return html`<${IconButton}
    icon="panel-left"
    label="Show the sidebar"
    data-calling=${isCalledElsewhere || needsAttention.value || undefined}
    onClick=${sidebarPanel.toggle}
  />`;
}

export function ChatButtons() {
  return html`<div class="chat-buttons">
    <${IconButton} icon="clock" label="History" onClick=${() => openHistory(targetMount.value)} />
    <${IconButton} icon="square-pen" label="New chat" onClick=${startNewChat} />
  </div>`;
}

export function PermissionsButton() {
  const count = grants.value.length;
  const label = count > 0 ? `Permissions: ${count} allowed` : "Permissions";
  return html`<${Button}
    class="icon-button permissions"
    aria-label=${label}
    title=${label}
    onClick=${openPermissions}
  >
    <${Icon} name="shield-check" />${count > 0 && count}
  <//>`;
}

export function TargetHealth() {
  if (connection.value !== "online") return html`<${HealthBadge} status="offline" />`;
  if (absence.value) {
    const hasExisted = about.value || chat.value.session.value;
    return html`<${HealthBadge} status=${hasExisted ? "gone" : "unknown"} />`;
  }
  return health.value && html`<${HealthBadge} ...${health.value} />`;
}

function PinButton() {
  const mount = targetMount.value;
  const isPinned = pinned.value.includes(mount);
  // A mount that has gone can still be unpinned.
  if (!isOwner.value || !canRetarget.value || !(isPinned || about.value)) return null;
  const look = isPinned ? { icon: "pin-off", label: "Unpin" } : { icon: "pin", label: "Pin" };
  return html`<${IconButton} ...${look} onClick=${() => togglePin(mount)} />`;
}
