import { html, useSignal } from "../vendor/preact.js";
import { isContainer } from "../bus/exact-json.js";
import { Button } from "./buttons.js";
import { Disclosure } from "./disclosure.js";

/** @import { ComponentChild } from "preact" */

const PAGE_ENTRIES = 100;
const PREVIEW_ENTRIES = 6;

/** @param {unknown} value @returns {value is object} */
const hasEntries = (value) => isContainer(value) && Object.keys(value).length > 0;

/** Any JSON value, as a tree that folds. @param {{ value: unknown, openLevels?: number }} props */
export function Json({ value, openLevels = 2 }) {
  return html`<div class="json">
    ${hasEntries(value) ? html`<${Entries} of=${value} openLevels=${openLevels} />` : drawLeaf(value)}
  </div>`;
}

/** @param {{ of: object, openLevels: number }} props @returns {ComponentChild} */
function Entries({ of, openLevels }) {
  const limit = useSignal(PAGE_ENTRIES);
  const entries = Object.entries(of);
  const hidden = entries.length - limit.value;

  const rows = entries.slice(0, limit.value).map(([key, value], index) => {
    const name = html`<span class="json-key">${key}</span>`;
    if (!hasEntries(value)) return html`<div key=${key} class="json-row">${name}${drawLeaf(value)}</div>`;
    // A list's first item shows what the others are like.
    const startsOpen = openLevels > 0 && (!Array.isArray(of) || index === 0);
    const summary = html`${name}<span class="json-preview">${preview(value)}</span>`;
    return html`<${Disclosure} key=${key} summary=${summary} startsOpen=${startsOpen}>
      <${Entries} of=${value} openLevels=${openLevels - 1} />
    <//>`;
  });
  const showMore = () => (limit.value += PAGE_ENTRIES);
  return html`${rows}${hidden > 0 && html`<${Button} class="link" onClick=${showMore}>${hidden} more<//>`}`;
}

/** @param {unknown} value */
function drawLeaf(value) {
  const text = typeof value === "string" ? `"${value}"` : JSON.stringify(value ?? null);
  return html`<span class="json-value" data-type=${JSON.isRawJSON(value) ? "number" : typeof value}
    >${text}</span
  >`;
}

/** @param {object} value */
function preview(value) {
  if (Array.isArray(value)) return value.length === 1 ? "1 item" : `${value.length} items`;
  return Object.entries(value)
    .slice(0, PREVIEW_ENTRIES)
    .map(([key, entry]) => `${key}: ${hasEntries(entry) ? "…" : JSON.stringify(entry)}`)
    .join(", ");
}
