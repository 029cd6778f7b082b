// The terminal's reducer is held to the same recordings. `npm run record` makes them.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fold } from "../../chat-app/web/conversation/fold.js";
import { argumentsOf, openCard, stateOf } from "../../chat-app/web/conversation/reply.js";

const FOLDER = join(import.meta.dirname, "../fixtures/turns");

function summarise(events) {
  const [{ reply }] = events.reduce(fold, { turns: [] }).turns;
  function describe(part) {
    if (part.kind !== "tool") return { kind: part.kind, text: part.text };
    const { mount, op } = part.call;
    const state = stateOf(part, reply);
    return {
      kind: "tool",
      mount,
      op,
      arguments: argumentsOf(part),
      state,
      ...(state === "done" && { output: part.result.output }),
    };
  }
  const parts = reply.parts.map(describe);
  return reply.done
    ? { state: "idle", reason: reply.done.reason, parts }
    : { state: openCard(reply) ? "waiting" : "streaming", parts };
}

for (const file of readdirSync(FOLDER)) {
  test(`${file} folds as recorded, live and from its transcript`, () => {
    const { frames, transcript, folded } = JSON.parse(readFileSync(join(FOLDER, file), "utf8"));
    const sent = { type: "sent", id: frames[0].id, prompt: { text: "", attachments: [] } };
    const live = [sent, ...frames.map((frame) => ({ type: "frame", frame }))];
    for (const { after, ...expected } of folded)
      assert.deepEqual(summarise(live.slice(0, after + 1)), expected);
    assert.deepEqual({ after: frames.length, ...summarise([{ type: "read", transcript }]) }, folded.at(-1));
  });
}
