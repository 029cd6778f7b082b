import assert from "node:assert/strict";
import { test } from "node:test";
import { fold, visibleTurns } from "../../chat-app/web/conversation/fold.js";
import { answerText } from "../../chat-app/web/conversation/reply.js";

const sent = (id, text) => ({ type: "sent", id, prompt: { text, attachments: [] } });
const frame = (fields) => ({ type: "frame", frame: fields });
const ack = (id, turn) => frame({ id, op: "$ack", payload: { sessionId: "s", turnId: `s.${turn}` } });
const token = (id, seq, text) => frame({ id, op: "$activity", seq, payload: { kind: "token", text } });
const done = (id, seq, reason) => frame({ id, op: "$activity", seq, payload: { kind: "done", reason } });

/** A transcript of turns, each `[number, answer, more fields]`. */
function read(...turns) {
  const messages = turns.flatMap(
    ([turn, text, { requestId, ...reply } = { done: { reason: "complete" } }]) => [
      { role: "user", turn, turnId: `s.${turn}`, text: `q${turn}`, requestId },
      { role: "assistant", turn, turnId: `s.${turn}`, text, ...reply },
    ],
  );
  return { type: "read", transcript: { sessionId: "s", messages } };
}

function check(name, events, expected) {
  test(name, () => {
    const turns = visibleTurns(events.reduce(fold, { turns: [] }));
    const summary = ({ prompt, reply }) =>
      `${prompt.text}: ${answerText(reply)} (${reply.done?.reason ?? "running"})`;
    assert.deepEqual(turns.map(summary), expected);
  });
}

check("a prompt shows before it is stored", [sent("a", "q1")], ["q1:  (running)"]);
check("a refused prompt goes away", [sent("a", "q1"), { type: "refused" }], []);
check(
  "activity that is replayed or comes after the ending is ignored",
  [
    sent("a", "q1"),
    ack("a", 1),
    token("a", 1, "x"),
    token("a", 1, "x"),
    done("a", 2, "cancelled"),
    token("a", 3, "y"),
  ],
  ["q1: x (cancelled)"],
);
check(
  "a read that overtakes the $ack does not double the turn",
  [sent("a", "q1"), read([1, "x", { requestId: "a", seq: 1 }]), ack("a", 1), token("a", 1, "x")],
  ["q1: x (running)"],
);
check(
  "a read that overtakes merged tokens does not double them",
  [read([1, "x", { seq: 1 }]), ack("r", 1), read([1, "xy", { seq: 2 }]), token("r", 3, "yz")],
  ["q1: xyz (running)"],
);
check(
  "a read ends a reply whose stream was lost",
  [read([1, "x", { seq: 1 }]), read([1, "xy"])],
  ["q1: xy (complete)"],
);
check(
  "an ending counts even if the server kept less than was seen",
  [read([1, "xyz", { seq: 3 }]), ack("r", 1), done("r", 2, "interrupted")],
  ["q1: xyz (interrupted)"],
);
check(
  "a prompt that is acknowledged before its session's past is read stays last",
  [sent("a", "q3"), ack("a", 3), read([1, "a"], [2, "b"]), token("a", 1, "c")],
  ["q1: a (complete)", "q2: b (complete)", "q3: c (running)"],
);
check(
  "earlier pages go in front",
  [read([2, "b"]), read([1, "a"])],
  ["q1: a (complete)", "q2: b (complete)"],
);
check("turns before a gap are dropped", [read([1, "a"]), read([3, "c"])], ["q3: c (complete)"]);
check(
  "after a lost link the store is believed, even against an ending",
  [
    read([1, "x", { seq: 1 }]),
    ack("r", 1),
    done("r", 2, "interrupted"),
    { type: "lost" },
    read([1, "x", { seq: 1 }]),
  ],
  ["q1: x (running)"],
);
check(
  "a turn still gets its ending after the next has begun",
  [sent("a", "q1"), ack("a", 1), sent("b", "q2"), ack("b", 2), token("b", 1, "y"), done("a", 1, "cancelled")],
  ["q1:  (cancelled)", "q2: y (running)"],
);
