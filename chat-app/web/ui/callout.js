import { html } from "../vendor/preact.js";
import { Icon } from "./icon.js";

/** @import { ComponentChildren } from "preact" */

/**
 * Something that stands in the user's way, and what they can do about it.
 * @param {{ tone?: "danger" | "warning", icon?: string, title: string, action?: ComponentChildren,
 *   children?: ComponentChildren }} props
 */
export function Callout({ tone, icon = "circle-exclamation-point", title, action, children }) {
  return html`<div class="callout" data-tone=${tone} role=${tone === "danger" ? "alert" : "status"}>
    <${Icon} name=${icon} />
    <div>
      <strong>${title}</strong>
      ${children && html`<p>${children}</p>`}
    </div>
    ${action}
  </div>`;
}
