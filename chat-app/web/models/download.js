// Consent to a built-in model's download, and its progress. It goes on while the picker is closed.

import { html, signal, useEffect, useRef } from "../vendor/preact.js";
import { actorAt } from "../bus/actors.js";
import { link } from "../bus/connection.js";
import { BusError, newId } from "../bus/link.js";
import { useLive } from "../bus/live.js";
import { Button } from "../ui/buttons.js";
import { Form } from "../ui/form.js";
import { withCode } from "../ui/quoted-code.js";
import { TextField } from "../ui/text-field.js";
import { messageOf, toast } from "../ui/toasts.js";

/** @import { Ending, Plan } from "../protocol.js" */
/** @typedef {{ id: string, model: string, doneBytes: number, totalBytes: number }} Running */

const LOCAL = "system.inference.local";

export const download = signal(/** @type {Running | undefined} */ (undefined));

/** @param {number} bytes */
export const size = (bytes) =>
  bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;

/** Resolves with whether it is installed. @param {Plan} plan */
async function pull({ model, terms, haveBytes }) {
  const id = newId();
  download.value = { id, model, doneBytes: haveBytes, totalBytes: terms.bytes };
  /** @type {Ending} */
  const { reason, error } = await link
    .request({ id, to: LOCAL, op: "pull", payload: { model, consent: terms } }, (frame) => {
      if (frame.op !== "$activity" || frame.payload.kind !== "item") return;
      download.value = { .../** @type {Running} */ (frame.payload.value), id, model };
    })
    .finally(() => (download.value = undefined));
  if (error) throw new BusError(error);
  return reason === "complete";
}

/** @param {{ onBack: () => void, onNamed: (model: string) => void }} props */
export function NameForm({ onBack, onNamed }) {
  /** @param {FormData} data */
  const submit = (data) => onNamed(String(data.get("model")).trim());
  return html`<${Form} onSubmit=${submit}>
    <h3>Another download</h3>
    <${TextField}
      label="Its name on Hugging Face"
      name="model"
      hint="OWNER/REPO, with :QUANT to choose among its GGUF files. Llama and Qwen architectures run."
      required
    />
    <div class="form-buttons">
      <${Button} onClick=${onBack}>Back<//>
      <button class="button primary">Look it up</button>
    </div>
  <//>`;
}

/** @param {{ model: string, onBack: () => void, onInstalled: (model: string) => unknown }} props */
export function Download({ model, onBack, onInstalled }) {
  const running = download.value;
  /** @type {() => Promise<Plan>} */
  const askForPlan = () => link.request({ to: LOCAL, op: "plan", payload: { model } });
  // After a cancel, the plan says how much is here already.
  const { value: plan, error } = useLive(askForPlan, [model, !running]);
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);

  async function start() {
    try {
      if (plan && (await pull(plan))) await onInstalled(plan.model);
    } catch (failure) {
      if (isShown.current) throw failure;
      toast(messageOf(failure), true);
    }
  }

  return html`<${Form} onSubmit=${start}>
    <h3>${model.replace(/^local\//, "")}</h3>
    ${
      running
        ? html`<${Progress} ...${running} />`
        : html`${plan && html`<${Terms} ...${plan} />`}
            ${!plan && !error && html`<p class="hint">Asking for its size…</p>`}
            ${error && html`<p class="problem" role="alert">${withCode(error.message)}</p>`}
            <div class="form-buttons">
              <${Button} onClick=${onBack}>Back<//>
              ${plan && html`<button class="button primary">Download ${size(plan.terms.bytes - plan.haveBytes)}</button>`}
            </div>`
    }
  <//>`;
}

/** @param {Plan} plan */
function Terms({ terms: { bytes, source, folder }, haveBytes, licence }) {
  const here = haveBytes > 0 ? `, of which ${size(haveBytes)} is here already` : "";
  const facts = { Size: size(bytes) + here, From: source, Into: folder, Licence: licence };
  return html`<dl class="terms">
    ${Object.entries(facts).map(
      ([name, fact]) =>
        fact &&
        html`<dt>${name}</dt>
          <dd>${fact}</dd>`,
    )}
  </dl>`;
}

/** @param {Running} running */
function Progress({ id, doneBytes, totalBytes }) {
  return html`<progress aria-label="Download" value=${doneBytes} max=${totalBytes} />
    <div class="form-buttons">
      <p class="hint">${size(doneBytes)} of ${size(totalBytes)}. Keep this tab open.</p>
      <${Button} onClick=${() => actorAt(LOCAL).ask("$cancel", { requestId: id })}>Cancel<//>
    </div>`;
}
