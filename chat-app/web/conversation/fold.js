// The one reducer: a conversation is what its events add up to. Pure, and free of the DOM.

import { NO_REPLY, storedReply, withActivity } from "./reply.js";

/** @import { Ack, Attachment, Frame, Message, Session, Transcript } from "../protocol.js" */
/** @import { Reply } from "./reply.js" */

/**
 * @typedef {{ text: string, attachments: Attachment[], snapshotTree?: unknown }} Prompt
 *
 * @typedef {object} Turn
 * @property {number} number
 * @property {boolean} [isNumberGuessed] Until the turn has been read back from the store.
 * @property {boolean} [isDoubted] The link was lost since, so only the store knows what became of it.
 * @property {string} [turnId]
 * @property {Prompt} prompt
 * @property {Reply} reply
 * @property {Message["unprompted"]} [unprompted] Then the prompt is blank.
 *
 * @typedef {object} Conversation
 * @property {string} [sessionId] A new conversation has none until its first `$ack`.
 * @property {Session & { model?: string }} [session]
 * @property {string} [movedBy] The request that last took it to the session of another topic.
 * @property {Turn[]} turns The latest turns, without gaps.
 * @property {{ id: string, prompt: Prompt }} [pending] A prompt that is sent but not yet stored.
 * @property {Record<string, string>} [streams] The turn of each request whose activity is being folded.
 *
 * @typedef {{ type: "read", transcript: Transcript }
 *   | { type: "sent", id: string, prompt: Prompt }
 *   | { type: "refused" }
 *   | { type: "lost" }
 *   | { type: "frame", frame: Frame }} Event
 */

/** @param {Conversation} conversation @param {Event} event @returns {Conversation} */
export function fold(conversation, event) {
  switch (event.type) {
    case "read":
      return withTranscript(conversation, event.transcript);
    case "sent":
      return { ...conversation, pending: { id: event.id, prompt: event.prompt } };
    case "refused":
      return { ...conversation, pending: undefined };
    case "lost":
      return { ...conversation, streams: {}, turns: conversation.turns.map(doubt) };
    case "frame":
      return withFrame(conversation, event.frame);
  }
}

/** The turns to draw: a pending prompt shows at once. @param {Conversation} conversation @returns {Turn[]} */
export function visibleTurns({ turns, pending }) {
  if (!pending) return turns;
  const number = (turns.at(-1)?.number ?? 0) + 1;
  return [...turns, { number, isNumberGuessed: true, prompt: pending.prompt, reply: NO_REPLY }];
}

/**
 * The latest, since a turn that waits on a card is still ending while the next is sent.
 * @param {Conversation} conversation
 */
export const runningTurn = (conversation) => visibleTurns(conversation).findLast((turn) => !turn.reply.done);

/** A server that stops says `interrupted` even of a turn that it will take up again. @param {Turn} turn */
const doubt = (turn) =>
  turn.reply.done && turn.reply.done.reason !== "interrupted" ? turn : { ...turn, isDoubted: true };

/** @param {Conversation} conversation @param {Frame} frame @returns {Conversation} */
function withFrame(conversation, frame) {
  const { pending, streams, turns } = conversation;
  if (frame.op === "$ack") {
    const { sessionId, turnId } = /** @type {Ack} */ (frame.payload);
    const following = { ...conversation, sessionId, streams: { ...streams, [frame.id]: turnId } };
    if (frame.id !== pending?.id) return following;
    // The message may have gone to another topic, and the conversation then follows it.
    const hasLeft = (conversation.sessionId ?? sessionId) !== sessionId;
    const left = hasLeft && { session: undefined, turns: [], movedBy: frame.id };
    const stored = visibleTurns({ ...conversation, ...left }).map((turn) =>
      turn.turnId ? turn : { ...turn, turnId },
    );
    return { ...following, ...left, turns: stored, pending: undefined };
  }
  if (frame.op !== "$activity") return conversation;
  const index = turns.findLastIndex((turn) => turn.turnId === streams?.[frame.id]);
  const turn = turns[index];
  if (!turn || turn.reply.done) return conversation;
  // After a crash the server may have kept less than was seen, so an ending counts whatever its `seq`.
  if (frame.seq <= turn.reply.seq && frame.payload.kind !== "done") return conversation;
  const reply = withActivity({ ...turn.reply, seq: frame.seq }, frame.payload);
  return { ...conversation, turns: turns.with(index, { ...turn, reply }) };
}

/** @param {Conversation} conversation @param {Transcript} transcript @returns {Conversation} */
function withTranscript(conversation, { messages, ...session }) {
  if ((conversation.sessionId ?? session.sessionId) !== session.sessionId) return conversation;
  const afterThese = (messages.at(-1)?.turn ?? 0) + 1;
  /** A turn that was just sent comes after whatever was read without it. @param {Turn} turn */
  const renumber = (turn) =>
    turn.isNumberGuessed ? { ...turn, number: Math.max(turn.number, afterThese) } : turn;
  const turns = new Map(conversation.turns.map((turn) => [turn.turnId, renumber(turn)]));
  for (const [index, answered] of messages.entries()) {
    if (answered.role !== "assistant") continue;
    const asked = answered.unprompted ? undefined : messages[index - 1];
    // The pending prompt's own stream will deliver that turn, from its start.
    if (conversation.pending && asked?.requestId === conversation.pending.id) continue;
    turns.set(answered.turnId, mergeTurn(turns.get(answered.turnId), storedTurn(asked, answered)));
  }
  const ordered = [...turns.values()].sort((a, b) => a.number - b.number);
  const afterGap = ordered.findLastIndex((turn, index) => ordered[index - 1]?.number !== turn.number - 1);
  return { ...conversation, session, turns: ordered.slice(afterGap) };
}

/**
 * A reply that is on screen belongs to its stream, which must not be overtaken, until the store has all of it.
 * @param {Turn | undefined} shown @param {Turn} stored @returns {Turn}
 */
function mergeTurn(shown, stored) {
  if (!shown || shown.isDoubted || (stored.reply.done && !shown.reply.done)) return stored;
  return { ...stored, reply: { ...shown.reply, model: stored.reply.model } };
}

/** @param {Message | undefined} asked @param {Message} answered @returns {Turn} */
function storedTurn(asked, answered) {
  return {
    number: answered.turn,
    turnId: answered.turnId,
    prompt: {
      text: asked?.text ?? "",
      attachments: asked?.attachments ?? [],
      snapshotTree: asked?.snapshotTree,
    },
    ...(answered.unprompted && { unprompted: answered.unprompted }),
    reply: storedReply(answered),
  };
}
