import { html } from "../vendor/preact.js";
import { connection } from "../bus/connection.js";
import { chat } from "../conversation/current.js";
import { sessionMenu } from "../sessions/actions.js";
import { ChatPage } from "../shell/chat-page.js";
import { ChatButtons, PermissionsButton, TargetHealth } from "../shell/header.js";
import { Overlays } from "../shell/overlays.js";
import { isOwner } from "../state/rights.js";
import { settings } from "../state/settings.js";
import { targetMount } from "../state/target.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { Menu } from "../ui/menu.js";

export function EmbeddedChat() {
  if (connection.value === "signed-out") return html`<${SignedOut} />`;
  return html`${settings.value && isOwner.value !== undefined && html`<main><${ChatPage} header=${Header} /></main>`}<${Overlays} />`;
}

function Header() {
  const session = chat.value.session.value;
  return html`<header class="bar">
    <div class="target">
      <h1>${targetMount.value}</h1>
      <${TargetHealth} />
    </div>
    <${ChatButtons} />
    <${PermissionsButton} />
    ${session && html`<${Menu} label="Conversation actions" items=${sessionMenu(session)} />`}
  </header>`;
}

function SignedOut() {
  return html`<main class="notice-page">
    <${Icon} name="log-out" />
    <h1>You are not signed in</h1>
    <div class="choices"><${Button} onClick=${() => location.reload()}>Try again<//></div>
  </main>`;
}
