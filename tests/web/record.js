// Records the frames and the transcripts in tests/fixtures/turns/ from the shop example. What they must fold to is
// written here, not computed, and holds both the page's reducer and the terminal's.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Provider } from "./kit/provider.js";
import { Server } from "./kit/server.js";
import { until } from "./kit/until.js";

const FOLDER = join(import.meta.dirname, "../fixtures/turns");
/** So that each piece is a frame of its own. */
const PAUSE_MS = 100;

const text = (text) => ({ kind: "token", text });
const thinking = (text) => ({ kind: "thinking", text });
const tool = (op, given, state, output) => ({
  kind: "tool",
  mount: "shop.orders",
  op,
  arguments: given,
  state,
  output,
});
const order = (id, item, quantity, totalCents, status) => ({ id, item, quantity, totalCents, status });
const BACKLOG = JSON.stringify([order(2, "kettle", 3, 14700, "waiting_for_stock")]);
const REFUNDED = JSON.stringify(order(2, "kettle", 3, 14700, "refunded"));

const firstCard = (server) =>
  until(async () => (await server.call("system.approvals", "waiting")).cards[0], "a card");

async function answerCard(server, answer) {
  const { approvalId } = await firstCard(server);
  await server.call("system.approvals", "answer", { approvalId, ...answer });
}

async function cancel(server) {
  const [{ sessionId }] = (await server.sessions("list", {})).sessions;
  await server.call("system.agents", "$cancel", { sessionId });
}

/**
 * `steps` are the model's replies, each a list of calls on the provider's reply. `meanwhile` is what a person does.
 * Each of `folded` holds after the first frame of the kind `at`.
 */
const TURNS = {
  plain: {
    steps: [[["say", "One order "], ["say", "waits: 中🙂"], ["finish"]]],
    folded: [
      { at: "token", state: "streaming", parts: [text("One order ")] },
      { at: "done", state: "idle", reason: "complete", parts: [text("One order waits: 中🙂")] },
    ],
  },
  thinking: {
    steps: [[["think", "Let me "], ["think", "count."], ["say", "One."], ["finish"]]],
    folded: [
      { at: "thinking", state: "streaming", parts: [thinking("Let me ")] },
      { at: "done", state: "idle", reason: "complete", parts: [thinking("Let me count."), text("One.")] },
    ],
  },
  cancelled: {
    steps: [[["say", "One order "]]],
    meanwhile: (server, spoken) => spoken.then(() => cancel(server)),
    folded: [{ at: "done", state: "idle", reason: "cancelled", parts: [text("One order ")] }],
  },
  failed: {
    isRefusedFirst: true,
    steps: [
      [
        ["say", "One order "],
        ["fail", "boom"],
      ],
    ],
    folded: [
      { at: "notice", state: "streaming", parts: [] },
      { at: "done", state: "idle", reason: "error", parts: [text("One order ")] },
    ],
  },
  card: {
    steps: [
      [["think", "Look first."], ["call", "backlog"], ["finish"]],
      [["say", "I will refund it."], ["call", "refund", { order: 1 }], ["finish"]],
      [["say", "Done."], ["finish"]],
    ],
    meanwhile: (server) => answerCard(server, { decision: "once", arguments: { order: 2 } }),
    folded: [
      {
        at: "tool_call",
        state: "streaming",
        parts: [thinking("Look first."), tool("backlog", {}, "running")],
      },
      ...[
        ["approval", { state: "waiting" }, tool("refund", { order: 1 }, "waiting")],
        ["decision", { state: "streaming" }, tool("refund", { order: 2 }, "running")],
        [
          "done",
          { state: "idle", reason: "complete" },
          tool("refund", { order: 2 }, "done", REFUNDED),
          text("Done."),
        ],
      ].map(([at, state, ...rest]) => ({
        at,
        ...state,
        parts: [
          thinking("Look first."),
          tool("backlog", {}, "done", BACKLOG),
          text("I will refund it."),
          ...rest,
        ],
      })),
    ],
  },
  denied: {
    steps: [
      [["call", "refund", { order: 1 }], ["finish"]],
      [["say", "Then I will not."], ["finish"]],
    ],
    meanwhile: (server) => answerCard(server, { decision: "deny" }),
    folded: [
      {
        at: "done",
        state: "idle",
        reason: "complete",
        parts: [tool("refund", { order: 1 }, "denied"), text("Then I will not.")],
      },
    ],
  },
  declined: {
    steps: [[["call", "refund", { order: 1 }], ["finish"]]],
    meanwhile: (server) => firstCard(server).then(() => cancel(server)),
    folded: [
      { at: "approval", state: "waiting", parts: [tool("refund", { order: 1 }, "waiting")] },
      { at: "done", state: "idle", reason: "cancelled", parts: [tool("refund", { order: 1 }, "denied")] },
    ],
  },
};

async function speak(provider, step) {
  const reply = await provider.hold();
  for (const [method, ...values] of step) {
    reply[method](...values);
    await sleep(PAUSE_MS);
  }
}

async function record({ server, provider }, { isRefusedFirst, steps, meanwhile, folded }) {
  if (isRefusedFirst) provider.refuse(503, "all is busy");
  const spoken = Promise.all(steps.map((step) => speak(provider, step)));
  const prompt = { text: "What about the orders?", target: "shop.orders" };
  const [frames] = await Promise.all([
    server.frames("system.agents", "$prompt", prompt),
    meanwhile?.(server, spoken),
  ]);
  const after = (kind) => frames.findIndex(({ payload }) => payload.kind === kind) + 1;
  return {
    frames,
    transcript: await server.sessions("read", { sessionId: frames[0].payload.sessionId }),
    folded: folded.map(({ at, ...rest }) => ({ after: after(at), ...rest })),
  };
}

await mkdir(FOLDER, { recursive: true });
for (const [name, turn] of Object.entries(TURNS)) {
  const provider = await Provider.start();
  const server = await Server.start(["shop", "--base-url", provider.url, "--model", "small"], "");
  try {
    const recording = await record({ server, provider }, turn);
    await writeFile(join(FOLDER, `${name}.json`), `${JSON.stringify(recording, null, 2)}\n`);
  } finally {
    await server.remove();
    provider.stop();
  }
}
