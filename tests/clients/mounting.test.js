import assert from "node:assert/strict";
import { once } from "node:events";
import { BusError } from "mountbus";
import { z } from "zod";
import { becomes, until } from "../web/kit/until.js";
import { collect, isMounted, staged, take } from "./kit/stage.js";

const read = (run) => ({ effect: "read", run });

staged("ops are declared, checked and answered, and know their caller", async ({ bus, frail }) => {
  let total = 0;
  const counter = await frail.mount(" /Node/Counter ", {
    description: "Counts.",
    snapshot: () => ({ total }),
    ops: {
      add: {
        effect: "write",
        description: "Adds.",
        input: z.object({ n: z.int().default(1) }),
        output: z.int(),
        run: ({ n }) => (total += n),
      },
      who: read((_, call) => call.caller.user),
    },
  });
  assert.equal(counter.mount, "node.counter");
  const { description, ops } = await bus.call("node.counter", "$introspect");
  const add = ops.find(({ name }) => name === "add");
  assert.deepEqual(
    [description, add.description, add.effect, add.inputSchema.properties.n.type, add.outputSchema.type],
    ["Counts.", "Adds.", "write", "integer", "integer"],
  );
  assert.equal(await bus.call("node.counter", "add", { n: 2 }), 2);
  assert.equal(await bus.call("node.counter", "add"), 3);
  await assert.rejects(bus.call("node.counter", "add", { n: "2" }), { code: "bad_payload", message: /n: / });
  assert.deepEqual((await bus.call("node.counter", "$snapshot")).snapshotTree.state, { total: 3 });
  const { sessionId } = await bus.prompt("Whose?");
  const { user } = await bus.call("system.session_state", "read", { sessionId, key: "transcript" });
  assert.equal(await frail.call("node.counter", "who"), user);

  await frail.mount("node.counter", { ops: { who: read(() => "the next") } });
  await counter.unmount();
  assert.equal(await bus.call("node.counter", "who"), "the next");
});

staged("whatever an op throws or returns, its caller gets an answer", async ({ bus, frail }) => {
  const faulty = await frail.mount("faulty", {
    ops: {
      throws: read(() => Promise.reject(new Error("out of tea \ud83d"))),
      refuses: read(() => Promise.reject(new BusError({ code: "busy", message: "later", retryable: true }))),
      nothing: read(() => {}),
      bigint: read(() => 1n),
      huge: read(() => "x".repeat(17 << 20)),
    },
  });
  await assert.rejects(bus.call("faulty", "throws"), { code: "failed", message: /out of tea/ });
  await assert.rejects(bus.call("faulty", "refuses"), { code: "busy", retryable: true });
  assert.equal(await bus.call("faulty", "nothing"), null);
  await assert.rejects(bus.call("faulty", "bigint"), /BigInt/);
  await assert.rejects(bus.call("faulty", "huge"), { code: "too_large" });

  await assert.rejects(bus.mount("faulty", {}), { code: "already_mounted" });
  await assert.rejects(bus.mount("system.mine", {}), { code: "forbidden" });
  await assert.rejects(bus.mount("a", { ops: { b: { effect: "read" } } }), /needs one of/);
  await assert.rejects(
    bus.mount("a", { ops: { b: { ...read(() => 1), input: {} } } }),
    /Standard JSON Schema/,
  );
  await faulty.unmount();
  assert.equal(await isMounted(bus, "faulty"), false);
});

staged(
  "a stream arrives whole, fails in its loop, and stops when its reader leaves",
  async ({ bus, frail }) => {
    let hasStopped = false;
    function* upTo({ end, fails }) {
      try {
        for (let n = 0; n < end; n++) yield n;
        if (fails) throw new Error("ran dry");
      } finally {
        hasStopped = true;
      }
    }
    const input = z.object({ end: z.number(), fails: z.boolean().optional() });
    await frail.mount("numbers", { ops: { upTo: { effect: "read", input, stream: upTo } } });

    const numbers = await collect(await bus.stream("numbers", "upTo", { end: 5000 }));
    assert.deepEqual(numbers, [...Array(5000).keys()]);
    await assert.rejects(collect(await bus.stream("numbers", "upTo", { end: 3, fails: true })), /ran dry/);

    hasStopped = false;
    for await (const n of await bus.stream("numbers", "upTo", { end: 1e15 })) if (n === 10) break;
    await until(() => hasStopped, "the generator to be closed");

    hasStopped = false;
    const unread = await bus.stream("numbers", "upTo", { end: 1e15 });
    await until(() => hasStopped, "the unread stream to be given up", 100_000);
    await assert.rejects(collect(unread), { code: "overloaded" });
  },
);

staged("an op is signalled when its caller cancels, or its link is lost", async ({ bus, frail, relay }) => {
  const seen = [];
  async function wait(_, { signal }) {
    seen.push("started");
    await once(signal, "abort");
    seen.push("signalled");
  }
  await frail.mount("slow", { ops: { wait: { effect: "write", run: wait } } });

  const cancel = new AbortController();
  const cancelled = bus.call("slow", "wait", null, { signal: cancel.signal });
  await becomes(() => seen, ["started"]);
  cancel.abort();
  await assert.rejects(cancelled, { name: "AbortError" });
  await becomes(() => seen, ["started", "signalled"]);

  const orphaned = bus.call("slow", "wait");
  await becomes(() => seen.length, 3);
  relay.cut();
  await assert.rejects(orphaned, { code: "unavailable", retryable: false });
  await becomes(() => seen.length, 4);
});

staged("events reach their users, and go on when the mount is back", async (stage) => {
  const { bus, frail, relay, server, open } = stage;
  const bell = await frail.mount("bell", {});
  const { token } = await bus.call("system.tokens", "create", {
    user: "guest",
    mounts: ["bell"],
    effect: "read",
  });
  const guest = await open({ url: server.url, token });
  let gaps = 0;
  const owners = (await bus.subscribe("bell", { onGap: () => gaps++ }))[Symbol.asyncIterator]();
  const guests = (await guest.subscribe("bell"))[Symbol.asyncIterator]();
  bell.publish("for the guest", "guest");
  bell.publish("for all");
  assert.deepEqual(await take(guests, 2), ["for the guest", "for all"]);
  assert.deepEqual(await take(owners, 1), ["for all"]);

  relay.cut();
  await becomes(() => isMounted(bus, "bell"), false);
  bell.publish("for nobody");
  relay.mend();
  await becomes(() => gaps, 1);
  bell.publish("again");
  frail.close();
  assert.deepEqual(await take(owners, 1), ["again"]);
});
