// Why a reply is silent, and why it ended early.

import { html, useEffect, useSignal } from "../vendor/preact.js";
import { agents, inference } from "../bus/actors.js";
import { connection } from "../bus/connection.js";
import { BusError } from "../bus/link.js";
import { canPrompt, chat } from "../conversation/current.js";
import { askAgain } from "../conversation/forks.js";
import { awaitsTool } from "../conversation/reply.js";
import { ANOTHER_MODEL, MENDABLE } from "../models/failures.js";
import { isOwner, mayFork } from "../state/rights.js";
import { Button } from "../ui/buttons.js";
import { Callout } from "../ui/callout.js";
import { Icon } from "../ui/icon.js";
import { withCode } from "../ui/quoted-code.js";
import { messageOf } from "../ui/toasts.js";

/** @import { Turn } from "../conversation/fold.js" */
/** @import { Part } from "../conversation/reply.js" */
/** @import { Ending } from "../protocol.js" */

const SILENCE_MS = 2000;
const REPROBE_MS = 5000;
const UNAVAILABLE = "Dependency Unavailable";
const DEPENDENCY_CODES = ["provider_unreachable", "unavailable", "no_such_mount"];

const ENDINGS = {
  cancelled: "The reply was cancelled.",
  length: "The reply was cut off at the length limit.",
  step_limit: "The reply stopped at the step limit. The next message carries on with a fresh set of steps.",
  interrupted: "The reply was interrupted: mountbus stopped.",
};

/** @param {{ turn: Turn, ending: Ending }} props */
export function EndingNote({ turn, ending: { reason, error } }) {
  if (reason === "complete") return null;
  if (reason !== "error") {
    const sentence = ENDINGS[reason] ?? "The reply ended early.";
    return html`<div class="ending">
      <p class="note"><${Icon} name="circle-exclamation-point" />${sentence}</p>
      ${reason !== "cancelled" && html`<${Continue} turn=${turn} />`}
    </div>`;
  }
  const mendable = MENDABLE[error?.code ?? ""];
  if (mendable) return html`<${Failure} turn=${turn} cause=${error?.message} ...${mendable} />`;
  const isDependency = DEPENDENCY_CODES.includes(error?.code ?? "");
  const title = isDependency ? `${UNAVAILABLE}: the reply failed` : "The reply failed";
  const other = error?.code === "provider_unreachable" && ANOTHER_MODEL;
  return html`<${Failure} turn=${turn} title=${title} cause=${error?.message} ...${other} />`;
}

/** @param {{ turn: Turn }} props */
function Continue({ turn }) {
  if (turn.number !== chat.value.session.value?.turns || !canPrompt.value) return null;
  const carryOn = () => chat.value.send({ text: "Continue.", attachments: [] });
  return html`<${Button} onClick=${carryOn}>Continue<//>`;
}

/** @param {{ turn: Turn, title: string, cause?: string, verb?: string, mend?: (turn: Turn) => unknown }} props */
function Failure({ turn, title, cause, verb, mend }) {
  const retry = turn.turnId && mayFork() && html`<${Button} onClick=${() => askAgain(turn)}>Retry<//>`;
  const action =
    mend && isOwner.value
      ? html`<span class="callout-actions">
          <${Button} class="button primary" onClick=${() => mend(turn)}>${verb}<//>${retry}
        </span>`
      : retry;
  return html`<${Callout} tone="danger" title=${title} action=${action}>${withCode(cause)}<//>`;
}

/** @param {{ turn: Turn }} props A turn that is running. */
export function Waiting({ turn }) {
  const { parts, wait } = turn.reply;
  const isModelsMove = !awaitsTool(turn.reply);
  const finding = useDiagnosis(parts, isModelsMove && connection.value === "online");

  if (finding?.cause) return html`<${Failure} turn=${turn} title=${UNAVAILABLE} cause=${finding.cause} />`;
  return html`<div class="actions waiting">
    ${isModelsMove && html`<span class="pulse" /><span>${wait ? withCode(wait) : finding && "Waiting for the model…"}</span>`}
  </div>`;
}

/**
 * Probes once a reply has stood at `parts` for a while, and goes on probing while something is wrong.
 * @param {Part[]} parts @param {boolean} isEnabled
 */
function useDiagnosis(parts, isEnabled) {
  const finding = useSignal(/** @type {{ parts: Part[], cause?: string } | undefined} */ (undefined));
  const current = finding.value?.parts === parts && isEnabled ? finding.value : undefined;

  useEffect(() => {
    if (!isEnabled || (current && !current.cause)) return;
    async function diagnose() {
      finding.value = { parts, cause: await probe().then(() => undefined, messageOf) };
    }
    const timer = setTimeout(diagnose, current ? REPROBE_MS : SILENCE_MS);
    return () => clearTimeout(timer);
  }, [parts, isEnabled, current]);
  return current;
}

/** Fails with the first thing that a turn needs and that is not working. */
async function probe() {
  await Promise.all([
    agents.ask("$ping").then(({ status, detail }) => {
      if (status !== "ok") throw new Error(`${agents.mount} is ${status}. ${detail ?? ""}`);
    }),
    inference.ask("status.get", { model: chat.value.model.value }).then(({ ok, error }) => {
      if (!ok) throw error ? new BusError(error) : new Error("The model is not available.");
    }),
  ]);
}
