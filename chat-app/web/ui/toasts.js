import { html, signal, useLayoutEffect, useRef } from "../vendor/preact.js";
import { Icon } from "./icon.js";
import { withCode } from "./quoted-code.js";

/** @typedef {{ text: string, isError: boolean }} Toast */

const SHOWN_MS = 4000;
const ERROR_SHOWN_MS = 10_000;

const toasts = signal(/** @type {Toast[]} */ ([]));

/** @param {Toast} old */
const dismiss = (old) => (toasts.value = toasts.peek().filter((each) => each !== old));

/** @param {string} text */
export function toast(text, isError = false) {
  const added = { text, isError };
  toasts.value = [...toasts.peek().filter((each) => each.text !== text), added];
  setTimeout(() => dismiss(added), isError ? ERROR_SHOWN_MS : SHOWN_MS);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Runs what the user asked for, and tells them if it fails. @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(messageOf(error), true);
  }
}

export function Toasts() {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  // Whatever was shown last is on top, so this raises it over an open dialog or drawer.
  useLayoutEffect(() => {
    element.current?.hidePopover();
    element.current?.showPopover();
  }, [toasts.value]);

  return html`<div ref=${element} class="toasts" popover="manual" aria-live="polite">
    ${toasts.value.map(
      (each) =>
        html`<div key=${each.text} class="toast" role=${each.isError ? "alert" : "status"}>
          <${Icon} name=${each.isError ? "circle-exclamation-point" : "info"} />
          <span>${withCode(each.text)}</span>
          <button class="icon-button" aria-label="Dismiss" onClick=${() => dismiss(each)}>
            <${Icon} name="x" />
          </button>
        </div>`,
    )}
  </div>`;
}
