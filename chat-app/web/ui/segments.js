import { html } from "../vendor/preact.js";

/** One of a few, side by side. @param {{ label: string, choices: string[], chosen: string, onPick: (choice: string) => void }} props */
export function Segments({ label, choices, chosen, onPick }) {
  return html`<div class="segments" role="group" aria-label=${label}>
    ${choices.map((name) => html`<button type="button" aria-pressed=${name === chosen} onClick=${() => onPick(name)}>${name}</button>`)}
  </div>`;
}
