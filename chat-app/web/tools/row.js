import { html } from "../vendor/preact.js";
import { argumentsOf } from "../conversation/reply.js";
import { Disclosure } from "../ui/disclosure.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";

import { DECIDED } from "./decided.js";
import { Arguments, revealed } from "./literal.js";
import { Output } from "./output.js";

/** @import { ToolPart, ToolState } from "../conversation/reply.js" */

await loadStyles("tools");

/** @param {{ tool: ToolPart, state: ToolState }} props */
export function ToolRow({ tool, state }) {
  const { mount, op, name } = tool.call;
  // Only a name that stands for no op is shown as the model wrote it.
  const summary = html`<${Icon} name="wrench" /><code>${revealed(mount ? `${mount} ${op}` : name)}</code>
    <span class="outcome" data-outcome=${state}>${state}</span>`;
  return html`<${Disclosure} class="step tool" summary=${summary}><${Details} tool=${tool} /><//>`;
}

/** @param {{ tool: ToolPart }} props */
function Details({ tool }) {
  const { call, card, answer, result } = tool;
  const isEdited = answer?.arguments !== undefined;
  return html`
    ${answer && html`<p class="hint">${DECIDED[answer.decision]}.</p>`}
    <p class="caption">${isEdited ? "Arguments, as edited" : "Arguments"}</p>
    <${Arguments} value=${argumentsOf(tool)} />
    ${
      isEdited &&
      html`<p class="caption">The model asked for</p>
        <${Arguments} value=${(card ?? call).arguments} />`
    }
    ${
      result?.error &&
      html`<p class="caption">Error</p>
        <p class="problem">${withCode(result.error.message)}</p>`
    }
    ${result?.output && html`<${Output} result=${result} />`}
    ${result && !result.output && !result.error && html`<p class="caption">No output</p>`}
  `;
}
