import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";

scenario("the header names the target, and the sidebar leads to others", { host: "shop" }, async (world) => {
  const tab = await world.open({ mount: " /Shop/Orders " });
  await tab.isAimedAt("shop.orders");
  assert.deepEqual(tab.address, { mount: "shop.orders" });
  await tab.reads(tab.header.locator(".component-class, .health"), ["Orders", "ok"]);
  assert.equal(await tab.header.getByLabel("Model").inputValue(), "shop/small");

  await tab.button("Pin").click();
  const pinned = tab.page.getByRole("region", { name: "Pinned" }).getByRole("link");
  await tab.reads(pinned, ["shop.orders"]);
  assert.deepEqual(await world.server.call("system.config", "get", { key: "chat.pinned" }), ["shop.orders"]);

  await tab.node("stock").click();
  await tab.isAimedAt("shop.stock");
  await tab.page.getByRole("region", { name: "Agents" }).getByRole("link", { name: "system.agents" }).click();
  await tab.isAimedAt("system.agents");
  await pinned.click();
  await tab.isAimedAt("shop.orders");
  await tab.button("Unpin").click();
  await tab.reads(pinned, []);
});

scenario("the tree is live, paged and searchable", { host: "fixture", mounts: 250 }, async (world) => {
  const tab = await world.open();
  const items = tab.tree.getByRole("treeitem");
  const roots = tab.tree.locator("[aria-level='1']");
  await tab.reads(roots, ["fixture", "fleet", "system", "workshop"]);
  await world.server.call("fixture", "mount", { mount: "agents.critic" });
  await tab.reads(tab.page.getByRole("region", { name: "Agents" }).getByRole("link"), [
    "system.agents",
    "agents.critic",
  ]);
  await tab.reads(roots, ["agents", "fixture", "fleet", "system", "workshop"]);
  await world.server.call("fixture", "unmount", { mount: "agents.critic" });
  await tab.reads(roots, ["fixture", "fleet", "system", "workshop"]);

  await tab.node("fleet").click();
  await tab.node("g0").click();
  const leaves = tab.tree.locator("a[aria-level='3']");
  await becomes(() => leaves.count(), 100);
  await tab.node("Show more").click();
  await becomes(() => leaves.count(), 200);
  await tab.node("Show more").click();
  await becomes(async () => new Set(await leaves.allTextContents()).size, 250);

  await tab.page.getByLabel("Find a mount").fill("nothing-like-it");
  await tab.reads(items, ["No mount matches."]);
  await tab.page.getByLabel("Find a mount").fill("N249");
  await tab.reads(items, ["fleet.g0.n249"]);
  await items.click();
  await tab.isAimedAt("fleet.g0.n249");
});

scenario("/retarget completes, and Enter runs exactly what was typed", { host: "shop" }, async (world) => {
  const tab = await world.open();
  const options = tab.page.getByRole("listbox").locator("code");

  await tab.enter("/ret");
  await becomes(() => tab.box.inputValue(), "/retarget ");
  await tab.box.pressSequentially("sho");
  await tab.reads(options, ["shop", "shop.orders", "shop.stock", "shop.supplier"]);
  await tab.box.press("ArrowUp");
  await tab.box.press("Enter");
  await tab.isAimedAt("shop.supplier");

  await tab.box.fill("/retarget ord");
  await tab.reads(options, ["shop.orders"]);
  await tab.box.press("Tab");
  assert.equal(await tab.box.inputValue(), "/retarget shop.orders");

  await tab.enter("/retarget shop");
  await tab.isAimedAt("shop");
  assert.equal(await tab.box.inputValue(), "");
});

scenario(
  "retargeting starts afresh, the turn left behind runs on, and Back returns",
  { host: "shop" },
  async (world) => {
    await world.server.prompt("About the stock", { target: "shop.stock" });
    const tab = await world.open({ mount: "shop.orders" });
    const titles = tab.conversations.locator(".label");
    const held = world.provider.hold();
    await tab.enter("About the orders");
    const reply = (await held).say("Begun");
    await tab.reads(tab.answers, ["Begun"]);
    await tab.reads(titles, ["About the orders"]);
    const { session } = tab.address;

    await tab.enter("/retarget shop.stock");
    await tab.reads(titles, ["About the stock"]);
    assert.equal(await tab.log.textContent(), "");
    assert.deepEqual(tab.address, { mount: "shop.stock" });

    reply.say(" and finished").finish();
    await tab.sees("1 unread", tab.node("orders"));
    await tab.page.goBack();
    await tab.reads(tab.answers, ["Begun and finished"]);
    assert.deepEqual(tab.address, { mount: "shop.orders", session });
    await tab.page.goForward();
    await tab.isAimedAt("shop.stock");

    const linked = await world.open({ session });
    await linked.reads(linked.answers, ["Begun and finished"]);
    await linked.isAimedAt("shop.orders");
  },
);

const PINNED = { host: "shop", config: 'features.retargeting = false\nchat.target = "shop.stock"' };

scenario("with retargeting off, the chat stays on its one target", PINNED, async (world) => {
  const tab = await world.open({ mount: "shop.orders" });
  await tab.isAimedAt("shop.stock");
  assert.deepEqual(tab.address, { mount: "shop.stock" });
  assert.equal(await tab.tree.count(), 0);
  await tab.enter("/retarget shop.orders");
  await tab.sees("Retargeting is switched off");
  await tab.ask("Still works");

  const refusal = await tab.page.evaluate(async () => {
    const frame = {
      id: "1",
      to: "system.agents",
      op: "$prompt",
      payload: { text: "hi", target: "shop.orders" },
    };
    return (await fetch("frames", { method: "POST", body: JSON.stringify(frame) })).json();
  });
  assert.equal(refusal.payload.code, "forbidden");
});

scenario("a bad deep link is named, with the nearest mounts", { host: "shop" }, async (world) => {
  for (const [mount, heading] of [
    ["shop.ordrs", "Nothing is mounted at shop.ordrs"],
    ["shop orders<b>", "shop orders<b> is not a valid mount"],
  ]) {
    const tab = await world.open({ mount });
    await tab.page.getByRole("heading", { name: heading }).waitFor();
    await tab.page.getByRole("main").getByRole("link", { name: "shop.orders" }).click();
    await tab.sees("Ask about shop.orders");
  }
  const tab = await world.open({ session: "no-such-session" });
  await tab.sees("This conversation cannot be opened");
  await tab.button("Start a new one").click();
  await tab.ask("Hello");
});

scenario(
  "a target that unmounts is shown as gone, and its sessions stay readable",
  { host: "fixture" },
  async (world) => {
    await world.server.call("fixture", "mount", { mount: "brief" });
    const tab = await world.open({ mount: "brief" });
    await tab.ask("Are you there?");
    await world.server.call("fixture", "unmount", { mount: "brief" });
    await tab.sees("brief is gone");
    await tab.reads(tab.header.locator(".health"), ["gone"]);

    await tab.page.reload();
    await tab.sees("brief is gone");
    await tab.reads(tab.answers, ["Answer 1"]);
    await tab.box.fill("And now?");
    assert.equal(await tab.button("Send").isDisabled(), true);

    await world.server.call("fixture", "mount", { mount: "brief" });
    await tab.button("Send").click();
    await tab.reads(tab.answers, ["Answer 1", "Answer 2"]);
  },
);
