import icons from "../vendor/icons.js";
import { h, html } from "../vendor/preact.js";

/** @param {{ name: string }} props One of the names in `scripts/vendor`. */
export function Icon({ name }) {
  return html`<svg class="icon" data-icon=${name} viewBox="0 0 24 24" aria-hidden="true">
    ${icons[name].map(([tag, attributes]) => h(tag, attributes))}
  </svg>`;
}
