// A call that waits for a person. Only a press of one of its own buttons allows it.

import { html, useId, useLayoutEffect, useRef, useSignal } from "../vendor/preact.js";
import { approvals } from "../bus/actors.js";
import { parseExactly } from "../bus/exact-json.js";
import { focusMessageBox } from "../composer/focus.js";
import { EffectBadge } from "../ui/badges.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";
import { TextArea } from "../ui/text-area.js";
import { messageOf } from "../ui/toasts.js";
import { Arguments, revealed, toVisibleJson } from "./literal.js";
import { useSteadiness } from "./steady.js";

/** @import { Signal } from "@preact/signals" */
/** @import { Card, Decision } from "../protocol.js" */

/** @type {Record<Decision, string>} */
const LABELS = { once: "Allow once", chat: "Allow in this chat", always: "Always allow", deny: "Deny" };

await loadStyles("tools");

/** @param {{ card: Card }} props */
export function ApprovalCard({ card }) {
  const { approvalId, mount, op, effect, why, choices } = card;
  const titleId = useId();
  const edited = useSignal(/** @type {string | undefined} */ (undefined));
  const problem = useSignal("");
  const isAnswering = useSignal(false);
  const isEditing = edited.value !== undefined;

  /** @param {Decision} decision */
  async function answer(decision) {
    if (isAnswering.peek()) return;
    [isAnswering.value, problem.value] = [true, ""];
    try {
      const edits = decision === "deny" ? undefined : readEdits(edited.value, card);
      await approvals.ask("answer", { approvalId, decision, arguments: edits });
      focusMessageBox();
    } catch (error) {
      [isAnswering.value, problem.value] = [false, messageOf(error)];
    }
  }

  function toggleEditor() {
    [edited.value, problem.value] = [isEditing ? undefined : toVisibleJson(card.arguments), ""];
  }

  return html`<section class="approval" data-effect=${effect} aria-labelledby=${titleId}>
    <div class="approval-title">
      <${Icon} name="shield-question-mark" />
      <strong id=${titleId}
        >Allow <code>${mount} <b>${revealed(op)}</b></code
        >?</strong
      >
      <${EffectBadge} effect=${effect} />
    </div>
    <div class="approval-why">
      <p class="hint">${withCode(why)}</p>
      <${Button} class="quiet-button" onClick=${toggleEditor}>
        <${Icon} name=${isEditing ? "x" : "pencil"} />${isEditing ? "Discard edits" : "Edit arguments"}
      <//>
    </div>
    ${isEditing ? html`<${Editor} text=${edited} onCancel=${toggleEditor} />` : html`<${Arguments} value=${card.arguments} />`}
    ${problem.value && html`<p class="problem" role="alert">${withCode(problem.value)}</p>`}
    <${Choices} choices=${choices} isDangerous=${effect === "dangerous"} onChoose=${answer} />
  </section>`;
}

/** @param {string | undefined} text @param {Card} card @returns {unknown} Nothing, unless they differ. */
function readEdits(text, card) {
  if (text === undefined) return undefined;
  let edits;
  try {
    edits = parseExactly(text);
  } catch (error) {
    throw new Error(`The arguments are not valid JSON: ${messageOf(error)}`, { cause: error });
  }
  if (JSON.stringify(edits) === JSON.stringify(card.arguments)) return undefined;
  // The server would read null as no edit, and run the original.
  if (edits === null) throw new Error("The arguments cannot be null.");
  return edits;
}

/** @param {{ choices: Decision[], isDangerous: boolean, onChoose: (decision: Decision) => unknown }} props */
function Choices({ choices, isDangerous, onChoose }) {
  const { group, isSteady, isMeant } = useSteadiness();
  /** With the focus on a button, the next space or Enter that is typed would press it. @param {MouseEvent} event */
  const keepFocus = (event) => event.preventDefault();

  return html`<div ref=${group} class="approval-choices" onMouseDown=${keepFocus}>
    ${choices.map(
      (decision) =>
        html`<button
          type="button"
          class="button ${decision !== "once" ? "" : isDangerous ? "danger" : "primary"}"
          aria-disabled=${!isSteady}
          onClick=${(/** @type {MouseEvent} */ click) => isMeant(click) && onChoose(decision)}
        >
          ${LABELS[decision]}
        </button>`,
    )}
  </div>`;
}

/** @param {{ text: Signal<string>, onCancel: () => void }} props */
function Editor({ text, onCancel }) {
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => box.current?.focus(), []);

  /** Anywhere else, Escape stops the turn. @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    onCancel();
  }

  return html`<${TextArea}
    box=${box}
    aria-label="Arguments"
    dir="ltr"
    spellcheck=${false}
    value=${text.value}
    onText=${(/** @type {string} */ typed) => (text.value = typed)}
    onKeyDown=${onKeyDown}
  />`;
}
