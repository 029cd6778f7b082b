import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";
import { Wire } from "./kit/wire.js";

const SHOP = { host: "shop" };

scenario(
  "text, thinking and tools are drawn in their order, live and from the store",
  SHOP,
  async (world) => {
    const tab = await world.open({ mount: "shop" });
    world.provider
      .hold()
      .then((reply) => reply.think("Hm.").say("First the backlog.").call("backlog").finish());
    world.provider
      .hold()
      .then((reply) => reply.say("Now an order.").call("place", { item: "sofa", quantity: "one" }).finish());
    world.provider.hold().then((reply) => reply.think("So.").say("One order waits.").finish());
    await tab.ask("What waits?");

    const parts = async () =>
      (await tab.log.locator(".reply > :not(.actions)").allInnerTexts()).map((text) =>
        text.replace(/\s+/g, " "),
      );
    const expected = [
      "Thinking",
      "First the backlog.",
      "shop.orders backlog done",
      "Now an order.",
      "shop.orders place failed",
      "Thinking",
      "One order waits.",
    ];
    for (const isReloaded of [false, true]) {
      if (isReloaded) await tab.page.reload();
      await becomes(parts, expected);
      await tab.sees('item"kettle"', await tab.openTool(0));
      await tab.sees(/item\s*"sofa".*Error.*quantity/s, await tab.openTool(1));
    }
    await tab.isAccessible();
  },
);

scenario("a call that is unknown, or whose arguments break off, says so", SHOP, async (world) => {
  const tab = await world.open({ mount: "shop.orders" });
  world.provider.calls(["no_such_tool"], ["refund", '{"order": 1']);
  await tab.ask("Go");
  await tab.showsTools(["no_such_tool: failed", "shop.orders refund: cut off"]);
  await tab.sees('{"order": 1', await tab.openTool(1));
});

scenario(
  "megabytes of output are drawn only when opened, with a mark where the model's view ends",
  { host: "fixture" },
  async (world) => {
    const [line, times] = ["订单 🙂 <b>a line</b>\n", 100_000];
    const tab = await world.open({ mount: "workshop" });
    world.provider.calls(["repeat", { text: line, times }]);
    await tab.ask("Go");
    await tab.showsTools(["workshop repeat: done"]);
    assert.doesNotMatch(await tab.log.textContent(), /a line/);

    const row = await tab.openTool(0);
    const cut = row.getByText("The model's view ends here");
    await cut.waitFor({ state: "attached" });
    const joined = (selector) =>
      row.locator(selector).evaluateAll((all) => all.map((each) => each.textContent).join(""));
    assert.ok((await joined(".output > pre")) === line.repeat(times), "the output is not whole");

    const { messages } = await world.server.sessions("read", { sessionId: tab.address.session });
    const { shownBytes } = messages[1].activity.find(({ kind }) => kind === "tool_result");
    assert.equal(Buffer.byteLength(await joined(".output > pre:has(~ .cut)")), shownBytes);
    await row.getByRole("button", { name: /The model saw the first/ }).click();
    const isInView = () =>
      cut.evaluate((mark) => {
        const { x, y } = mark.getBoundingClientRect();
        return mark.contains(document.elementFromPoint(x + 30, y + 8));
      });
    await becomes(isInView, true);
    const saved = await tab.download(() => tab.button("Download the output").click());
    assert.ok(saved.text === line.repeat(times), "the download is not whole");
  },
);

scenario(
  "nothing is probed while a tool runs or a card waits, and Stop ends either",
  { host: "fixture" },
  async (world) => {
    const wire = new Wire();
    await world.context.clock.install();
    const tab = await world.open({ mount: "workshop" }, wire);
    const rows = [];
    for (const [op, during, after] of [
      ["hang", "running", "cut off"],
      ["wreck", "waiting", "denied"],
    ]) {
      world.provider.calls([op], ["repeat", { text: "a", times: 1 }]);
      await tab.enter("Go");
      await tab.sees(during, tab.tools.nth(rows.length));
      const probes = wire.sentOps("status.get").length;
      await world.context.clock.runFor(8000);
      assert.equal(wire.sentOps("status.get").length, probes);
      assert.doesNotMatch(await tab.log.textContent(), /Waiting for the model/);
      await tab.button("Stop").click();
      await tab.isIdle();
      await tab.sees(after, tab.tools.nth(rows.length));
      rows.push(op, "repeat");
    }
  },
);

scenario(
  "a turn that reaches the step limit says so, and can be continued",
  { ...SHOP, config: "tools.max_steps = 2" },
  async (world) => {
    const tab = await world.open({ mount: "shop.orders" });
    world.provider.calls(["backlog"]);
    world.provider.calls(["backlog"]);
    world.provider.answer("I got this far.");
    await tab.ask("Keep looking");
    await tab.sees(/stopped at the step limit. The next message carries on/, tab.log);
    world.provider.calls(["backlog"]);
    world.provider.answer("Finished.");
    await tab.button("Continue").click();
    await tab.reads(tab.answers, ["I got this far.", "Finished."]);
    await tab.showsTools(Array(3).fill("shop.orders backlog: done"));
  },
);
