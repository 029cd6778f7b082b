import { html, useSignal } from "../vendor/preact.js";
import { Icon } from "./icon.js";

/** @import { ComponentChildren } from "preact" */

/**
 * A row that opens. Its content is not drawn until then.
 * @param {{ summary: ComponentChildren, startsOpen?: boolean, children: ComponentChildren }} props
 */
export function Disclosure({ summary, startsOpen = false, children, ...attributes }) {
  const isOpen = useSignal(startsOpen);
  /** @param {ToggleEvent} event */
  const onToggle = (event) => (isOpen.value = event.newState === "open");

  return html`<details open=${isOpen.value} onToggle=${onToggle} ...${attributes}>
    <summary><${Icon} name="chevron-right" />${summary}</summary>
    ${isOpen.value && html`<div class="disclosed">${children}</div>`}
  </details>`;
}
