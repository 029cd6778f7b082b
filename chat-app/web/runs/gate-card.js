// A decision that a run waits for. Only a press of one of its two buttons makes it.

import { html, useId, useSignal } from "../vendor/preact.js";
import { runs } from "../bus/actors.js";
import { Arguments, revealed } from "../tools/literal.js";
import { useSteadiness } from "../tools/steady.js";
import { EffectBadge } from "../ui/badges.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";
import { attempt } from "../ui/toasts.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Draft } from "../conversation/draft.js" */
/** @import { Gate } from "../protocol.js" */

await Promise.all([loadStyles("tools"), loadStyles("runs")]);

/** In a thread, the `draft` of its message box is the note. @param {{ gate: Gate, draft?: Draft, children?: ComponentChildren }} props */
export function GateCard({ gate, draft, children }) {
  const { gateId, step, question, call, note } = gate;
  const titleId = useId();
  const own = useSignal("");
  const isSending = useSignal(false);

  /** @param {(text: string) => Promise<unknown>} send */
  async function withTyped(send) {
    if (isSending.peek()) return;
    isSending.value = true;
    const typed = (draft?.text ?? own).value;
    await attempt(async () => {
      await send(typed.toWellFormed());
      if (draft) draft.write(draft.text.value.replace(typed, ""));
      else own.value = own.value.replace(typed, "");
    });
    isSending.value = false;
  }
  const addNote = () => own.value.trim() && withTyped((text) => runs.ask("note", { gateId, text }));
  /** @param {boolean} approve */
  const decide = (approve) => withTyped((note) => runs.ask("decide", { gateId, approve, note }));

  return html`<section class="gate" aria-labelledby=${titleId}>
    <div class="gate-title">
      <${Icon} name="shield-question-mark" /><strong id=${titleId}>Gate: ${step}</strong>${children}
    </div>
    <p class="gate-text">${question}</p>
    ${
      call &&
      html`<p class="hint">
          Approval runs <code>${call.mount} <b>${revealed(call.op)}</b></code
          >${" "}
          <${EffectBadge} effect=${call.effect} />
        </p>
        <${Arguments} value=${call.arguments} />`
    }
    ${note && html`<p class="gate-text gate-note">${note}</p>`}
    ${
      !draft &&
      html`<div class="gate-field">
        <input
          aria-label="Note"
          placeholder="A note, kept in memory"
          value=${own.value}
          onInput=${(/** @type {{ currentTarget: HTMLInputElement }} */ event) => (own.value = event.currentTarget.value)}
          onKeyDown=${(/** @type {KeyboardEvent} */ key) => key.key === "Enter" && !key.isComposing && addNote()}
        />
        <${Button} onClick=${addNote}>Add note<//>
      </div>`
    }
    <${Choices} onChoose=${decide} />
  </section>`;
}

/** @param {{ onChoose: (approve: boolean) => unknown }} props */
function Choices({ onChoose }) {
  const { group, isSteady, isMeant } = useSteadiness();
  /** With the focus on a button, the next space or Enter that is typed would press it. @param {MouseEvent} event */
  const keepFocus = (event) => event.preventDefault();
  return html`<div ref=${group} class="approval-choices" onMouseDown=${keepFocus}>
    ${[true, false].map(
      (approve) =>
        html`<button
          type="button"
          class="button ${approve ? "primary" : ""}"
          aria-disabled=${!isSteady}
          onClick=${(/** @type {MouseEvent} */ click) => isMeant(click) && onChoose(approve)}
        >
          ${approve ? "Approve" : "Reject"}
        </button>`,
    )}
  </div>`;
}
