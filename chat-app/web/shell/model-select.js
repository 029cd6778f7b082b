import { html } from "../vendor/preact.js";
import { models } from "../state/settings.js";
import { attempt } from "../ui/toasts.js";

/** @param {{ label: string, model?: string, onPick: (model: string) => unknown }} props */
export function ModelSelect({ label, model = "", onPick }) {
  // A provider may serve a model that it does not list.
  const all = models.value.includes(model) ? models.value : [model, ...models.value];
  /** @param {Event & { currentTarget: HTMLSelectElement }} event */
  const onChange = ({ currentTarget: { value } }) => attempt(() => onPick(value));

  return html`<select class="model" aria-label=${label} value=${model} onChange=${onChange}>
    ${all.map((each) => html`<option key=${each} value=${each} hidden=${!each}>${each || "No model"}</option>`)}
  </select>`;
}
