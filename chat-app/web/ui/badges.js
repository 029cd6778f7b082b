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

/** @param {{ count?: number }} props */
export function UnreadBadge({ count }) {
  if (!count) return null;
  return html`<span class="unread">
    ${count > 99 ? "99+" : count}<span class="visually-hidden"> unread</span>
  </span>`;
}
