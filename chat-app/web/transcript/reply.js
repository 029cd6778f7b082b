import { html } from "../vendor/preact.js";
import { answerText } from "../conversation/fold.js";
import { askAgain, fork } from "../conversation/forks.js";
import { Markdown } from "../markdown/markdown.js";
import { CopyButton, IconButton } from "../ui/buttons.js";
import { Disclosure } from "../ui/disclosure.js";
import { Icon } from "../ui/icon.js";
import { Json } from "../ui/json.js";
import { withCode } from "../ui/quoted-code.js";
import { EndingNote, Waiting } from "./status.js";

/** @import { Part, ToolPart, Turn } from "../conversation/fold.js" */

/** The model's half of a turn. @param {{ turn: Turn }} props */
export function ReplyRow({ turn }) {
  const { parts, done } = turn.reply;
  return html`<article class="reply" aria-label="Reply">
    ${parts.map((part, index) => drawPart(part, !done && index === parts.length - 1))}
    ${done && html`<${EndingNote} turn=${turn} ending=${done} />`}
    ${done ? html`<${ReplyActions} turn=${turn} />` : html`<${Waiting} turn=${turn} />`}
  </article>`;
}

/** @param {Part} part @param {boolean} isStreaming */
function drawPart(part, isStreaming) {
  switch (part.kind) {
    case "token":
      return html`<${Markdown} text=${part.text} isStreaming=${isStreaming} />`;
    case "thinking": {
      const summary = html`<${Icon} name="brain" />${isStreaming ? "Thinking…" : "Thinking"}`;
      return html`<${Disclosure} class="step thinking" summary=${summary}>
        <${Markdown} text=${part.text} isStreaming=${isStreaming} />
      <//>`;
    }
    case "notice":
      return html`<p class="note"><${Icon} name="info" /><span>${withCode(part.text)}</span></p>`;
    case "tool_call":
      return html`<${ToolRow} call=${part} />`;
  }
}

/** @param {{ call: ToolPart }} props */
function ToolRow({ call }) {
  const { result } = call;
  const outcome = result?.error ? "failed" : result ? "done" : "no result yet";
  const summary = html`<${Icon} name="wrench" /><code>${call.mount} ${call.op}</code>
    <span class="outcome" data-outcome=${outcome}>${outcome}</span>`;
  return html`<${Disclosure} class="step tool" summary=${summary}>
    <p class="caption">Arguments</p>
    <${Json} value=${call.arguments} />
    ${
      result &&
      html`<p class="caption">${result.error ? "Error" : "Result"}</p>
        <${Json} value=${result.error || result.output} />`
    }
  <//>`;
}

/** @param {{ turn: Turn }} props */
function ReplyActions({ turn }) {
  const { model, usage } = turn.reply;
  const tokens =
    usage && `${usage.inputTokens.toLocaleString()} in, ${usage.outputTokens.toLocaleString()} out`;
  return html`<div class="actions on-hover">
    <${CopyButton} text=${() => answerText(turn.reply)} />
    <${IconButton} icon="refresh-cw" label="Regenerate" onClick=${() => askAgain(turn)} />
    <${IconButton} icon="git-branch" label="Fork from here" onClick=${() => fork(turn.number)} />
    <span class="byline">${[model, tokens].filter(Boolean).join(" · ")}</span>
  </div>`;
}
