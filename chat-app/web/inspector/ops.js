import { html, useEffect, useMemo, useSignal } from "../vendor/preact.js";
import { actorAt } from "../bus/actors.js";
import { link } from "../bus/connection.js";
import { newId } from "../bus/link.js";
import { EffectBadge } from "../ui/badges.js";
import { Button } from "../ui/buttons.js";
import { askFirst } from "../ui/dialog.js";
import { Disclosure } from "../ui/disclosure.js";
import { Form } from "../ui/form.js";
import { Icon } from "../ui/icon.js";
import { Json } from "../ui/json.js";
import { loadStyles } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";
import { SearchField } from "../ui/search-field.js";
import { messageOf } from "../ui/toasts.js";
import { FieldInput } from "./field-input.js";
import { describePayload, readField } from "./fields.js";

/** @import { Frame, Introspection, OpDescription } from "../protocol.js" */
/** @typedef {{ runningId?: string, output?: unknown, problem?: string }} Outcome */

const MAX_STREAM_ITEMS = 100;
/** With more ops than this, they can be searched. */
const FEW_OPS = 12;

await loadStyles("ops");

/** Each of the target's ops, as a form. @param {Introspection} props */
export function Ops({ mount, ops }) {
  const search = useSignal("");
  if (ops.length === 0) return html`<p class="empty">This actor has no ops of its own.</p>`;

  const wanted = ops.length > FEW_OPS ? search.value.toLowerCase() : "";
  const matches = ops.filter((op) => `${op.name} ${op.description}`.toLowerCase().includes(wanted));
  /** @param {OpDescription} op */
  function drawOp(op) {
    const summary = html`<code>${op.name}</code><${EffectBadge} effect=${op.effect} />`;
    return html`<${Disclosure} key=${op.name} class="op" summary=${summary}>
      <${OpForm} mount=${mount} op=${op} />
    <//>`;
  }
  return html`
    ${ops.length > FEW_OPS && html`<div class="op-filter"><${SearchField} label="Find an op" query=${search} /></div>`}
    ${matches.length > 0 ? matches.map(drawOp) : html`<p class="empty">No op matches.</p>`}
  `;
}

/** @param {{ mount: string, op: OpDescription }} props */
function OpForm({ mount, op }) {
  const field = useMemo(() => describePayload(op.inputSchema), [op]);
  const { outcome, run, cancel } = useCall(mount, op);
  const { runningId, output, problem } = outcome;

  /** @param {FormData} data */
  function submit(data) {
    if (runningId) return;
    const payload = readField(field, data);
    if (op.effect !== "dangerous") return void run(payload);
    askFirst({
      title: `Run ${op.name} on ${mount}?`,
      body: html`<p>This op is marked dangerous. ${withCode(op.description)}</p>
        ${payload !== null && html`<${Json} value=${payload} />`}`,
      verb: "Run",
      isDangerous: true,
      action: () => void run(payload),
    });
  }

  return html`<${Form} aria-label=${op.name} onSubmit=${submit}>
    <p class="hint">${withCode(op.description)}</p>
    <${FieldInput} field=${field} />
    <div class="form-buttons">
      ${runningId && html`<${Button} onClick=${cancel}>Cancel<//>`}
      <button class="button primary" aria-disabled=${runningId !== undefined}>
        <${Icon} name="play" />Run
      </button>
    </div>
    <output>
      ${output !== undefined && html`<${Json} value=${output} />`}
      ${problem && html`<p class="problem">${withCode(problem)}</p>`}
    </output>
  <//>`;
}

/** @param {string} mount @param {OpDescription} op */
function useCall(mount, op) {
  const outcome = useSignal(/** @type {Outcome} */ ({}));
  const cancel = () => actorAt(mount).ask("$cancel", { requestId: outcome.peek().runningId });

  // A stream that only reads would otherwise go on for as long as the page.
  const endStream = () => outcome.peek().runningId && op.effect === "read" && cancel().catch(() => {});
  useEffect(() => () => void endStream(), []);

  /** @param {Frame} frame */
  function show(frame) {
    let { output } = outcome.value;
    if (frame.op === "$reply") output = frame.payload;
    if (frame.op === "$activity") {
      const activity = frame.payload;
      const earlier = Array.isArray(output) ? output.slice(1 - MAX_STREAM_ITEMS) : [];
      output = [...earlier, activity.kind === "item" ? activity.value : activity];
    }
    outcome.value = { ...outcome.value, output };
  }

  /** @param {unknown} payload */
  async function run(payload) {
    const id = newId();
    outcome.value = { runningId: id };
    const problem = await link
      .request({ id, to: mount, op: op.name, payload }, show)
      .then(() => undefined, messageOf);
    outcome.value = { output: outcome.value.output, problem };
  }

  return { outcome: outcome.value, run, cancel };
}
