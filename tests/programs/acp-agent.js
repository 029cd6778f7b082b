// An agent on the official ACP SDK. It does what the last line of its prompt says, or else describes that prompt.

import { writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { RequestError, agent, ndJsonStream } from "@agentclientprotocol/sdk";

let sessions = 0;
let model = "usual";
let cancelled;

const modelOption = () => ({
  id: "which",
  name: "Model",
  category: "model",
  type: "select",
  currentValue: model,
  options: ["usual", "large"].map((value) => ({ value, name: value })),
});

async function answer({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify("session/update", { sessionId, update });
  const say = (text, sessionUpdate = "agent_message_chunk") =>
    update({ sessionUpdate, content: { type: "text", text } });
  const [order, kind, again] = prompt[0].text.split("\n").at(-1).split(" ");

  if (order === "ask") {
    await update({
      sessionUpdate: "tool_call",
      toolCallId: "t",
      title: "Tidy up",
      kind,
      rawInput: { path: "a" },
    });
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({
      kind,
      optionId: kind,
      name: kind,
    }));
    const { outcome } = await client.request("session/request_permission", {
      sessionId,
      toolCall: { toolCallId: "t" },
      options,
    });
    if (outcome.outcome === "cancelled") {
      if (process.argv[2]) writeFileSync(process.argv[2], "cancelled");
      return { stopReason: "cancelled" };
    }
    await say(outcome.optionId);
    if (again) return answer({ params: { sessionId, prompt }, client });
  } else if (order === "wait" || order === "ignore") {
    await say("waiting");
    await new Promise((resolve) => (cancelled = order === "wait" ? resolve : undefined));
    return { stopReason: "cancelled" };
  } else if (order === "crash") {
    await say("half");
    process.stderr.write("out of cheese, token=abc123\n", () => process.exit(3));
    await new Promise(() => {});
  } else if (order === "stranger") {
    throw RequestError.authRequired();
  } else {
    await say("hm", "agent_thought_chunk");
    const keys = Object.keys(process.env).filter((name) => name.endsWith("_API_KEY"));
    await say(JSON.stringify({ pid: process.pid, sessionId, model, keys, prompt: prompt[0].text }));
  }
  return { stopReason: "end_turn" };
}

process.stdout.write("a banner\n");
agent({ name: "test-agent" })
  .onRequest("initialize", () => ({ protocolVersion: 1 }))
  .onRequest("session/new", () => ({ sessionId: String(++sessions), configOptions: [modelOption()] }))
  .onRequest("session/set_config_option", ({ params }) => {
    model = params.value;
    return { configOptions: [modelOption()] };
  })
  .onRequest("session/prompt", answer)
  .onNotification("session/cancel", () => cancelled?.())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
