import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";
import { PHONE } from "./kit/world.js";

const RICH_REPLY = `## Heading\n\n[A link](https://example.com) and \`code\`.\n\n- [x] done\n\n> quoted\n
| a | b |\n|---|---|\n| ${"wide".repeat(40)} | 2 |\n\n\`\`\`js\nconst text = "${"long ".repeat(40)}"; // 1\n\`\`\``;

const focused = (tab) =>
  tab.page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

scenario("the slash menu lists the commands, and /help explains them", {}, async (world) => {
  const tab = await world.open();
  const options = tab.page.getByRole("listbox").locator("code");
  await tab.box.fill("/cl");
  await tab.reads(options, ["/clear", "/close"]);
  await tab.box.press("Escape");
  await tab.reads(options, []);

  await tab.box.fill("/");
  await options.first().waitFor();
  const listed = await options.allTextContents();
  await options.getByText("/help").click();
  await becomes(
    async () => (await tab.dialog.locator("dt code").allTextContents()).map((text) => text.trim()),
    listed,
  );
  await tab.page.keyboard.press("Escape");

  await tab.enter("/nonsense");
  await tab.sees("There is no command /nonsense");
  assert.equal(await tab.box.inputValue(), "/nonsense");
  await tab.ask("/usr/bin is a path");
});

scenario(
  "the settings page sets up a model, follows the file, and never shows a key",
  { hasModel: false },
  async (world) => {
    const tab = await world.open();
    await tab.sidebar.getByRole("link", { name: "Settings" }).click();
    await tab.button("Add a model").click();
    await tab.button("another server").click();
    await tab.dialog.getByLabel("Name").fill("work");
    await tab.dialog.getByLabel("Base URL").fill(world.provider.url);
    await tab.dialog.getByLabel("API key").fill("very-secret-key");
    await tab.button("Connect").click();
    await tab.page.getByLabel("Default model").selectOption("work/large");
    await tab.sees("key in an unencrypted file");
    assert.doesNotMatch(await tab.page.content(), /very-secret-key/);

    await tab.button("Change providers.work.max_retries").click();
    await tab.dialog.getByLabel("Value").fill("many");
    await tab.button("Save").click();
    await tab.sees("does not fit", tab.dialog);
    await tab.dialog.getByLabel("Value").fill("5");
    await tab.button("Save").click();
    await tab.dialog.waitFor({ state: "hidden" });
    assert.match(await readFile(join(world.server.home, "config.toml"), "utf8"), /max_retries = 5/);

    await world.server.call("system.config", "set", { key: "export.md", value: false });
    await tab.page.getByRole("switch", { name: "Markdown", checked: false }).waitFor();
    await tab.page.goBack();
    await tab.ask("Hello");
    assert.equal(world.provider.requests.at(-1).model, "large");

    await tab.enter("/settings");
    await tab.button("Remove work").click();
    await tab.button("Remove", tab.dialog).click();
    await becomes(() => world.server.call("system.config", "get", { key: "providers" }), {});
  },
);

scenario("the theme follows the system until one is chosen", {}, async (world) => {
  const tab = await world.open();
  const isDark = () =>
    tab.page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128);
  assert.equal(await isDark(), false);
  await tab.page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await tab.enter("/theme light");
  await tab.page.reload();
  await tab.box.waitFor();
  assert.equal(await isDark(), false);
});

scenario("everything can be reached from the keyboard", { host: "shop" }, async (world) => {
  const tab = await world.open({ mount: "shop.orders" });
  const press = async (...keys) => {
    for (const key of keys) await tab.page.keyboard.press(key);
  };
  await becomes(() => focused(tab), "Message");
  await tab.ask("Hello");

  await tab.page.getByLabel("Find a mount").focus();
  await press("Tab");
  await becomes(() => focused(tab), "orders");
  await press("ArrowLeft", "ArrowLeft");
  await tab.node("orders").waitFor({ state: "detached" });
  await press("ArrowRight");
  await tab.node("stock").waitFor();
  await press("ArrowDown", "ArrowDown", "Enter");
  await tab.isAimedAt("shop.stock");
  await press("Shift+Tab");
  assert.equal(await focused(tab), "Find a mount");
  await tab.page.goBack();

  await tab.button("Conversation actions").focus();
  await press("Enter");
  await becomes(() => focused(tab), "Rename");
  await press("End");
  assert.equal(await focused(tab), "Delete");
  await press("Escape");
  await becomes(() => focused(tab), "Conversation actions");

  await tab.page.getByRole("tab", { name: "State" }).focus();
  await press("ArrowRight");
  await tab.page.getByRole("tabpanel", { name: "Ops" }).waitFor();
  await press("Shift+Escape", "Control+k");
  await becomes(() => focused(tab), "Words to find");
  await press("Escape");
  await becomes(() => focused(tab), "Message");
  await press("Control+b", "Control+i", "Control+Shift+o");
  await tab.reads(tab.prompts, []);
  assert.equal(await tab.sidebar.or(tab.inspector).count(), 0);
});

for (const colorScheme of ["light", "dark"]) {
  scenario(
    `axe finds nothing serious in the ${colorScheme} theme`,
    { host: "shop", device: { colorScheme } },
    async (world) => {
      await world.server.prompt("Unread", { target: "shop.orders" });
      const tab = await world.open({ mount: "shop.orders" });
      world.provider.hold().then((reply) => reply.think("Hm").say(RICH_REPLY).fail("boom"));
      await tab.ask("Hello");
      await tab.log.locator(".hljs-string").waitFor();
      await tab.box.fill("/");
      await tab.isAccessible();

      await tab.page.getByRole("tab", { name: "Ops" }).click();
      await tab.inspector.getByText("place", { exact: true }).click();
      await tab.enter("/clear");
      await tab.sees("Ask about");
      await tab.isAccessible();
      for (const [command, sign] of [
        ["/help", "Shortcuts"],
        ["/search hello", "shop.orders"],
      ]) {
        await tab.enter(command);
        await tab.sees(sign, tab.dialog);
        await tab.isAccessible();
        await tab.page.keyboard.press("Escape");
      }
      await tab.enter("/settings");
      await tab.sees("All settings");
      await tab.isAccessible();
    },
  );
}

scenario(
  "on a phone the chat fills the screen, and the panels are drawers",
  { host: "shop", device: PHONE },
  async (world) => {
    const tab = await world.open();
    assert.equal(await tab.sidebar.or(tab.inspector).count(), 0);
    await tab.button("Show the sidebar").tap();
    const { height } = await tab.sidebar.boundingBox();
    assert.equal(height, PHONE.viewport.height);
    await tab.node("shop").locator(".twisty").tap();
    await tab.isAccessible();
    await tab.node("orders").tap();
    await tab.sidebar.waitFor({ state: "detached" });

    world.provider.answer(RICH_REPLY);
    await tab.ask("unbroken".repeat(30));
    const overflowing = await tab.page
      .locator("html, main header, .scroller, .composer")
      .evaluateAll((all) =>
        all.filter((each) => each.scrollWidth > innerWidth).map((each) => each.className),
      );
    assert.deepEqual(overflowing, []);
    await tab.isAccessible();

    await tab.button("Show the inspector").tap();
    await tab.sees("backlog", tab.inspector);
    await tab.page.touchscreen.tap(10, 400);
    await tab.inspector.waitFor({ state: "detached" });
  },
);
