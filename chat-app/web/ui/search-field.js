import { html, useRef } from "../vendor/preact.js";
import { Icon } from "./icon.js";

/** @import { Signal } from "@preact/signals" */

const TYPING_PAUSE_MS = 100;

/** Sets `query` when the typing pauses. @param {{ label: string, query: Signal<string> }} props */
export function SearchField({ label, query, ...attributes }) {
  const timer = useRef(0);

  /** @param {InputEvent & { currentTarget: HTMLInputElement }} event */
  function onInput({ currentTarget: { value } }) {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => (query.value = value.trim()), TYPING_PAUSE_MS);
  }

  return html`<div class="search-field">
    <${Icon} name="search" />
    <input
      type="search"
      aria-label=${label}
      placeholder=${label}
      spellcheck=${false}
      defaultValue=${query.peek()}
      onInput=${onInput}
      ...${attributes}
    />
  </div>`;
}
