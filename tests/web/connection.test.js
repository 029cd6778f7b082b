import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes, until } from "./kit/until.js";
import { Wire } from "./kit/wire.js";
import { UNREACHABLE } from "./kit/world.js";

const tokens = (from, to) => Array.from({ length: to - from }, (_, n) => `t${from + n},`);

function say(reply, from, to) {
  tokens(from, to).forEach((token) => reply.say(token));
  return reply;
}

const hasDrawn = (tab, count) => tab.reads(tab.answers, [tokens(0, count).join("")]);

/** Opens a tab whose reply has come as far as token 50. */
async function halfway(world, wire) {
  const tab = await world.open({}, wire);
  const held = world.provider.hold();
  await tab.enter("Count");
  const reply = say(await held, 0, 50);
  await hasDrawn(tab, 50);
  return { tab, reply };
}

scenario("a reload in mid-reply shows all the text once, and Stop still works", {}, async (world) => {
  const { tab, reply } = await halfway(world);
  await tab.page.reload();
  say(reply, 50, 100);
  await hasDrawn(tab, 100);
  await tab.button("Stop").click();
  await reply.hungUp;
  await tab.sees("The reply was cancelled.");
  await hasDrawn(tab, 100);
});

scenario(
  "a lost connection resumes, and a turn that ended meanwhile is shown finished",
  {},
  async (world) => {
    const wire = new Wire();
    const { tab, reply } = await halfway(world, wire);
    await wire.cut();
    await tab.sees("Reconnecting");
    say(reply, 50, 70);
    wire.mend();
    await hasDrawn(tab, 70);

    await wire.cut();
    say(reply, 70, 100).finish();
    await world.server.frames("system.agents", "$resume", { sessionId: tab.address.session });
    wire.mend();
    await tab.isIdle();
    await hasDrawn(tab, 100);
    assert.equal(await tab.page.getByText("Reconnecting").count(), 0);
  },
);

scenario("a prompt whose $ack is lost runs exactly once", {}, async (world) => {
  const wire = new Wire();
  const tab = await world.open({}, wire);
  await tab.sees("How can I help?");
  wire.silence();
  await tab.enter("Only once");
  await becomes(() => world.provider.requests.length, 1);
  await wire.cut();
  wire.mend();
  await tab.reads(tab.answers, ["Answer 1"]);
  await tab.reads(tab.prompts, ["Only once"]);
  // A session's first prompt is looked for, and a later one is sent again.
  assert.equal(wire.sentOps("$prompt").length, 1);

  await tab.isIdle();
  wire.silence();
  await tab.enter("Also once");
  await becomes(() => world.provider.requests.length, 2);
  await wire.cut();
  wire.mend();
  await tab.reads(tab.answers, ["Answer 1", "Answer 2"]);
  assert.equal(wire.sentOps("$prompt").length, 3);
  assert.equal(world.provider.requests.length, 2);
});

scenario("a socket that goes silent is replaced", {}, async (world) => {
  const wire = new Wire();
  await world.context.clock.install();
  const { tab, reply } = await halfway(world, wire);
  wire.silence();
  say(reply, 50, 100).finish();
  await until(async () => {
    await world.context.clock.fastForward("00:11");
    return wire.connections > 1;
  }, "a second connection");
  await hasDrawn(tab, 100);
});

scenario(
  "after a crash the page comes back signed in, and the reply is marked interrupted",
  {},
  async (world) => {
    world.expectedErrors.push(UNREACHABLE);
    const { tab } = await halfway(world);
    await world.server.kill();
    await tab.sees("Reconnecting");
    await world.server.revive();
    await tab.sees("The reply was interrupted");
    await tab.ask("Still there?");
    await tab.sees("Answer 2");
  },
);

scenario("two tabs on one session stay in step", {}, async (world) => {
  const { tab: first, reply } = await halfway(world);
  const second = await world.open(first.address);
  say(reply, 50, 100);
  for (const tab of [first, second]) await hasDrawn(tab, 100);
  await second.button("Stop").click();
  await first.sees("The reply was cancelled.");

  const held = world.provider.hold();
  await second.isIdle();
  await second.enter("From the second");
  const next = (await held).say("Live");
  await first.sees("Live", first.log);
  await first.button("Stop").waitFor();
  next.finish();
  await first.isIdle();
  await first.ask("From the first");
  for (const tab of [first, second]) {
    await tab.reads(tab.prompts, ["Count", "From the second", "From the first"]);
    await tab.reads(tab.answers, [tokens(0, 100).join(""), "Live", "Answer 3"]);
  }
});
