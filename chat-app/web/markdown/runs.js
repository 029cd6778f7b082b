// A list that grows at its end, drawn as runs within runs. Preact and the browser both skip a full run as one
// item, so only a handful are left to look at for each token, however long the list is.

import { html } from "../vendor/preact.js";
import { memo } from "../ui/memo.js";

/** @import { ComponentChild } from "preact" */
/**
 * @typedef {object} Props
 * @property {any[]} items An item that keeps its identity vouches for all those before it.
 * @property {(item: any, index: number) => ComponentChild} draw
 * @property {number[]} sizes How many items a run holds at each level, from the outermost.
 * @property {number} [from]
 * @property {number} [to]
 */

/** @param {Props} props @returns {ComponentChild} */
export function Runs({ items, draw, sizes: [size, ...sizes], from = 0, to = items.length }) {
  if (!size) return items.slice(from, to).map((item, index) => draw(item, from + index));
  const runs = [];
  for (let start = from; start < to; start += size) {
    const end = Math.min(start + size, to);
    runs.push(html`<${Run} items=${items} draw=${draw} sizes=${sizes} from=${start} to=${end} />`);
  }
  return runs;
}

const Run = memo(
  /** @param {Required<Props>} props */
  (props) =>
    html`<div class="run" data-last=${props.to === props.items.length || undefined}>
      <${Runs} ...${props} />
    </div>`,
  ({ items, to }) => [items[to - 1], to === items.length],
);

/** A block's pieces. Most blocks have one. @param {Props["items"]} items @param {Props["draw"]} draw */
export const drawPieces = (items, draw) =>
  items.length === 1
    ? draw(items[0], 0)
    : html`<div data-last><${Runs} items=${items} draw=${draw} sizes=${[64, 16, 4, 1]} /></div>`;
