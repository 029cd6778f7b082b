import { html, useSignal } from "../vendor/preact.js";
import { useLive } from "../bus/live.js";

/** @import { ComponentChild } from "preact" */

/**
 * A live list that grows a page at a time. Each page starts where the one before ends now, so a change
 * never doubles or drops a row. Give it a `key` that names the list.
 * @template {string | number} Cursor
 * @template {{ next?: Cursor }} Page
 * @param {object} props
 * @param {(cursor?: Cursor) => Promise<Page>} props.load
 * @param {(page: Page, isFirst: boolean) => ComponentChild} props.draw
 * @param {object} [props.more] Attributes of the button that shows the next page.
 * @param {Cursor} [props.cursor]
 * @returns {ComponentChild}
 */
export function Pages({ load, draw, more, cursor }) {
  const { value: page, error } = useLive(() => load(cursor), [cursor]);
  const showsNext = useSignal(false);
  if (error) return html`<p class="empty problem">${error.message}</p>`;
  if (!page) return null;

  /** @param {MouseEvent & { currentTarget: HTMLElement }} event */
  function showNext({ currentTarget: button }) {
    // The button is about to go, and the keyboard must keep its place.
    const above = button.previousElementSibling;
    /** @type {HTMLElement | null | undefined} */ (above?.querySelector("a") ?? above)?.focus();
    showsNext.value = true;
  }

  const rest = showsNext.value
    ? html`<${Pages} load=${load} draw=${draw} more=${more} cursor=${page.next} />`
    : html`<button class="row more" onClick=${showNext} ...${more}>Show more</button>`;
  return html`${draw(page, cursor === undefined)}${page.next && rest}`;
}
