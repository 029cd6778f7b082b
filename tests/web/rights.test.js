import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";

const SHOP = { host: "shop" };

async function openWith(world, rights, query) {
  const { token } = await world.server.call("system.tokens", "create", { user: "ann", ...rights });
  return world.open({ token, ...query });
}

const sectionsOf = (tab) => tab.page.locator("main section > h2");

scenario("a token that only reads is offered nothing that it would be refused", SHOP, async (world) => {
  const tab = await openWith(world, { mounts: ["shop.orders"], effect: "read" });
  await tab.ask("Hello");
  await tab.button("Conversation actions").click();
  await tab.reads(tab.page.getByRole("menuitem"), ["Export"]);
  await tab.page.keyboard.press("Escape");
  for (const name of ["Pin", "Manage agents", "Edit", "Regenerate", "Fork from here"]) {
    assert.equal(await tab.button(name).count(), 0, name);
  }
  assert.equal(await tab.sidebar.getByRole("link", { name: /Memory|system\.agents/ }).count(), 0);
  await tab.box.fill("/re");
  await becomes(() => tab.page.getByRole("option", { name: /^\/re/ }).count(), 1);

  await tab.enter("/settings");
  await tab.button("Sign out").waitFor();
  await tab.reads(sectionsOf(tab), ["This browser"]);
  await tab.sidebar.getByRole("link", { name: "Usage" }).click();
  await tab.sees("one conversation at a time");
  assert.equal(await tab.page.getByRole("alert").count(), 0);
  await tab.page.goto(`${world.server.url}/?mount=shop.orders&view=agents`);
  await tab.sees("Ask about shop.orders");
});

scenario("a token for everything has its own things, and not the owner's", SHOP, async (world) => {
  const tab = await openWith(world, { mounts: ["*"], effect: "dangerous" });
  await tab.ask("Hello");
  await tab.button("Regenerate").waitFor();
  await tab.sidebar.getByRole("link", { name: "system.agents" }).waitFor();
  await tab.sidebar.getByRole("link", { name: "Memory" }).click();
  await tab.reads(sectionsOf(tab), ["Notes", "Recall"]);
  await tab.sidebar.getByRole("link", { name: "Usage" }).click();
  await tab.sees("No cap is set");
  assert.equal(await tab.button("Set a cap").count(), 0);
  await tab.sidebar.getByRole("link", { name: "Settings" }).click();
  await tab.reads(sectionsOf(tab), ["You and your agent", "This browser", "All settings"]);
  assert.equal(await tab.page.getByRole("button", { name: /^Change / }).count(), 0);
});

scenario("only the owner is asked to choose a model", { hasModel: false }, async (world) => {
  const tab = await openWith(world, { mounts: ["system.agents"], effect: "read" });
  await tab.sees("No model is ready");
});

scenario("a narrow token's project follows it from link to link", SHOP, async (world) => {
  const tab = await openWith(
    world,
    { mounts: ["shop.*"], effect: "write" },
    { mount: "shop.orders", project: "tea" },
  );
  const chosen = tab.sidebar.getByRole("combobox", { name: "Project" });
  await tab.ask("First");
  await tab.enter("/clear");
  await tab.ask("Second");
  await tab.node("stock").click();
  await tab.isAimedAt("shop.stock");
  await tab.node("orders").click();
  await tab.conversations.getByRole("link", { name: "First" }).click();
  await tab.reads(tab.prompts, ["First"]);
  await tab.page.reload();
  await tab.conversations.getByRole("link", { name: "Second" }).waitFor();
  assert.equal(await chosen.inputValue(), "tea");

  await chosen.selectOption("");
  await tab.sees("None yet");
  await tab.sidebar.getByRole("link", { name: "New conversation" }).click();
  assert.deepEqual(tab.address, { mount: "shop.orders" });
});

scenario("the project that a link has named holds until another is chosen", SHOP, async (world) => {
  const tab = await world.open({ mount: "shop.orders", project: "tea" });
  await tab.ask("First");
  await tab.enter("/settings");
  await tab.button("Back to the chat").click();
  await tab.sidebar.getByRole("link", { name: "New conversation" }).click();
  assert.deepEqual(tab.address, { mount: "shop.orders", project: "tea" });
  await tab.node("stock").click();
  assert.deepEqual(tab.address, { mount: "shop.stock", project: "tea" });
  await tab.sidebar.getByRole("combobox", { name: "Project" }).selectOption("");
  await becomes(() => tab.address, { mount: "shop.stock" });
  await tab.enter("/search First");
  await tab.sees("No conversation outside your projects has all of those words");
});
