// What a call will run with, drawn whole and so that nothing in it can hide or pose as something else.

import { html } from "../vendor/preact.js";
import { isContainer } from "../bus/exact-json.js";

/** Everything that draws as nothing or as a blank, or turns text around; but for a space, a tab and a line feed. */
const HIDDEN = /((?:(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/gu;

/** @param {number} code */
const hex = (code) => code.toString(16).toUpperCase().padStart(4, "0");

/** Text, with each hidden character shown by its number. @param {string} text */
export function revealed(text) {
  /** @param {string} run */
  const name = (run) => [...run].map((each) => `U+${hex(each.codePointAt(0) ?? 0)}`).join(" ");
  return text
    .split(HIDDEN)
    .map((piece, index) =>
      index % 2 === 1
        ? html`<mark class="revealed" title="An invisible character">${name(piece)}</mark>`
        : piece,
    );
}

/** JSON to edit, with hidden characters as escapes. @param {unknown} value */
export const toVisibleJson = (value) =>
  JSON.stringify(value, null, 2).replace(HIDDEN, (run) =>
    run.replace(/[^]/g, (unit) => `\\u${hex(unit.charCodeAt(0))}`),
  );

/** @param {{ value: unknown }} props */
export function Arguments({ value }) {
  if (value !== null && (!isContainer(value) || Array.isArray(value)))
    return html`<div class="arguments"><${Value} value=${value} /></div>`;
  const entries = Object.entries(value ?? {});
  if (entries.length === 0) return html`<p class="hint">No arguments</p>`;
  return html`<dl class="arguments">
    ${entries.map(
      ([name, each]) =>
        html`<div>
          <dt>${revealed(name)}</dt>
          <dd><${Value} value=${each} /></dd>
        </div>`,
    )}
  </dl>`;
}

/** A string keeps its lines, as a command or a file has them. @param {{ value: unknown }} props */
function Value({ value }) {
  const text = typeof value === "string" ? `"${value}"` : JSON.stringify(value, null, 2);
  return html`<pre data-type=${typeof value}>${revealed(text)}</pre>`;
}
