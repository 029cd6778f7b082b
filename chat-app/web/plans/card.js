// A plan, wherever it is shown. Every copy reads the one record.

import { html, useId, useSignal } from "../vendor/preact.js";
import { Publisher } from "../bus/actors.js";
import { parseExactly } from "../bus/exact-json.js";
import { useLive } from "../bus/live.js";
import { revealed, toVisibleJson } from "../tools/literal.js";
import { useSteadiness } from "../tools/steady.js";
import { Button } from "../ui/buttons.js";
import { loadStyles } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";
import { TextArea } from "../ui/text-area.js";
import { messageOf } from "../ui/toasts.js";

/** @import { ToolPart } from "../conversation/reply.js" */
/** @import { ChangePlan, OpsOf } from "../protocol.js" */

/** @type {Publisher<OpsOf<"system.plans">>} */
export const plans = new Publisher("system.plans");

await Promise.all([loadStyles("tools"), loadStyles("plans")]);

/** In place of the call that proposed it. @param {{ tool: ToolPart }} props */
export function ProposedPlan({ tool }) {
  const planId = /"planId":"([^"]+)"/.exec(tool.result?.output ?? "")?.[1];
  const { value: plan, error } = useLive(() => plans.watch().ask("get", { planId }), [planId]);
  return error
    ? html`<p class="note">This plan is no longer kept.</p>`
    : plan && html`<${PlanCard} plan=${plan} />`;
}

/** @param {{ plan: ChangePlan }} props */
export function PlanCard({ plan }) {
  const { planId, revision, state, changes } = plan;
  const titleId = useId();
  const edited = useSignal(/** @type {string | undefined} */ (undefined));
  const problem = useSignal("");

  /** @param {() => Promise<unknown>} action */
  async function attempt(action) {
    try {
      await action();
      [edited.value, problem.value] = [undefined, ""];
    } catch (error) {
      problem.value = messageOf(error);
    }
  }
  const edit = () => (edited.value = toVisibleJson(changes.map(({ key, after }) => ({ key, value: after }))));
  const save = () =>
    attempt(async () => plans.ask("edit", { planId, changes: parseExactly(edited.value ?? "") }));
  const isEditing = state === "waiting" && edited.value !== undefined;

  return html`<section class="plan" data-state=${state} aria-labelledby=${titleId}>
    <div class="plan-title">
      <strong id=${titleId}>Plan: ${revealed(plan.title)}</strong>
      <span class="hint">${[plan.agent, state].filter(Boolean).join(" · ")}</span>
    </div>
    ${
      isEditing
        ? html`<${TextArea}
            aria-label="Changes"
            dir="ltr"
            spellcheck=${false}
            value=${edited.value}
            onText=${(/** @type {string} */ typed) => (edited.value = typed)}
          />`
        : changes.map(({ diff }) => html`<${Diff} text=${diff} />`)
    }
    ${problem.value && html`<p class="problem" role="alert">${withCode(problem.value)}</p>`}
    ${
      isEditing &&
      html`<div class="approval-choices">
        <${Button} class="button primary" onClick=${save}>Save edits<//>
        <${Button} onClick=${() => attempt(async () => {})}>Discard edits<//>
      </div>`
    }
    ${
      state === "waiting" &&
      !isEditing &&
      html`<${Choices}
        key=${revision}
        onApprove=${() => attempt(() => plans.ask("approve", { planId, revision }))}
        onEdit=${edit}
        onReject=${() => attempt(() => plans.ask("reject", { planId }))}
      />`
    }
  </section>`;
}

/** @param {{ text: string }} props */
function Diff({ text }) {
  /** @param {string} line */
  const draw = (line) => html`<div data-sign=${line[0]}>${line}</div>`;
  return html`<div class="diff" dir="ltr">${text.trimEnd().split("\n").map(draw)}</div>`;
}

/** @param {Record<"onApprove" | "onEdit" | "onReject", () => unknown>} props */
function Choices({ onApprove, onEdit, onReject }) {
  const { group, isSteady, isMeant } = useSteadiness();
  return html`<div ref=${group} class="approval-choices">
    <button
      type="button"
      class="button primary"
      aria-disabled=${!isSteady}
      onClick=${(/** @type {MouseEvent} */ click) => isMeant(click) && onApprove()}
    >
      Approve
    </button>
    <${Button} onClick=${onEdit}>Edit<//>
    <${Button} onClick=${onReject}>Reject<//>
  </div>`;
}
