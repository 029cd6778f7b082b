import { html } from "../vendor/preact.js";
import { answerText, openCard, stateOf } from "../conversation/reply.js";
import { askAgain, fork } from "../conversation/forks.js";
import { Markdown } from "../markdown/markdown.js";
import { mayFork } from "../state/rights.js";
import { CopyButton, IconButton } from "../ui/buttons.js";
import { Disclosure } from "../ui/disclosure.js";
import { Icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { memo } from "../ui/memo.js";
import { withCode } from "../ui/quoted-code.js";
import { describeReplyCost } from "../usage/cost.js";
import { EndingNote, Waiting } from "./status.js";

/** @import { Turn } from "../conversation/fold.js" */
/** @import { Part, SummaryPart } from "../conversation/reply.js" */

// A token draws its own part again, and none of the steps before it.
const ToolRow = memo(lazy(() => import("../tools/row.js"), "ToolRow"));
const ApprovalCard = lazy(() => import("../tools/card.js"), "ApprovalCard");
const TopicRow = memo(lazy(() => import("../memory/topic.js"), "TopicRow"));
const RecalledRow = memo(lazy(() => import("../memory/recalled.js"), "RecalledRow"));
const Proposal = memo(lazy(() => import("../memory/proposal.js"), "Proposal"));
const ProposedPlan = memo(lazy(() => import("../plans/card.js"), "ProposedPlan"));
/** The calls that are drawn as what they propose. */
const PROPOSALS = new Map([
  ["system.memory propose", Proposal],
  ["system.plans propose", ProposedPlan],
]);
const Text = memo(Markdown);

/** The model's half of a turn. @param {{ turn: Turn }} props */
export function ReplyRow({ turn }) {
  if (turn.unprompted === "background") return html`<${BackgroundRow} text=${answerText(turn.reply)} />`;
  const { parts, done, routed, recalled } = turn.reply;
  const card = openCard(turn.reply);
  return html`<article class="reply" aria-label="Reply">
    ${routed && html`<${TopicRow} routed=${routed} turnId=${turn.turnId} />`}
    ${recalled && html`<${RecalledRow} recalled=${recalled} />`}
    ${parts.map((part, index) => drawPart(part, turn, !done && index === parts.length - 1))}
    ${card && html`<${ApprovalCard} key=${card.approvalId} card=${card} />`}
    ${done && html`<${EndingNote} turn=${turn} ending=${done} />`}
    ${done ? html`<${ReplyActions} turn=${turn} />` : html`<${Waiting} turn=${turn} />`}
  </article>`;
}

/** @param {{ text: string }} props */
function BackgroundRow({ text }) {
  return html`<article class="reply" aria-label="Message from work in the background">
    <p class="note"><${Icon} name="bot" /><span>From work in the background</span></p>
    <p class="as-written" dir="auto">${text}</p>
    <div class="actions on-hover"><${CopyButton} text=${() => text} /></div>
  </article>`;
}

/** @param {Part} part @param {Turn} turn @param {boolean} isStreaming */
function drawPart(part, { reply, turnId }, isStreaming) {
  switch (part.kind) {
    case "token":
      return html`<${Text} text=${part.text} recent=${part.recent} isStreaming=${isStreaming} />`;
    case "thinking": {
      const summary = html`<${Icon} name="brain" />${isStreaming ? "Thinking…" : "Thinking"}`;
      return html`<${Disclosure} class="step thinking" summary=${summary}>
        <${Text} text=${part.text} recent=${part.recent} isStreaming=${isStreaming} />
      <//>`;
    }
    case "summary":
      return html`<${Disclosure}
        class="step summary"
        summary=${html`<${Icon} name="info" />${titleOf(part)}`}
      >
        <p class="note">
          From here on, the model sees this in place of the full text, which is still stored.
        </p>
        <${Text} text=${part.text} />
      <//>`;
    case "notice":
      return html`<p class="note"><${Icon} name="info" /><span>${withCode(part.text)}</span></p>`;
    case "tool": {
      const state = stateOf(part, reply);
      const Own = state === "done" ? PROPOSALS.get(`${part.call.mount} ${part.call.op}`) : undefined;
      return html`<${Own ?? ToolRow} tool=${part} state=${state} turnId=${turnId} />`;
    }
  }
}

/** @param {SummaryPart} summary */
function titleOf({ turns, steps }) {
  if (steps) return "Summary of the conversation and the work so far";
  return turns === 1 ? "Summary of the first turn" : `Summary of the first ${turns} turns`;
}

/** @param {{ turn: Turn }} props */
function ReplyActions({ turn }) {
  const { model, usage } = turn.reply;
  const tokens =
    usage && `${usage.inputTokens.toLocaleString()} in, ${usage.outputTokens.toLocaleString()} out`;
  return html`<div class="actions on-hover">
    <${CopyButton} text=${() => answerText(turn.reply)} />
    ${mayFork() && !turn.unprompted && html`<${IconButton} icon="refresh-cw" label="Regenerate" onClick=${() => askAgain(turn)} />`}
    ${mayFork() && html`<${IconButton} icon="git-branch" label="Fork from here" onClick=${() => fork(turn.number)} />`}
    <span class="byline"
      >${[model, tokens, usage && describeReplyCost(usage)].filter(Boolean).join(" · ")}</span
    >
  </div>`;
}
