// The ways into the picker, which is loaded only when it is wanted.

import { html } from "../vendor/preact.js";
import { closeDialog, openDialog } from "../ui/dialog.js";
import { lazy } from "../ui/lazy.js";

/**
 * @typedef {object} PickerOptions
 * @property {boolean} [keepDefault] Only adds a model.
 * @property {string} [keyFor] Goes straight to the key of this model's provider.
 * @property {() => unknown} [onReady]
 */

export const Picker = lazy(() => import("./picker.js"), "Picker");

/** @param {string} title @param {PickerOptions} [options] */
export function openPicker(title = "Choose a model", { onReady, ...options } = {}) {
  function finish() {
    closeDialog();
    return onReady?.();
  }
  openDialog(title, html`<${Picker} ...${options} onReady=${finish} />`);
}
