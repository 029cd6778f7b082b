import { html } from "../vendor/preact.js";

/** @import { Effect, Health } from "../protocol.js" */

/** @param {Health} props */
export function HealthBadge({ status, detail }) {
  return html`<span class="health" data-status=${status} title=${detail}>${status}</span>`;
}

/** @param {{ effect: Effect }} props */
export function EffectBadge({ effect }) {
  return html`<span class="effect" data-effect=${effect}>${effect}</span>`;
}

/** Where a mount runs, unless that is simply here. @param {{ nodes?: string[], owner?: string }} props */
export function PlaceBadge({ nodes = [], owner }) {
  if (nodes.length === 0 && !owner) return null;
  const [short, whole] =
    nodes.length > 1
      ? [`${nodes.length} nodes`, `On the nodes ${nodes.join(", ")}`]
      : nodes.length === 1
        ? [nodes[0], `On node ${nodes[0]}`]
        : ["link", `On a link of ${owner}'s`];
  return html`<span class="place" role="img" aria-label=${whole} title=${whole}>${short}</span>`;
}

/** @param {{ count?: number }} props */
export function UnreadBadge({ count }) {
  if (!count) return null;
  return html`<span class="unread">
    ${count > 99 ? "99+" : count}<span class="visually-hidden"> unread</span>
  </span>`;
}
