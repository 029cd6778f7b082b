// One reply is what its activity adds up to, whether that comes live or from the store.

/** @import { Activity, Card, CardAnswer, Ending, Message, Recalled, Routed, ToolCall, ToolResult, Usage } from "../protocol.js" */

/**
 * @typedef {object} TextPart
 * @property {"thinking" | "token" | "notice"} kind
 * @property {string} text
 * @property {string} [recent] The end of `text`. Reading any of a string that was just added to copies all of it.
 *
 * @typedef {{ kind: "tool", call: ToolCall, card?: Card, answer?: CardAnswer, result?: ToolResult }} ToolPart
 * @typedef {Extract<Activity, { kind: "summary" }>} SummaryPart
 * @typedef {TextPart | ToolPart | SummaryPart} Part
 * @typedef {"waiting" | "running" | "done" | "failed" | "denied" | "cut off"} ToolState
 *
 * @typedef {object} Reply
 * @property {Part[]} parts In the order that they happened.
 * @property {number} seq
 * @property {string} [wait] What the server says that it is waiting for.
 * @property {string} [model]
 * @property {Usage} [usage] Of all its steps together.
 * @property {Routed} [routed]
 * @property {Recalled} [recalled]
 * @property {Ending} [done]
 */

/** More than usually arrives between two draws. */
const RECENT_CHARS = 256;

/** @type {Reply} */
export const NO_REPLY = { parts: [], seq: 0 };

/** @param {Reply} before @param {Activity} activity @returns {Reply} */
export function withActivity(before, activity) {
  const reply = { ...before, wait: undefined };
  const { parts } = reply;
  /** @param {Part} part */
  const adding = (part) => ({ ...reply, parts: [...parts, part] });

  switch (activity.kind) {
    case "thinking":
    case "token": {
      const last = parts.at(-1);
      if (last?.kind !== activity.kind) return adding(activity);
      const recent = ((last.recent ?? "") + activity.text).slice(-RECENT_CHARS);
      return {
        ...reply,
        parts: parts.with(-1, { kind: last.kind, text: last.text + activity.text, recent }),
      };
    }
    case "notice":
      return activity.passing ? { ...reply, wait: activity.text } : adding(activity);
    case "summary":
      return adding(activity);
    case "tool_call":
      return adding({ kind: "tool", call: activity });
    case "approval":
      return withTool(reply, ({ call }) => call.callId === activity.callId, { card: activity });
    case "decision":
      return withTool(reply, ({ card }) => card?.approvalId === activity.approvalId, { answer: activity });
    case "tool_result":
      return withTool(reply, ({ call }) => call.callId === activity.callId, { result: activity });
    case "usage":
      return { ...reply, usage: sum(reply.usage, activity) };
    case "routed":
      return { ...reply, routed: activity };
    case "recalled":
      return { ...reply, recalled: activity };
    case "done":
      return { ...reply, done: activity };
    default:
      return before;
  }
}

/** @param {Reply} reply @param {(tool: ToolPart) => boolean} isMeant @param {Partial<ToolPart>} news */
function withTool(reply, isMeant, news) {
  const parts = reply.parts.map((part) =>
    part.kind === "tool" && isMeant(part) ? { ...part, ...news } : part,
  );
  return { ...reply, parts };
}

/** @param {Usage | undefined} earlier @param {Usage} step @returns {Usage} */
function sum(earlier, step) {
  const totals = /** @type {any} */ ({ ...step });
  for (const [name, count] of Object.entries(earlier ?? {})) {
    if (typeof count === "number") totals[name] = count + (totals[name] ?? 0);
  }
  // One step whose price is unknown makes the whole unknown.
  const isUnpriced = earlier && (earlier.cost === undefined || step.cost === undefined);
  return {
    ...totals,
    ...(isUnpriced && { cost: undefined }),
    ...(earlier?.estimated && { estimated: true }),
  };
}

/** @param {Message} message @returns {Reply} */
export function storedReply({
  activity,
  text,
  thinking = "",
  notices = [],
  seq = 0,
  model,
  usage,
  done,
  routed,
  recalled,
}) {
  /** @type {TextPart[]} */
  const said = [
    ...notices.map((text) => /** @type {const} */ ({ kind: "notice", text })),
    { kind: "thinking", text: thinking },
    { kind: "token", text },
  ];
  const reply = (activity ?? said.filter((part) => part.text)).reduce(withActivity, NO_REPLY);
  return { ...reply, seq, model, usage, done, routed, recalled };
}

/** @param {Reply} reply */
export const answerText = ({ parts }) =>
  parts.flatMap((part) => (part.kind === "token" ? [part.text] : [])).join("\n\n");

/** @param {Part} part */
const isAsking = (part) => part.kind === "tool" && !!part.card && !part.answer && !part.result;

/** @param {Part} part */
const isUnfinished = (part) => part.kind === "tool" && !part.result;

/** The card that the reply waits on, if it does. @param {Reply} reply */
export const openCard = ({ parts, done }) =>
  done ? undefined : /** @type {ToolPart | undefined} */ (parts.find(isAsking))?.card;

/** @param {Reply} reply */
export const awaitsTool = ({ parts, done }) => !done && parts.some(isUnfinished);

/** What the call runs with. @param {ToolPart} tool */
export const argumentsOf = ({ call, card, answer }) => answer?.arguments ?? (card ?? call).arguments;

/** @param {ToolPart} tool @param {Reply} reply @returns {ToolState} */
export function stateOf(tool, { parts, done }) {
  const { call, answer, result } = tool;
  if (result && !result.error) return "done";

  if (answer?.decision === "deny" || result?.error?.code === "denied") return "denied";
  if (result) return call.flaw === "cut_off" || result.error?.code === "cancelled" ? "cut off" : "failed";
  if (done) return "cut off";
  // A later call may be a write that is yet to be allowed, so it is never said to run.
  return parts.find(isUnfinished) === tool && !isAsking(tool) ? "running" : "waiting";
}
