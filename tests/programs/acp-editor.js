// An editor on the official ACP SDK, which drives `mountbus acp`.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { allowInPage, modelWill, mountbus, refunded, token, url } from "./shop-director.js";

const gateway = spawn(mountbus, ["acp", "--mount", "shop.orders", "--url", url], {
  env: { ...process.env, MOUNTBUS_TOKEN: token },
  stdio: ["pipe", "pipe", "inherit"],
});
const stream = ndJsonStream(Writable.toWeb(gateway.stdin), Readable.toWeb(gateway.stdout));

let updates = [];
let decide;
const ofKind = (kind) => updates.filter((update) => update.sessionUpdate === kind);
const said = (kind = "agent_message_chunk") =>
  ofKind(kind)
    .map((update) => update.content.text)
    .join("");
const pick = (optionId) => ({ outcome: { outcome: "selected", optionId } });

await client({ name: "test-editor" })
  .onNotification("session/update", ({ params }) => void updates.push(params.update))
  .onRequest("session/request_permission", ({ params }) => decide(params))
  .connectWith(stream, async (agent) => {
    const { agentCapabilities } = await agent.request("initialize", { protocolVersion: 1 });
    assert.equal(agentCapabilities.loadSession, true);
    const place = { cwd: "/", mcpServers: [] };
    const { sessionId } = await agent.request("session/new", place);
    async function prompt(text, ...more) {
      updates = [];
      const blocks = [{ type: "text", text }, ...more];
      return (await agent.request("session/prompt", { sessionId, prompt: blocks })).stopReason;
    }

    await modelWill("No refunds so far.");
    const file = { type: "resource", resource: { uri: "file:///notes.txt", text: "a note" } };
    assert.equal(await prompt("Any refunds?", file), "end_turn");
    assert.equal(said(), "No refunds so far.");

    await modelWill({ order: 1 }, "Done.");
    let asked;
    decide = (request) => ((asked = request), pick("once"));
    assert.equal(await prompt("Refund 1"), "end_turn");
    assert.deepEqual([asked.toolCall.title, asked.toolCall.rawInput], ["shop.orders refund", { order: 1 }]);
    assert.deepEqual(
      asked.options.map((option) => option.optionId),
      ["once", "chat", "always", "deny"],
    );
    assert.equal(ofKind("tool_call")[0].toolCallId, asked.toolCall.toolCallId);
    assert.equal(ofKind("tool_call_update")[0].status, "completed");

    for (const refusal of [
      () => pick("deny"),
      () => pick("unheard-of"),
      () => Promise.reject(new Error("no")),
    ]) {
      await modelWill({ order: 2 }, "Then not.");
      decide = refusal;
      assert.equal(await prompt("Refund 2"), "end_turn");
      assert.equal(ofKind("tool_call_update")[0].status, "failed");
    }

    await modelWill({ order: 3 });
    decide = async () => {
      await agent.notify("session/cancel", { sessionId });
      return { outcome: { outcome: "cancelled" } };
    };
    assert.equal(await prompt("Refund 3"), "cancelled");

    await modelWill({ order: 4 }, "Done.");
    decide = () => allowInPage().then(() => new Promise(() => {}));
    assert.equal(await prompt("Refund 4"), "end_turn");
    assert.deepEqual(await refunded(), [1, 4]);

    await modelWill({ fails: "out of tea" });
    await assert.rejects(prompt("And now?"), /out of tea/);

    updates = [];
    await agent.request("session/load", { sessionId, ...place });
    assert.match(said("user_message_chunk"), /^Any refunds\?Refund 1/);
    assert.match(said(), /^No refunds so far\.Done\./);
    await assert.rejects(agent.request("session/load", { sessionId: "none", ...place }));
  });

gateway.stdin.end();
assert.equal(gateway.exitCode ?? (await once(gateway, "exit"))[0], 0);
