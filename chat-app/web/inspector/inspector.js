// The target as it is now. Nothing here involves a model.

import { html, signal } from "../vendor/preact.js";
import { inspectorPanel } from "../state/appearance.js";
import { about, absence } from "../state/target.js";
import { moveFocus } from "../ui/arrows.js";
import { IconButton } from "../ui/buttons.js";
import { lazy } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";
import { Counters } from "./counters.js";
import { State } from "./state.js";

/** @import { Introspection } from "../protocol.js" */

const TABS = {
  State,
  Ops: lazy(() => import("./ops.js"), "Ops"),
  Frames: lazy(() => import("./frames.js"), "Frames"),
};
const tab = signal(/** @type {keyof TABS} */ ("State"));

export function Inspector() {
  const target = absence.value ? undefined : about.value;
  return html`<aside class="inspector" aria-label="Inspector">
    <div class="bar">
      <h2>Inspector</h2>
      <${IconButton} icon="x" label="Hide the inspector" onClick=${inspectorPanel.close} />
    </div>
    <div class="inspector-body">
      ${target && html`<${Inspection} key=${target.mount} target=${target} />`}
      ${absence.value && html`<p class="empty">Nothing is mounted here.</p>`}
    </div>
  </aside>`;
}

/** @param {{ target: Introspection }} props */
function Inspection({ target }) {
  const names = /** @type {(keyof TABS)[]} */ (Object.keys(TABS));
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => moveFocus(event, "[role=tab]", ["ArrowLeft", "ArrowRight"]);

  return html`
    <p class="description">${withCode(target.description)}</p>
    <${Counters} mount=${target.mount} />
    <div class="segments" role="tablist" aria-label="Inspect" onKeyDown=${onKeyDown}>
      ${names.map((name) => {
        const isSelected = name === tab.value;
        const select = () => (tab.value = name);
        return html`<button
          role="tab"
          aria-selected=${isSelected}
          tabindex=${isSelected ? 0 : -1}
          onClick=${select}
          onFocus=${select}
        >
          ${name}
        </button>`;
      })}
    </div>
    <div role="tabpanel" aria-label=${tab.value} tabindex="0"><${TABS[tab.value]} ...${target} /></div>
  `;
}
