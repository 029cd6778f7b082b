import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";
import { Wire } from "./kit/wire.js";
import { PHONE } from "./kit/world.js";

scenario("Enter sends, but not with Shift or to confirm a composition", {}, async (world) => {
  const tab = await world.open();
  await tab.box.press("Enter");
  await tab.box.pressSequentially("one");
  await tab.box.press("Shift+Enter");
  await tab.box.pressSequentially("two");
  await tab.box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await tab.box.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  assert.equal(await tab.box.inputValue(), "one\ntwo");

  await tab.box.press("Enter");
  await tab.reads(tab.answers, ["Answer 1"]);
  await tab.reads(tab.prompts, ["one\ntwo"]);
  assert.equal(await tab.box.inputValue(), "");
  assert.equal(world.provider.requests.length, 1);
});

scenario("the draft survives a reload, a refusal and a dead connection", { host: "shop" }, async (world) => {
  const wire = new Wire();
  const tab = await world.open({}, wire);
  await tab.box.fill("Precious words");
  await tab.page.reload();
  assert.equal(await tab.box.inputValue(), "Precious words");
  await tab.node("shop").click();
  await becomes(() => tab.box.inputValue(), "");
  await tab.page.goBack();
  await becomes(() => tab.box.inputValue(), "Precious words");

  await wire.cut();
  await tab.sees("Reconnecting");
  await tab.box.press("Enter");
  await tab.sees("Not sent");
  assert.equal(await tab.box.inputValue(), "Precious words");

  wire.mend();
  await tab.sees("ok", tab.header);
  // The server refuses this, because the page was never told that its session has been closed.
  await tab.ask("First");
  wire.tamper = (frame) => (frame.payload?.kind === "item" || frame.payload?.closed ? [] : [frame]);
  await world.server.sessions("close", { sessionId: tab.address.session, closed: true });
  await tab.enter("Second");
  await tab.sees("closed", tab.page.getByRole("alert"));
  assert.equal(await tab.box.inputValue(), "Second");
  await tab.reads(tab.prompts, ["First"]);
});

scenario("sending is off while a reply streams, and Stop or Esc cancels it", {}, async (world) => {
  const tab = await world.open();
  for (const stop of [() => tab.button("Stop").click(), () => tab.page.keyboard.press("Escape")]) {
    const held = world.provider.hold();
    await tab.enter("Go on");
    const reply = (await held).say("Partial");
    await tab.sees("Partial", tab.log.locator("[data-streaming]"));
    await tab.enter("Too soon");
    assert.equal(await tab.button("Send").count(), 0);
    await stop();
    await reply.hungUp;
    await tab.isIdle();
    assert.equal(await tab.box.inputValue(), "Too soon");
  }
  await tab.page.reload();
  await tab.reads(tab.answers, ["Partial", "Partial"]);
  await tab.reads(tab.log.locator(".note"), ["The reply was cancelled.", "The reply was cancelled."]);
});

scenario("a reply that is cut off or fails says so, and can be retried", {}, async (world) => {
  const tab = await world.open();
  world.provider.hold().then((reply) => reply.say("Long").finish("length"));
  await tab.ask("One");
  await tab.sees("cut off at the length limit", tab.log);
  await tab.button("Continue").waitFor();

  world.provider.hold().then((reply) => reply.say("Half").fail("boom"));
  await tab.ask("Two");
  await tab.sees(/The reply failed.*boom/, tab.log);
  await tab.reads(tab.answers, ["Long", "Half"]);
  assert.equal(await tab.button("Continue").count(), 0);
  await tab.button("Retry").click();
  await tab.reads(tab.answers, ["Long", "Answer 3"]);
});

scenario("silence is probed: a plain wait, or Dependency Unavailable with a retry", {}, async (world) => {
  const wire = new Wire();
  const tab = await world.open({}, wire);
  const held = world.provider.hold();
  await tab.enter("Hello?");
  const reply = await held;
  await tab.sees("Waiting for the model");
  assert.equal(wire.sentOps("status.get")[0].to, "system.inference");

  world.provider.refusal = "this key has expired";
  reply.say("Hm");
  await tab.sees(/Dependency Unavailable.*this key has expired/, tab.log);
  world.provider.refusal = undefined;
  await tab.sees("Waiting for the model");

  const stuck = { status: "stuck", detail: "For a minute." };
  wire.tamper = (frame) => [frame.payload?.status === "ok" ? { ...frame, payload: stuck } : frame];
  reply.say("m");
  await tab.sees(/Dependency Unavailable.*system.agents is stuck. For a minute./, tab.log);
  world.provider.answer("Second try");
  await tab.button("Retry").click();
  await reply.hungUp;
  await tab.reads(tab.answers, ["Second try"]);
});

scenario(
  "a provider that is down is a Dependency Unavailable",
  { config: "providers.test.max_retries = 0" },
  async (world) => {
    const tab = await world.open();
    world.provider.stop();
    await tab.ask("Hello?");
    await tab.sees(/Dependency Unavailable.*127\.0\.0\.1/, tab.log);
    await tab.button("Retry").waitFor();
  },
);

scenario("thinking is folded, and unknown activity is ignored", {}, async (world) => {
  const wire = new Wire();
  const unknown = { kind: "from_the_future", text: "unseen" };
  wire.tamper = (frame) => [frame.payload?.text === "<new>" ? { ...frame, payload: unknown } : frame];
  const tab = await world.open({}, wire);
  const held = world.provider.hold();
  await tab.enter("Cups?");
  const reply = (await held).think("Private musing").say("Let me look.");
  await tab.reads(tab.answers, ["Let me look."]);
  assert.equal(await tab.log.getByText("Private musing").count(), 0);
  await tab.log.getByText("Thinking").click();
  await tab.sees("Private musing");

  reply.say("<new>");
  await becomes(async () => wire.received.some((frame) => frame.payload?.text === "<new>"), true);
  reply.say(" There are 34.");
  await tab.reads(tab.answers, ["Let me look. There are 34."]);
  assert.equal(await tab.log.getByText("unseen").count(), 0);
});

scenario("a retry is shown while it lasts, and leaves no trace", {}, async (world) => {
  const tab = await world.open();
  world.provider.refuse(503, "all is busy");
  const held = world.provider.hold();
  await tab.enter("Hello?");
  await tab.sees(/Retry 1 of .*all is busy/, tab.log);
  (await held).say("Here at last").finish();
  await tab.isIdle();
  for (const isReloaded of [false, true]) {
    if (isReloaded) await tab.page.reload();
    await tab.reads(tab.answers, ["Here at last"]);
    assert.doesNotMatch(await tab.log.textContent(), /Retry|Waiting/);
  }
});

scenario("a summary is marked in the transcript, and opens", {}, async (world) => {
  await world.server.call("system.config", "set", { key: "providers.test.context_tokens", value: 1000 });
  const tab = await world.open();
  world.provider.answer("word ".repeat(600));
  await tab.ask("one");
  // The first turn takes two pieces.
  world.provider.answer("They said");
  world.provider.answer("They said one.");
  await tab.ask("two");
  await tab.page.reload();
  await tab.page.getByText("Summary of the first turn").click();
  await tab.sees("They said one.");
});

scenario("on a phone Enter breaks the line, but still runs a command", { device: PHONE }, async (world) => {
  const tab = await world.open();
  await tab.box.pressSequentially("one\ntwo");
  await tab.button("Send").tap();
  await tab.reads(tab.prompts, ["one\ntwo"]);
  await tab.box.pressSequentially("/clear\n");
  await tab.sees("How can I help?");
});

scenario(
  "Esc leaves another page for the chat, and does not stop a reply that is out of sight",
  {},
  async (world) => {
    const tab = await world.open();
    const held = world.provider.hold();
    await tab.enter("Go on");
    const reply = await held;
    reply.say("Still");
    await tab.reads(tab.answers, ["Still"]);
    await tab.enter("/memory");
    await tab.page.getByRole("searchbox", { name: "Find notes" }).press("Escape");
    assert.equal(tab.address.view, "memory");
    await tab.button("New note").press("Escape");
    await tab.box.waitFor();
    reply.say(" going").finish();
    await tab.reads(tab.answers, ["Still going"]);
  },
);
