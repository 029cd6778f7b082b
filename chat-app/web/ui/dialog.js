// One modal dialog at a time. The browser's own element traps the focus, closes on Escape, and gives the
// focus back.

import { html, signal, useLayoutEffect, useRef } from "../vendor/preact.js";
import { Button, IconButton } from "./buttons.js";
import { Form } from "./form.js";

/** @import { ComponentChildren } from "preact" */
/** @typedef {{ title: string, body: ComponentChildren }} Content */

const shown = signal(/** @type {Content | undefined} */ (undefined));

/** @param {string} title @param {ComponentChildren} body */
export const openDialog = (title, body) => void (shown.value = { title, body });
export const closeDialog = () => void (shown.value = undefined);

/**
 * A dialog with one button that does something, and closes it if that succeeds.
 * @param {Content & { verb: string, isDangerous?: boolean, action: (data: FormData) => unknown }} question
 */
export function askFirst({ title, body, verb, isDangerous, action }) {
  /** @param {FormData} data */
  async function submit(data) {
    await action(data);
    closeDialog();
  }
  openDialog(
    title,
    html`<${Form} onSubmit=${submit}>
      ${body}
      <div class="form-buttons">
        <${Button} onClick=${closeDialog} autofocus=${isDangerous}>Cancel<//>
        <button class="button ${isDangerous ? "danger" : "primary"}">${verb}</button>
      </div>
    <//>`,
  );
}

export function Dialog() {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const content = shown.value;
  useLayoutEffect(() => (content ? element.current?.showModal() : element.current?.close()), [content]);

  // The `close` event comes late, by when another dialog may be open.
  const onClose = () => element.current?.open || closeDialog();
  /** @param {MouseEvent} event */
  const closeOnBackdrop = (event) => event.target === element.current && closeDialog();

  return html`<dialog
    ref=${element}
    aria-labelledby="dialog-title"
    onClose=${onClose}
    onMouseDown=${closeOnBackdrop}
  >
    ${
      content &&
      html`<div class="dialog-title">
          <h2 id="dialog-title">${content.title}</h2>
          <${IconButton} icon="x" label="Close" onClick=${closeDialog} />
        </div>
        <div class="dialog-body" key=${content}>${content.body}</div>`
    }
  </dialog>`;
}
