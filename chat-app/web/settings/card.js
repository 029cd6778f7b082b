import { html } from "../vendor/preact.js";

/** @import { ComponentChildren } from "preact" */

/** @param {{ title: string, hint?: string, children: ComponentChildren }} props */
export function Card({ title, hint, children }) {
  return html`<section aria-label=${title}>
    <h2>${title}</h2>
    ${hint && html`<p class="hint">${hint}</p>`}
    <div class="card">${children}</div>
  </section>`;
}

/** @param {{ name: ComponentChildren, hint?: ComponentChildren, children: ComponentChildren }} props */
export function SettingRow({ name, hint, children }) {
  return html`<div class="setting">
    <div>
      <div>${name}</div>
      ${hint && html`<p class="hint">${hint}</p>`}
    </div>
    ${children}
  </div>`;
}
