// The live tree of mounts. Only the levels that are open are loaded, a page at a time, so its size costs nothing.

import { html, useLayoutEffect, useRef, useSignal } from "../vendor/preact.js";
import { mounts } from "../bus/actors.js";
import { pollSeldom } from "../bus/live.js";
import { countUnread } from "../sessions/unread.js";
import { href } from "../state/route.js";
import { targetMount } from "../state/target.js";
import { moveFocus } from "../ui/arrows.js";
import { HealthBadge, PlaceBadge, UnreadBadge } from "../ui/badges.js";
import { Icon } from "../ui/icon.js";
import { Pages } from "../ui/pages.js";
import { SearchField } from "../ui/search-field.js";

/** @import { ComponentChild } from "preact" */
/** @import { MountEntry, MountNode } from "../protocol.js" */

const PAGE_MOUNTS = 100;
const ITEM = "[role=treeitem]";

export function MountTree() {
  const search = useSignal("");
  const hasFocus = useSignal(false);

  /**
   * The tree is one stop for Tab, and passes the focus on to a row.
   * @param {FocusEvent & { currentTarget: HTMLElement }} event
   */
  function onFocusIn({ target, currentTarget: tree }) {
    hasFocus.value = true;
    if (target !== tree || !tree.matches(":focus-visible")) return;
    /** @type {HTMLElement | null} */ (
      tree.querySelector("[aria-selected=true]") ?? tree.querySelector(ITEM)
    )?.focus();
  }

  const rows = search.value
    ? html`<${Matches} key=${search.value} search=${search.value} />`
    : html`<${Level} level=${1} />`;
  return html`
    <${SearchField} label="Find a mount" query=${search} />
    <div
      class="rows"
      role="tree"
      aria-label="Mounts"
      tabindex=${hasFocus.value ? -1 : 0}
      onFocusIn=${onFocusIn}
      onFocusOut=${() => (hasFocus.value = false)}
      onKeyDown=${(/** @type {KeyboardEvent} */ event) => moveFocus(event, ITEM)}
    >
      ${rows}
    </div>
  `;
}

/** @param {number} level */
const itemAttributes = (level) => ({
  role: "treeitem",
  tabindex: -1,
  "aria-level": level,
  style: { "--level": level },
});

/** @param {{ search: string }} props */
function Matches({ search }) {
  /** @param {string} [cursor] */
  const load = (cursor) => mounts.watch().ask("list", { search, cursor, limit: PAGE_MOUNTS });
  /** @param {{ mounts: MountEntry[] }} page @param {boolean} isFirst */
  const draw = (page, isFirst) =>
    isFirst && page.mounts.length === 0
      ? html`<p class="empty" ...${itemAttributes(1)}>No mount matches.</p>`
      : page.mounts.map((entry) => {
          const node = { mount: entry.mount, entry, hasChildren: false };
          return html`<${Node} key=${entry.mount} node=${node} name=${entry.mount} level=${1} />`;
        });
  return html`<${Pages} load=${load} draw=${draw} more=${itemAttributes(1)} />`;
}

/** @param {{ of?: string, level: number }} props @returns {ComponentChild} */
function Level({ of, level }) {
  /** @param {string} [cursor] */
  function load(cursor) {
    // Getting stuck is no event.
    pollSeldom();
    return mounts.watch().ask("children", { of, cursor, limit: PAGE_MOUNTS });
  }
  /** @param {{ nodes: MountNode[] }} page */
  const draw = ({ nodes }) =>
    nodes.map(
      (node) =>
        html`<${Node} key=${node.mount} node=${node} name=${node.mount.split(".").at(-1)} level=${level} />`,
    );
  return html`<${Pages} load=${load} draw=${draw} more=${itemAttributes(level)} />`;
}

/** @param {{ node: MountNode, name: string, level: number }} props */
function Node({ node: { mount, entry, hasChildren }, name, level }) {
  const chosen = useSignal(/** @type {boolean | undefined} */ (undefined));
  /** @param {string} other */
  const holds = (other) => other === mount || (hasChildren && other.startsWith(`${mount}.`));
  // Until the user says otherwise, the way to the target is open.
  const isOpen = hasChildren && (chosen.value ?? holds(targetMount.value));

  const isTarget = mount === targetMount.value;
  const row = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => void (isTarget && row.current?.scrollIntoView({ block: "nearest" })), [isTarget]);

  /** @param {MouseEvent & { target: Element }} event */
  function onClick(event) {
    if (entry && !event.target.closest(".twisty")) return;
    event.preventDefault();
    chosen.value = !isOpen;
  }

  /** @param {KeyboardEvent & { currentTarget: HTMLElement }} event */
  function onKeyDown({ key, currentTarget }) {
    if (key === "ArrowRight" || (key === "Enter" && !entry)) chosen.value = key === "ArrowRight" || !isOpen;
    else if (key === "ArrowLeft" && isOpen) chosen.value = false;
    else if (key === "ArrowLeft") parentRow(currentTarget, level)?.focus();
  }

  return html`
    <a
      ref=${row}
      class="row"
      href=${entry && href({ mount })}
      title=${entry && `${entry.componentClass}: ${entry.description}`}
      aria-expanded=${hasChildren ? isOpen : undefined}
      aria-selected=${isTarget}
      onClick=${onClick}
      onKeyDown=${onKeyDown}
      ...${itemAttributes(level)}
    >
      ${hasChildren ? html`<${Twisty} />` : html`<${Icon} name="box" />`}
      <span class="label">${name}</span>
      ${entry && html`<${PlaceBadge} ...${entry} />`}
      ${entry && entry.status !== "ok" && html`<${HealthBadge} status=${entry.status} detail=${entry.detail} />`}
      <${UnreadBadge} count=${countUnread((other) => (isOpen ? other === mount : holds(other)))} />
    </a>
    ${isOpen && html`<${Level} of=${mount} level=${level + 1} />`}
  `;
}

const Twisty = () => html`<span class="twisty"><${Icon} name="chevron-right" /></span>`;

/** @param {Element} row @param {number} level */
function parentRow(row, level) {
  let above = row.previousElementSibling;
  while (above && Number(above.ariaLevel) >= level) above = above.previousElementSibling;
  return /** @type {HTMLElement | null} */ (above);
}
