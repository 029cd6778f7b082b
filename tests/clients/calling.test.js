import assert from "node:assert/strict";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { connect, findServer } from "mountbus";
import { becomes, until } from "../web/kit/until.js";
import { collect, staged, take } from "./kit/stage.js";

const words = (from, to) => Array.from({ length: to - from }, (_, n) => `t${from + n}🙂`).join("");
const textOf = (activities) => activities.map((each) => (each.kind === "token" ? each.text : "")).join("");

/** Reads on until the turn has said this much more. */
async function hears(activity, text) {
  let heard = "";
  while (heard.length < text.length) heard += textOf(await take(activity, 1));
  assert.equal(heard, text);
}

staged("a call gives its reply, or an error that says what to do", async ({ bus }) => {
  assert.equal(await bus.call("system.config", "get", { key: "default_model" }), "test/small");
  await assert.rejects(bus.call("system.confg", "get"), (error) => {
    assert.deepEqual(
      [error.name, error.code, error.nearest[0]],
      ["BusError", "no_such_mount", "system.config"],
    );
    return true;
  });
  await assert.rejects(bus.call("system.config", "get", { key: "é".repeat(9 << 20) }), { code: "too_large" });
  await assert.rejects(bus.call("system.config", "$subscribe"), /Use stream/);
  await assert.rejects(bus.stream("system.config", "list"), /Use call/);
  bus.close();
  await assert.rejects(bus.call("system.config", "list"), /has been closed/);
});

staged("a home's server is found, and a failure to connect names its cause", async ({ server, open }, t) => {
  const empty = join(server.home, "empty");
  await mkdir(empty);
  await assert.rejects(connect({ home: empty }), /No server is announced in .*empty.*mountbus serve/);
  await assert.rejects(connect({ url: server.url, token: "wrong" }), { code: "unauthorized" });
  await assert.rejects(connect({ home: server.home, token: "wrong" }), { code: "unauthorized" });
  await writeFile(join(empty, "server.json"), "{");
  await assert.rejects(connect({ home: empty }), /not JSON/);

  const waiting = open({ home: empty, wait: true });
  await rm(join(empty, "server.json"));
  await symlink(join(server.home, "server.json"), join(empty, "server.json"));
  assert.equal((await (await waiting).call("system.agents", "$ping")).status, "ok");

  process.env.MOUNTBUS_HOME = server.home;
  t.after(() => delete process.env.MOUNTBUS_HOME);
  assert.equal((await findServer()).url, server.url);
});

staged("a revoked token ends the connection for good", async ({ bus, server, open }) => {
  const created = await bus.call("system.tokens", "create", { user: "guest", mounts: ["*"], effect: "read" });
  const guest = await open({ url: server.url, token: created.token });
  await bus.call("system.tokens", "revoke", { tokenId: created.tokenId });
  await becomes(() => guest.link.status, "signed-out");
  await assert.rejects(guest.prompt("Hello"), { code: "unauthorized" });
});

staged("a turn is read as activity or as text, continued, and cancelled", async ({ bus, provider }) => {
  const first = await bus.prompt("One");
  const activity = await collect(first);
  assert.deepEqual([textOf(activity), await first.text()], ["Answer 1", "Answer 1"]);
  assert.deepEqual(activity.at(-1), { kind: "done", reason: "complete" });
  assert.equal(await (await bus.resume({ sessionId: first.sessionId })).text(), "Answer 1");

  const held = provider.hold();
  const second = await bus.prompt("Two", { sessionId: first.sessionId });
  const reply = (await held).say("So far");
  await hears(second[Symbol.asyncIterator](), "So far");
  await second.cancel();
  await reply.hungUp;
  assert.deepEqual([second.sessionId, await second.text()], [first.sessionId, "So far"]);

  provider.refuse(400, "boom");
  await assert.rejects((await bus.prompt("Three")).text(), /boom/);
  await assert.rejects(bus.prompt("Four", { sessionId: "none" }), { code: "no_such_session" });
});

staged("a turn crosses lost connections with no text lost or doubled", async ({ frail, relay, provider }) => {
  const held = provider.hold();
  const turn = await frail.prompt("Count");
  const [reply, activity] = [await held, turn[Symbol.asyncIterator]()];
  for (let from = 0; from < 60; from += 20) {
    reply.say(words(from, from + 10));
    await hears(activity, words(from, from + 10));
    relay.cut();
    reply.say(words(from + 10, from + 20));
    relay.mend();
    await hears(activity, words(from + 10, from + 20));
  }
  relay.cut();
  reply.say(words(60, 70)).finish();
  await reply.hungUp;
  relay.mend();
  assert.equal(await turn.text(), words(0, 70));
  assert.equal(provider.requests.length, 1);
});

staged(
  "a prompt whose $ack is lost runs once, and a call is never repeated",
  async ({ frail, relay, provider }) => {
    relay.isDeaf = true;
    const [turn, call] = [frail.prompt("Only once"), frail.call("system.config", "list")];
    await until(() => provider.requests.length, "the prompt to arrive");
    relay.cut();
    await assert.rejects(call, { code: "disconnected", retryable: false });
    await assert.rejects(frail.call("system.config", "list"), { code: "disconnected", retryable: true });
    relay.mend();
    assert.equal(await (await turn).text(), "Answer 1");
    assert.equal(provider.requests.length, 1);
  },
);

staged("a prompt that never arrived is sent again", async ({ frail, relay, provider }) => {
  relay.cut();
  const turn = frail.prompt("Lost on the way");
  relay.mend();
  assert.equal(await (await turn).text(), "Answer 1");
  assert.equal(provider.requests.length, 1);
});

staged(
  "after a crash, a turn is interrupted and a subscription goes on",
  async ({ bus, server, provider }) => {
    let gaps = 0;
    const changes = await bus.subscribe("system.config", { onGap: () => gaps++ });
    const held = provider.hold();
    const turn = await bus.prompt("Count");
    await held;
    await server.kill();
    await server.revive();
    await assert.rejects(turn.text(), /interrupted/);

    await becomes(() => gaps, 1);
    await bus.call("system.config", "set", { key: "default_model", value: "test/large" });
    for await (const change of changes) {
      assert.deepEqual(change, { keys: ["default_model"] });
      changes.cancel();
    }
    await assert.rejects(bus.subscribe("nothing.here"), { code: "no_such_mount" });
  },
);

staged("a stream of a model's own activity", async ({ bus }) => {
  const stream = await bus.stream("system.inference", "complete", {
    messages: [{ role: "user", text: "Hi" }],
  });
  assert.deepEqual([stream.ack.model, textOf(await collect(stream))], ["test/small", "Answer 1"]);
});

staged("every op of the system mounts is in the table that types the calls", async ({ bus }) => {
  const schema = await readFile(new URL("../../protocol/schema.json", import.meta.url), "utf8");
  const table = JSON.parse(schema).$defs.SystemOps.properties;
  const { mounts } = await bus.call("system.mounts", "list", { under: "system" });
  const missing = [];
  // A provider is called through system.inference.
  for (const { mount } of mounts.filter(({ mount }) => !mount.startsWith("system.inference."))) {
    const { ops } = await bus.call(mount, "$introspect");
    const untyped = ops.filter(({ name }) => !name.startsWith("$") && !table[mount]?.properties[name]);
    missing.push(...untyped.map(({ name }) => `${mount} ${name}`));
  }
  assert.ok(mounts.length > 5);
  // Only an agent inside a run can call these.
  const ofRuns = ["system.runs send_message", "system.runs chats", "system.runs read_chat"];
  assert.deepEqual(missing, ofRuns, "add the others to protocol/src/schema/ops.rs");
});
