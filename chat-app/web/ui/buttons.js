import { html, useSignal } from "../vendor/preact.js";
import { Icon } from "./icon.js";
import { attempt } from "./toasts.js";

const COPIED_MS = 1500;

/** @typedef {{ onClick?: () => unknown, [attribute: string]: unknown }} ButtonProps */

/**
 * Reports a failure of its action, and ignores clicks until the action has ended.
 * @param {ButtonProps} props
 */
export function Button({ onClick, ...attributes }) {
  const isActing = useSignal(false);
  async function act() {
    if (!onClick || isActing.peek()) return;
    isActing.value = true;
    await attempt(onClick);
    isActing.value = false;
  }
  return html`<button type="button" class="button" onClick=${act} ...${attributes} />`;
}

/** @param {{ icon: string, label: string } & ButtonProps} props */
export function IconButton({ icon, label, ...attributes }) {
  return html`<${Button} class="icon-button" aria-label=${label} title=${label} ...${attributes}>
    <${Icon} name=${icon} />
  <//>`;
}

/** @param {{ text: () => string, label?: string }} props */
export function CopyButton({ text, label = "Copy" }) {
  const isCopied = useSignal(false);
  async function copy() {
    if (!navigator.clipboard) throw new Error("The browser allows copying only over HTTPS or on localhost.");
    await navigator.clipboard.writeText(text());
    isCopied.value = true;
    setTimeout(() => (isCopied.value = false), COPIED_MS);
  }
  const look = isCopied.value ? { icon: "check", label: "Copied" } : { icon: "copy", label };
  return html`<${IconButton} ...${look} onClick=${copy} />`;
}
