import { html } from "../vendor/preact.js";
import { connection } from "../bus/connection.js";
import { Dialog } from "../ui/dialog.js";
import { Toasts } from "../ui/toasts.js";

export function Overlays() {
  return html`
    <div class="offline" role="status">
      ${connection.value === "offline" && "Connection lost. Reconnecting…"}
    </div>
    <${Dialog} />
    <${Toasts} />
  `;
}
